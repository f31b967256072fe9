//! One check on a page: a line that opens into its evidence.

use crate::model::{CheckResult, Outcome};
use crate::report::compare::Rule;
use crate::report::transcript::transcript;
use crate::report::{Matrix, explain_failure};

pub struct Card<'a> {
    pub rule: &'a Rule<'a>,
    /// Each server's label, and the outcome there.
    pub outcomes: Vec<(&'a str, Option<Outcome>)>,
    /// Whether the servers differ here. A server on its own can differ only from the rule.
    pub differs: bool,
    pub evidence: Vec<Evidence<'a>>,
}

/// What happened on the last of some servers that found the same.
pub struct Evidence<'a> {
    pub servers: String,
    pub check: &'a CheckResult,
}

impl<'a> Card<'a> {
    pub fn new(matrix: &'a Matrix<'a>, rule: &'a Rule<'a>) -> Self {
        let labels = matrix.comparison.servers.iter().map(|server| server.label.as_str());
        let outcomes = rule.normalised.iter().map(|result| result.as_ref().map(|it| it.outcome));
        let differs = match &rule.normalised[..] {
            [Some(only)] => !matches!(only.outcome, Outcome::Pass | Outcome::Skipped),
            _ => !rule.differences().is_empty(),
        };
        // Where neighbouring servers found the same, only the newest one is shown.
        let columns: Vec<_> = (0..rule.normalised.len()).collect();
        let stretches = columns.chunk_by(|a, b| rule.normalised[*a] == rule.normalised[*b]);
        let evidence = stretches.filter_map(|stretch| {
            let check = rule.results[*stretch.last()?]?;
            Some(Evidence { servers: matrix.span(|column| stretch.contains(&column)), check })
        });
        let (outcomes, evidence) = (labels.zip(outcomes).collect(), evidence.collect());
        Self { rule, outcomes, differs, evidence }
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

/// Each line with its class in `page.css`.
fn styled(lines: Vec<String>) -> Vec<(&'static str, String)> {
    let class = |line: &str| match line.trim_start().chars().next() {
        Some('✓' | '-') => "good",
        Some('✗' | '+') => "bad",
        Some('·') => "aside",
        Some('#' | '@') => "note",
        _ => "plain",
    };
    lines.into_iter().map(|line| (class(&line), line)).collect()
}
