//! The annotations by which a user says what is to become of an object. They are never sent.

use serde_json::Value;

use crate::model::path::remove;
use crate::system::usage::nearest;

const EXPECT: &str = "kubesem.test/expect";
const FIELD: &str = "kubesem.test/expect-field";
const MESSAGE: &str = "kubesem.test/expect-message";

/// What the server is to do with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Fate {
    Accepted,
    /// Accepted, less some of its fields.
    Pruned,
    Refused,
}

/// What an object must be refused for. With neither part, any refusal will do.
#[derive(Clone, Default)]
pub struct Grounds {
    /// A path that the refusal names, such as `spec.ports[0].name`.
    pub field: Option<String>,
    /// A part of its message.
    pub message: Option<String>,
}

/// Takes the annotations out of `object`. `unmarked` is the fate of one that has none.
pub fn take(object: &mut Value, unmarked: Fate) -> Result<(Fate, Grounds), String> {
    let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") else {
        return Ok((unmarked, Grounds::default()));
    };
    let mut text = |key| match annotations.remove(key) {
        None => Ok(None),
        Some(Value::String(text)) if !text.trim().is_empty() => Ok(Some(text.trim().to_owned())),
        Some(_) => Err(format!("`{key}` must be text, and not empty")),
    };
    let grounds = Grounds { field: text(FIELD)?, message: text(MESSAGE)? };
    let has_grounds = grounds.field.is_some() || grounds.message.is_some();
    let fate = match annotations.remove(EXPECT) {
        None => Some(if has_grounds { Fate::Refused } else { unmarked }),
        Some(word) => word.as_str().and_then(|word| word.trim().parse().ok()),
    };
    let fate = fate.ok_or(format!("`{EXPECT}` must be `accepted`, `pruned` or `refused`"))?;
    if has_grounds && fate != Fate::Refused {
        return Err(format!("`{FIELD}` and `{MESSAGE}` are only for what is to be refused"));
    }
    // A misspelt one would let a refusal for any reason pass.
    if let Some(key) = annotations.keys().find(|key| key.starts_with("kubesem.test/ex")) {
        let meant = nearest(&format!("{key:.63}"), [EXPECT, FIELD, MESSAGE]).unwrap_or_default();
        return Err(format!("this has an annotation that kubesem lacks; did you mean `{meant}`?"));
    }
    if annotations.is_empty() {
        remove(object, "/metadata/annotations");
    }
    Ok((fate, grounds))
}
