//! What a server did with one of the user's samples.

use crate::model::CheckResult;

/// The name of the observation that holds a [`SampleFate`], and after a colon the fields concerned.
pub const FATE: &str = "sample-fate";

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

    pub fn has_fate(&self, fate: SampleFate) -> bool {
        self.fate().and_then(|it| it.split(':').next()) == Some(&fate.to_string())
    }
}
