use serde_json::json;

use super::*;

#[test]
fn volatile_values_are_known_by_their_shape() {
    let cases = [
        ("uid de8329e8-3f3a-43c5-a7dd-76cd08753826", "uid <uid>"),
        ("https://127.0.0.1:40123/gtxvsgssg6v5", "https://<address>/<random>"),
        ("get /registry/a --rev 14379", "get /registry/a --rev <version>"),
        ("at 2025-12-25T06:54:12.5Z", "at <time>"),
        ("dial tcp 127.0.0.1:40123: refused", "dial tcp <address>: refused"),
        ("old resource version: 7 (812)", "old resource version: <version> (<version>)"),
        ("compact 1767", "compact <version>"),
        (&format!("hash={0}0123456789012345{0}", "AB".repeat(28)), "hash=<hash>"),
        ("v1.34.3 answers 410 on port 443", "v1.34.3 answers 410 on port 443"),
    ];
    for (text, masked) in cases {
        assert_eq!(Normaliser::default().text(text), masked);
    }
}

#[test]
fn versions_are_known_by_their_name_unless_a_check_chose_them() {
    let mut normaliser = Normaliser::default();
    normaliser.learn(&json!({"resourceVersion": "812"}));
    let masked = |name, value| normaliser.value(name, &value);
    assert_eq!(masked("etcd's /modRevision", json!("812")), "<version>");
    assert_eq!(masked("where the list ends", json!("812")), "<version>");
    assert_eq!(masked("the chart's version", json!("7")), "7");
    let patch = json!([{"path": "/metadata/resourceVersion", "value": "812"}]);
    assert_eq!(masked("", patch)[0]["value"], "<version>");
    for chosen in ["", "0", "abc"] {
        assert_eq!(masked("resourceVersion", json!(chosen)), chosen);
    }
    assert_eq!(masked("size", json!("812")), "812");
}

#[test]
fn the_order_of_managers_is_masked_with_their_times() {
    let of = |names: [&str; 2]| json!({"managedFields": names.map(|it| json!({"manager": it}))});
    assert_eq!(Normaliser::default().value("", &of(["b", "a"])), of(["a", "b"]));
}

#[test]
fn generated_names_are_learned_from_replies() {
    let mut normaliser = Normaliser::default();
    normaliser.learn(&json!({"items": [{
        "metadata": {
            "name": "web-7c5ddbdf54-x2x9k",
            "generateName": "web-7c5ddbdf54-",
            "labels": {"pod-template-hash": "7c5ddbdf54"},
        },
        "spec": {"nodeName": "one-control-plane"},
    }]}));
    assert_eq!(
        normaliser.text("pods/web-7c5ddbdf54-x2x9k of web-7c5ddbdf54 on one-control-plane"),
        "pods/web-<hash>-<random> of web-<hash> on <node>"
    );
}

#[test]
fn a_warning_keeps_the_addresses_that_were_sent() {
    let mut normaliser = Normaliser::default();
    normaliser.learn(&json!({"spec": {"clusterIP": "10.0.0.7"}}));
    let warning = "192.0.2.5/24 is not 10.0.0.7, says 10.0.0.1:443";
    assert_eq!(
        normaliser.warnings(&json!([warning])),
        json!(["192.0.2.5/24 is not <ip>, says <address>"])
    );
    // Baselines pin these words.
    assert_eq!(normaliser.text(warning), "<ip>/24 is not <ip>, says <address>");
}
