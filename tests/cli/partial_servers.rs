//! Servers that are not quite Kubernetes get a report, soon, that starts with what they lack.

use serde_json::{Value, json};

use crate::support::checks::PLAIN;
use crate::support::{Cluster, CommandExt as _, Finished, Front, Mock, Reply, Sandbox, Toy};

const WATCHES: &str = "watch::start::without-a-version-live-objects-come-first@configmaps";

#[track_caller]
fn run(server: &Mock, arguments: &str, exit: i32) -> (Finished, Sandbox) {
    let sandbox = Sandbox::new();
    let command = format!("run --server {} --without kubectl {arguments}", server.url);
    (sandbox.kubesem(&command).exits(exit), sandbox)
}

/// Each check that went wrong is under the one finding, and only one is shown in full.
#[track_caller]
fn assert_one_cause(run: &Finished, sandbox: &Sandbox, cause: &str) {
    let results = sandbox.results();
    let [title] = results.findings()[..] else { panic!("{:#?}", results.findings()) };
    let is_red = |it: &&Value| {
        ["fail", "differs", "blocked", "error"].iter().any(|red| it["outcome"] == *red)
    };
    assert!(results.checks().iter().filter(is_red).all(|check| check["cause"] == title));
    run.stdout_has(&format!("finding 1: {cause}"));
    assert_eq!(run.stdout.matches("  source: ").count(), 1, "{run}");
    for page in ["report.md", "report.html", "summary.md"] {
        assert!(sandbox.read(&format!("reports/latest/{page}")).contains(cause), "{page}");
    }
}

fn version() -> Reply {
    Reply::new(200, json!({"gitVersion": "v1.31.4+k3s1"}).to_string())
}

#[test]
fn one_that_has_nothing() {
    let (run, sandbox) = run(&Mock::empty(), "", 1);

    assert_one_cause(&run, &sandbox, "No create request succeeded");
    run.stdout_has("0 passed").stdout_has(" blocked, in ");
}

#[test]
fn one_that_never_says_a_word() {
    let (run, sandbox) = run(&Mock::new(|_| Reply::hang()), "", 3);

    assert_one_cause(&run, &sandbox, "The server stopped answering");
}

#[test]
fn one_that_gives_its_version_and_then_hangs() {
    let server = Mock::new(|line| if line == "GET /version" { version() } else { Reply::hang() });

    let (run, sandbox) = run(&server, "", 1);

    assert_one_cause(&run, &sandbox, "The server hangs");
    assert_eq!(sandbox.results()["target"]["kubernetes"], "1.31.4");
    let waited_for = server.requests().iter().filter(|it| it.starts_with("POST")).count();
    // The canaries and the probes start together, and no other check may.
    assert!(waited_for < 20, "{waited_for} requests were waited for");
}

#[test]
fn one_that_dies_part_way() {
    let mut left = 300_u32;
    let server = Toy::serve_unless(move |_| {
        left = left.saturating_sub(1);
        (left == 0).then(Reply::hang_up)
    });

    let (run, sandbox) = run(&server, "--without crds,gc,controllers,scheduler", 3);

    let results = sandbox.results();
    let count = |outcome| results.checks().iter().filter(|it| it["outcome"] == outcome).count();
    let errors = results.checks().iter().filter(|it| it["outcome"] == "error");
    let errors: Vec<_> = errors.map(|it| [&it["id"], &it["message"]]).collect();
    assert_eq!((errors.len(), &results["complete"]), (1, &json!(false)), "{errors:#?}");
    assert!(count("fail") + count("blocked") + count("pass") > 0);
    run.stdout_has("finding 1: The server stopped answering").stdout_has("kubesem clean --run");
}

#[test]
fn one_behind_a_load_balancer_that_outlives_it() {
    let mut is_up = true;
    let server = Mock::serving(move |request| {
        is_up &= !request.line.starts_with("POST");
        if is_up { version() } else { Reply::new(502, "Bad Gateway") }
    });

    let (run, sandbox) = run(&server, "", 3);

    assert_one_cause(&run, &sandbox, "The server stopped answering (a read answers 502");
}

#[test]
fn a_toy_is_told_each_thing_that_it_lacks_once() {
    let server = Toy::serve();
    // `--qps` lifts the time budget, which a busy machine would use up.
    let (run, _sandbox) = run(
        &server,
        "@configmaps,@secrets,@widgets,watch::streaming-list,crd::serving --without gc,controllers --qps 1000",
        1,
    );

    run.stdout_has("The server creates no namespaces.")
        .stdout_has(": No watch brought an event")
        .stdout_has(": No merge-patch request succeeded. The server answered 501")
        .stdout_has(": No update request succeeded")
        .stdout_has(": Custom resources are not served.")
        .stdout_has("State it with `--server-version`");
    let watches = server.requests().iter().filter(|request| request.contains("watch=")).count();
    assert!(watches < 60, "{watches} silent watches were waited for");
    assert!(run.stdout.lines().count() + run.stderr.lines().count() < 300, "{run}");
}

#[test]
fn set_up_backs_off_until_it_is_let_in() {
    let mut refusals = 0;
    let server = Toy::serve_unless(move |request| {
        let is_of_a_check = request.line.ends_with("-0000/configmaps");
        refusals += u32::from(is_of_a_check);
        (is_of_a_check && refusals <= 2).then(|| Reply::new(429, "").header("Retry-After", "1"))
    });

    let (_, sandbox) = run(&server, PLAIN, 1);

    let results = sandbox.results();
    let steps = results.steps(PLAIN, "http");
    let statuses: Vec<_> = steps.iter().map(|step| &step["response"]["status"]).collect();
    assert_eq!(statuses[..4], [429, 429, 200, 501]);
    assert!(steps[2]["atMs"].as_u64() >= Some(2000));
}

#[test]
fn with_no_access_reviews_a_bare_403_is_judged() {
    let server =
        Toy::serve_unless(|it| it.line.starts_with("PATCH").then(|| Reply::new(403, "no")));

    let (_, sandbox) = run(&server, PLAIN, 1);

    assert_eq!(sandbox.results().outcome(PLAIN), "fail");
}

#[test]
fn with_no_access_reviews_a_403_that_names_a_right_is_taken_at_its_word() {
    const REFUSAL: &str =
        r#"{"message": "User \"ada\" cannot patch resource \"configmaps\" in API group \"\""}"#;
    let server =
        Toy::serve_unless(|it| it.line.starts_with("PATCH").then(|| Reply::new(403, REFUSAL)));

    let (run, sandbox) = run(&server, PLAIN, 3);

    run.stdout_has("Needs the permission to patch `configmaps`.");
    assert_eq!(sandbox.results().check(PLAIN)["skipReason"], "permission");
}

#[test]
fn a_reply_beyond_the_limits_is_refused() {
    let endless: fn() -> Reply = || Reply::endless("[");
    let deep: fn() -> Reply = || Reply::new(200, "[".repeat(1000));
    for (reply, complaint) in
        [(endless, "a reply of at most 8 MiB"), (deep, "nested 128 levels deep")]
    {
        let server = Toy::serve_unless(move |it| it.line.starts_with("PATCH").then(reply));

        run(&server, PLAIN, 1).0.stdout_has(complaint);
    }
}

#[test]
fn a_list_in_reply_to_a_watch_is_no_event() {
    let server = Toy::serve_unless(|request| match &request.line {
        line if line.starts_with("PATCH") => Some(Reply::new(200, "{}")),
        line => line.contains("watch=").then(|| Reply::new(200, r#"{"items": []}"#)),
    });

    run(&server, WATCHES, 1).0.stdout_has("(not an event)");
}

#[test]
fn a_token_that_the_server_echoes_is_withheld() {
    let server = Mock::serving(|request| Reply::new(500, request.headers.join("\n")));
    let sandbox = Sandbox::new();
    let config = json!({
        "clusters": [{"name": "it", "cluster": {"server": server.url}}],
        "users": [{"name": "it", "user": {"token": "open-sesame"}}],
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "current-context": "it",
    });
    sandbox.write("config", &config.to_string());

    let run = sandbox.kubesem(&format!("run {PLAIN} --kubeconfig config")).exits(1);

    run.stdout_has("Bearer (withheld)");
    sandbox.assert_is_kept_secret("open-sesame", &run);
}

#[test]
fn one_that_only_echoes_passes_nothing() {
    let echo = Mock::serving(|request| {
        let body = if request.body.is_empty() { b"{}" } else { &*request.body };
        Reply::new(200, body).header("Content-Type", "application/json")
    });
    let flags = "--slow --jobs 100 --server-version 1.34 --without gc,controllers,scheduler";

    let (run, _) = run(&echo, flags, 1);

    run.stdout_has("\n0 passed").never_says(" known");
}

#[test]
fn a_stock_cluster_can_be_asked_for_custom_resources_alone() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    let applied = "apply::client-side::large-object-can-be-created-but-not-applied";

    cluster
        .run_as_existing(&sandbox, &format!("crd::status {applied} --without built-in"))
        .exits(0);
    assert_eq!(sandbox.results().check(applied)["skipReason"], "waived");

    let neither = "consistency::no-lost-update --without core,crds";
    cluster.run_as_existing(&sandbox, neither).exits(3).stdout_has("`--without crds` waives");
    let plan = cluster.run_as_existing(&sandbox, "--plan --without built-in").exits(0);
    plan.stdout_has("customresourcedefinitions").never_says("clusterroles");
}

#[test]
fn a_server_with_no_workloads_is_green_once_they_are_waived() {
    let cluster = Cluster::with_flag("--runtime-config=apps/v1=false,batch/v1=false");
    let ((_proxy, real), sandbox) = (cluster.proxy(""), Sandbox::new());
    let front = Front::meddling(&real, |_| None);
    let selection = "discovery::legacy discovery::served discovery::aggregated verbs::defaults \
        verbs::encodings --skip @widgets,@clusterwidgets";
    let lacks = "--without Pod,apps,batch,controllers,kubectl";

    sandbox.kubesem(&format!("run {selection} {lacks} --strict --server {}", front.url)).exits(0);

    let results = sandbox.results();
    assert_eq!(results.outcome("discovery::served::every-listable-resource-lists"), "pass");
    assert_eq!(results.check("discovery::legacy::built-in-categories")["skipReason"], "waived");
    let is_waived = |line: &&String| line.contains("/pods") || line.contains("/apis/apps");
    assert_eq!(front.requests().iter().find(is_waived), None);
}
