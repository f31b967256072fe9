//! Which fields of an object the server dropped.

use serde_json::{Value, json};

/// The fields of `sent` that `stored` lacks, such as `spec.ports[0].colour`.
pub fn dropped(sent: &Value, stored: &Value, is_custom: bool) -> Vec<String> {
    let mut sent = sent.clone();
    if let Some(fields) = sent.as_object_mut() {
        // It is folded into `data`.
        fields.retain(|key, _| is_custom || key != "stringData");
    }
    if let Some(metadata) = sent["metadata"].as_object_mut() {
        metadata.retain(|key, _| !SET_BY_THE_SERVER.contains(&key.as_str()));
    }
    let managers = stored["metadata"]["managedFields"].as_array().into_iter().flatten();
    let owned = managers.map(|entry| &entry["fieldsV1"]).collect();
    let mut paths = Vec::new();
    Place { path: String::new(), owned, is_custom }.compare(&sent, stored, &mut paths);
    paths
}

const SET_BY_THE_SERVER: [&str; 5] =
    ["deletionGracePeriodSeconds", "deletionTimestamp", "generation", "managedFields", "selfLink"];

struct Place<'a> {
    path: String,
    /// What each field manager owns from here down.
    owned: Vec<&'a Value>,
    is_custom: bool,
}

impl<'a> Place<'a> {
    fn compare(&self, sent: &Value, stored: &Value, dropped: &mut Vec<String>) {
        match (sent, stored) {
            (Value::Object(sent), Value::Object(stored)) => {
                for (key, value) in sent {
                    let field = self.field(key);
                    match stored.get(key) {
                        Some(kept) => field.compare(value, kept, dropped),
                        None if field.means_nothing(value) => {}
                        None => dropped.push(field.path),
                    }
                }
            }
            (Value::Array(sent), Value::Array(stored)) => {
                for (index, item) in sent.iter().enumerate() {
                    // Admission may have put items of its own among them.
                    let kept = match item.get("name").filter(|_| sent.len() != stored.len()) {
                        Some(name) => stored.iter().find(|it| it.get("name") == Some(name)),
                        None => stored.get(index),
                    };
                    match kept {
                        Some(kept) => self.item(index, kept).compare(item, kept, dropped),
                        None => dropped.push(format!("{}[{index}]", self.path)),
                    }
                }
            }
            _ => {}
        }
    }

    /// A built-in kind cannot tell most zeros from no value. Where it can, as for `hostUsers`, the
    /// field has an owner, since owners are noted before the fields of a disabled feature go.
    fn means_nothing(&self, value: &Value) -> bool {
        let is_empty = [json!([]), json!({})].contains(value);
        let is_zero = [json!(false), json!(0), json!("")].contains(value);
        value.is_null() || !self.is_custom && (is_empty || is_zero && self.owned.is_empty())
    }

    fn field(&self, key: &str) -> Self {
        let path =
            if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) };
        let owned = self.owned.iter().filter_map(|it| it.get(format!("f:{key}"))).collect();
        Self { is_custom: self.is_custom && path != "metadata", path, owned }
    }

    fn item(&self, index: usize, item: &Value) -> Self {
        // The lists whose items have fields that a feature may drop are all keyed by name.
        let key = format!("k:{}", json!({"name": item["name"]}));
        let owned = self.owned.iter().filter_map(|it| it.get(&key)).collect();
        Self { path: format!("{}[{index}]", self.path), owned, is_custom: self.is_custom }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_lost_counts() {
        let sent = json!({
            "metadata": {"selfLink": "/a"},
            "spec": {"off": false, "none": null, "typo": 1, "pods": [{"name": "a", "colour": 2}]},
        });
        let spec = json!({"default": 3, "pods": [{"name": "sidecar"}, {"name": "a"}]});
        let stored = json!({"metadata": {}, "spec": spec});
        assert_eq!(dropped(&sent, &stored, false), ["spec.pods[0].colour", "spec.typo"]);
        assert_eq!(dropped(&sent, &stored, true), ["spec.off", "spec.pods[0].colour", "spec.typo"]);
    }

    #[test]
    fn a_zero_that_has_an_owner_was_dropped() {
        let sent =
            json!({"metadata": {}, "pods": [{"name": "a", "hostUsers": false, "tty": false}]});
        let owned = json!({"f:pods": {r#"k:{"name":"a"}"#: {"f:hostUsers": {}}}});
        let metadata = json!({"managedFields": [{"fieldsV1": owned}]});
        let stored = json!({"metadata": metadata, "pods": [{"name": "a"}]});
        assert_eq!(dropped(&sent, &stored, false), ["pods[0].hostUsers"]);
    }
}
