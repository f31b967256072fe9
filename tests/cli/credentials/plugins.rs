//! Credential plugins.

use std::time::Instant;

use serde_json::{Value, json};

use super::admin_token;
use crate::kubeconfigs::shared_kubeconfig;
use crate::support::checks::{NEEDS_KUBECTL, PLAIN};
use crate::support::{Cluster, CommandExt as _, Reply, Sandbox, Toy, User, wait_for};

/// A kubeconfig whose credentials come from the script `plugin`.
fn with_plugin(script: &str) -> Sandbox {
    let (sandbox, mut config) = (Sandbox::new(), shared_kubeconfig());
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin", "interactiveMode": "Never"});
    config["users"][0]["user"] = json!({"exec": exec});
    sandbox.write("config", &config.to_string());
    sandbox.write_script("plugin", script);
    sandbox
}

#[test]
fn a_credential_plugin_may_give_a_token_or_a_certificate() {
    let cluster = Cluster::shared();
    let user = User::new(cluster, "cluster-admin", None);
    let config: Value = serde_json::from_str(&user.sandbox.read("config")).unwrap();
    let token = config["users"][0]["user"]["token"].as_str().unwrap();
    let (certificate, key) = (cluster.file("admin.crt"), cluster.file("admin.key"));
    let credentials = [
        (json!({"token": token, "expirationTimestamp": "2000-01-01T00:00:00Z"}), token),
        (
            json!({"clientCertificateData": certificate, "clientKeyData": key}),
            key.lines().nth(1).unwrap(),
        ),
    ];

    for (status, secret) in credentials {
        let sandbox = with_plugin("cat credential");
        let credential = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": status});
        sandbox.write("credential", &credential.to_string());

        let run =
            sandbox.kubesem(&format!("run {PLAIN} {NEEDS_KUBECTL} --kubeconfig config")).exits(0);

        sandbox.assert_is_kept_secret(secret, run.stdout_has("2 passed"));
    }
}

#[test]
fn a_credential_plugin_that_hangs_is_given_up_on() {
    let sandbox = with_plugin("exec sleep 1000");

    let run = sandbox.kubesem(&format!("run {PLAIN} --kubeconfig config")).exits(2);

    run.stderr_has("did not end within 60 s");
    wait_for("the plugin to end", || sandbox.processes().is_empty().then_some(()));
}

#[test]
fn what_a_failing_credential_plugin_prints_is_not_quoted() {
    for (script, complaint) in [
        ("echo sesame; exit 7", "exit status: 7"),
        ("echo sesame", "no ExecCredential"),
        ("yes sesame", "printed more than"),
        (r#"printf %s '{"status": {"token": "sesame\n"}}'"#, "gave a bad token"),
    ] {
        let sandbox = with_plugin(script);
        let run = sandbox.kubesem(&format!("run {PLAIN} --kubeconfig config")).exits(2);
        run.stderr_has(complaint).never_says("sesame");
    }
}

/// Changes the kubeconfig in `sandbox` at a JSON pointer, by a merge patch.
fn amend(sandbox: &Sandbox, pointer: &str, patch: &Value) {
    let mut config: Value = serde_json::from_str(&sandbox.read("config")).unwrap();
    json_patch::merge(config.pointer_mut(pointer).unwrap(), patch);
    sandbox.write("config", &config.to_string());
}

const EXEC: &str = "/users/0/user/exec";

#[test]
fn one_that_is_not_installed_is_named_with_its_hint() {
    let sandbox = with_plugin("");
    amend(&sandbox, EXEC, &json!({"command": "cloud-login", "installHint": "Ask for the SDK."}));

    let run = sandbox.kubesem(&format!("run {PLAIN} --kubeconfig config")).exits(2);

    run.stderr_has("cloud-login is not installed").stderr_has("Ask for the SDK.");
}

#[test]
fn it_is_told_what_kubectl_tells_it() {
    let sandbox =
        with_plugin(r#"printf '["%s", "%s", %s]' "$*" "$A" "$KUBERNETES_EXEC_INFO" > told"#);
    let exec = json!({
        "args": ["a", "b c"],
        "env": [{"name": "A", "value": "d"}],
        "interactiveMode": "IfAvailable",
        "provideClusterInfo": true,
    });
    amend(&sandbox, EXEC, &exec);
    let extension = json!({"name": "client.authentication.k8s.io/exec", "extension": {"a": 1}});
    amend(&sandbox, "/clusters/0/cluster", &json!({"extensions": [extension]}));
    let told = || serde_json::from_str::<Value>(&sandbox.read("told")).unwrap();

    sandbox.kubesem(&format!("run {PLAIN} --kubeconfig config")).exits(2);
    let by_kubesem = told();
    sandbox.write("told", "");
    let mut kubectl = sandbox.command(Cluster::shared().binary("kubectl"));
    kubectl.args(["--kubeconfig", "config", "get", "--raw", "/api"]).exits(1);

    assert_eq!(by_kubesem, told());
}

#[test]
fn a_short_lived_token_is_fetched_once_in_a_while() {
    let sandbox = with_plugin(
        r#"echo >> runs
        expiry=$(date -u -d '+50 seconds' +%FT%TZ)
        echo "{status: {token: $(cat token), expirationTimestamp: '$expiry'}}""#,
    );
    sandbox.write("token", &admin_token(Cluster::shared(), "short-lived"));
    let started = Instant::now();

    sandbox.kubesem(&format!("run {PLAIN} --kubeconfig config")).exits(0);

    let runs = sandbox.read("runs").len() as u64;
    assert!(runs <= 1 + started.elapsed().as_secs() / 20, "it was run {runs} times");
}

#[test]
fn a_renewal_may_bring_a_certificate() {
    let (cluster, sandbox) = (Cluster::shared(), with_plugin("cat now; cp later now"));
    cluster.kubectl("create serviceaccount without-rights");
    let token = cluster.kubectl("create token without-rights");
    let (certificate, key) = (cluster.file("admin.crt"), cluster.file("admin.key"));
    let now = json!({"token": token.trim(), "expirationTimestamp": "2000-01-01T00:00:00Z"});
    let later = json!({"clientCertificateData": certificate, "clientKeyData": key});
    sandbox.write("now", &json!({"status": now}).to_string());
    sandbox.write("later", &json!({"status": later}).to_string());

    // At this rate the check starts after the first renewal.
    let run = sandbox.kubesem(&format!("run {PLAIN} --qps 1 --kubeconfig config")).exits(0);

    run.stdout_has("1 passed");
}

#[test]
fn no_token_that_it_ever_gave_comes_out_when_the_server_echoes_it() {
    let server = Toy::serve_unless(|request| {
        let token = request.headers.iter().find_map(|it| it.strip_prefix("authorization: Bearer "));
        let echo = json!({"message": format!("who is {}?", token?)}).to_string();
        request.line.starts_with("PATCH").then(|| Reply::new(500, echo))
    });
    let sandbox = with_plugin(
        r#"echo "{status: {token: sesame-$$, expirationTimestamp: '2000-01-01T00:00:00Z'}}""#,
    );
    amend(&sandbox, "/clusters/0/cluster", &json!({"server": server.url}));

    let run = sandbox.kubesem(&format!("run {PLAIN} --qps 1 --kubeconfig config")).exits(1);

    sandbox.assert_is_kept_secret("sesame", run.stdout_has("who is (withheld)?"));
}
