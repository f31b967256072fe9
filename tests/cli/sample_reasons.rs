//! What goes wrong with a sample is named for what it is.

use crate::sample_verdicts::{MANIFESTS, fate};
use crate::support::{Cluster, CommandExt as _, Front, Reply, Sandbox};

const CRD: &str = include_str!("manifests/kubebuilder/crd/bases/example.com_things.yaml");
const NO_OP: &str = "resource-version::no-ops::update-that-changes-nothing";

#[test]
fn a_kind_that_is_not_served_is_named_for_why() {
    let more = "
---
- {apiVersion: example.com/v1, kind: Thnig, metadata: {name: a}}
- {apiVersion: example.com/v2, kind: Thing, metadata: {name: a}}
- {apiVersion: v1, kind: CronJob, metadata: {name: a}}
- {apiVersion: batch/v2, kind: Job, metadata: {name: a}}
";
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", &format!("{CRD}{more}"));
    let selection = format!("sample {NO_OP}@deploymnets --sample s.yaml --verbose --sample");
    let mut run = Cluster::shared().run_as_kept(&sandbox, &selection);

    let run = run.arg(format!("{MANIFESTS}/old-and-misspelt.yaml")).exits(1);

    for (id, outcome, answer) in [
        ("batch@flowschemas", "fail", "removed in 1.32: use flowcontrol.apiserver.k8s.io/v1"),
        ("web@horizontalpodautoscalers", "fail", "removed in 1.26: use autoscaling/v2"),
        ("typo@deploymnets", "fail", "misspelt: the nearest is Deployment"),
        ("a@thnigs", "fail", "misspelt: the nearest is Thing"),
        ("a@cronjobs", "fail", "misspelt: the nearest is CronJob of batch/v1"),
        ("a@things", "fail", "not served in this version: use example.com/v1"),
        ("a@jobs", "fail", "not served in this version: use batch/v1"),
        ("web@servicemonitors", "blocked", "missing its CRD: give that too, or install it"),
    ] {
        let (got, fate) = fate(&sandbox, &format!("sample::objects::{id}"));
        assert_eq!((got.as_str(), fate.as_str()), (outcome, Some(answer)));
        run.stdout_has(answer);
    }
    let results = sandbox.results();
    let message = "The kind `Deploymnet` of `apps/v1` is misspelt: the nearest is Deployment.";
    assert_eq!(results.check(&format!("{NO_OP}@deploymnets"))["message"], message);
    let source = |id| results.check(&format!("sample::objects::{id}"))["source"].to_string();
    assert!(source("batch@flowschemas").contains("deprecation"));
    assert!(source("db@statefulsets").contains("api-concepts"));
    run.stdout_has("warning: sample::objects::legacy@endpoints: v1 Endpoints is deprecated");
    assert!(sandbox.read("reports/latest/report.md").contains("Warning: v1 Endpoints is"));
}

#[test]
fn a_no_op_that_stores_a_default_names_the_field() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    let rules = format!("{NO_OP}@things storage::writes::no-ops-write-nothing@things");
    let run = || cluster.run_as_kept(&sandbox, &format!("{rules} --sample s.yaml --strict"));

    sandbox.write("s.yaml", CRD);
    run().exits(1).stdout_has("Reason: The write stored `status.observedGeneration`");
    for check in sandbox.results().checks() {
        assert!(
            check["observations"]["sample-reason"].to_string().contains("`default`"),
            "{check}"
        );
    }

    sandbox.write("s.yaml", &CRD.replace("default: {observedGeneration: -1}", ""));
    run().exits(0).stdout_has("2 passed");
}

#[test]
fn a_crd_that_is_too_large_for_client_side_apply_gets_a_note() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    let run = |kibibytes: usize| {
        let described = format!("x: {{description: {}, ", "x".repeat(kibibytes << 10));
        let crd = CRD.replace("x: {", &described).replace("example.com", "large.example.com");
        let file = sandbox.write("s.yaml", &crd);
        (cluster.run_as_kept(&sandbox, "sample --sample s.yaml").exits(0), file)
    };

    run(250).0.never_says("256 KiB");
    let (run, file) = run(256);

    run.stdout_has("is over 256 KiB, so client-side `kubectl apply` is refused");
    cluster.kubectl_command("apply -f").arg(file).exits(1).stderr_has("262144");
}

#[test]
fn where_every_apply_is_turned_away_the_rules_about_apply_are_judged() {
    let (_proxy, real) = Cluster::shared().proxy("");
    let server = Front::meddling(&real, |request| {
        let is_an_apply = request.headers.iter().any(|it| it.contains("apply-patch"));
        (is_an_apply && request.line.contains("/things/")).then(|| Reply::new(503, ""))
    });
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", CRD);
    let rules = "apply@things resource-version::no-ops::apply-that-changes-nothing@things";

    let mut run = sandbox.kubesem(&format!("run {rules} --sample s.yaml --allow-samples --server"));

    run.arg(&server.url).exits(1).stdout_has("1 passed, 4 failed, 1 differed on");
}

#[test]
fn kinds_that_act_on_a_whole_cluster_get_inert_copies_on_ours_alone() {
    let (cluster, sandbox) = (Cluster::with_flag("--v=0"), Sandbox::new());
    let rules = "resource-version::conflicts::stale-write-changes-nothing@samples \
        admission::responses::mutation-is-stored@mutatingwebhookconfigurations \
        finalizers::release::by-json-patch@persistentvolumes resource-version@configmaps";
    let sample = format!("--sample={MANIFESTS}/cluster-wide.yaml");

    cluster.run_as_kept(&sandbox, rules).args([&sample, "--strict"]).exits(0);

    let results = sandbox.results();
    let on_copies = results.ids().into_iter().filter(|id| id.contains("stale-write-changes"));
    let on_copies = Vec::from_iter(on_copies.filter(|id| !id.ends_with("@configmaps")));
    assert_eq!(on_copies.len(), 9);
    for id in &on_copies {
        assert_eq!(results.outcome(id), "pass", "{id}");
        for body in results.steps(id, "http").iter().map(|step| &step["request"]["body"]) {
            let acting = [
                "/webhooks/0/rules",
                "/webhooks/0/clientConfig/service",
                "/spec/rules",
                "/subjects",
            ];
            assert!(acting.iter().all(|path| body.pointer(path).is_none()), "{body}");
        }
    }

    let mut run = cluster.run_as_existing(&sandbox, &on_copies.join(" "));
    run.args([&sample, "--disruptive"]).exits(3).stdout_has("9 skipped: Makes copies of a kind");
}
