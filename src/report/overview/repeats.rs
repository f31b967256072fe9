//! A generic rule's kinds, gathered so that they take one line of a list.

use indexmap::IndexMap;

use crate::model::CheckResult;

/// Samples can add thousands of kinds to a rule. Those take several lines.
const MOST_KINDS: usize = 25;

/// One or more checks of one rule.
pub struct Repeats<'a> {
    pub first: &'a CheckResult,
    pub checks: Vec<&'a CheckResult>,
}

impl<'a> Repeats<'a> {
    pub fn among(checks: &[&'a CheckResult]) -> Vec<Self> {
        let mut rules = IndexMap::<_, Vec<_>>::new();
        for check in checks {
            rules.entry(check.id.rule()).or_default().push(*check);
        }
        let lines = rules.values().flat_map(|checks| checks.chunks(MOST_KINDS));
        lines.map(|checks| Self { first: checks[0], checks: checks.to_vec() }).collect()
    }

    /// The check, if there is just one.
    pub fn only(&self) -> Option<&'a CheckResult> {
        (self.checks.len() == 1).then_some(self.first)
    }
}
