//! Runs side by side, with the noise taken out. The matrix and `diff` are both drawn from this.

mod answer;
mod difference;
mod impact;
mod normalised;
mod row;
mod server;
mod upgrade;

use indexmap::IndexMap;

pub use self::answer::{in_words, worst_impact};
pub use self::difference::{Compared, Difference, Heard};
pub use self::impact::Impact;
pub use self::normalised::{NormalisedResult, describe_miss};
pub use self::row::{Row, by_impact, by_rule, rows, tally};
pub use self::server::{Server, labelled};
pub use self::upgrade::{Step, Upgrade};
use crate::model::{CheckId, CheckResult, Known, Results};

/// Some servers, and what each check found on each.
pub struct Comparison<'a> {
    pub servers: Vec<Server>,
    pub rules: Vec<Rule<'a>>,
}

/// One check across the servers.
pub struct Rule<'a> {
    pub id: &'a CheckId,
    /// Its result in the last run that started it.
    pub latest: &'a CheckResult,
    /// For each server, the check's result if there is a results file for it.
    pub results: Vec<Option<&'a CheckResult>>,
    /// For each server, what the check found if it was selected there.
    pub normalised: Vec<Option<NormalisedResult>>,
}

impl<'a> Comparison<'a> {
    /// The runs in the order given.
    pub fn new(runs: &[&'a Results]) -> Self {
        let mut by_id = IndexMap::<_, Vec<_>>::new();
        // The last run is the likeliest to have every check, and so to know their order.
        for (column, run) in runs.iter().enumerate().rev() {
            for check in &run.checks {
                by_id.entry(check.id.as_str()).or_insert_with(|| vec![None; runs.len()])[column] =
                    Some(check);
            }
        }
        let rule = |results: Vec<Option<&'a CheckResult>>| {
            let latest = *results.iter().flatten().max_by_key(|check| check.was_started())?;
            let normalised = results.iter().map(|check| check.map(NormalisedResult::of)).collect();
            Some(Rule { id: &latest.id, latest, normalised, results })
        };
        let rules = by_id.into_values().filter_map(rule).collect();
        Self { servers: labelled(runs), rules }
    }

    /// The runs from the oldest release to the newest.
    pub fn by_release(runs: &'a [Results]) -> Self {
        let mut runs: Vec<_> = runs.iter().collect();
        runs.sort_by_key(|run| run.target.release());
        Self::new(&runs)
    }

    pub fn suites(&self) -> IndexMap<&'a str, Vec<&Rule<'a>>> {
        let mut suites = IndexMap::<_, Vec<_>>::new();
        for rule in &self.rules {
            suites.entry(rule.id.suite()).or_default().push(rule);
        }
        suites
    }

    /// The rules that some server breaks in the way that upstream is known to.
    pub fn known_bugs(&self) -> impl Iterator<Item = (&Rule<'a>, &'a Known)> {
        self.rules.iter().filter_map(|rule| {
            let mut known = rule.results.iter().flatten().filter_map(|check| check.known.as_ref());
            Some((rule, known.find(|known| known.baseline.is_none())?))
        })
    }

    /// How many checks say something of two servers or more.
    pub fn compared(&self) -> usize {
        self.rules.iter().filter(|rule| rule.compared().counts()).count()
    }

    /// Whether each server is of a release of its own, so that one to the next is an upgrade.
    pub fn is_of_releases(&self) -> bool {
        self.servers.iter().all(|server| server.release.is_some())
            && self.servers.is_sorted_by(|a, b| a.release < b.release)
    }

    /// `Kubernetes 1.29 to 1.34`.
    pub fn title(&self) -> String {
        match &self.servers[..] {
            [] => "no runs".to_owned(),
            [only] if self.is_of_releases() => format!("Kubernetes {}", only.label),
            [first, .., last] if self.is_of_releases() => {
                format!("Kubernetes {} to {}", first.label, last.label)
            }
            servers => servers.iter().map(|it| it.label.as_str()).collect::<Vec<_>>().join(", "),
        }
    }
}

impl Rule<'_> {
    pub fn compared(&self) -> Compared<'_> {
        Compared { id: self.id, statement: &self.latest.statement, normalised: &self.normalised }
    }
}
