//! What a server did with one of the user's samples.

use serde_json::Value;

use crate::model::{CheckResult, WARNINGS};

/// The name of the observation that holds a [`SampleFate`], and after a colon the fields concerned.
pub const FATE: &str = "sample-fate";

/// The name of the observation that says why a check on a sample went wrong.
pub const REASON: &str = "sample-reason";

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum SampleFate {
    Accepted,
    Pruned,
    #[strum(to_string = "refused ({0})")]
    Refused(u16),
}

impl CheckResult {
    /// For example `refused (422): spec.size`.
    pub fn fate(&self) -> Option<&str> {
        self.observations.get(FATE)?.as_str()
    }

    /// Often in the server's own words.
    pub fn reason(&self) -> Option<&str> {
        self.observations.get(REASON)?.as_str()
    }

    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        let warnings = self.observations.get(WARNINGS).and_then(Value::as_array);
        warnings.into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn has_fate(&self, fate: SampleFate) -> bool {
        self.fate().and_then(|it| it.split(':').next()) == Some(&fate.to_string())
    }
}
