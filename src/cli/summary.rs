//! What a run prints when it ends: the findings, what did not run, and the tally.
//!
//! Long lists are cut short here. The reports have them whole.

use std::fmt::{self, Formatter};
use std::path::Path;

use console::{Style, style};

use super::Exit;
use super::exit::judged_nothing;
use super::progress::style_of;
use super::strictness::Strictness;
use crate::model::{CheckResult, Outcome, Results};
use crate::report::findings;
use crate::system::secrets;
use crate::system::terminal::printable;
use crate::system::words::seconds;

pub const MOST_LEFTOVERS: usize = 10;
/// Of any other list.
pub const MOST_ITEMS: usize = 20;
const LONGEST_ITEM: usize = 1000;
pub const IN_RESULTS: &str = ", which results.json names";

pub struct Summary<'a> {
    pub results: &'a Results,
    pub strictness: &'a Strictness,
    pub is_verbose: bool,
    /// `None` if the reports could not be written.
    pub page: Option<&'a Path>,
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { results, strictness, is_verbose, page } = self;
        super::findings::write(f, &findings(results), *is_verbose)?;

        writeln!(f)?;
        let red = Style::new().red();
        self.skips(f)?;
        let leftovers = results.checks.iter().flat_map(|check| &check.leftovers);
        list(f, style("could not remove:").yellow(), leftovers, MOST_LEFTOVERS)?;
        let listed = results.checks.iter().filter_map(CheckResult::listed).count();
        if listed > 0 {
            let label = style_of(Outcome::Known).apply_to(format!("{listed} known:"));
            writeln!(f, "{label} Went wrong as the baseline expects.")?;
        }
        list(f, red.apply_to("stale baseline:"), &results.stale_entries, MOST_ITEMS)?;
        list(f, red.apply_to("against --require:"), strictness.unmet(results), MOST_ITEMS)?;
        let of_files = results.checks.iter().filter(|check| check.fate().is_some());
        let warnings =
            of_files.flat_map(|it| it.warnings().map(|text| format!("{}: {text}", it.id)));
        list(f, style("warning:").yellow(), warnings, MOST_ITEMS)?;
        list(f, style("note:").cyan(), &results.notices, MOST_ITEMS)?;
        if !results.target.verified {
            let note = "kubesem has not been verified on this release. A failure may be a check that is out of date.";
            writeln!(f, "{} {note}", style("note:").cyan())?;
        }
        if !results.complete {
            writeln!(f, "The run ended early.")?;
        } else if judged_nothing(results) {
            writeln!(f, "Nothing was judged.")?;
        } else if !strictness.strict && results.with_outcome(Outcome::Differs).next().is_some() {
            writeln!(f, "Differences from observed behaviour fail a run only with --strict.")?;
        }

        let is_green = Exit::for_results(results, strictness) == Exit::Success;
        let tally = style_of(if is_green { Outcome::Pass } else { Outcome::Fail })
            .bold()
            .apply_to(results.tally());
        page.iter().try_for_each(|page| writeln!(f, "Report: {}", page.display()))?;
        writeln!(f, "{tally} on {} in {}", results.target.title(), seconds(results.duration_ms))
    }
}

impl Summary<'_> {
    /// A line for each reason that checks were skipped for, the commonest first.
    fn skips(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (Self { results, strictness, .. }, outcome) = (self, Outcome::Skipped);
        let mut reasons = results.skips().into_iter();
        for (reason, checks) in reasons.by_ref().take(MOST_ITEMS) {
            let is_required = checks.iter().any(|it| strictness.misses(it, &results.target));
            let (style, remark) = if is_required {
                (Style::new().red(), ", against --require")
            } else {
                (style_of(outcome), "")
            };
            let label = style.apply_to(format!("{} {outcome}{remark}:", checks.len()));
            writeln!(f, "{label} {}", item(reason))?;
        }
        if let more @ 1.. = reasons.map(|(_, checks)| checks.len()).sum::<usize>() {
            let label = style_of(outcome).apply_to(format!("{more} {outcome}:"));
            writeln!(f, "{label} For other reasons{IN_RESULTS}.")?;
        }
        Ok(())
    }
}

fn list(
    f: &mut Formatter<'_>,
    label: impl fmt::Display,
    items: impl IntoIterator<Item: fmt::Display>,
    most: usize,
) -> fmt::Result {
    shortened(items, most, IN_RESULTS).iter().try_for_each(|line| writeln!(f, "{label} {line}"))
}

/// A line for each of the first items, and one that counts the rest and ends in `whereabouts`.
pub fn shortened(
    items: impl IntoIterator<Item: fmt::Display>,
    most: usize,
    whereabouts: &str,
) -> Vec<String> {
    let mut items = items.into_iter();
    let mut lines: Vec<_> = items.by_ref().take(most).map(|it| item(&it.to_string())).collect();
    if let more @ 1.. = items.count() {
        lines.push(format!("{more} more{whereabouts}"));
    }
    lines
}

pub fn item(text: &str) -> String {
    // Hide secrets before truncating, since half of one would not be recognised.
    let text = printable(&secrets::hide(text));
    console::truncate_str(&text, LONGEST_ITEM, "… (cut)").into_owned()
}
