//! What any JSON value can be asked.

use serde_json::Value;

/// About how many bytes of memory a value takes, which may be a hundred times its text.
pub fn weight(value: &Value) -> usize {
    /// Even a map of one field has room for eleven.
    const OF_A_MAP: usize = 640;
    let inside = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) if !fields.is_empty() => {
            OF_A_MAP + fields.iter().map(|(key, it)| key.len() + weight(it)).sum::<usize>()
        }
        _ => 0,
    };
    size_of::<Value>() + inside
}

/// How many values a value holds at any depth, itself included.
pub fn count(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count).sum(),
        Value::Object(fields) => fields.values().map(count).sum(),
        _ => 0,
    }
}
