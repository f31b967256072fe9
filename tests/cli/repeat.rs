//! `--repeat`, and runs that overlap.

use serde_json::json;

use crate::support::checks::{NEEDS_ETCD, OBSERVED, PLAIN};
use crate::support::{Cluster, CommandExt as _, Sandbox};

#[test]
fn every_round_runs_and_each_check_is_reported_once() {
    let sandbox = Sandbox::new();

    let run = Cluster::shared().run_as_kept(&sandbox, &format!("{PLAIN} --repeat 3 -v")).exits(0);

    run.stdout_has("Of 3 rounds").stdout_has("0 checks varied").stdout_has("1 passed, 0 failed");
    assert_eq!(run.stderr.matches(&format!("pass {PLAIN} (")).count(), 3);
    assert_eq!(sandbox.results().check(PLAIN)["rounds"], json!({"pass": 3}));
    sandbox.kubesem("run --repeat 0").exits(2).stderr_has("--repeat");
}

#[test]
fn runs_that_share_a_target_or_a_cache_do_not_disturb_each_other() {
    let selection = format!("{PLAIN} {OBSERVED} {NEEDS_ETCD} crd::serving gc::background");
    let sandbox = Sandbox::for_booting();
    let on_the_shared =
        |out| Cluster::shared().run_as_kept(&sandbox, &format!("{selection} {out}"));
    let on_its_own = |out| sandbox.kubesem(&format!("run --cluster local {selection} {out}"));

    let runs = [
        on_the_shared("--out a").start(),
        on_the_shared("--out b").start(),
        on_its_own("--out c").start(),
        on_its_own("--out d").start(),
    ];

    runs.into_iter().for_each(|run| _ = run.exits(0));
    for other in ["b", "c", "d"] {
        sandbox.kubesem(&format!("diff a/results.json {other}/results.json")).exits(0);
    }
    sandbox.assert_nothing_is_left();
}
