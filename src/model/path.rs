//! Paths into JSON: RFC 6901 pointers, in which `*` stands for every item of an array.

use serde_json::{Value, json};

/// The path of an annotation, whose key may contain a slash.
pub fn annotation(key: &str) -> String {
    format!("/metadata/annotations/{}", escape(key))
}

/// The path of a label, whose key may contain a slash.
pub fn label(key: &str) -> String {
    format!("/metadata/labels/{}", escape(key))
}

/// A key as one part of a path.
pub fn escape(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

pub fn keys(path: &str) -> Vec<String> {
    // A mistyped path would read as an absent field, and so might pass.
    assert!(path.is_empty() || path.starts_with('/'), "the path `{path}` must start with a slash");
    path.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect()
}

/// The value at `path`. Under a `*`, an item that lacks the rest of the path gives `null`.
pub fn select(value: &Value, path: &str) -> Option<Value> {
    fn descend(value: &Value, keys: &[String]) -> Option<Value> {
        let [key, rest @ ..] = keys else { return Some(value.clone()) };
        match value {
            Value::Array(items) if key == "*" => {
                Some(items.iter().map(|item| descend(item, rest).unwrap_or_default()).collect())
            }
            Value::Array(items) => descend(items.get(key.parse::<usize>().ok()?)?, rest),
            _ => descend(value.get(key)?, rest),
        }
    }
    descend(value, &keys(path))
}

/// The path of `part` in `whole`, if it is there just once.
pub fn only_place(whole: &Value, part: &Value) -> Option<String> {
    fn places(whole: &Value, part: &Value) -> Vec<String> {
        let under = |key: &dyn Fn() -> String, child| {
            let paths = places(child, part).into_iter();
            paths.map(|path| format!("/{}{path}", key())).collect::<Vec<_>>()
        };
        match whole {
            _ if whole == part => vec![String::new()],
            Value::Object(fields) => {
                fields.iter().flat_map(|(key, field)| under(&|| escape(key), field)).collect()
            }
            Value::Array(items) => {
                let items = items.iter().enumerate();
                items.flat_map(|(index, item)| under(&|| index.to_string(), item)).collect()
            }
            _ => Vec::new(),
        }
    }
    <[_; 1]>::try_from(places(whole, part)).ok().map(|[path]| path)
}

/// Sets the value at `path`, making objects of whatever is in the way.
pub fn set(root: &mut Value, path: &str, new: Value) {
    let mut place = root;
    for key in keys(path) {
        place = match key.parse::<usize>() {
            Ok(index) if place.get(index).is_some() => &mut place[index],
            _ => {
                if !place.is_object() {
                    *place = json!({});
                }
                &mut place[key]
            }
        };
    }
    *place = new;
}

/// Removes the field at `path`, if it is there.
pub fn remove(root: &mut Value, path: &str) {
    let parent = path.rsplit_once('/').and_then(|(parent, _)| root.pointer_mut(parent));
    if let (Some(Value::Object(fields)), Some(key)) = (parent, keys(path).last()) {
        fields.remove(key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selects_fields_items_and_every_item() {
        let list = json!({"items": [{"name": "a"}, {}, {"name": null}], "0": "zero"});
        assert_eq!(select(&list, ""), Some(list.clone()));
        assert_eq!(select(&list, "/0"), Some(json!("zero")));
        assert_eq!(select(&list, "/items/0/name"), Some(json!("a")));
        assert_eq!(select(&list, "/items/1/name"), None);
        assert_eq!(select(&list, "/items/2/name"), Some(Value::Null));
        assert_eq!(select(&list, "/items/*/name"), Some(json!(["a", null, null])));
        assert_eq!(select(&list, "/missing/*/name"), None);
    }

    #[test]
    fn sets_and_removes_through_missing_and_mistyped_parents() {
        let mut object = json!({"metadata": "garbled", "ports": [{"port": 1}]});
        set(&mut object, &annotation("a.io/b~c"), json!("x"));
        set(&mut object, "/ports/0/port", json!(2));
        assert_eq!(
            object,
            json!({"metadata": {"annotations": {"a.io/b~c": "x"}}, "ports": [{"port": 2}]})
        );

        remove(&mut object, &annotation("a.io/b~c"));
        remove(&mut object, "/not/there");
        assert_eq!(object["metadata"], json!({"annotations": {}}));
    }

    #[test]
    #[should_panic(expected = "must start with a slash")]
    fn a_dotted_path_is_a_bug() {
        select(&json!({}), "spec.size");
    }
}
