//! What makes it safe to point kubesem at a cluster that someone cares about.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::checks::{NEEDS_ETCD, NEEDS_KUBECTL, NEEDS_WEBHOOK, PLAIN, SLOW};
use crate::support::{Audited, Cluster, CommandExt as _, Finished, Mock, Sandbox, User};

/// All that a cluster which kubesem did not boot can be asked to show.
fn run_with_everything(cluster: &Audited, user: &User, arguments: &str) -> Finished {
    let mut run = user.kubesem(&format!("run {arguments} --strict --webhook-listen 127.0.0.1"));
    run.args(cluster.etcd_flags()).start().exits_after_long(0)
}

#[track_caller]
fn assert_did_no_harm(cluster: &Audited, user: &User, run: &Finished) {
    let results = user.sandbox.results();
    let id = results["runId"].as_str().unwrap();
    assert_eq!(cluster.traces_of(id), [""; 0]);
    run.never_says("could not remove").never_says("Needs the permission");
    user.assert_no_secret_came_out(run);
    cluster.assert_is_unharmed_by(user, &[id]);
    user.sandbox.assert_nothing_is_left();
}

#[test]
fn a_full_run_needs_only_the_printed_role_and_leaves_no_mark() {
    let cluster = Audited::new();
    let user = cluster.user("kubesem-cluster", None);

    let run = run_with_everything(&cluster, &user, "");

    assert_did_no_harm(&cluster, &user, &run);
    let made = cluster.namespaces_made();
    assert!((1..=200).contains(&made), "the run made {made} namespaces");
}

#[test]
fn so_do_the_disruptive_checks() {
    let cluster = Audited::new();
    let user = cluster.user("kubesem-disruptive", None);
    let plan = user
        .kubesem("run --plan --disruptive --webhook-listen 127.0.0.1")
        .args(cluster.etcd_flags())
        .exits(0);
    let (_, disruptive) = plan.stdout.split_once("other users of the cluster with:").unwrap();

    let run = run_with_everything(&cluster, &user, &format!("--disruptive {disruptive}"));

    assert_did_no_harm(&cluster, &user, &run);
}

#[test]
fn an_interrupted_run_cleans_up_too() {
    let cluster = Audited::new();
    let user = cluster.user("kubesem-cluster", None);
    let suites = format!("{SLOW} admission conversion finalizers gc namespaces");
    let mut run =
        user.kubesem(&format!("run --slow -v {suites} --webhook-listen 127.0.0.1")).start();
    run.wait_for_line("pass finalizers::");

    run.signal(Signal::INT);

    let run = run.exits(130);
    cluster.wait_until_gone(user.sandbox.results()["runId"].as_str().unwrap());
    assert_did_no_harm(&cluster, &user, &run);
}

#[test]
fn a_plan_changes_nothing() {
    let (server, sandbox) = (Mock::empty(), Sandbox::new());
    let plan = |arguments: &str| {
        let command = format!("run --plan --without kubectl --server {} {arguments}", server.url);
        sandbox.kubesem(&command).exits(0)
    };

    plan("").stdout_has("customresourcedefinitions").never_says("apiservices");
    plan("--disruptive").stdout_has("apiservices").stdout_has("Would disturb");
    plan(PLAIN).stdout_has("Would try 1 check").never_says("customresourcedefinitions");
    plan("--namespace team").stdout_has("in the namespace team").never_says("cluster-wide");

    let harmless = ["/api/v1/namespaces?dryRun=All", "/selfsubjectaccessreviews"];
    for request in server.requests() {
        assert!(request.starts_with("GET ") || harmless.iter().any(|it| request.ends_with(it)));
    }
    sandbox.kubesem("run --plan").exits(0).stdout_has("Would boot a cluster");
    assert!(!sandbox.path("reports").exists());
    sandbox.assert_nothing_is_left();
}

#[test]
fn our_own_cluster_ignores_the_ambient_kubeconfig_and_proxy() {
    let (sandbox, bystander) = (Sandbox::for_booting(), Mock::empty());
    let ambient = json!({
        "clusters": [{"name": "prod", "cluster": {"server": bystander.url}}],
        "contexts": [{"name": "prod", "context": {"cluster": "prod"}}],
        "current-context": "prod",
    });
    let path = sandbox.write(".kube/config", &ambient.to_string());
    let proxies = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY"];

    sandbox
        .kubesem(&format!("run --cluster local {NEEDS_KUBECTL} {NEEDS_ETCD} {NEEDS_WEBHOOK}"))
        .env("KUBECONFIG", &path)
        .envs(proxies.map(|name| (name, &bystander.url)))
        .exits(0)
        .stdout_has("3 passed");

    assert_eq!(bystander.requests(), [""; 0]);
    assert_eq!(sandbox.read(".kube/config"), ambient.to_string());
    assert_eq!(sandbox.entries(".kube"), [path]);
}

#[test]
fn no_private_key_reaches_the_output() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    let config = cluster.kubectl("config view --raw --flatten --output json");
    sandbox.write("config", &config);

    let run = sandbox
        .kubesem(&format!("run --kubeconfig config {NEEDS_KUBECTL} {NEEDS_ETCD} {NEEDS_WEBHOOK}"))
        .arg("--webhook-listen=127.0.0.1")
        .args(cluster.etcd_flags())
        .exits(0);

    run.stdout_has("3 passed");
    let config: Value = serde_json::from_str(&config).unwrap();
    let encoded = config["users"][0]["user"]["client-key-data"].as_str().unwrap();
    sandbox.assert_is_kept_secret(encoded, &run);
    for key in ["admin.key", "etcd-client.key"] {
        cluster.file(key).lines().for_each(|line| sandbox.assert_is_kept_secret(line, &run));
    }
}
