//! What came back, in one line.

use serde_json::Value;

use crate::report::inline::{inline, summarise};

/// A Status by its reason and message, a list by its items' names, and an object by its summary.
pub fn outline(body: &Value) -> String {
    let text = |key| body[key].as_str().unwrap_or_default();
    if text("kind") == "Status" {
        return match (text("reason"), text("message")) {
            ("", "") => text("status").to_owned(),
            ("", only) | (only, "") => only.to_owned(),
            (reason, message) => format!("{reason}: {message}"),
        };
    }
    if let Some(items) = body["items"].as_array() {
        let names: Vec<_> = items.iter().filter_map(name).collect();
        return words([Some(format!("[{}]", names.join(", "))), version(body)]);
    }
    words([name(body).map(str::to_owned), version(body), Some(summarise_unversioned(body))])
}

/// `MODIFIED a @812 {spec: {size: 2}}`.
pub fn event(event: &Value) -> String {
    let Some(kind) = event["type"].as_str() else { return inline(event) };
    let object = event.get("object");
    let code = object.and_then(|status| status.get("code")).map(inline);
    words([Some(kind.to_owned()), code, object.map(outline)])
}

/// An etcd entry by its encoding, stored version and summary.
pub fn stored(entry: &Value) -> String {
    match (entry["encoding"].as_str(), &entry["object"]) {
        (Some(encoding), object) => words([
            Some(encoding.to_owned()),
            object["apiVersion"].as_str().map(str::to_owned),
            entry["modRevision"].as_str().map(|revision| format!("@{revision}")),
            Some(summarise(object)),
        ]),
        _ if entry.is_null() => "no such key".to_owned(),
        _ => inline(entry),
    }
}

/// How a command ended and what it said, or what was learnt from it.
pub fn exit(result: &Value) -> String {
    if let Some(result) = result.get("found") {
        return inline(result);
    }
    let said = ["stdout", "stderr"].map(|stream| result[stream].as_str().unwrap_or_default());
    format!("exit {}  {}", result["exitCode"], said.join(" ").trim())
}

/// `@812`.
pub fn version(object: &Value) -> Option<String> {
    Some(format!("@{}", object["metadata"]["resourceVersion"].as_str()?))
}

fn name(object: &Value) -> Option<&str> {
    object["metadata"]["name"].as_str()
}

fn summarise_unversioned(object: &Value) -> String {
    let mut object = object.clone();
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.remove("resourceVersion");
    }
    summarise(&object)
}

/// The words that are there, with a space between each.
pub fn words(words: impl IntoIterator<Item = Option<String>>) -> String {
    words.into_iter().flatten().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
