//! `results.json`, read as an outside script reads it.

use std::ops::Deref;

use serde_json::Value;

/// Dereferences to the whole document.
pub struct Results(pub Value);

impl Results {
    pub fn checks(&self) -> &[Value] {
        self["checks"].as_array().unwrap()
    }

    pub fn ids(&self) -> Vec<&str> {
        self.checks().iter().map(|check| check["id"].as_str().unwrap()).collect()
    }

    #[track_caller]
    pub fn check(&self, id: &str) -> &Value {
        let check = self.checks().iter().find(|check| check["id"] == id);
        check.unwrap_or_else(|| panic!("`{id}` is not among {:?}", self.ids()))
    }

    #[track_caller]
    pub fn outcome(&self, id: &str) -> &str {
        self.check(id)["outcome"].as_str().unwrap()
    }

    /// Their titles.
    pub fn findings(&self) -> Vec<&str> {
        self["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["title"].as_str().unwrap())
            .collect()
    }

    #[track_caller]
    pub fn has_notice(&self, part: &str) {
        let mut notices = self["notices"].as_array().into_iter().flatten();
        assert!(notices.any(|it| it.as_str().unwrap().contains(part)), "{}", self["notices"]);
    }

    /// The steps of a check's evidence that are of one type, such as `http`.
    pub fn steps(&self, id: &str, kind: &str) -> Vec<&Value> {
        let steps = self.check(id)["evidence"].as_array().unwrap();
        steps.iter().filter(|step| step["type"] == kind).collect()
    }
}

impl Deref for Results {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}
