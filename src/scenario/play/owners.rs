//! Who owns a field, by `managedFields`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::path::keys;

/// The managers that own the value at `path`, or a part of it. If none does, those that own a whole
/// that it is in, such as an atomic list.
pub fn owners(object: &Value, path: &str) -> BTreeSet<String> {
    let entries = object["metadata"]["managedFields"].as_array().into_iter().flatten();
    let mut owned = Vec::from_iter(entries.map(|entry| (&entry["manager"], &entry["fieldsV1"])));
    let mut value = object;
    for key in keys(path) {
        let item = key.parse().ok().and_then(|index: usize| value.get(index));
        let Some(inside) = item.or_else(|| value.get(&key)) else { return BTreeSet::new() };
        let names_it = |name: &str| match (name.split_once(':'), item) {
            (Some(("f", field)), None) => field == key,
            (Some((sort, json)), Some(item)) => is_the_item(sort, json, item),
            _ => false,
        };
        let further = owned.iter().flat_map(|(manager, set)| {
            let members = set.as_object().into_iter().flatten();
            members.filter(|(name, _)| names_it(name)).map(move |(_, set)| (*manager, set))
        });
        let further = Vec::from_iter(further);
        if further.is_empty() {
            owned.retain(|(_, set)| set.as_object().is_some_and(|it| it.is_empty()));
        } else {
            owned = further;
        }
        value = inside;
    }
    owned.into_iter().filter_map(|(manager, _)| manager.as_str()).map(String::from).collect()
}

/// An item of a set is named by its value, and one of a map by its keys.
fn is_the_item(sort: &str, json: &str, item: &Value) -> bool {
    match (sort, serde_json::from_str::<Value>(json)) {
        ("v", Ok(value)) => value == *item,
        ("k", Ok(Value::Object(keys))) => keys.iter().all(|(key, value)| item[key] == *value),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fields_items_and_atomic_values_have_their_owners() {
        let one = json!({"f:a/b": {}, "f:atomic": {}, "f:map": {r#"k:{"n":"y"}"#: {"f:v": {}}}});
        let two = json!({"f:a/b": {}, "f:set": {r#"v:"q""#: {}}});
        let entries =
            json!([{"manager": "one", "fieldsV1": one}, {"manager": "two", "fieldsV1": two}]);
        let object = json!({
            "metadata": {"managedFields": entries}, "a/b": 1, "atomic": [{"x": 1}], "set": ["p", "q"],
            "map": [{"n": "x", "v": 1}, {"n": "y", "v": 2}], "default": 1,
        });
        let of = |path| Vec::from_iter(owners(&object, path)).join(" ");

        let owned = ["/a~1b", "/atomic/0/x", "/map/1/v", "/map", "/set/1"];
        assert_eq!(owned.map(of), ["one two", "one", "one", "one", "two"]);
        assert_eq!(["/map/0/v", "/set/0", "/default", "/atomic/0/y"].map(of), [""; 4]);
    }
}
