//! Behind real proxies, each classic fault is one finding that names it.

use crate::support::haproxy::Haproxy;
use crate::support::nginx::Nginx;
use crate::support::{Cluster, CommandExt as _, Results, Sandbox};

/// The remedies that the findings give for nginx's defaults.
const MENDED: &str = "proxy_buffering off; proxy_http_version 1.1; \
    proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection; \
    client_max_body_size 4m; proxy_read_timeout 1h;";

const QUICK: &str = "--skip transport::idle-watch-stays-open";

#[track_caller]
fn behind_nginx(cluster: &Cluster, location: &str, selection: &str, exit: i32) -> Results {
    let (nginx, sandbox) = (Nginx::start(cluster, location), Sandbox::new());
    sandbox.kubesem(&format!("run --strict {selection} --server {}", nginx.url)).exits(exit);
    sandbox.results()
}

#[test]
#[ignore = "needs nginx"]
fn nginx_with_its_defaults_has_three_faults() {
    let selection = "transport watch::start verbs::limits consistency gc::workloads";

    let results = behind_nginx(Cluster::shared(), "proxy_pass PASS;", selection, 1);

    assert_eq!(
        results.findings(),
        [
            "Watches are buffered: an event is held back until the watch ends.",
            "Request bodies are limited: the largest that got through had 1024 KiB, and Kubernetes takes 3072.",
            "A request to upgrade the connection is treated as a plain one.",
        ]
    );
    assert!(results["findings"][0]["remedy"].as_str().unwrap().contains("proxy_buffering off"));
    assert_eq!(results.check("consistency::linearizable")["cause"], results.findings()[0]);
}

#[test]
#[ignore = "needs nginx"]
fn a_run_of_watches_alone_looks_for_buffering_first() {
    let results = behind_nginx(Cluster::shared(), "proxy_pass PASS;", "watch::timeouts", 1);

    assert_eq!(results["findings"][0]["example"], "transport::events-are-not-held-back");
    assert_eq!(results.findings().len(), 1);
}

#[test]
#[ignore = "needs nginx"]
fn nginx_with_the_remedies_has_none() {
    let location = format!("proxy_pass PASS; {MENDED}");

    let results = behind_nginx(Cluster::shared(), &location, "transport verbs::limits", 0);

    assert_eq!(results.outcome("transport::idle-watch-stays-open"), "pass");
}

#[test]
#[ignore = "needs nginx"]
fn each_other_fault_is_one_finding() {
    let cluster = Cluster::shared();
    for (directives, others, title) in [
        (
            "proxy_set_header Accept '';",
            "verbs::representations",
            "The `Accept` header is stripped",
        ),
        (
            "proxy_set_header Content-Type '';",
            "patch::merge",
            "The `Content-Type` header is stripped",
        ),
        ("proxy_set_header Impersonate-Group '';", "", "The `Impersonate-` headers are stripped"),
        ("proxy_hide_header Warning;", "versions::deprecation", "`Warning` headers do not reach"),
        ("set $args '';", "list::labels watch::timeouts", "The query of a URL is stripped"),
        (
            "proxy_intercept_errors on; error_page 400 404 409 422 /page;",
            "verbs::create",
            "Errors are rewritten",
        ),
    ] {
        let location = format!("{directives} proxy_pass PASS; {MENDED}");
        let selection = format!("transport {others} --without crds {QUICK}");

        let results = behind_nginx(cluster, &location, &selection, 1);

        let findings = results.findings();
        assert!(matches!(findings[..], [only] if only.starts_with(title)), "{findings:#?}");
    }
}

#[test]
#[ignore = "needs haproxy"]
fn haproxy_with_the_timeouts_of_its_package_cuts_an_idle_watch() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    let settings = "mode http\n bind ADDRESS ssl crt OWN\n default-server ssl SERVER\n \
        timeout client 50s\n timeout server 50s";
    let haproxy = Haproxy::start(cluster, settings, &[&cluster.url()]);

    let run = sandbox.kubesem("run transport --kubeconfig").arg(&haproxy.kubeconfig).exits(0);

    run.stdout_has("finding 1: An idle watch is cut after 5").stdout_has("`timeout server`");
    assert_eq!(sandbox.results().findings().len(), 1);
}
