//! A finding, as a results file has it.

use serde::{Deserialize, Serialize};

use crate::model::CheckId;

/// One thing that is wrong. The checks that it explains have its title as their `cause`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Cause {
    pub title: String,
    /// What it would break for a client.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub impact: Option<String>,
    /// What usually mends it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    /// The check that shows it in the fewest steps, unless none was started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<CheckId>,
}
