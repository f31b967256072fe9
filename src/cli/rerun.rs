//! The command that runs one check again, on the target that this process was given.

use std::env;
use std::path::Path;

use clap::CommandFactory as _;
use clap::parser::ValueSource;

use crate::model::CheckId;
use crate::system::process::command_line;
use crate::target::releases::Wanted;

/// What chooses the checks or places the output, rather than saying how and where to run.
const NOT_REPEATED: &[&str] = &[
    "prefixes",
    "skip",
    "out",
    "jobs",
    "shuffle",
    "keep",
    "verbose",
    "require",
    "rerun_failed",
    "update_baseline",
];

/// `one_of_many` is the release that the check ran on, if the command line named several.
pub fn command(id: &CheckId, one_of_many: Option<&Wanted>) -> String {
    let original = env::args_os().map(|word| word.to_string_lossy().into_owned());
    command_after(&original.collect::<Vec<_>>(), id.as_str(), one_of_many)
}

/// The same for a scenario that this command has saved in `file`.
pub fn of_a_scenario(id: &CheckId, file: &Path) -> String {
    let flag = format!("--scenario={}", file.display());
    format!("{} {}", command(id, None), command_line([flag.as_str()]))
}

fn command_after(original: &[String], id: &str, one_of_many: Option<&Wanted>) -> String {
    let mut flags = given_flags(original).unwrap_or_default();
    if let Some(release) = one_of_many {
        flags.retain(|flag| !flag.starts_with("--kubernetes="));
        flags.push(format!("--kubernetes={release}"));
    }
    let program = original.first().map_or("kubesem", String::as_str);
    command_line([program, "run", id].into_iter().chain(flags.iter().map(String::as_str)))
}

/// The flags of a command line that `run` takes too, and that are worth repeating.
fn given_flags(original: &[String]) -> Option<Vec<String>> {
    let definition = super::Arguments::command();
    let matches = definition.clone().try_get_matches_from(original).ok()?;
    let (_, given) = matches.subcommand()?;

    let mut flags = Vec::new();
    for flag in definition.find_subcommand("run")?.get_arguments() {
        let (name, long) = (flag.get_id().as_str(), flag.get_long().unwrap_or_default());
        let was_given = given.ids().any(|id| id == name)
            && given.value_source(name) == Some(ValueSource::CommandLine);
        if !was_given || NOT_REPEATED.contains(&name) {
            continue;
        }
        if flag.get_action().takes_values() {
            flags.extend(given.get_raw(name)?.map(|value| format!("--{long}={}", value.display())));
        } else {
            flags.push(format!("--{long}"));
        }
    }
    Some(flags)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rerun(original: &str, one_of_many: Option<&str>) -> String {
        let original: Vec<_> = original.split(' ').map(|word| word.replace('_', " ")).collect();
        command_after(&original, "gc::a", one_of_many.map(|it| it.parse().unwrap()).as_ref())
    }

    #[test]
    fn keeps_the_target_and_drops_the_selection() {
        let original = "./kubesem run gc --out x --slow --skip=gc::orphan --kubeconfig my_config";
        assert_eq!(rerun(original, None), "./kubesem run gc::a --slow --kubeconfig='my config'");
    }

    #[test]
    fn names_one_release_of_a_matrix() {
        let original = "kubesem matrix --kubernetes 1.29,1.34 --cluster local";
        assert_eq!(
            rerun(original, Some("1.29")),
            "kubesem run gc::a --cluster=local --kubernetes=1.29"
        );
    }
}
