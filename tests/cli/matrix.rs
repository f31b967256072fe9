//! `kubesem matrix`.

use crate::support::{CommandExt, Sandbox};

const CHECK: &str = "gc::orphan::dependents-stay";

#[test]
fn a_release_that_cannot_boot_does_not_lose_the_others() {
    let sandbox = Sandbox::for_booting();
    let arguments = format!(
        "matrix {CHECK} --cluster local --kubernetes 1.34,v1.34.3,1.34.99 --parallel 2 --out m"
    );

    let run = sandbox.kubesem(&arguments).exits(3);

    run.stderr_has("Kubernetes 1.34.99 was not tested").stdout_has("Tested 1 of 2 releases");
    assert!(sandbox.read("m/v1.34.3/results.json").contains(CHECK));
    let page = sandbox.read("m/matrix.md");
    assert!(page.contains("1.34.99") && page.contains("1.34.3"), "{page}");
    sandbox.assert_nothing_is_left();
}

#[test]
fn a_failure_names_the_release_to_rerun_it_on() {
    let sandbox = Sandbox::for_booting();
    let broken = "--apiserver-flag=--enable-garbage-collector=false";

    let run = sandbox
        .kubesem(&format!("matrix {CHECK} --cluster local --kubernetes 1.34 {broken}"))
        .exits(1);

    run.stdout_has(&format!("run {CHECK} --cluster=local {broken} --kubernetes=1.34\n"));
}

#[test]
fn a_warning_about_a_sample_has_its_addresses() {
    let sandbox = Sandbox::for_booting();
    let policy = "apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: sloppy}
spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: 192.0.2.5/24}}]}]}";
    sandbox.write("policy.yaml", policy);
    let matrix =
        "matrix sample --sample policy.yaml --cluster local --kubernetes 1.29,1.34 --out m";
    sandbox.kubesem(matrix).exits(0);

    let diff = sandbox.kubesem("diff m/v1.29.4/results.json m/v1.34.3/results.json").exits(1);

    let warning = r#""192.0.2.5/24" is ambiguous in this context (should be "192.0.2.0/24" or"#;
    diff.stdout_has(warning).stdout_has("The NetworkPolicy `sloppy`");
    assert!(sandbox.read("m/matrix.md").contains(warning));
}

#[test]
fn an_unknown_release_among_others_is_wrong_usage() {
    Sandbox::new()
        .kubesem("matrix --kubernetes 1.34,1.3")
        .exits(2)
        .stderr_has("did you mean 1.29?");
}
