//! What `--out` holds after a command that failed, or whose input lies there.

use std::os::unix::fs::symlink;

use crate::support::checks::{OBSERVED, PLAIN};
use crate::support::{Cluster, CommandExt as _, KUBESEM, Sandbox};

const RESULTS: &str = include_str!("../stored/results-1.json");

fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = sandbox.entries(folder).into_iter();
    let mut names: Vec<_> =
        entries.map(|it| it.file_name().unwrap().display().to_string()).collect();
    names.sort();
    names
}

#[test]
fn a_command_that_cannot_start_sets_its_earlier_outputs_aside_and_no_others() {
    let run = ["results.json", "report.md", "summary.md", "report.html", "junit.xml"];
    let matrix = ["matrix.md", "matrix.html", "v1.30.1/results.json", "v1.30.1/junit.xml"];
    let stress = ["history.jsonl", "findings.json", "stress.html"];
    let others = ["selftest.md", "notes.md", "vendor/results.json"];
    let all = [&run[..], &matrix, &stress, &others].concat();

    for (command, own) in [
        ("run --kubeconfig mistyped", &run[..]),
        ("run wacth --cluster local", &run),
        ("matrix wacth --cluster local", &matrix),
        ("stress --kubeconfig mistyped", &stress),
        ("stress --check mistyped", &stress[1..]),
        ("report mistyped", &run[1..]),
        ("report mistyped again", &matrix[..2]),
        ("selftest wacth --cluster local", &others[..1]),
        ("run --plan --kubeconfig mistyped", &[]),
        ("report --reference mistyped", &[]),
    ] {
        let sandbox = Sandbox::new();
        for name in &all {
            sandbox.write(&format!("out/{name}"), "last");
            sandbox.write(&format!("out/{name}.previous"), "older");
        }

        for _ in 0..2 {
            sandbox.kubesem(&format!("{command} --out out")).exits(2).never_says("Report:");
        }

        for name in &all {
            let is_there = sandbox.path(&format!("out/{name}")).exists();
            let previous = sandbox.read(&format!("out/{name}.previous"));
            let expected = if own.contains(name) { (false, "last") } else { (true, "older") };
            assert_eq!((is_there, &*previous), expected, "{name} after `{command}`");
        }
    }
}

#[test]
fn a_report_that_cannot_be_written_is_not_announced() {
    let sandbox = Sandbox::new();
    sandbox.write("config", &Cluster::shared().file("kubeconfig"));
    sandbox.write("history", include_str!("../stored/history-1.jsonl"));
    sandbox.write("out/junit.xml", "green");
    // Past the limit, a write fails as it does on a full disk.
    let limited = |arguments: &str| {
        let script = format!("trap '' XFSZ; ulimit -f 4; \"$0\" {arguments} --out out");
        sandbox.command("sh").args(["-c", &script, KUBESEM]).exits(3)
    };

    let run = limited(&format!("run --kubeconfig config {PLAIN}"));
    run.stderr_has("cannot write out/results.json").stdout_has("1 passed").never_says("Report:");
    limited("stress --check history").stdout_has("0 violations").never_says("Report:");

    assert_eq!(names(&sandbox, "out"), ["junit.xml.previous"]);
}

#[test]
fn a_rerun_of_the_latest_run_leaves_it_whole_however_often() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    cluster.run_as_kept(&sandbox, &format!("{PLAIN} {OBSERVED}")).exits(0);
    let whole = sandbox.read("reports/latest/results.json");
    let whole = whole.replacen(r#""outcome":"pass""#, r#""outcome":"fail""#, 1);
    sandbox.write("reports/latest/results.json", &whole);

    for _ in 0..3 {
        cluster
            .run_as_kept(&sandbox, "--rerun-failed reports/latest/results.json")
            .exits(0)
            .stdout_has("Report: reports/latest/rerun/report.md\n1 passed");
    }

    sandbox.write("reports/latest/rerun/results.json", &whole);
    cluster
        .run_as_kept(&sandbox, "--rerun-failed reports/latest/rerun/results.json")
        .exits(0)
        .stdout_has("Report: reports/latest/rerun/rerun/report.md");
    assert!(sandbox.read("reports/latest/results.json") == whole);

    cluster.run_as_kept(&sandbox, PLAIN).exits(0);
    assert!(!sandbox.path("reports/latest/rerun/junit.xml").exists());
}

#[test]
fn an_input_that_would_be_replaced_is_refused_before_anything_is_touched() {
    let sandbox = Sandbox::new();
    for name in ["results.json", "results.json.previous", "v1.34.3/results.json", "stress.html"] {
        sandbox.write(&format!("out/{name}"), RESULTS);
    }
    symlink("out", sandbox.path("link")).unwrap();
    let before = names(&sandbox, "out");

    for command in [
        "run --cluster local --rerun-failed out/results.json",
        "run --cluster local --rerun-failed link/results.json.previous",
        "matrix --cluster local --rerun-failed out/v1.34.3/results.json",
        "run --cluster local --sample out/results.json",
        "stress --check out/stress.html",
    ] {
        sandbox.kubesem(&format!("{command} --out ./out/")).exits(2).stderr_has("another --out");
        assert_eq!(names(&sandbox, "out"), before);
    }
}

#[test]
fn the_logs_of_a_failed_boot_are_set_aside_each_time() {
    let sandbox = Sandbox::new();
    for boot in ["first", "second"] {
        sandbox.write(&format!("out/kind-logs/{boot}"), "");
        sandbox.kubesem("run wacth --cluster local --out out").exits(2);
        assert_eq!(names(&sandbox, "out/kind-logs.previous"), [boot]);
        assert!(!sandbox.path("out/kind-logs").exists());
    }
}
