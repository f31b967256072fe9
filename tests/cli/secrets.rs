//! No secret reaches an output, wherever a manifest holds it or a server puts it.

use serde_json::{Value, json};

use crate::sample_verdicts::MANIFESTS;
use crate::support::checks::PLAIN;
use crate::support::{Cluster, CommandExt as _, Mock, Reply, Sandbox, Toy};

const RULES: &str = "sample resource-version::conflicts@samples watch::start@samples";

#[test]
fn the_values_of_manifests_and_the_tokens_that_they_ask_for_stay_out() {
    let sandbox = Sandbox::new();
    let mut run = Cluster::shared().run_as_kept(&sandbox, &format!("{RULES} --sample"));

    let run = run.arg(format!("{MANIFESTS}/secrets")).exits(1);

    assert_eq!(sandbox.results().outcome("sample::objects::env@podtemplates"), "pass");
    // The second is the first in base64, and the others start every token.
    for secret in ["CANARY", "Q0FOQVJZ", "eyJhbGci", "ZXlKaGJHY2"] {
        sandbox.assert_is_kept_secret(secret, &run);
    }
}

#[test]
fn a_value_stays_out_of_the_refusal_that_quotes_it() {
    let manifests = r#"
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: logins.example.com, annotations: {note: CANARY-annotation}}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: logins, kind: Login}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          dsn: {type: string, default: CANARY-default}
          word: {type: string, pattern: '^x'}
          pin: {type: integer, maximum: 9}
          set: {type: array, x-kubernetes-list-type: set, items: {type: string}}
---
{apiVersion: example.com/v1, kind: Login, metadata: {name: valid}, set: [CANARY-item]}
---
{apiVersion: v1, kind: Secret, metadata: {name: slip}, stringData: {password:CANARY-key}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: go, labels: {a: "é\u00a0\a\x01CANARY"}}}
---
{apiVersion: example.com/v1, kind: Login, metadata: {name: long}, word: "CANARY \"quoted\"", pin: 86753091}
---
{apiVersion: example.com/v1, kind: Login, metadata: {name: short}, word: "t!ny"}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: label, labels: {a: "CANARY label!"}}}
"#;
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", manifests);

    let run = Cluster::shared().run_as_kept(&sandbox, &format!("{RULES} --sample s.yaml")).exits(1);

    run.stdout_has("word in body should match");
    for secret in ["CANARY", "86753091", "t!ny"] {
        sandbox.assert_is_kept_secret(secret, &run);
    }
}

#[test]
fn a_token_that_a_server_echoes_stays_out() {
    const TOKEN: &str = "correct-horse";
    let mut toy = Toy::default();
    let server = Mock::serving(move |request| match &*request.line {
        "GET /version" => {
            Reply::new(200, json!({"gitVersion": format!("v1.31.4+{TOKEN}")}).to_string())
        }
        line if line.starts_with("PATCH") => {
            Reply::new(200, json!({"data": {TOKEN: [TOKEN]}}).to_string())
                .header("Warning", &format!(r#"299 - "you are {TOKEN}""#))
        }
        _ => toy.answer(request),
    });
    let sandbox = Sandbox::new();
    let kubeconfig = json!({
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": server.url}}],
        "users": [{"name": "a", "user": {"token": TOKEN}}],
    });
    sandbox.write("config", &kubeconfig.to_string());

    let run =
        sandbox.kubesem(&format!("run {PLAIN} --kubeconfig config --without kubectl")).exits(1);

    run.stdout_has("you are (withheld)");
    sandbox.assert_is_kept_secret(TOKEN, &run);
}

#[test]
fn what_a_server_adds_where_secrets_are_kept_stays_out() {
    let added = json!({
        "metadata": {"annotations": {"vault.example.com/lease": "CANARY-annotation"}},
        "data": {"k": "1", "injected": "CANARY-data"},
        "spec": {"env": [{"name": "DB", "value": "CANARY-env"}], "adminPassword": "CANARY-key"},
    });
    let server = Toy::serve_unless(move |request| {
        request.line.starts_with("PATCH").then(|| Reply::new(200, added.to_string()))
    });
    let sandbox = Sandbox::new();

    let run =
        sandbox.kubesem(&format!("run {PLAIN} --server {} --without kubectl", server.url)).exits(1);

    sandbox.assert_is_kept_secret("CANARY", &run);
    let results = sandbox.results();
    let patch =
        results.steps(PLAIN, "http").into_iter().find(|it| it["request"]["method"] == "PATCH");
    let data: &Value = &patch.unwrap()["response"]["body"]["data"];
    assert_eq!(*data, json!({"k": "1", "injected": "(withheld)"}));
}
