//! JSON on one line, without the fields that every object has and no rule is about.

use serde_json::{Map, Value};

use crate::model::{CHECK_LABEL, RUN_LABEL};

/// Fields that the samples carry only to be harmless, or that the server adds to everything.
const BOILERPLATE: &[&str] = &[
    CHECK_LABEL,
    RUN_LABEL,
    "automountServiceAccountToken",
    "creationTimestamp",
    "imagePullPolicy",
    "managedFields",
    "namespace",
    "schedulerName",
    "securityContext",
    "terminationMessagePath",
    "terminationMessagePolicy",
];

/// `{size: 3, color: "red"}`.
pub fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            let field = |(key, value): (&String, &Value)| {
                let is_plain =
                    key.chars().all(|c| c.is_ascii_alphanumeric() || "-_./$".contains(c));
                let key = if is_plain { key.clone() } else { Value::from(&**key).to_string() };
                format!("{key}: {}", inline(value))
            };
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// Like [`inline`], but a string that reads well without quotes has none.
pub fn bare(value: &Value) -> String {
    value.as_str().filter(|text| !text.is_empty()).map_or_else(|| inline(value), str::to_owned)
}

/// An object or a patch on one line, without its type, its identity and boilerplate fields.
pub fn summarise(body: &Value) -> String {
    let mut body = without_boilerplate(body);
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|key, _| key != "apiVersion" && key != "kind");
        if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
            metadata.retain(|key, _| key != "name" && key != "uid");
            if metadata.is_empty() {
                fields.remove("metadata");
            }
        }
    }
    if body.as_object().is_some_and(Map::is_empty) { String::new() } else { inline(&body) }
}

fn without_boilerplate(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_boilerplate).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(key, _)| !BOILERPLATE.contains(&key.as_str()));
            let kept = kept.map(|(key, value)| (key.clone(), without_boilerplate(value)));
            kept.filter(|(key, value)| key != "labels" || *value != Value::Object(Map::new()))
                .collect()
        }
        scalar => scalar.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_summary_is_what_the_check_set() {
        let metadata =
            json!({"name": "a", "uid": "u", "labels": {RUN_LABEL: "r"}, "managedFields": []});
        let object =
            json!({"apiVersion": "v1", "kind": "K", "metadata": metadata, "data": {"a b": null}});
        assert_eq!(summarise(&object), r#"{data: {"a b": null}}"#);
    }
}
