//! What is left of a check's result when all that varies between runs is taken out.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::pattern::Relation;
use crate::model::{CheckResult, Expectation, Outcome, Subject, WARNINGS};
use crate::report::Normaliser;
use crate::report::inline::{bare, inline};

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
    /// What each observation is the answer to.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub questions: BTreeMap<String, String>,
}

impl NormalisedResult {
    pub fn of(check: &CheckResult) -> Self {
        // Making it reads all the evidence, and most checks leave nothing to replace.
        let normaliser = LazyCell::new(|| Normaliser::new(check, &check.evidence.steps()));
        let observation = |(name, it): (&String, _)| match name.as_str() {
            WARNINGS => (name.clone(), normaliser.warnings(it)),
            _ => (name.clone(), normaliser.value(name, it)),
        };
        Self {
            outcome: check.outcome,
            was: check.listed().map(|listed| listed.was),
            missed: check.missed.as_ref().map(|missed| describe_miss(missed, &normaliser)),
            observations: check.observations.iter().map(observation).collect(),
            questions: check.questions.clone(),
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
pub fn describe_miss(missed: &Expectation, normaliser: &Normaliser) -> String {
    let Expectation { subject, relation, expected, .. } = missed;
    let name = normaliser.text(subject.as_str());
    let Some(actual) = &missed.actual else { return format!("{name} was absent") };
    let mut shown = normaliser.value(subject.as_str(), actual);
    match (relation, &mut shown) {
        (Relation::Is, Value::Object(_)) if expected.get("metadata").is_some() => {
            format!("{name} differed at {}", normaliser.differing_paths(expected, actual))
        }
        (Relation::Includes, Value::Object(_)) => {
            format!("{name} had {}", inline(&cut_to(&shown, expected)))
        }
        // The rest of a list or of a program's output is not what was asked about.
        (Relation::Includes, Value::Array(_) | Value::String(_)) => {
            format!("{name} lacked {}", inline(&normaliser.value(subject.as_str(), expected)))
        }
        // A status is exact. Anything else that is held to a range is a time or a count.
        (Relation::AtLeast | Relation::Within, Value::Number(_)) if *subject != Subject::Status => {
            let lowest = expected.get(0).unwrap_or(expected);
            let side = if actual.as_f64() < lowest.as_f64() { "low" } else { "high" };
            format!("{name} was too {side}")
        }
        (Relation::AnyOrder, Value::Array(items)) => {
            items.sort_by_key(Value::to_string);
            format!("{name} was {}", inline(&shown))
        }
        (_, Value::Object(refusal)) if *subject == Subject::Refusal => {
            let parts = ["status", "reason"].into_iter().filter_map(|key| refusal.get(key));
            format!("{name} was {}", parts.map(bare).collect::<Vec<_>>().join(" "))
        }
        _ => format!("{name} was {}", inline(&shown)),
    }
}

/// The fields of `whole` that `part` has too.
fn cut_to(whole: &Value, part: &Value) -> Value {
    let (Value::Object(whole), Value::Object(part)) = (whole, part) else { return whole.clone() };
    let field = |(key, part): (&String, _)| Some((key.clone(), cut_to(whole.get(key)?, part)));
    part.iter().filter_map(field).collect()
}
