//! Values that came from the target, which are the only ones that expectations can be about.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Origin, Verdict};
use crate::model::path;
use crate::model::pattern::Pattern;

/// JSON that the target produced, and the step of the journal that shows it doing so.
#[derive(Clone)]
pub struct Seen {
    value: Value,
    /// What the value is called in a sentence. Paths speak for themselves under an empty name.
    name: String,
    origin: Origin,
}

impl Seen {
    pub fn new(origin: Origin, name: impl Into<String>, value: Value) -> Self {
        Self { value, name: name.into(), origin }
    }

    /// Expects the value at `path` to match `pattern`.
    pub fn expect(&self, path: &str, pattern: impl Into<Pattern>) -> Verdict {
        let subject = match format!("{} {path}", self.name).trim() {
            "" => "the body".to_owned(),
            subject => subject.to_owned(),
        };
        self.origin.within(path).judge(
            subject.into(),
            path::select(&self.value, path),
            pattern.into(),
        )
    }

    /// Expects the whole value to match `pattern`.
    pub fn is(&self, pattern: impl Into<Pattern>) -> Verdict {
        self.expect("", pattern)
    }

    /// Something worked out from this value, to make expectations about under `name`.
    pub fn derive<T: Serialize>(&self, name: &str, work_out: impl FnOnce(&Value) -> T) -> Self {
        let value = json!(work_out(&self.value));
        Self::new(self.origin.of_derived(&self.value, &value), name, value)
    }

    /// The same value under other names, which `translate` gives it without moving its parts.
    pub(crate) fn translated(mut self, translate: impl Fn(&mut Value)) -> Self {
        translate(&mut self.value);
        self
    }

    /// The number of items in the array at `path`.
    pub fn count(&self, path: &str) -> Self {
        let name = format!("the length of {}", format!("{} {path}", self.name).trim());
        let count = self.at(path).as_array().map(Vec::len);
        Self::new(self.origin.within(path).derived(), name, json!(count))
    }

    /// The value at `path`, or `null`. Reading is not expecting.
    pub fn at(&self, path: &str) -> Value {
        path::select(&self.value, path).unwrap_or_default()
    }

    /// The string at `path`, or an empty one.
    pub fn text(&self, path: &str) -> String {
        self.at(path).as_str().unwrap_or_default().to_owned()
    }

    pub fn json(&self) -> &Value {
        &self.value
    }
}
