//! Root causes, each with the checks that went wrong because of it.

use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::model::{CheckResult, Outcome, Results};
use crate::system::words::counted;

pub struct Cause<'a> {
    /// What is wrong with the server. It may quote it.
    pub summary: &'a str,
    /// The check that shows it best, unless none was started.
    pub example: Option<&'a CheckResult>,
    /// The others.
    pub blocked: Vec<&'a CheckResult>,
}

impl Results {
    /// The one with the most checks comes first.
    pub fn causes(&self) -> Vec<Cause<'_>> {
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for check in self.checks.iter().filter(|check| check.outcome.needs_attention()) {
            if let Some(cause) = &check.cause {
                groups.entry(cause.as_str()).or_default().push(check);
            }
        }
        let mut causes: Vec<_> = groups.into_iter().map(Cause::new).collect();
        causes.sort_by_key(|cause| Reverse(cause.blocked.len()));
        causes
    }
}

impl<'a> Cause<'a> {
    fn new((summary, mut blocked): (&'a str, Vec<&'a CheckResult>)) -> Self {
        let started = blocked.iter().enumerate().filter(|(_, check)| check.was_started());
        let best = started.min_by_key(|(_, it)| (it.outcome != Outcome::Fail, it.missed.is_none()));
        let example = best.map(|(index, _)| index).map(|index| blocked.remove(index));
        Self { summary, example, blocked }
    }

    /// `It stopped 12 more checks.`, if it stopped any.
    pub fn impact(&self) -> Option<String> {
        let noun = if self.example.is_some() { "more check" } else { "check" };
        (!self.blocked.is_empty())
            .then(|| format!("It stopped {}.", counted(self.blocked.len(), noun)))
    }
}
