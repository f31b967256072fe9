//! Outcomes, counted by suite.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use crate::model::{CheckResult, Outcome};

pub struct Scorecard<'a> {
    pub suites: IndexMap<&'a str, Counts>,
    pub total: Counts,
}

/// How many checks ended in each outcome.
#[derive(Default)]
pub struct Counts(BTreeMap<Outcome, usize>);

impl<'a> Scorecard<'a> {
    pub fn of(checks: &'a [CheckResult]) -> Self {
        let mut suites = IndexMap::<_, Counts>::new();
        for check in checks {
            suites.entry(check.id.suite()).or_default().add(check.outcome);
        }
        Self { suites, total: checks.iter().map(|check| check.outcome).collect() }
    }
}

impl Counts {
    fn add(&mut self, outcome: Outcome) {
        *self.0.entry(outcome).or_default() += 1;
    }

    pub fn get(&self, outcome: Outcome) -> Option<usize> {
        self.0.get(&outcome).copied()
    }

    /// The outcomes that occurred, each with its count.
    pub fn iter(&self) -> impl Iterator<Item = (Outcome, usize)> {
        self.0.iter().map(|(outcome, count)| (*outcome, *count))
    }
}

impl FromIterator<Outcome> for Counts {
    fn from_iter<T: IntoIterator<Item = Outcome>>(outcomes: T) -> Self {
        let mut counts = Self::default();
        outcomes.into_iter().for_each(|outcome| counts.add(outcome));
        counts
    }
}
