//! Which checks are judged, why the others are not, and what that does to the exit status.

use crate::support::checks::{
    DISRUPTIVE, NEEDS_ETCD, NEEDS_WEBHOOK, OBSERVED, PLAIN, RECENT, SLOW,
};
use crate::support::{Cluster, CommandExt as _, Sandbox, User};

#[track_caller]
fn assert_skipped(sandbox: &Sandbox, id: &str, reason: &str) {
    let results = sandbox.results();
    assert_eq!(results.outcome(id), "skipped");
    assert_eq!(results.check(id)["skipReason"], reason);
}

#[test]
fn skip_takes_checks_out_of_the_selection() {
    let sandbox = Sandbox::new();
    let arguments = format!("{PLAIN} {OBSERVED} gc --skip gc --skip {OBSERVED}");

    Cluster::shared().run_as_kept(&sandbox, &arguments).exits(0);

    assert_eq!(sandbox.results().ids(), [PLAIN]);
}

#[test]
fn a_skip_gives_its_reason_and_the_remedy() {
    let sandbox = Sandbox::new();
    let ids = format!("{PLAIN} {NEEDS_ETCD} {NEEDS_WEBHOOK} {SLOW} {RECENT}");

    let run =
        Cluster::shared().run_as_existing(&sandbox, &ids).arg("--server-version=1.29").exits(0);

    run.stdout_has("`--etcd`").stdout_has("`--webhook-listen`").stdout_has("`--slow`");
    assert_skipped(&sandbox, NEEDS_ETCD, "capability");
    assert_skipped(&sandbox, NEEDS_WEBHOOK, "capability");
    assert_skipped(&sandbox, SLOW, "slow");
    assert_skipped(&sandbox, RECENT, "version");
}

#[test]
fn a_cluster_of_the_users_is_not_disrupted_unasked() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());

    cluster
        .run_as_existing(&sandbox, &format!("{PLAIN} {DISRUPTIVE}"))
        .args(cluster.etcd_flags())
        .exits(0)
        .stdout_has("`--disruptive`");

    assert_skipped(&sandbox, DISRUPTIVE, "disruptive");
}

#[test]
fn allowing_samples_allows_nothing_else() {
    const SAMPLE: &str = "sample::objects::mine@configmaps.core";
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    sandbox.write("mine.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}}");
    let run = |flags: &str| {
        let arguments = format!("{PLAIN} {DISRUPTIVE} {SAMPLE} --sample mine.yaml {flags}");
        cluster.run_as_existing(&sandbox, &arguments).args(cluster.etcd_flags()).exits(0)
    };

    run("").stdout_has("`--allow-samples`");
    assert_skipped(&sandbox, SAMPLE, "disruptive");

    run("--allow-samples");
    assert_eq!(sandbox.results().outcome(SAMPLE), "pass");
    assert_skipped(&sandbox, DISRUPTIVE, "disruptive");
}

#[test]
fn require_fails_a_run_that_skips_for_want_of_that_capability() {
    let sandbox = Sandbox::new();
    let run = || Cluster::shared().run_as_existing(&sandbox, &format!("{PLAIN} {NEEDS_ETCD}"));

    run().exits(0);
    run().arg("--require=etcd").exits(1).stdout_has("1 skipped, against --require");
    run().args(Cluster::shared().etcd_flags()).arg("--require=etcd").exits(0);
}

#[test]
fn require_fails_a_run_in_which_no_check_needed_that_capability() {
    let sandbox = Sandbox::new();
    let mut run = Cluster::shared().run_as_kept(&sandbox, PLAIN);
    run.arg("--require=gc").exits(1).stdout_has("No check that needs `gc` was judged.");
}

#[test]
fn require_fails_a_run_that_lacks_the_rights() {
    let cluster = Cluster::shared();
    cluster.kubectl("create clusterrole no-crds --verb=* --resource=namespaces,configmaps");
    let user = User::new(cluster, "no-crds", None);
    let run = |flags: &str| user.kubesem(&format!("run {PLAIN} crd::validation::required {flags}"));

    run("").exits(0);
    run("--require crds").exits(1).stdout_has("skipped, against --require: Needs the permission");
}

#[test]
fn require_asks_for_no_check_that_was_left_out_on_purpose() {
    let sandbox = Sandbox::new();
    let run = |arguments: &str| {
        let mut run = Cluster::shared().run_as_existing(&sandbox, arguments);
        run.args([NEEDS_ETCD, "--require=etcd"]).args(Cluster::shared().etcd_flags());
        run
    };
    let needs_a_profile = "storage::encryption::unlisted-resource-is-plain";
    run(&format!("{DISRUPTIVE} {needs_a_profile}")).exits(0).stdout_has("2 skipped");

    run("conversion::webhook").exits(1).stdout_has("Of those that need `etcd`, 1 check went");
    run("conversion::webhook --without webhook").exits(0);
}

#[test]
fn without_waives_a_capability_that_is_there() {
    let sandbox = Sandbox::new();
    let arguments = format!("{PLAIN} {NEEDS_ETCD} --without etcd");

    Cluster::shared().run_as_kept(&sandbox, &arguments).exits(0).stdout_has("`--without etcd`");

    assert_skipped(&sandbox, NEEDS_ETCD, "capability");
}

#[test]
fn a_run_that_judges_nothing_is_no_success() {
    let run = Cluster::shared().run_as_existing(&Sandbox::new(), NEEDS_ETCD).exits(3);
    run.stdout_has("Nothing was judged.");
}
