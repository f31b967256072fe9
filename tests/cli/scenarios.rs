//! `--scenario`, against real servers. The tests of the reader are beside it.

use std::fs;

use crate::support::{Cluster, CommandExt as _, Sandbox, wait_for};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/scenarios");
const NAMES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/scenarios");

/// A file with a scenario of one line for each of `steps`, from line 3 on.
fn file(kind: &str, steps: &[&str]) -> String {
    let scenario = |(number, steps)| {
        format!(
            "- {{name: s{number}, object: {{apiVersion: v1, kind: {kind}}}, steps: [{steps}]}}\n"
        )
    };
    format!(
        "kubesemScenarios: 1\nscenarios:\n{}",
        String::from_iter(steps.iter().enumerate().map(scenario))
    )
}

fn copy_examples(sandbox: &Sandbox) {
    for example in fs::read_dir(EXAMPLES).unwrap().flatten() {
        let text = fs::read_to_string(example.path()).unwrap();
        sandbox.write(&format!("s/{}", example.file_name().display()), &text);
    }
}

#[test]
fn the_examples_pass_and_each_expectation_can_fail() {
    let sandbox = Sandbox::for_booting();
    let mut selftest = sandbox.kubesem("selftest --cluster local");

    let run = selftest.args(["--scenario", EXAMPLES, "--scenario", NAMES]).exits(0);

    run.stderr_has("21 passed, 0 failed").stdout_has(" survived, and 0 of ");
    sandbox.assert_nothing_is_left();
}

#[test]
fn a_looser_crd_fails_just_the_scenario_about_it_at_its_line() {
    let sandbox = Sandbox::new();
    copy_examples(&sandbox);
    let crd = sandbox.read("s/widgets.crd.yaml");
    sandbox.write("s/widgets.crd.yaml", &crd.replace("self == oldSelf", "self == self"));
    let run = |flags| Cluster::shared().run_as_kept(&sandbox, &format!("--scenario s {flags}"));
    let id = "scenario::transition-rule::the-region-cannot-change";

    run("")
        .exits(1)
        .stdout_has("11 passed, 1 failed")
        .stdout_has(&format!("FAIL {id}"))
        .stdout_has("at s/transition-rule.yaml:10, in step 2 (`patch`)")
        .stdout_has("+ 200")
        .stdout_has(&format!("run {id} --scenario=s"));
    assert!(sandbox.read("reports/latest/junit.xml").contains("s/transition-rule.yaml:10"));

    sandbox.kubesem("baseline b reports/latest/results.json --scenario s").exits(0);
    run("--baseline b").exits(0).stdout_has("1 known");
    sandbox.write("s/widgets.crd.yaml", &crd);
    run("").exits(0);
    let mut diff = sandbox.kubesem("diff reports/latest/results.json.previous");
    diff.arg("reports/latest/results.json").exits(1).stdout_has("the region cannot change");
}

#[test]
fn every_sort_of_expectation_fails_when_it_is_wrong() {
    let sandbox = Sandbox::new();
    let after =
        |expect| format!("{{apply: {{data: {{k: a}}}}, manager: one, expect: {{{expect}}}}}");
    let of_a_refusal = |expect| format!("{{create: {{data: {{'!': a}}}}, expect: {{{expect}}}}}");
    let wrong = [
        after("code: 200"),
        after("equals: {data: {k: a, l: b}}"),
        after("equals: {data: {k: a}, metadata: {labels: {a: b}}}"),
        after("has: {data: {k: expected-value}}"),
        after("present: [/data/l]"),
        after("absent: [/data/k]"),
        after("owners: {/data/k: [one, two]}"),
        after("events: []"),
        after("events: [ADDED, MODIFIED]"),
        after("warning: deprecated"),
        after("stored: {data: {k: null}}"),
        after("message: invalid"),
        of_a_refusal("message: too long"),
        of_a_refusal("field: spec"),
        "{get: {}}".to_owned(),
        "{get: {}, within: 100ms}".to_owned(),
    ];
    sandbox.write("f.yaml", &file("ConfigMap", &wrong.each_ref().map(String::as_str)));

    let run = Cluster::shared().run_as_kept(&sandbox, "--scenario f.yaml --verbose").exits(1);

    run.stdout_has("0 passed, 16 failed").stdout_has(r#"-     "k": "expected-value""#);
    let results = sandbox.results();
    for (check, line) in results.checks().iter().zip(3..) {
        assert!(check["message"].as_str().unwrap().contains(&format!("f.yaml:{line}, in step 1")));
    }
    assert_eq!(results.findings().len(), 16);
}

#[test]
fn a_cluster_of_yours_gets_no_workload_and_keeps_nothing() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());

    let run = cluster
        .run_as_existing(&sandbox, "")
        .args(["--scenario", NAMES])
        .args(cluster.etcd_flags())
        .exits(0);

    run.stdout_has("7 passed, 0 failed, 2 skipped").stdout_has("could start a Pod");
    run.never_says("could not remove");
    let id = sandbox.results()["runId"].as_str().unwrap().to_owned();
    wait_for("its objects to go", || {
        (!cluster.kubectl("get crds,namespaces -o name").contains(&id)).then_some(())
    });
}

#[test]
fn a_scenario_stays_in_one_namespace_if_it_must() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    cluster.create("v1", "Namespace", "for-scenarios", serde_json::json!({}));

    let mut run = cluster.run_as_existing(&sandbox, "--namespace for-scenarios");

    run.args(["--scenario", EXAMPLES]).exits(0).stdout_has("3 passed, 0 failed, 9 skipped");
    assert!(!cluster.kubectl("get configmaps -n for-scenarios -o name").contains("kubesem"));
}

#[test]
fn a_secret_is_tested_and_not_shown() {
    let sandbox = Sandbox::new();
    let steps = "{create: {stringData: {k: open-sesame}}}, \
        {patch: [{op: add, path: /data/l, value: c2hpYmJvbGV0aA==}], type: json}, \
        {get: {}, expect: {has: {data: {k: b3RoZXItd29yZA==}}}}";
    sandbox.write("f.yaml", &file("Secret", &[steps]));

    let run = Cluster::shared().run_as_kept(&sandbox, "--scenario f.yaml").exits(1);

    for secret in ["open-sesame", "b3Blbi1zZXNhbWU", "c2hpYmJvbGV0aA", "b3RoZXItd29yZA"] {
        sandbox.assert_is_kept_secret(secret, &run);
    }
}

#[test]
fn a_refused_crd_blocks_its_scenarios_with_the_reason() {
    let sandbox = Sandbox::new();
    copy_examples(&sandbox);
    sandbox
        .write("s/widgets.crd.yaml", &sandbox.read("s/widgets.crd.yaml").replace("oldSelf", "elf"));

    let run = Cluster::shared().run_as_kept(&sandbox, "--scenario s/validation.yaml").exits(1);

    run.stdout_has("2 blocked").stdout_has("undeclared reference to 'elf'");
}

#[test]
fn it_boots_no_more_than_it_needs_and_compares_releases() {
    let sandbox = Sandbox::for_booting();
    copy_examples(&sandbox);
    let ratcheting = sandbox.read("s/ratcheting.yaml").replace(">=1.30", ">=1.29");
    sandbox.write("s/ratcheting.yaml", &ratcheting);

    let matrix =
        "matrix --cluster local --kubernetes 1.29,1.34 --scenario s/ratcheting.yaml --out m";

    sandbox.kubesem(matrix).exits(1).stderr_has("with no controllers");
    assert!(sandbox.read("m/matrix.md").contains("an old value survives a tighter schema"));
}

#[test]
fn they_are_listed_and_explained_and_refused_with_no_cluster() {
    let sandbox = Sandbox::new();
    copy_examples(&sandbox);
    let id = "scenario::finalizer::a-finalizer-holds-the-delete";

    let list = sandbox.kubesem("list --scenario s").exits(0);
    assert_eq!(list.stdout_has(id).stdout.lines().count(), 12);
    sandbox.kubesem("list --scenario s/finalizer.yaml").exits(0).stdout_has(id);
    let explanation = sandbox.kubesem(&format!("explain {id} --scenario s")).exits(0);
    explanation.stdout_has("s/finalizer.yaml:6").stdout_has("  - delete: {}");
    sandbox.kubesem("list scenario").exits(2).stderr_has("it takes `--scenario`");

    sandbox.write("s/typo.yaml", &file("ConfigMap", &["{gte: {}}"]));
    let run = sandbox.kubesem("run --cluster local --scenario s").exits(2);
    run.stderr_has("s/typo.yaml:3: a step has no key `gte`; did you mean `get`?")
        .never_says("Booting");
}
