//! The limit on open files is kubesem's own trouble.

use std::process::Command;

use crate::support::{Cluster, CommandExt as _, KUBESEM, Sandbox};

/// kubesem on the shared cluster, after some commands of bash.
fn after(sandbox: &Sandbox, commands: &str, arguments: &str) -> Command {
    sandbox.write("config", &Cluster::shared().file("kubeconfig"));
    let mut bash = sandbox.command("bash");
    bash.args([
        "-c",
        &format!(r#"{commands}; exec "$0" {arguments} --kubeconfig config"#),
        KUBESEM,
    ]);
    bash
}

#[test]
fn a_low_soft_limit_is_raised() {
    after(&Sandbox::new(), "ulimit -Sn 20", "run patch::json").exits(0);
}

#[test]
fn a_low_hard_limit_is_refused_at_once() {
    for (command, advice) in [("run", "`--jobs "), ("stress --clients 24", "`--clients ")] {
        let run = after(&Sandbox::new(), "ulimit -n 128", command).exits(3);

        run.stderr_has("only 128 open files").stderr_has(advice).never_says("Running");
    }
}

#[test]
fn running_out_all_the_same_is_not_held_against_the_server() {
    let sandbox = Sandbox::new();
    let use_up = r#"ulimit -n 512; for n in $(seq 24 511); do eval "exec $n</dev/null"; done"#;

    let run = after(&sandbox, use_up, "run patch").exits(3);

    run.stdout_has("finding 1: The run ended early: kubesem has too many open files")
        .never_says("hangs");
    let results = sandbox.results();
    let count = |outcome| results.checks().iter().filter(|it| it["outcome"] == outcome).count();
    assert_eq!(["fail", "differs", "blocked", "error"].map(count), [0, 0, 0, 1]);
}
