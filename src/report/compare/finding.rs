//! What is left of a check's result when all that varies between runs is taken out.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::pattern::Relation;
use crate::model::subject::{REFUSAL, STATUS};
use crate::model::{CheckResult, Expectation, Outcome};
use crate::report::inline::{bare, inline};
use crate::report::mask::Mask;

/// What one check found on one server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NormalisedResult {
    pub outcome: Outcome,
    /// What the outcome was before a baseline made it `known`.
    #[serde(skip)]
    pub was: Option<Outcome>,
    /// The wrong answer, if there was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub observations: BTreeMap<String, Value>,
}

impl NormalisedResult {
    pub fn of(check: &CheckResult) -> Self {
        // Making it reads all the evidence, and most checks leave nothing to mask.
        let mask = LazyCell::new(|| Mask::new(check.scope.as_ref(), &check.evidence.steps()));
        let observations = check.observations.iter();
        Self {
            outcome: check.outcome,
            was: check.listed().map(|listed| listed.was),
            missed: check.missed.as_ref().map(|missed| describe_miss(missed, &mask)),
            observations: observations
                .map(|(name, it)| (name.clone(), mask.value(name, it)))
                .collect(),
        }
    }

    /// Whether this says anything about the server.
    pub fn is_judged(&self) -> bool {
        !matches!(self.outcome, Outcome::Skipped | Outcome::Error)
    }

    /// Whether both ended the same way. A wrong answer is the same whether or not it was expected.
    pub fn ended_like(&self, other: &Self) -> bool {
        let outcome = |it: &Self| it.was.unwrap_or(it.outcome);
        let broke_the_rule = |it: &Self| it.missed.is_some() && outcome(it) != Outcome::Blocked;
        self.missed == other.missed
            && (outcome(self) == outcome(other) || [self, other].into_iter().all(broke_the_rule))
    }
}

/// `the status was 500`: the part of a wrong answer that was wrong.
pub fn describe_miss(missed: &Expectation, mask: &Mask) -> String {
    let Expectation { subject, relation, expected, .. } = missed;
    let name = mask.text(subject);
    let Some(actual) = &missed.actual else { return format!("{name} was absent") };
    let mut shown = mask.value(subject, actual);
    match (relation, &mut shown) {
        (Relation::Is, Value::Object(_)) if expected.get("metadata").is_some() => {
            format!("{name} differed at {}", mask.text(&differing_paths(expected, actual)))
        }
        (Relation::Includes, Value::Object(_)) => {
            format!("{name} had {}", inline(&cut_to(&shown, expected)))
        }
        // The rest of a list or of a program's output is not what was asked about.
        (Relation::Includes, Value::Array(_) | Value::String(_)) => {
            format!("{name} lacked {}", inline(&mask.value(subject, expected)))
        }
        // A status is exact. Anything else that is held to a range is a time or a count.
        (Relation::AtLeast | Relation::Within, Value::Number(_)) if subject != STATUS => {
            let lowest = expected.get(0).unwrap_or(expected);
            format!(
                "{name} was too {}",
                if actual.as_f64() < lowest.as_f64() { "low" } else { "high" }
            )
        }
        (Relation::AnyOrder, Value::Array(items)) => {
            items.sort_by_key(Value::to_string);
            format!("{name} was {}", inline(&shown))
        }
        (_, Value::Object(refusal)) if subject == REFUSAL => {
            let parts = ["status", "reason"].into_iter().filter_map(|key| refusal.get(key));
            format!("{name} was {}", parts.map(bare).collect::<Vec<_>>().join(" "))
        }
        _ => format!("{name} was {}", inline(&shown)),
    }
}

fn differing_paths(expected: &Value, actual: &Value) -> String {
    let patch = json_patch::diff(expected, actual);
    let paths = patch.iter().map(|operation| operation.path().as_str());
    // The times in these change only when a second happens to end between two writes.
    let is_a_tick = |path: &str| path.contains("/managedFields/") && path.ends_with("/time");
    let mut paths: Vec<_> = paths.filter(|path| !is_a_tick(path)).collect();
    paths.sort_unstable();
    paths.join(", ")
}

/// The fields of `whole` that `part` has too.
fn cut_to(whole: &Value, part: &Value) -> Value {
    let (Value::Object(whole), Value::Object(part)) = (whole, part) else { return whole.clone() };
    part.iter()
        .filter_map(|(key, part)| Some((key.clone(), cut_to(whole.get(key)?, part))))
        .collect()
}
