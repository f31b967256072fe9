use serde_json::json;

use super::*;
use crate::harness::Stop;

const OWN: &str = "/api/v1/namespaces/kubesem-bcdfgh-0042";

fn tenancy() -> Tenancy {
    Tenancy::new(&Scope::new("bcdfgh", 42), "team")
}

/// The URL and the body on the wire, with `~` for the prefix. `request` is as in `GET /pods`.
fn sent(request: &str, body: &Value) -> Verdict<(String, Value)> {
    let (method, path) = request.split_once(' ').unwrap();
    let uri = if path.starts_with("/api") { path.to_owned() } else { format!("{OWN}{path}") };
    let bytes = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
    let request = Request::builder().method(method).uri(&uri).body(bytes).unwrap();
    let wire = tenancy().outward(request, &Route::new(method, &uri, ""))?;
    let short = |text: &str| text.replace("kubesem-bcdfgh0042-", "~");
    let body = serde_json::from_str(&short(&String::from_utf8_lossy(wire.body())));
    Ok((short(&wire.uri().to_string()), body.unwrap_or_default()))
}

#[test]
fn an_object_comes_back_as_it_went() {
    let object = |prefix: &str, namespace: &str, run: &str| {
        let labels = json!({format!("{prefix}app"): "web", RUN_LABEL: run, "job-name": "j"});
        json!({
            "metadata": {
                "name": format!("{prefix}a"),
                "namespace": namespace,
                "labels": labels,
                "managedFields": [{"fieldsV1": {"f:metadata": {"f:labels": {format!("f:{prefix}app"): {}}}}}],
                "ownerReferences": [{"name": format!("{prefix}owner")}],
            },
            "spec": {
                "selector": {"matchLabels": {format!("{prefix}app"): "web"}},
                "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "c"}]}},
            },
        })
    };
    let written = object("", "kubesem-bcdfgh-0042", "bcdfgh");
    let path = "/apis/apps/v1/namespaces/kubesem-bcdfgh-0042/replicasets/a/status";

    let (uri, body) = sent(&format!("PUT {path}"), &written).unwrap();

    assert_eq!(uri, "/apis/apps/v1/namespaces/team/replicasets/~a/status");
    assert_eq!(body, object("~", "team", "bcdfgh.0042"));
    assert_eq!(tenancy().inward(object("kubesem-bcdfgh0042-", "team", "bcdfgh.0042")), written);
}

#[test]
fn a_json_patch_is_translated_by_its_paths() {
    let patch = |prefix: &str| {
        json!([
            {"op": "add", "path": format!("/metadata/labels/{prefix}k"), "value": "a"},
            {"op": "test", "path": "/metadata/name", "value": format!("{prefix}a")},
            {"op": "add", "path": "/metadata/ownerReferences/-", "value": {"name": format!("{prefix}b")}},
            {"op": "copy", "from": format!("/metadata/labels/{prefix}k"), "path": "/data/name"},
            {"op": "remove", "path": "/metadata/labels/example.com~1k"},
        ])
    };
    assert_eq!(sent("PATCH /configmaps/a", &patch("")).unwrap().1, patch("~"));
}

#[test]
fn selectors_are_narrowed_and_stay_as_malformed_as_they_were() {
    let cases = [
        ("", ""),
        ("kubesem.test/run=bcdfgh,a=b", ",~a=b"),
        ("a in (x, y),!b, c!=d", ",~a in (x, y),!~b, ~c!=d"),
        ("a in (x,y", ",~a in (x,y"),
        ("-a=b,", ",-a=b,"),
    ];
    for (selector, rest) in cases {
        let narrowed = tenancy().label_selector(selector, &Route::default());
        let narrowed = narrowed.replace("kubesem-bcdfgh0042-", "~");
        assert_eq!(narrowed, format!("kubesem.test/run=bcdfgh.0042{rest}"));
    }
    let fields =
        tenancy().field_selector("metadata.name!=a,metadata.namespace=kubesem-bcdfgh-0042");
    assert_eq!(fields, "metadata.name!=kubesem-bcdfgh0042-a,metadata.namespace=team");
}

#[test]
fn neighbours_are_left_out_even_if_the_server_ignores_the_selector() {
    let named = |name: &str| json!({"metadata": {"name": name}, "data": name.len()});
    let all = ["a", "kubesem-bcdfgh0042-b", "kubesem-bcdfgh0043-b", "kubesem-zzzzzz0042-b"];

    let list = tenancy().inward(json!({"items": all.map(named)}));
    let table = tenancy().inward(json!({"rows": all.map(|name| json!({"cells": [name]}))}));

    assert_eq!(list, json!({"items": [{"metadata": {"name": "b"}, "data": 20}]}));
    assert_eq!(table, json!({"rows": [{"cells": ["b"]}]}));
    assert_eq!(tenancy().inward(named("a")).get("data"), None);
}

#[test]
fn what_is_unsafe_or_would_be_misjudged_is_not_sent() {
    let name = |name: &str| json!({"metadata": {"name": name}});
    let selector = |selector: Value| json!({"spec": {"selector": selector}});
    let refused = [
        ("DELETE /configmaps?labelSelector=a", Value::Null),
        ("DELETE /configmaps/", Value::Null),
        ("GET /api/v1/configmaps", Value::Null),
        ("GET /api/v1/namespaces/team/configmaps", Value::Null),
        ("GET /serviceaccounts/default", Value::Null),
        ("GET /configmaps?limit=2", Value::Null),
        ("POST /api/v1/namespaces", name("a")),
        ("POST /resourcequotas", name("a")),
        ("POST /configmaps", name("-a")),
        ("POST /configmaps", name(&"a".repeat(253))),
        ("POST /services", name("1a")),
        ("POST /services", selector(json!({"app.kubernetes.io/name": "web"}))),
        ("POST /replicationcontrollers", selector(json!({}))),
        ("PATCH /replicationcontrollers/a", json!([{"op": "remove", "path": "/spec/selector/a"}])),
    ];
    for (request, body) in refused {
        let error = sent(request, &body).expect_err(request);
        assert!(matches!(error, Stop::Unsent(_)), "{request}: {error:?}");
    }
    for invalid_either_way in ["A", "a_b", &"a".repeat(254)] {
        let (_, body) = sent("POST /configmaps", &name(invalid_either_way)).unwrap();
        assert_eq!(body, name(&format!("~{invalid_either_way}")));
    }
}
