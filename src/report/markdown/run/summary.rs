//! `summary.md`, for a CI job's summary. It has no links, since no other page is there to link to.

use std::fmt::{self, Formatter};

use super::bounded::{clip, name, within};
use crate::report::markdown::markup::{line, section, table};
use crate::report::overview::{Counts, Overview, Scorecard, UNVERIFIED};
use crate::system::words::counted;

const MOST_FINDINGS: usize = 10;
/// In bytes.
const LONGEST_TITLE: usize = 300;
const SCORECARD_ROOM: usize = 3000;

pub struct SummaryPage<'a>(pub &'a Overview<'a>);

impl fmt::Display for SummaryPage<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Overview { results, scorecard, findings, .. } = self.0;
        writeln!(f, "{}\n", opening(self.0))?;
        if !results.target.verified {
            writeln!(f, "> {UNVERIFIED}\n")?;
        }

        let rows =
            scorecard.suites.iter().map(|(suite, it)| score_row(scorecard, &name(suite), it));
        let rows = within(SCORECARD_ROOM, rows);
        let left_out = more(scorecard.suites.len() - rows.len(), "more suite");
        section(f, "Scorecard", [score_table(scorecard, &rows)].into_iter().chain(left_out))?;

        let titles = (1..=MOST_FINDINGS).zip(findings).map(|(number, finding)| {
            let checks = counted(finding.checks.len(), "check");
            format!("{number}. {} ({checks})", line(&clip(&finding.title, LONGEST_TITLE)))
        });
        let titles = titles.reduce(|list, title| list + "\n" + &title);
        let left_out = more(findings.len().saturating_sub(MOST_FINDINGS), "more finding");
        section(f, "Findings", titles.into_iter().chain(left_out))?;
        writeln!(f, "`report.md` and `report.html` have the evidence, and what was not tested.")
    }
}

/// The title and the verdict.
pub fn opening(overview: &Overview) -> String {
    let Overview { results, verdict, .. } = overview;
    format!("# {}\n\n**{verdict}:** {}.", name(&overview.title()), results.tally())
}

/// The cells of a row, for [`score_table`].
pub fn score_row(scorecard: &Scorecard, label: &str, counts: &Counts) -> String {
    let cells = scorecard.total.iter().map(|(outcome, _)| match counts.get(outcome) {
        Some(count) if outcome.needs_attention() => format!(" | **{count}**"),
        Some(count) => format!(" | {count}"),
        None => " |".to_owned(),
    });
    [label.to_owned()].into_iter().chain(cells).collect()
}

pub fn score_table(scorecard: &Scorecard, rows: &[String]) -> String {
    let outcomes = scorecard.total.iter().map(|(outcome, _)| outcome.past_tense());
    let head = Vec::from_iter(["Suite"].into_iter().chain(outcomes));
    let total = score_row(scorecard, "**All**", &scorecard.total);
    table(&head, rows.iter().cloned().chain([total]).map(|row| vec![row]))
}

fn more(count: usize, noun: &str) -> Option<String> {
    (count > 0).then(|| format!("And {}.", counted(count, noun)))
}
