//! `--store`: a real API server on a store of the user's, which is left as it was found.

use rustix::process::Signal;
use serde_json::Value;

use crate::support::checks::{NEEDS_ETCD, PLAIN, SLOW};
use crate::support::{Cluster, CommandExt as _, Sandbox, Says, Store, wait_for};

const COMPACTS: &str = "resource-version::compaction::compacted-version-is-expired";
const READS_A_LEASE: &str = "storage::leases::only-events-have-a-lease";
const READS_OUTSIDE: &str = "storage::compaction::server-compacts-and-says-how-far";
const ADVICE: &str = "Run again with `--profile no-watch-cache`.";

#[test]
fn it_is_compacted_only_when_that_is_allowed() {
    let (sandbox, store) = (Sandbox::for_booting(), Store::start());
    let run = |flags: &str| {
        let on_store = format!("--strict --store http://{}", store.address);
        sandbox.kubesem(&format!("run {PLAIN} {NEEDS_ETCD} {COMPACTS} {on_store} {flags}"))
    };

    run("").exits(0).stdout_has("2 passed").stdout_has(ADVICE).stdout_has("never compacted");
    assert_eq!(sandbox.results().check(COMPACTS)["skipReason"], "disruptive");
    assert!(sandbox.results()["target"]["flags"].to_string().contains("compaction-interval=0"));
    assert!(sandbox.read("reports/latest/report.md").contains(ADVICE));
    assert!(store.new_keys().is_empty() && store.has_its_history());

    for compacting in ["--profile encrypted", "--apiserver-flag=--etcd_compaction_interval=1s"] {
        run(compacting).exits(2).stderr_has("would compact the whole --store");
    }

    run("--disruptive --profile no-watch-cache")
        .exits(0)
        .stdout_has("3 passed")
        .never_says("note:");
    assert!(store.new_keys().iter().all(|key| key == "compact_rev_key"));
    assert!(!store.has_its_history());
    sandbox.assert_nothing_is_left();
}

#[test]
fn its_keys_go_after_ctrl_c_in_a_run_or_in_the_boot() {
    let (sandbox, store) = (Sandbox::for_booting(), Store::start());
    for is_running in [false, true] {
        let arguments = format!("run {PLAIN} {SLOW} --slow -v --store {}", store.address);
        let mut run = sandbox.kubesem(&arguments).start();
        let key = wait_for("a key", || store.new_keys().pop());
        assert!(key.starts_with("/kubesem-"), "{key}");
        if is_running {
            run.wait_for_line(&format!("pass {PLAIN}"));
        }

        run.signal(Signal::INT);

        run.exits(130).stderr_has(" under /kubesem-");
        assert_eq!(store.new_keys(), [""; 0]);
        sandbox.assert_nothing_is_left();
    }
}

#[test]
fn a_call_that_it_lacks_is_a_finding_if_the_api_server_makes_it() {
    let (sandbox, store) = (Sandbox::for_booting(), Store::start());
    let socket = store.on_a_socket(&[
        ("Status", Says::Unimplemented),
        ("LeaseTimeToLive", Says::Unimplemented),
        ("Compact", Says::Unimplemented),
        ("DeleteRange", Says::Unimplemented),
    ]);
    let checks = format!("{NEEDS_ETCD} {READS_A_LEASE} {COMPACTS}");

    let run = sandbox.kubesem(&format!("run {checks} --disruptive --store {socket}")).exits(1);

    run.stdout_has("could not get the store to answer `compact ")
        .stdout_has("Unimplemented: no Compact here")
        .stdout_has("does not answer etcd's `Status` call");
    let outcomes =
        [NEEDS_ETCD, READS_A_LEASE, COMPACTS].map(|id| sandbox.results().outcome(id).to_owned());
    assert_eq!(outcomes, ["pass", "pass", "blocked"]);
    assert!(store.new_keys().iter().all(|key| key == "compact_rev_key"));
}

/// As kine does.
#[test]
fn it_may_keep_its_history_and_tell_nothing_of_leases() {
    let (sandbox, store) = (Sandbox::for_booting(), Store::start());
    let socket =
        store.on_a_socket(&[("Compact", Says::Done), ("LeaseTimeToLive", Says::Unimplemented)]);
    let suites = "storage resource-version list watch consistency";

    for (profile, compacting) in [("default", 10), ("no-watch-cache", 9)] {
        let flags = format!("--cluster local --profile {profile} --disruptive --strict");
        sandbox
            .kubesem(&format!("run {suites} --store {socket} {flags}"))
            .start()
            .exits_after_long(0);

        let results = sandbox.results();
        let says_why =
            |check: &&Value| check["message"].to_string().contains("kept its recent history");
        let skipped: Vec<_> = results.checks().iter().filter(says_why).collect();
        assert_eq!(skipped.len(), compacting, "{profile}");
        assert!(skipped.iter().all(|check| check["skipReason"] == "not-applicable"));
        assert_eq!(
            [results.outcome(COMPACTS), results.outcome(READS_A_LEASE)],
            ["skipped", "pass"]
        );
    }
}

/// The etcd of the tests is too old to keep these calls for root, so a relay does.
#[test]
fn calls_that_need_root_are_a_missing_right() {
    let (sandbox, store) = (Sandbox::for_booting(), Store::start());
    let socket = store.on_a_socket(&[("Status", Says::Denied), ("Compact", Says::Denied)]);
    let flags = format!("--cluster local --disruptive --strict --store {socket}");
    let streams = "watch::streaming-list::bookmark-has-the-version-of-the-state";

    let run = sandbox.kubesem(&format!("run {NEEDS_ETCD} {COMPACTS} {streams} {flags}")).exits(0);

    run.stderr_has("the right to `Status`").stdout_has("the right to `compact`");
    assert_eq!(sandbox.results().outcome(NEEDS_ETCD), "pass");
    assert_eq!(sandbox.results().check(COMPACTS)["skipReason"], "permission");
    assert_eq!(sandbox.results().check(streams)["skipReason"], "permission");
}

#[test]
fn its_user_needs_a_right_to_the_prefix_alone() {
    let (sandbox, (store, url)) = (Sandbox::for_booting(), Store::with_users());
    let checks = format!("{NEEDS_ETCD} {READS_A_LEASE} {READS_OUTSIDE} consistency::etcd-agrees");
    let flags =
        format!("--cluster local --profile encrypted --slow --disruptive --strict --store {url}");
    let mut as_user = ["member", "stranger"].map(|user| {
        let mut run = sandbox.kubesem(&format!("run {checks} {flags}"));
        run.args(store.flags_of(user));
        run
    });

    let member = as_user[0].exits(0);
    member.stdout_has("3 passed").stdout_has("the right to `get compact_rev_key`");
    member.never_says("keys may be left");
    assert_eq!(sandbox.results().check(READS_OUTSIDE)["skipReason"], "permission");

    as_user[1].exits(2).stderr_has("the right to read all of /kubesem-").never_says("cannot reach");
}

#[test]
fn it_may_ask_for_tls_and_hold_a_live_cluster() {
    let sandbox = Sandbox::for_booting();
    let flags = Cluster::shared().etcd_flags().map(|flag| flag.replacen("--etcd", "--store", 1));

    sandbox.kubesem(&format!("run {NEEDS_ETCD} --strict")).args(flags).exits(0);

    assert!(Cluster::shared().kubectl("get namespace default").contains("Active"));
}

#[test]
fn what_cannot_work_is_refused_before_anything_is_stored() {
    let (sandbox, store) = (Sandbox::for_booting(), Store::start());
    let on_store = format!("run {PLAIN} --store {}", store.address);
    for (flags, complaint) in [
        ("--keep", "cannot be kept up"),
        ("--cluster kind", "are for `--cluster local`"),
        ("--use dev", "cannot be used with"),
        ("--apiserver-flag=--etcd-prefix=/registry", "leave out --etcd-prefix"),
        ("--store-ca ca.crt", "need an https:// or unixs:// --store"),
    ] {
        sandbox.kubesem(&format!("{on_store} {flags}")).exits(2).stderr_has(complaint);
    }
    let with_password = format!("run --store http://me:sesame@{}", store.address);
    sandbox.kubesem(&with_password).exits(2).never_says("sesame");
    sandbox.kubesem("run --store unix://absent.sock").exits(3).stderr_has("cannot use the --store");
    assert_eq!(store.new_keys(), [""; 0]);
}
