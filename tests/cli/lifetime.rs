//! No process or folder outlives a run, however it ends.

use rustix::process::Signal;

use crate::support::checks::{PLAIN, SLOW};
use crate::support::{Cluster, CommandExt as _, Running, Sandbox, wait_for};

/// A run on a new cluster, with one check finished and another under way.
fn run_half_way(sandbox: &Sandbox) -> Running {
    let mut run = sandbox.kubesem(&format!("run --cluster local --slow -v {PLAIN} {SLOW}")).start();
    run.wait_for_line(&format!("pass {PLAIN}"));
    assert!(sandbox.processes().iter().any(|program| program.ends_with("kube-apiserver")));
    run
}

#[test]
fn a_finished_run_leaves_nothing() {
    let sandbox = Sandbox::for_booting();

    sandbox.kubesem(&format!("run --cluster local {PLAIN}")).exits(0);

    sandbox.assert_nothing_is_left();
    assert_eq!(sandbox.results()["complete"], true);
}

#[test]
fn only_the_components_that_the_selection_needs_are_started() {
    let sandbox = Sandbox::for_booting();
    let run = run_half_way(&sandbox);

    let is_running = |name| sandbox.processes().iter().any(|program| program.ends_with(name));
    assert!(!is_running("kube-controller-manager") && !is_running("kube-scheduler"));

    run.signal(Signal::INT);
    run.exits(130);
    assert!(
        !sandbox.results()["target"]["capabilities"].as_array().unwrap().contains(&"gc".into())
    );
}

#[test]
fn an_interrupted_run_reports_what_it_had_finished() {
    let sandbox = Sandbox::for_booting();
    let run = run_half_way(&sandbox);

    run.signal(Signal::INT);

    run.exits(130).stdout_has("The run ended early.");
    sandbox.assert_nothing_is_left();
    assert_eq!(sandbox.results()["complete"], false);
    assert_eq!(sandbox.results().ids(), [PLAIN]);
}

#[test]
fn an_interrupted_boot_is_undone() {
    let sandbox = Sandbox::for_booting();
    for command in ["run", "cluster up"] {
        let boot = sandbox.kubesem(&format!("{command} --cluster local")).start();
        wait_for("etcd", || sandbox.processes().into_iter().find(|it| it.ends_with("etcd")));

        boot.signal(Signal::TERM);

        boot.exits(130);
        sandbox.assert_nothing_is_left();
    }
}

#[test]
fn a_killed_run_takes_its_processes_along_and_the_next_sweeps_its_folder() {
    let sandbox = Sandbox::for_booting();
    let run = run_half_way(&sandbox);
    let next_run = || Cluster::shared().run_as_existing(&sandbox, PLAIN).exits(0);
    next_run();
    assert_eq!(sandbox.entries("tmp").len(), 1, "the folder of a live run was swept");

    run.kill();

    wait_for("the control plane to die", || sandbox.processes().is_empty().then_some(()));
    assert_eq!(sandbox.entries("tmp").len(), 1);
    next_run();
    sandbox.assert_nothing_is_left();
}

#[test]
fn a_component_that_dies_is_named_and_not_charged_to_the_server() {
    let sandbox = Sandbox::for_booting();
    for component in ["etcd", "kube-apiserver"] {
        let run = run_half_way(&sandbox);

        sandbox.kill(&sandbox.entries("tmp")[0], component);

        let run = run.exits(3);
        sandbox.assert_nothing_is_left();
        for check in sandbox.results().checks() {
            assert!(check["outcome"] == "pass" || check["outcome"] == "error", "{run}");
        }
        run.stderr_has(&format!("{component} died")).stderr_has("The end of its log:");
    }
}
