//! Findings on the console: the first few in full, and the next by their titles.

use std::fmt::{self, Formatter};

use console::{Style, style};
use indexmap::IndexSet;

use super::progress::style_of;
use super::summary::item;
use crate::model::{CheckResult, tally};
use crate::report::{Finding, explain_briefly};
use crate::system::terminal::printable;
use crate::system::words::{counted, first_few};

const IN_FULL: usize = 7;
const BY_TITLE: usize = 23;

/// The lines of differences and exchanges that the findings in full share.
const LINES_OF_EVIDENCE: usize = 98;

pub fn write(f: &mut Formatter<'_>, findings: &[Finding], is_verbose: bool) -> fmt::Result {
    let in_full = if is_verbose { findings.len() } else { IN_FULL.min(findings.len()) };
    let room = if is_verbose { usize::MAX } else { LINES_OF_EVIDENCE / in_full.max(1) };
    let label = |number: usize| style(format!("finding {number}:")).red().bold();

    let mut numbered = (1..).zip(findings);
    for (number, finding) in numbered.by_ref().take(in_full) {
        writeln!(f, "\n{} {}", label(number), style(item(&finding.title)).bold())?;
        finding.impact.iter().try_for_each(|it| writeln!(f, "  breaks: {}", item(it)))?;
        finding.remedy.iter().try_for_each(|it| writeln!(f, "  remedy: {}", item(it)))?;
        if finding.checks.len() > 1 || finding.example.is_none() {
            let topics: IndexSet<_> = finding.checks.iter().map(|it| it.id.topic()).collect();
            let counts = tally(finding.checks.iter().copied());
            writeln!(f, "  checks: {counts}, in {}", item(&first_few(topics, ", ")))?;
        }
        finding.example.iter().try_for_each(|it| failure(f, it, &finding.title, room))?;
    }

    if findings.len() > in_full {
        writeln!(f)?;
    }
    for (number, Finding { title, checks, .. }) in numbered.by_ref().take(BY_TITLE) {
        writeln!(f, "{} {} ({})", label(number), item(title), counted(checks.len(), "check"))?;
    }
    match numbered.count() {
        0 => Ok(()),
        more => writeln!(f, "The report has {}.", counted(more, "more finding")),
    }
}

/// One check, with about `room` lines of evidence, and nothing that `title` has said already.
pub fn failure(
    f: &mut Formatter<'_>,
    check: &CheckResult,
    title: &str,
    room: usize,
) -> fmt::Result {
    let outcome = style_of(check.outcome).bold().apply_to(check.outcome.to_string().to_uppercase());
    writeln!(f, "  {outcome} {}", style(printable(check.id.as_str())).bold())?;
    if !title.ends_with(&check.statement) {
        writeln!(f, "  rule:   {}", item(&check.statement))?;
    }
    let source = check.source.as_deref().unwrap_or("observed upstream; nothing promises it");
    writeln!(f, "  source: {}", item(source))?;
    if let (Some(message), Some(_)) = (&check.message, &check.missed) {
        writeln!(f, "  {}", item(message))?;
    }

    let lines = explain_briefly(check, room);
    for line in lines.iter().filter(|line| !line.is_empty() && *line != title) {
        let style = match line.chars().next() {
            Some('-') => Style::new().green(),
            Some('+') => Style::new().red(),
            Some('@') => Style::new().cyan(),
            _ => Style::new(),
        };
        writeln!(f, "{}", style.apply_to(format!("    {}", printable(line)).trim_end()))?;
    }
    check.rerun.iter().try_for_each(|rerun| writeln!(f, "  rerun:  {}", printable(rerun)))
}
