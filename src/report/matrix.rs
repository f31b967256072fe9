//! The content of the matrix, which the Markdown and HTML pages share.

use indexmap::IndexSet;

use super::compare::{self, Comparison, Impact, Row, Rule, Upgrade};
use super::failure::brief;
use crate::model::{CheckResult, Known, Outcome, Results};
use crate::system::words::{counted, first_few};

/// The most of a reason or a warning that a table shows.
const WIDEST_REMARK: usize = 300;

/// Several runs, from the oldest release to the newest.
pub struct Matrix<'a> {
    pub comparison: Comparison<'a>,
    pub rows: Vec<Row>,
    runs: &'a [Results],
    pub(super) not_run: &'a [(String, String)],
}

impl<'a> Matrix<'a> {
    pub fn new(runs: &'a [Results], not_run: &'a [(String, String)]) -> Self {
        let comparison = Comparison::by_release(runs);
        let rows = compare::rows(comparison.rules.iter().map(Rule::compared));
        Self { rows, comparison, runs, not_run }
    }

    /// The whole page in two sentences.
    pub fn lead(&self) -> String {
        let Comparison { servers, rules } = &self.comparison;
        let sides = if self.comparison.is_of_releases() { "release" } else { "server" };
        let checks = counted(rules.iter().filter(|it| it.latest.was_started()).count(), "check");
        let found = match (servers.len(), self.rows.len()) {
            (..2, _) => "It takes two to compare.".to_owned(),
            (_, 0) if self.comparison.compared() == 0 => {
                "No check was judged on two of them, so nothing was compared.".to_owned()
            }
            (_, 0) => "The answers were the same everywhere.".to_owned(),
            _ => format!("It found {}.", compare::tally(&self.rows)),
        };
        format!("kubesem ran {checks} on {}. {found}", counted(servers.len(), sides))
    }

    /// What a reader should know before trusting the page. These may quote a server.
    pub fn caveats(&self) -> Vec<String> {
        let not_run =
            self.not_run.iter().map(|(version, why)| format!("{version} did not run: {why}"));
        let stale = self.runs.iter().flat_map(|run| &run.stale_entries);
        let stale = stale.map(|entry| format!("The baseline is stale at {entry}"));
        let notices = self.runs.iter().flat_map(|run| run.notices.clone());
        let of_servers = self.comparison.servers.iter().flat_map(|it| it.caveats());
        let all: IndexSet<_> = not_run.chain(of_servers).chain(stale).chain(notices).collect();
        all.into_iter().collect()
    }

    /// Each rule that a baseline excuses, with each reason, and the servers that it is given for.
    pub fn listed(&self) -> Vec<(&Rule<'a>, &'a Known, String)> {
        let mut listed = Vec::new();
        for rule in &self.comparison.rules {
            let known = |column: usize| {
                rule.results[column]?.known.as_ref().filter(|known| known.baseline.is_some())
            };
            let mut reasons = IndexSet::new();
            let all = (0..rule.results.len()).filter_map(known);
            for first in all.filter(|it| reasons.insert(&it.summary)) {
                let is_alike = |column| known(column).is_some_and(|it| it.summary == first.summary);
                listed.push((rule, first, self.span(is_alike)));
            }
        }
        listed
    }

    /// Each sample's check, with its fate on each server and whether that is unexpected.
    pub fn samples(&self) -> Vec<(&Rule<'a>, Vec<(String, bool)>)> {
        let fate = |check: &Option<&CheckResult>| {
            let Some(check) = check else { return ("–".to_owned(), false) };
            let is_unexpected = !matches!(check.outcome, Outcome::Pass | Outcome::Skipped);
            (answer(check), is_unexpected)
        };
        let rules = self.comparison.rules.iter().filter(|rule| rule.id.suite() == "sample");
        rules.map(|rule| (rule, rule.results.iter().map(fate).collect())).collect()
    }

    pub fn by_impact(&self) -> Vec<(Impact, Vec<&Row>)> {
        compare::by_impact(&self.rows)
    }

    /// What changes at each upgrade, where that says more than the rows do.
    pub fn upgrades(&self) -> Vec<Upgrade<'_>> {
        let servers = &self.comparison.servers;
        if !self.comparison.is_of_releases() || servers.len() < 3 || self.rows.is_empty() {
            return Vec::new();
        }
        (1..servers.len()).map(|column| Upgrade::to(column, servers, &self.rows)).collect()
    }

    /// The rules that went wrong somewhere, in a way that nobody expected.
    pub fn failures(&self) -> Vec<&Rule<'a>> {
        let went_wrong =
            |rule: &&Rule| rule.normalised.iter().flatten().any(|it| it.outcome.needs_attention());
        self.comparison.rules.iter().filter(went_wrong).collect()
    }

    /// `1.29 to 1.33`: the servers on which `rule` ended in `outcome`.
    pub fn servers_where(&self, rule: &Rule, outcome: Outcome) -> String {
        self.span(|column| rule.normalised[column].as_ref().is_some_and(|it| it.outcome == outcome))
    }

    /// `1.29 to 1.31, 1.33`: the servers whose columns are picked.
    pub fn span(&self, is_picked: impl Fn(usize) -> bool) -> String {
        let servers = self.comparison.servers.iter().enumerate();
        let labels: Vec<_> = servers.map(|(at, it)| (is_picked(at), it.label.as_str())).collect();
        let stretches = labels.chunk_by(|a, b| a.0 == b.0).filter(|stretch| stretch[0].0);
        let name = |stretch: &[(bool, &str)]| match stretch {
            [(_, first), _, .., (_, last)] if self.comparison.is_of_releases() => {
                format!("{first} to {last}")
            }
            _ => stretch.iter().map(|(_, label)| *label).collect::<Vec<_>>().join(", "),
        };
        stretches.map(name).collect::<Vec<_>>().join(", ")
    }

    /// What a suite or a topic is about.
    pub fn introduction(&self, prefix: &str) -> Option<&'a str> {
        let runs = self.runs.iter().filter_map(|run| Some((run, run.sections.get(prefix)?)));
        runs.max_by_key(|(run, _)| run.target.release()).map(|(_, text)| text.as_str())
    }
}

/// What became of a sample, with the server's reason for a refusal, and its warnings.
fn answer(check: &CheckResult) -> String {
    let fate = check.fate().map_or_else(|| check.outcome.to_string(), String::from);
    let reason = check.reason().filter(|reason| !reason.contains(&fate));
    let reason = reason.map(|it| brief(it, WIDEST_REMARK));
    // The fate has named the fields that were dropped.
    let warnings = check.warnings().filter(|it| !it.starts_with("unknown field "));
    let warnings = warnings.map(|it| format!("Warning: {}", brief(it, WIDEST_REMARK)));
    first_few([fate].into_iter().chain(reason).chain(warnings), " · ")
}
