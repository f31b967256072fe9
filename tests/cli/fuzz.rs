//! `kubesem fuzz`, against real servers, some of them behind something that bends a rule.

use rustix::process::Signal;

use crate::support::{Audited, Cluster, CommandExt as _, Front, Sandbox};

#[test]
fn stock_with_its_controllers_does_not_differ_from_stock() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::for_booting());
    let mut fuzz = sandbox.kubesem("fuzz --duration 10s --seed 1 --kubeconfig");

    let run = fuzz.arg(cluster.kubeconfig()).exits(0);

    run.stdout_has("0 new differences").stdout_has("Covered ").never_says("not confirmed");
    assert_eq!(sandbox.entries("reports/latest/fuzz/differences").len(), 1);
    sandbox.assert_nothing_is_left();
}

#[test]
fn a_difference_is_saved_as_a_short_scenario_and_can_be_baselined() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::for_booting());
    let (_proxy, real) = cluster.proxy("");
    // A create of a Lease is answered as that of a dry run is, and not stored.
    let front = Front::meddling(&real, |request| {
        if request.line.starts_with("POST") && request.line.ends_with("/leases") {
            request.line += "?dryRun=All";
        }
        None
    });
    let only_leases = "--without crds,configmaps,secrets,pods,podtemplates,roles,networkpolicies";
    let fuzz = |flags: &str| {
        let flags = format!("--server {} --duration 8s --seed 1 {only_leases} {flags}", front.url);
        sandbox.kubesem(&format!("fuzz --out o {flags}"))
    };

    let run = fuzz("").exits(1);

    run.stdout_has("a create has a `/metadata/resourceVersion`")
        .stdout_has("1 step, seen on Lease");
    let saved =
        |server: &str| sandbox.kubesem(&format!("run --scenario o/differences --server {server}"));
    saved(&front.url).exits(1).stdout_has("\n0 passed, ");
    saved(&real).exits(0);

    sandbox.write("o/differences/mine.yaml", "");
    fuzz("").exits(2).stderr_has("kubesem did not write o/differences/mine.yaml");
    std::fs::remove_file(sandbox.path("o/differences/mine.yaml")).unwrap();

    sandbox.write("b", "[[known]]\ncheck = \"scenario\"\nreason = \"We know.\"\n");
    fuzz("--baseline b").exits(0).stdout_has("0 new differences").never_says(" 0 known");
    assert!(
        sandbox.entries("o/differences").iter().any(|it| it.extension().unwrap() == "previous")
    );
}

#[test]
fn it_harms_nothing_and_cleans_up_after_an_interruption() {
    let cluster = Audited::new();
    let user = cluster.user("cluster-admin", None);
    let namespaces = || cluster.kubectl("get namespaces --output name");
    let (before, mut fuzz) = (namespaces(), user.kubesem("fuzz --duration 90s --qps 200").start());
    fuzz.wait_for_line("Compared");
    let now = namespaces();
    let new = now.lines().find(|it| !before.contains(it)).unwrap();
    let run = &new.strip_prefix("namespace/kubesem-").unwrap()[..6];

    fuzz.signal(Signal::INT);

    fuzz.exits(130).stdout_has("The run ended early.").stdout_has("0 new differences");
    cluster.wait_until_gone(run);
    cluster.assert_is_unharmed_by(&user, &[run]);
    assert_eq!(cluster.traces_of(run), [""; 0]);
}

#[test]
fn a_server_of_no_known_release_needs_one_to_be_compared_with() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    let (_proxy, real) = cluster.proxy("");
    let front = Front::new(&real, "GET /version", r#"{"gitVersion": "v0.0.0"}"#.to_owned());

    sandbox.kubesem(&format!("fuzz --server {}", front.url)).exits(2).stderr_has("with --against");
}
