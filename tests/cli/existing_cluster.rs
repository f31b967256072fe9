//! The ways to name a cluster of the user's, and to let it call back.

use serde_json::{Value, json};

use crate::support::checks::{NEEDS_KUBECTL, NEEDS_WEBHOOK, PLAIN};
use crate::support::{Cluster, CommandExt as _, Mock, Sandbox};

#[test]
fn context_overrides_the_current_one_for_kubectl_too() {
    let (sandbox, decoy) = (Sandbox::new(), Mock::empty());
    let mut config: Value = serde_json::from_str(&Cluster::shared().file("kubeconfig")).unwrap();
    let mut add = |list: &str, entry| config[list].as_array_mut().unwrap().push(entry);
    add("clusters", json!({"name": "decoy", "cluster": {"server": decoy.url}}));
    add("contexts", json!({"name": "decoy", "context": {"cluster": "decoy", "user": "kubesem"}}));
    config["current-context"] = json!("decoy");
    sandbox.write("config", &config.to_string());

    sandbox
        .kubesem(&format!("run --kubeconfig config --context kubesem {PLAIN} {NEEDS_KUBECTL}"))
        .exits(0)
        .stdout_has("2 passed");

    assert_eq!(sandbox.results()["target"]["provider"], "existing");
    assert_eq!(decoy.requests(), [""; 0]);
    assert_eq!(sandbox.read("config"), config.to_string());
}

#[test]
fn server_needs_no_credentials() {
    let (_proxy, url) = Cluster::shared().proxy("");

    Sandbox::new()
        .kubesem(&format!("run --server {url} {PLAIN} {NEEDS_KUBECTL} watch::start"))
        .exits(0)
        .never_says("skipped");
}

#[test]
fn the_server_calls_a_webhook_where_it_listens() {
    let sandbox = Sandbox::new();
    let arguments = format!("{NEEDS_WEBHOOK} --webhook-listen 127.0.0.1");

    Cluster::shared().run_as_existing(&sandbox, &arguments).exits(0);

    assert_eq!(sandbox.results().outcome(NEEDS_WEBHOOK), "pass");
    assert!(!sandbox.results().steps(NEEDS_WEBHOOK, "webhook").is_empty());
}

#[test]
fn webhook_checks_are_skipped_if_the_server_cannot_call_back() {
    let sandbox = Sandbox::new();
    // The webhook listens on 127.0.0.1, so its port is closed on the next address.
    let arguments = format!("{PLAIN} {NEEDS_WEBHOOK} --webhook-host 127.0.0.2");
    let run = || Cluster::shared().run_as_existing(&sandbox, &arguments);

    run().exits(0).stdout_has("the server cannot reach this machine: connection refused");
    assert_eq!(sandbox.results().outcome(NEEDS_WEBHOOK), "skipped");
    run().args(["--require", "webhook"]).exits(1);
}

#[test]
fn a_server_may_be_under_a_path() {
    let (_proxy, url) = Cluster::shared().proxy("--api-prefix=/clusters/one/");

    for url in [format!("{url}/clusters/one"), format!("{url}/clusters/one/")] {
        let command = format!(
            "run --server {url} {PLAIN} {NEEDS_KUBECTL} watch::selectors::only-matching-objects-are-seen"
        );
        Sandbox::new().kubesem(&command).exits(0).never_says("skipped");
    }
}

#[test]
fn qps_spaces_the_requests() {
    let sandbox = Sandbox::new();

    Cluster::shared().run_as_existing(&sandbox, &format!("{PLAIN} --qps 2")).exits(0);

    let results = sandbox.results();
    let gaps = results.steps(PLAIN, "http").len() as u64 - 1;
    assert!(gaps >= 3 && results["durationMs"].as_u64() >= Some(gaps * 500));
}
