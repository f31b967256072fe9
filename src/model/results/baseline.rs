//! What a baseline adds to the results.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Known, Outcome};

/// The entry of a baseline that made a check `known`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Listed {
    /// The id or prefix that it names.
    pub entry: String,
    /// What the outcome would be without it.
    pub was: Outcome,
    pub flaky: bool,
}

/// An entry of a baseline that matches no check, whose checks all ran and passed, or that pins
/// another wrong answer than was given.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct StaleEntry {
    pub file: String,
    pub line: usize,
    pub message: String,
}

impl Known {
    /// Says whether the baseline or an upstream bug makes this expected.
    pub fn label(&self) -> String {
        match &self.baseline {
            Some(Listed { was, flaky: true, .. }) => format!("In the baseline as flaky ({was})"),
            Some(Listed { was, .. }) => format!("In the baseline ({was})"),
            None => "Known bug".to_owned(),
        }
    }
}

impl fmt::Display for StaleEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}
