//! Measures the size of JSON values.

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

/// Whether JSON text holds more than `most` values, found out without building any.
pub fn has_more_values(json: &[u8], most: usize) -> bool {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let starts_a_value = |byte: &&u8| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_quoted = !is_quoted,
            b'{' | b'[' | b',' => return !is_quoted,
            _ => {}
        }
        false
    };
    json.len() > most && json.iter().filter(starts_a_value).nth(most).is_some()
}
