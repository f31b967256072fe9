//! `--sample`: the user's own kinds, on real servers.

use serde_json::{Value, json};

use crate::sample_verdicts::fate;
use crate::support::{Cluster, CommandExt as _, Front, Sandbox, wait_for};

const CRD: &str = include_str!("../../examples/samples/backups.crd.yaml");
const OBJECTS: &str = include_str!("../../examples/samples/backups.yaml");

/// Generic rules: one that updates and patches, and one that deletes.
const WRITES: &str = "resource-version::conflicts::stale-write-changes-nothing";
const DELETES: &str = "finalizers::life-cycle::delete-only-marks-the-object";

fn with_samples(sandbox: Sandbox, crd: &str, objects: &str) -> Sandbox {
    sandbox.write("s/crd.yaml", crd);
    sandbox.write("s/objects.yaml", objects);
    sandbox
}

#[test]
fn every_generic_rule_holds_for_a_kind_whose_spec_is_frozen() {
    let sandbox = with_samples(Sandbox::new(), CRD, OBJECTS);
    let rules = |kind: &str| -> Vec<String> {
        let listed = sandbox.kubesem(&format!("list {kind} --sample s")).exits(0).stdout;
        listed.lines().map(|line| line.split('@').next().unwrap().to_owned()).collect()
    };
    let of_backups = rules("@backups");
    let (mut generic, of_roles) = (rules("@widgets"), rules("@clusterroles"));
    // That one is a table, of kinds that have no `status`.
    generic.retain(|rule| of_roles.contains(rule) && !rule.ends_with("missing-one-takes-no-verb"));
    assert!(generic.len() > 30 && generic.iter().all(|rule| of_backups.contains(rule)));

    let run = Cluster::shared().run_as_kept(&sandbox, "@samples --sample s --strict").exits(0);

    run.stdout_has("`backups.example.com` is tested only in its storage version, v1");
    let results = sandbox.results();
    assert_eq!(results.ids().len(), of_backups.len());
    assert_eq!(results.outcome(&format!("{WRITES}@backups")), "pass");
    assert!(!results.to_string().contains("backup-system"), "the Service was named");
    assert!(results.checks().iter().all(|check| check["leftovers"].is_null()));
    assert!(sandbox.read("reports/latest/report.html").contains("only in its storage version"));
}

#[test]
fn an_object_that_meets_another_fate_than_it_is_marked_with_is_reported() {
    let unmarked = OBJECTS.replace("kubesem.test/expect", "note");
    let marked =
        unmarked.replace("namespace: production", "annotations: {kubesem.test/expect: refused}");
    let old = "---\n{apiVersion: example.com/v1beta1, kind: Backup, metadata: {name: old}}";
    let sandbox = with_samples(Sandbox::new(), CRD, &(marked + old));

    Cluster::shared().run_as_kept(&sandbox, "sample --sample s").exits(1);

    for (name, outcome, answer) in [
        ("nightly", "fail", json!("accepted")),
        ("keeps-nothing", "fail", json!("refused (422): spec.keep")),
        ("from-an-old-chart", "fail", json!("refused (400): spec.compress")),
        ("old", "skipped", Value::Null),
    ] {
        let id = format!("sample::objects::{name}@backups");
        assert_eq!(fate(&sandbox, &id), (outcome.to_owned(), answer));
    }
}

#[test]
fn a_matrix_says_on_which_releases_the_crd_installs() {
    // CEL has had `isIP` since 1.31.
    let crd = CRD.replace("rule: self == oldSelf", "rule: '!isIP(self.database)'");
    let crd: String =
        crd.split_inclusive('\n').filter(|it| !it.contains("selectableFields")).collect();
    let sandbox = with_samples(Sandbox::for_booting(), &crd, OBJECTS);
    let mut matrix = sandbox.kubesem("matrix sample --sample s --cluster local --out m");

    let flow_control = include_str!("manifests/old-and-misspelt.yaml").split("---").next();
    sandbox.write("s/old.yaml", flow_control.unwrap());
    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}";
    sandbox.write("s/plain.yaml", account);
    sandbox.write("s/wrong.yaml", &account.replace("name: a", "name: B"));
    sandbox.write("s/alien.yaml", &account.replace("v1", "alien.example.org/v1"));

    let run = matrix.arg("--kubernetes=1.29,1.34").envs(Cluster::users_environment()).exits(1);

    let verdicts = "
s/alien.yaml: was not judged
s/crd.yaml: works from 1.34
s/objects.yaml: works from 1.34
s/old.yaml: works up to 1.29
s/wrong.yaml: works on none
s/plain.yaml: works on all
";
    assert!(run.stdout.ends_with(verdicts), "{run}");
    assert!(sandbox.read("m/matrix.html").contains("s/crd.yaml</code>: <mark>works from 1.34"));
    let page = sandbox.read("m/matrix.md");
    let row = |id: &str| page.lines().find(|line| line.contains(id)).unwrap();
    assert!(row("installs@backups").contains("| **refused (422): spec."), "{page}");
    assert!(row("installs@backups").contains("undeclared reference to"), "{page}");
    assert!(row("`s/old.yaml`").ends_with("| **works up to 1.29** |"), "{page}");
    assert!(row("installs@backups").ends_with("| accepted |"), "{page}");
    assert!(
        row("old-chart@backups").ends_with("| **blocked** | pruned: spec.compress |"),
        "{page}"
    );
    assert!(sandbox.read("m/matrix.html").contains("pruned: spec.compress"));
}

#[test]
fn a_cluster_of_the_users_takes_them_only_with_leave_and_keeps_its_own_crd() {
    let live = CRD.replace("example.com", "live.example.com");
    let objects = OBJECTS.replace("example.com", "live.example.com");
    let (cluster, sandbox) = (Cluster::shared(), with_samples(Sandbox::new(), &live, &objects));
    // Theirs has no minimum, and no webhook that could be called.
    let (head, tail) = (live.split("  conversion:").next(), live.split_once("  versions:"));
    let theirs =
        format!("{}  versions:{}", head.unwrap(), tail.unwrap().1.replace("minimum: 1,", ""));
    cluster.kubectl(&format!("create -f {}", sandbox.write("theirs.yaml", &theirs).display()));
    cluster.kubectl("wait --for condition=Established crd/backups.live.example.com");
    let snapshot = || cluster.kubectl("get crd/backups.live.example.com -o yaml");
    let before = snapshot();
    let run = |flags: &str| {
        cluster.run_as_existing(&sandbox, &format!("sample {WRITES}@backups {flags}"))
    };

    run("--sample s").exits(3).stdout_has("Allow that with `--allow-samples`");
    assert!(sandbox.results().checks().iter().all(|check| check["skipReason"] == "disruptive"));

    run("--sample s --allow-samples --strict")
        .exits(0)
        .stdout_has("5 passed")
        .never_says("could not remove");
    let run_id = sandbox.results()["runId"].as_str().unwrap().to_owned();
    wait_for("the copies to go", || {
        (!cluster.kubectl("get crd -o name").contains(&run_id)).then_some(())
    });

    // Without a CRD among the samples, the one that is there is what is tested.
    run("--sample s/objects.yaml --allow-samples").exits(1).stdout_has("3 passed, 1 failed");
    assert_eq!(fate(&sandbox, "sample::objects::keeps-nothing@backups").1, "accepted");
    assert_eq!(snapshot(), before);
    assert_eq!(cluster.kubectl("get backups.live.example.com -A -o name"), "");
}

#[test]
fn a_verb_that_discovery_does_not_advertise_is_never_sent() {
    let (_proxy, real) = Cluster::shared().proxy("");
    let verbs = ["create", "delete", "get", "list", "watch"];
    let entry = json!({"name": "ingresses", "kind": "Ingress", "namespaced": true, "verbs": verbs});
    let discovery = json!({"resources": [entry]}).to_string();
    let server = Front::new(&real, "GET /apis/networking.k8s.io/v1", discovery);
    let backend = json!({"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}});
    let ingress = json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "web"}, "spec": backend,
    });
    let sandbox = Sandbox::new();
    sandbox.write("s.json", &ingress.to_string());
    let selection = format!("{WRITES}@samples list@samples --sample s.json --allow-samples");

    let run = sandbox.kubesem(&format!("run {selection} --server {}", server.url)).exits(0);

    run.stdout_has("which discovery does not advertise for the kind");
    let results = sandbox.results();
    assert_eq!(results.check(&format!("{WRITES}@ingresses"))["skipReason"], "not-applicable");
    assert!(results.checks().iter().any(|check| check["outcome"] == "pass"));
    let is_a_change = |it: &&String| {
        it.contains("/ingresses") && (it.starts_with("PUT") || it.starts_with("PATCH"))
    };
    assert_eq!(server.requests().iter().find(is_a_change), None);
}

#[test]
fn built_in_kinds_are_tested_unless_they_would_act_on_the_whole_cluster() {
    let manifests = r#"
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db, namespace: shop, uid: "1", resourceVersion: "2"}
  spec:
    serviceName: db
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db}, creationTimestamp: null}
      spec: {hostNetwork: false, containers: [{name: db, image: "db:1"}]}
  status: {replicas: 9}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- {apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: sesame}}
- {apiVersion: v1, kind: Node, metadata: {name: spare}}
"#;
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", manifests);
    let selection = format!("sample {WRITES}@samples {DELETES}@samples --sample s.yaml --strict");

    let run = Cluster::shared().run_as_kept(&sandbox, &selection).exits(0);

    run.stdout_has("The generic rules are not tried on Node");
    let results = sandbox.results();
    assert_eq!(results.outcome("sample::objects::db@statefulsets"), "pass");
    assert_eq!(results.outcome(&format!("{DELETES}@secrets.core")), "pass");
    assert_eq!(results.outcome(&format!("{DELETES}@persistentvolumeclaims")), "skipped");
    assert!(!results.to_string().contains("sesame"));
}

#[test]
fn a_kind_of_one_name_is_judged_under_that_name() {
    let singleton =
        "          x-kubernetes-validations: [{rule: self.metadata.name == 'nightly'}]\n";
    let crd =
        CRD.replace("Namespaced", "Cluster").replace("          required: [spec]\n", singleton);
    let sandbox = with_samples(Sandbox::new(), &crd, OBJECTS.split("---").next().unwrap());

    let run = Cluster::shared()
        .run_as_kept(&sandbox, &format!("sample {WRITES}@backups --sample s"))
        .exits(0);

    run.stdout_has("2 passed").stdout_has("1 skipped: Chooses the names of its objects");
}
