//! One check on a page: a line that opens into its evidence.

use super::grid::Changes;
use super::styled;
use crate::model::{CheckResult, Outcome};
use crate::report::compare::Rule;
use crate::report::transcript::transcript;
use crate::report::{Matrix, explain_failure};

pub struct Card<'a> {
    pub check: &'a CheckResult,
    /// One for each server.
    pub chips: Vec<Chip<'a>>,
    pub evidence: Vec<Evidence<'a>>,
}

/// How a check ended on one server.
#[derive(Clone, Copy)]
pub struct Chip<'a> {
    pub server: &'a str,
    pub outcome: Option<Outcome>,
    /// Whether it differs from the server before. A server on its own can differ only from the rule.
    pub differs: bool,
}

/// What happened on the last of some servers that found the same.
pub struct Evidence<'a> {
    pub servers: String,
    pub check: &'a CheckResult,
}

impl<'a> Card<'a> {
    pub fn new(matrix: &'a Matrix<'a>, rule: &'a Rule<'a>, changes: &Changes) -> Self {
        let columns: Vec<_> = (0..rule.normalised.len()).collect();
        let chip = |column: &usize| {
            let outcome = rule.normalised[*column].as_ref().map(|it| it.outcome);
            let differs = match columns.len() {
                1 => !matches!(outcome, Some(Outcome::Pass | Outcome::Skipped)),
                _ => changes.has(rule.id, *column),
            };
            Chip { server: &matrix.comparison.servers[*column].label, outcome, differs }
        };
        // Where neighbouring servers found the same, only the newest one is shown.
        let stretches = columns.chunk_by(|a, b| rule.normalised[*a] == rule.normalised[*b]);
        let evidence = stretches.filter_map(|stretch| {
            let check = rule.results[*stretch.last()?]?;
            Some(Evidence { servers: matrix.span(|column| stretch.contains(&column)), check })
        });
        let (chips, evidence) = (columns.iter().map(chip).collect(), evidence.collect());
        Self { check: rule.latest, chips, evidence }
    }
}

impl Evidence<'_> {
    pub fn failure(&self) -> Vec<(&'static str, String)> {
        if self.check.missed.is_some() { styled(explain_failure(self.check)) } else { Vec::new() }
    }

    pub fn transcript(&self) -> Vec<(&'static str, String)> {
        styled(transcript(self.check))
    }
}
