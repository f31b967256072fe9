//! A real server that is broken on purpose turns the run red, and a stranger can see why.

use serde_json::Value;

use crate::support::checks::PLAIN;
use crate::support::{Cluster, CommandExt as _, Front, Reply, Sandbox, Toy};

#[test]
fn a_failure_is_shown_in_full_with_a_command_that_reruns_it() {
    let id = "gc::foreground::owner-waits-for-blocking-dependents";
    let sandbox = Sandbox::for_booting();

    let run = sandbox
        .kubesem(&format!("run --cluster local {id} {PLAIN}"))
        .arg("--apiserver-flag=--enable-garbage-collector=false")
        .exits(1);

    run.stdout_has(&format!("FAIL {id}\n"))
        .stdout_has("finding 1: Broken: The owner holds `foregroundDeletion`")
        .stdout_has("  breaks: ")
        .stdout_has("source: https://kubernetes.io/")
        .stdout_has("@@ the status (- expected, + actual)\n    - 200\n    + 404")
        .stdout_has("> GET /api/v1/namespaces/")
        .stdout_has("< 404")
        .stdout_has(r#""kind":"Status""#)
        .stdout_has("1 passed, 1 failed");
    assert!(sandbox.read("reports/latest/report.md").contains("+ 404"));

    let rerun = run.stdout.lines().find_map(|line| line.strip_prefix("  rerun:")).unwrap();
    sandbox.command("sh").args(["-c", rerun]).exits(1);
    assert_eq!(sandbox.results().ids(), [id]);
    assert_eq!(sandbox.results().outcome(id), "fail");
}

#[test]
fn a_difference_fails_only_a_strict_run() {
    let id = "storage::encoding::protobuf-is-wrapped-in-an-envelope";
    let cluster = Cluster::with_flag("--storage-media-type=application/json");
    let sandbox = Sandbox::new();

    let lenient = cluster.run_as_kept(&sandbox, id).exits(0);
    lenient.stdout_has(&format!("DIFFERS {id}")).stdout_has("only with --strict");

    cluster.run_as_kept(&sandbox, id).arg("--strict").exits(1);
    assert_eq!(sandbox.results().outcome(id), "differs");
}

#[test]
fn a_failed_canary_blocks_what_needs_it_until_that_is_waived() {
    let canary = "controllers::convergence::status-catches-up-with-the-spec";
    let dependant = "finalizers::claims::claim-in-use-outlives-its-deletion";
    let cluster = Cluster::with_flag("--runtime-config=apps/v1=false");
    let sandbox = Sandbox::new();
    let selection = format!("{dependant} {PLAIN}");

    cluster.run_as_kept(&sandbox, &selection).exits(1).stdout_has("`--without controllers`");
    let results = sandbox.results();
    assert_eq!(results.outcome(canary), "differs");
    assert_eq!(results.outcome(dependant), "blocked");
    assert_eq!(results.outcome(PLAIN), "pass");
    assert!(results.steps(dependant, "http").is_empty(), "a blocked check was started");

    cluster.run_as_kept(&sandbox, &selection).args(["--without", "controllers"]).exits(0);
    assert_eq!(sandbox.results().ids(), [PLAIN, dependant]);
    assert_eq!(sandbox.results().outcome(dependant), "skipped");
}

#[test]
fn a_refused_set_up_blocks_the_check_and_is_named() {
    let (_proxy, url) = Cluster::shared().proxy("--reject-paths=/configmaps$");
    let sandbox = Sandbox::new();

    let run = sandbox.kubesem(&format!("run {PLAIN} --server {url}")).exits(1);

    run.stdout_has("set-up could not create ConfigMap").stdout_has("< 403");
    assert_eq!(sandbox.results().outcome(PLAIN), "blocked");
}

#[test]
fn a_known_upstream_bug_fails_no_run() {
    let id = "patch::json::replace-needs-its-target";
    let sandbox = Sandbox::new();

    Cluster::shared().run_as_kept(&sandbox, id).arg("--strict").exits(0).stdout_has("1 known");

    assert_eq!(sandbox.results().outcome(id), "known");
}

#[test]
fn a_version_that_is_no_release_of_kubernetes_excuses_no_old_bug() {
    // Upstream answers this check's request with 500 before 1.34.
    let id = "resource-version::history::exact-future-version-is-too-large";
    let claims = [("v1.33.0", 0), ("v0.0.0-master+$Format:%H$", 1), ("v1.2.0", 1), ("v2.0.0", 1)];
    for (version, exit) in claims {
        let server = Toy::serve_unless(move |request| match &request.line {
            line if line == "GET /version" => {
                Some(Reply::new(200, format!(r#"{{"gitVersion": "{version}"}}"#)))
            }
            line if line.contains("=Exact") && !line.contains("Version=7") => {
                Some(Reply::new(500, ""))
            }
            line if line.starts_with("POST") => {
                let mut object: Value = serde_json::from_slice(&request.body).unwrap();
                object["metadata"]["resourceVersion"] = "7".into();
                Some(Reply::new(201, object.to_string()))
            }
            _ => None,
        });
        let sandbox = Sandbox::new();

        sandbox.kubesem(&format!("run {id} --server {}", server.url)).exits(exit);

        assert_eq!(sandbox.results().outcome(id), if exit == 0 { "known" } else { "fail" });
        assert_eq!(sandbox.results()["target"]["kubernetes"].is_null(), exit == 1);
    }
}

#[test]
fn a_server_that_renames_what_is_created_is_at_fault_once() {
    let (cluster, sandbox) = (Cluster::with_flags(""), Sandbox::new());
    let (_proxy, real) = cluster.proxy("");
    let front = Front::meddling(&real, |request| {
        let is_a_role = request.line == "POST /apis/rbac.authorization.k8s.io/v1/clusterroles";
        let mut role: Value = serde_json::from_slice(&request.body).ok().filter(|_| is_a_role)?;
        let name = role["metadata"]["name"].as_str()?.replace("kubesem-", "tenant-");
        role["metadata"]["name"] = name.into();
        request.body = role.to_string().into();
        None
    });

    let selection = "verbs::create::returns-what-it-stored@clusterroles patch::kinds@clusterroles";
    let run = sandbox.kubesem(&format!("run {selection} --server {}", front.url)).exits(1);

    run.stdout_has("finding 1: The server changes the name when asked to create clusterroles.")
        .stdout_has("which the server named")
        .never_says("finding 2")
        .never_says("in error");
}
