//! What a baseline adds to the results.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use super::compare::describe_miss;
use super::mask::Mask;
use super::{CheckResult, FATE, Known, Outcome};
use crate::system::secrets;

/// In characters.
const LONGEST_ANSWER: usize = 160;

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
    /// On whose word this is expected.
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

/// `the status was 500`, with nothing in it that varies between runs. Baselines pin these words.
///
/// A check that was given up on has none: which of its like were tried first is a matter of luck.
pub fn wrong_answer(check: &CheckResult) -> Option<String> {
    let Some(missed) = &check.missed else {
        return check
            .missing
            .first()
            .map(|capability| format!("the canary for `{capability}` did not pass"));
    };
    let answer = match check.observations.get(FATE).and_then(Value::as_str) {
        // Unlike the status, it names the fields.
        Some(fate) => format!("it was {fate}"),
        None => describe_miss(missed, &Mask::new(check.scope.as_ref(), &check.evidence.steps())),
    };
    let answer = secrets::hide(&answer);
    Some(match answer.char_indices().nth(LONGEST_ANSWER) {
        // The digest tells apart two that start alike.
        Some((end, _)) => {
            format!("{}… #{}", &answer[..end], hex::encode(&Sha256::digest(&*answer)[..4]))
        }
        None => answer.into_owned(),
    })
}
