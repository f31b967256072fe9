//! Samples as repositories hold them: among other files, in folders of refusals, and by thousands.

use std::collections::HashSet;

use serde_json::json;

use crate::sample_verdicts::{MANIFESTS, fate};
use crate::support::{Cluster, CommandExt as _, Sandbox};

const CRD: &str = include_str!("manifests/kubebuilder/crd/bases/example.com_things.yaml");

fn thing(name: &str, annotations: &str, x: &str) -> String {
    let metadata = format!("{{name: {name}, annotations: {{{annotations}}}}}");
    format!(
        "---\n{{apiVersion: example.com/v1, kind: Thing, metadata: {metadata}, spec: {{x: {x}}}}}\n"
    )
}

#[test]
fn kubebuilder_and_helm_folders_work_as_shipped() {
    let sandbox = Sandbox::new();
    let mut run = Cluster::shared().run_as_kept(&sandbox, "sample --strict");
    run.args(["kubebuilder", "chart"].map(|it| format!("--sample={MANIFESTS}/{it}")));

    let run = run.exits(0);

    let tested = [
        "sample::definitions::installs@things",
        "sample::definitions::installs@gadgets",
        "sample::objects::a@things",
        "sample::objects::manager@deployments.apps",
        "sample::objects::plain@serviceaccounts",
    ];
    assert_eq!(sandbox.results().ids(), tested);
    run.stdout_has("5 passed").stdout_has("note: Passed over 10 files: as no manifest, ");
    assert_eq!(run.stdout.matches("note:").count(), 1, "{run}");
    sandbox.results().has_notice("chart/templates/workload.yaml");
}

#[test]
fn what_may_be_a_broken_manifest_is_never_passed_over() {
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: a}\n";
    for (file, text, complaint) in [
        ("a.yaml", account.replace("kind", "knid"), "a.yaml:1: this is no Kubernetes object"),
        ("a.yaml", account.replace(": ", ":"), "a.yaml:1: this is no Kubernetes object"),
        ("a.yaml", format!("{account}---\nreplicas: 1"), "a.yaml:5: this is no Kubernetes object"),
        ("templates/a.yaml", account.replace('}', ""), "a.yaml:3: unclosed bracket"),
        ("listed_patch.yaml", "kind: Pod".to_owned(), "patch.yaml:1: this is no Kubernetes object"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("s/Chart.yaml", "apiVersion: v2");
        sandbox.write("s/kustomization.yaml", "resources: [listed_patch.yaml]");
        sandbox.write("s/good.yaml", account);
        sandbox.write(&format!("s/{file}"), &text);
        sandbox.kubesem("list --sample s").exits(2).stderr_has(complaint);
    }
}

#[test]
fn a_file_that_is_named_is_never_passed_over() {
    let sandbox = Sandbox::new();
    for (folder, file, complaint) in [
        ("chart", "values.yaml", "values.yaml:1: this is no Kubernetes object"),
        ("kubebuilder", "crd/patches/ca_in_things.yaml", "this CRD lacks `spec.group`"),
    ] {
        let paths =
            [folder, &format!("{folder}/{file}")].map(|it| format!("--sample={MANIFESTS}/{it}"));
        sandbox.kubesem("list").args(paths).exits(2).stderr_has(complaint);
    }
    let only_values = format!("--sample={MANIFESTS}/chart/ci");
    let run = sandbox.kubesem("list").arg(only_values).exits(2);
    run.stderr_has("there is no object in").stderr_has("Passed over 1 file");
}

#[test]
fn a_whole_folder_can_be_expected_to_be_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("s/crd.yaml", CRD);
    sandbox.write("s/bad/a.yaml", &(thing("number", "", "1") + &thing("valid", "", "text")));
    sandbox.write("s/bad/b.yaml", &thing("marked", "kubesem.test/expect: accepted", "text"));

    let mut run =
        Cluster::shared().run_as_kept(&sandbox, "sample --sample s --refused-sample s/bad");

    run.exits(1).stdout_has("3 passed, 1 failed").stdout_has("--refused-sample=s/bad");
    let of = |name| fate(&sandbox, &format!("sample::objects::{name}@things"));
    assert_eq!(of("number"), ("pass".to_owned(), json!("refused (422): spec.x")));
    assert_eq!(of("valid"), ("fail".to_owned(), json!("accepted")));
    let list = |flags: &str| sandbox.kubesem(&format!("list sample {flags}"));
    list("--refused-sample s --sample s/crd.yaml").exits(0).stdout_has("installs@things");
    list("--refused-sample s --sample ./s").exits(2).stderr_has("is in both");
}

#[test]
fn a_refusal_for_another_reason_than_the_stated_one_fails() {
    let (field, message) = ("kubesem.test/expect-field: spec.x", "kubesem.test/expect-message");
    let objects = [
        thing("right-field", field, "1"),
        thing(
            "right-words",
            &format!("{message}: 'Thing.example.com \"right-words\" is invalid'"),
            "1",
        ),
        thing("WRONG_FIELD", field, "text"),
        thing("wrong-words", &format!("{field}, {message}: is immutable"), "1"),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", &format!("{CRD}{}", objects.concat()));

    let run = Cluster::shared().run_as_kept(&sandbox, "sample --sample s.yaml").exits(1);

    run.stdout_has("3 passed, 2 failed").stdout_has("is refused for `spec.x`.");
    let results = sandbox.results();
    let missed = |name| &results.check(&format!("sample::objects::{name}@things"))["missed"];
    assert_eq!(missed("wrong-field")["actual"], json!(["metadata.name"]));
    assert_eq!(missed("wrong-words")["expected"], "is immutable");

    for (annotations, complaint) in [
        ("kubesem.test/expect-feild: a", "did you mean `kubesem.test/expect-field`?"),
        ("kubesem.test/expect-message: ''", "must be text, and not empty"),
        (&format!("{field}, kubesem.test/expect: pruned"), "only for what is to be refused"),
    ] {
        sandbox.write("s.yaml", &thing("a", annotations, "1"));
        sandbox.kubesem("list --sample s.yaml").exits(2).stderr_has(complaint);
    }
}

#[test]
fn ten_thousand_objects_of_one_name_get_an_id_each() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", &format!("{CRD}{}", thing("a", "", "text").repeat(10_000)));

    let listed = sandbox.kubesem("list sample::objects --sample s.yaml").exits(0).stdout;

    let ids = HashSet::<&str>::from_iter(listed.lines().filter_map(|it| it.split(' ').next()));
    assert!(ids.len() == 10_000 && ids.contains("sample::objects::a-10000@things"));
}
