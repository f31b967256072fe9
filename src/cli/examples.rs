//! The examples at the end of each command's `--help`.

pub const KUBESEM: &str = "\
Examples:
  kubesem run                           # boot a cluster, and run the checks on it
  kubesem run --kubeconfig my.yaml      # test a cluster of yours
  kubesem diff 1.31 1.34                # see what an upgrade changes
  kubesem search finalizer 409          # find the rules that answer a question";

pub const RUN: &str = "\
Examples:
  kubesem run watch gc::orphan --slow
  kubesem run --cluster local --kubernetes 1.29 --strict
  kubesem run --kubeconfig my.yaml --namespace sandbox
  kubesem run --server http://127.0.0.1:8080 --baseline known.toml
  kubesem run @samples --sample config/samples
  kubesem run --scenario tests/scenarios";

pub const MATRIX: &str = "\
Examples:
  kubesem matrix --kubernetes 1.33,1.34
  kubesem matrix @samples --sample config/samples
  kubesem matrix --scenario tests/scenarios";

pub const STRESS: &str = "\
Examples:
  kubesem stress --faults all --duration 10m
  kubesem stress --kubeconfig my.yaml --fault-command ./restart.sh
  kubesem stress --check reports/latest/stress/history.jsonl";

pub const FUZZ: &str = "\
Examples:
  kubesem fuzz --server http://127.0.0.1:8080 --against 1.34
  kubesem fuzz --kubeconfig my.yaml --duration 10m --baseline known.toml
  kubesem fuzz --kubernetes 1.34 --against 1.33";

pub const LIST: &str = "\
Examples:
  kubesem list apply
  kubesem list @leases --format json";

pub const SEARCH: &str = "\
Examples:
  kubesem search does a no-op status update send a watch event
  kubesem search ssa conflict force --limit 20

The exit status is 1 if no rule has any of the words.";

pub const EXPLAIN: &str = "\
Examples:
  kubesem explain patch::merge::null-removes-a-key";

pub const REPORT: &str = "\
Examples:
  kubesem report results.json --out pages
  kubesem report old/results.json new/results.json";

pub const DIFF: &str = "\
Examples:
  kubesem diff 1.31 1.34
  kubesem diff results.json 1.34 --format markdown
  kubesem diff old/results.json new/results.json

A release stands for the built-in reference, unless a file has its name.

Exit status, the first that applies:
  2  wrong usage or input file
  3  nothing was compared, or a run ended early
  1  something differs
  0  nothing does";

pub const BASELINE: &str = "\
Examples:
  kubesem baseline known.toml reports/latest/results.json
  kubesem baseline known.toml matrix/v*/results.json";

pub const SELFTEST: &str = "\
Examples:
  kubesem selftest watch";

pub const CLEAN: &str = "\
Examples:
  kubesem clean --kubeconfig my.yaml --list";

pub const RBAC: &str = "\
Examples:
  kubesem rbac namespace";

pub const CLUSTER: &str = "\
Examples:
  kubesem cluster up dev
  kubesem run --use dev
  kubesem cluster down dev";

pub const COMPLETIONS: &str = "\
Examples:
  kubesem completions bash # save it as ~/.local/share/bash-completion/completions/kubesem
  kubesem completions zsh  # save it as _kubesem, in a folder of $fpath
  kubesem completions fish # save it as ~/.config/fish/completions/kubesem.fish";

#[cfg(test)]
mod tests {
    use clap::{CommandFactory as _, Parser as _};

    use crate::cli::Arguments;

    #[test]
    fn every_command_has_examples_that_parse() {
        let definition = Arguments::command();
        for command in definition.get_subcommands().chain([&definition]) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let examples: Vec<_> = help.lines().filter(|it| it.starts_with("  kubesem ")).collect();
            assert!(!examples.is_empty(), "{command} has no example");
            for example in examples {
                let words = example.split_whitespace().take_while(|word| *word != "#");
                Arguments::try_parse_from(words).unwrap_or_else(|it| panic!("{example}: {it}"));
            }
        }
    }
}
