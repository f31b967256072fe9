//! The namespaces that a run lends to its checks, the order in which those get them, and their end.

use std::collections::BTreeSet;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::checks::PLAIN;
use crate::support::{Cluster, CommandExt as _, Finished, Front, Reply, Request, Sandbox};

/// Some dozens of checks, which need nothing. Each leaves an object for clean-up.
const MANY: &str = "patch::merge patch::json";

const PLAIN_ON_WIDGETS: &str = "verbs::labels::annotation-values-are-any-text@widgets";

/// `kubesem run` on `cluster`, behind `meddle`.
fn run_behind(
    cluster: &Cluster,
    arguments: &str,
    meddle: impl FnMut(&mut Request) -> Option<Reply> + Send + 'static,
) -> (Sandbox, Finished) {
    let (sandbox, (_proxy, real)) = (Sandbox::new(), cluster.proxy(""));
    let front = Front::meddling(&real, meddle);
    let run = sandbox.kubesem(&format!("run {arguments} --server {}", front.url)).exits(0);
    (sandbox, run)
}

/// The number of checks that ran, and of the namespaces that they ran in.
fn checks_and_namespaces(sandbox: &Sandbox) -> (usize, usize) {
    let results = sandbox.results();
    let all =
        Vec::from_iter(results.checks().iter().filter_map(|it| it["scope"]["namespace"].as_str()));
    (all.len(), BTreeSet::from_iter(all).len())
}

#[test]
fn checks_take_turns_in_a_few_namespaces_that_are_gone_at_the_end() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());

    let run = cluster.run_as_existing(&sandbox, &format!("{MANY} --jobs 2")).exits(0);

    let (checks, namespaces) = checks_and_namespaces(&sandbox);
    assert!(namespaces * 2 < checks, "{checks} checks had {namespaces} namespaces");
    run.stderr_has("Removing").never_says("still terminating");
    let id = sandbox.results()["runId"].as_str().unwrap().to_owned();
    assert!(!cluster.kubectl("get namespaces,crds --output name").contains(&id));
}

#[test]
fn a_namespace_is_not_lent_again_on_the_word_of_a_delete() {
    let (sandbox, _) = run_behind(Cluster::shared(), &format!("{MANY} --jobs 4"), |request| {
        let is_inside =
            request.line.split_once("/namespaces/").is_some_and(|(_, it)| it.contains('/'));
        (request.line.starts_with("DELETE") && is_inside).then(|| Reply::new(200, "{}"))
    });

    let (checks, namespaces) = checks_and_namespaces(&sandbox);
    assert_eq!(namespaces, checks);
}

#[test]
fn nor_after_a_dry_run_that_stored_a_workload() {
    let arguments = format!("verbs::built-in::env-name {MANY} --jobs 1");
    let (sandbox, _) = run_behind(Cluster::shared(), &arguments, |request| {
        request.line = request.line.replace("dryRun=All", "");
        None
    });

    let results = sandbox.results();
    let scope = &results.check("verbs::built-in::env-name")["scope"];
    let sharers =
        results.checks().iter().filter(|it| it["scope"]["namespace"] == scope["namespace"]);
    assert_eq!(sharers.count(), 1);
}

#[test]
fn a_namespace_that_someone_holds_is_named_with_the_finalizer() {
    let (sandbox, run) = run_behind(&Cluster::with_flag("--v=0"), PLAIN, |request| {
        if request.line == "POST /api/v1/namespaces" {
            let mut namespace: Value = serde_json::from_slice(&request.body).unwrap();
            namespace["metadata"]["finalizers"] = json!(["example.com/backup"]);
            request.body = namespace.to_string().into_bytes();
        }
        None
    });

    let results = sandbox.results();
    let namespace = results.check(PLAIN)["scope"]["namespace"].as_str().unwrap();
    run.stdout_has(&format!("namespaces/{namespace}, held by example.com/backup"));
    run.stdout_has("kubesem clean --run");
}

#[test]
fn a_crd_that_the_server_has_lost_sight_of_is_nudged() {
    let (_proxy, real) = Cluster::shared().proxy("");
    let mut is_nudged = false;
    let front = Front::meddling(&real, move |request| {
        is_nudged |= String::from_utf8_lossy(&request.body).contains("stalled-for");
        let (_, name) = request.line.strip_prefix("GET ")?.split_once("definitions/")?;
        let crd = json!({"metadata": {"name": name, "deletionTimestamp": "2000-01-01T00:00:00Z"}});
        (!is_nudged).then(|| Reply::new(200, crd.to_string()))
    });

    let command = format!("run {PLAIN_ON_WIDGETS} --server {}", front.url);

    Sandbox::new().kubesem(&command).exits(0).never_says("still terminating");
    assert!(front.requests().iter().any(|it| it.starts_with("PATCH /apis/apiextensions")));
}

#[test]
fn an_interrupt_ends_the_wait_and_loses_no_result() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    let mut run = cluster.run_as_existing(&sandbox, PLAIN).start();
    run.wait_for_line("Removing");

    run.signal(Signal::INT);

    run.exits(130).stdout_has("still terminating when the run ended: namespaces/kubesem-");
    assert_eq!(sandbox.results().check(PLAIN)["outcome"], "pass");
}

#[test]
fn one_failed_read_leaves_no_namespace_behind() {
    let mut has_failed = false;
    let (sandbox, _) = run_behind(Cluster::shared(), PLAIN, move |request| {
        let is_it = request.line.starts_with("GET /api/v1/") && request.line.ends_with("-0000");
        (is_it && !std::mem::replace(&mut has_failed, true)).then(|| Reply::new(503, ""))
    });

    let id = sandbox.results()["runId"].as_str().unwrap().to_owned();
    assert!(!Cluster::shared().kubectl("get namespaces --output name").contains(&id));
}

#[test]
fn without_controllers_the_run_names_its_namespaces_and_does_not_wait() {
    let cluster = Cluster::with_flag("--v=0");
    cluster.kill("kube-controller-manager");

    let (_, run) = run_behind(&cluster, PLAIN, |_| None);

    run.stdout_has("still terminating when the run ended: namespaces/kubesem-")
        .never_says("Removing");
}

#[test]
fn a_seed_decides_the_order_and_no_outcome() {
    let sandbox = Sandbox::new();
    let order = |out: &str, shuffle: &str| {
        let arguments = format!("{MANY} -v --jobs 1 --out {out} {shuffle}");
        let run = Cluster::shared().run_as_kept(&sandbox, &arguments).exits(0);
        let ids = run.stderr.split_whitespace().filter(|word| word.starts_with("patch::"));
        Vec::from_iter(ids.map(String::from))
    };

    let shuffled = order("shuffled", "--shuffle 1");

    assert_eq!(order("again", "--shuffle 1"), shuffled);
    assert_ne!(order("other", "--shuffle 2"), shuffled);
    assert_ne!(order("usual", ""), shuffled);
    assert!(sandbox.read("shuffled/report.md").contains("--shuffle=1"));
    sandbox.kubesem("diff usual/results.json shuffled/results.json").exits(0);
}
