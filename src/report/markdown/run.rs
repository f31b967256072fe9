//! `report.md`: the summary, then what went wrong, then every rule with its transcript.

use std::fmt::{self, Formatter};

use strum::IntoEnumIterator as _;

use super::markup::{anchor, block, code, line, link, list, prose, section, text};
use super::matrix::samples;
use crate::model::{CheckResult, Outcome, Results};
use crate::report::inline::inline;
use crate::report::transcript::{LEGEND, transcript};
use crate::report::{Matrix, explain_failure};
use crate::system::words::seconds;

pub struct Report<'a>(pub &'a Results);

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.summary(f)?;
        self.suite_table(f)?;
        if self.0.checks.iter().any(|check| check.id.suite() == "sample") {
            samples(f, &Matrix::new(std::slice::from_ref(self.0), &[]))?;
        }
        self.failures(f)?;
        self.known(f)?;
        self.not_started(f, "Blocked", Outcome::Blocked)?;
        self.not_started(f, "Skipped", Outcome::Skipped)?;
        self.rules(f)
    }
}

impl Report<'_> {
    fn suites(&self) -> impl Iterator<Item = &[CheckResult]> {
        self.0.checks.chunk_by(|a, b| a.id.suite() == b.id.suite())
    }

    fn summary(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Results { target, duration_ms, started_at, tool_version, .. } = self.0;
        writeln!(f, "# kubesem report: {}\n", text(&target.title()))?;
        writeln!(f, "**{}** in {}.\n", self.0.tally(), seconds(*duration_ms))?;
        if !self.0.complete {
            let note = "**This run ended early.** Only the checks that had finished are here.";
            writeln!(f, "> {note}\n")?;
        }
        if !target.verified {
            writeln!(
                f,
                "> **kubesem has not been verified on this release.** A failure may be a check \
                 that is out of date.\n"
            )?;
        }
        for entry in &self.0.stale_entries {
            writeln!(f, "> **The baseline is stale** at {}\n", line(&entry.to_string()))?;
        }
        for notice in &self.0.notices {
            writeln!(f, "> **Note:** {}\n", line(notice))?;
        }

        let components =
            target.components.iter().map(|(name, version)| text(&format!("{name} {version}")));
        writeln!(f, "- Components: {}", join(components))?;
        if !target.flags.is_empty() {
            let flags = join(target.flags.iter().map(|flag| code(flag)));
            writeln!(f, "- Extra API server flags: {flags}")?;
        }
        let capabilities = join(target.capabilities.iter().map(ToString::to_string));
        writeln!(f, "- Capabilities: {capabilities}")?;
        writeln!(f, "- Run by kubesem {} at {started_at:.0}\n", text(tool_version))
    }

    fn suite_table(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_used = |outcome: &Outcome| self.0.with_outcome(*outcome).next().is_some();
        let columns: Vec<_> = Outcome::iter().filter(is_used).collect();
        let head: String = columns.iter().map(|outcome| format!(" {outcome} |")).collect();
        writeln!(f, "| Suite |{head}\n|---|{}", "--:|".repeat(columns.len()))?;
        for checks in self.suites() {
            let suite = checks[0].id.suite();
            write!(f, "| [{}](#{}) |", text(suite), anchor(suite))?;
            for outcome in &columns {
                match checks.iter().filter(|check| check.outcome == *outcome).count() {
                    0 => write!(f, " |")?,
                    count => write!(f, " {count} |")?,
                }
            }
            writeln!(f)?;
        }
        writeln!(f)
    }

    fn failures(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let paragraphs = crate::report::findings(self.0)
            .into_iter()
            .filter_map(|it| it.example)
            .flat_map(|check| {
                let (id, statement) = (check.id.as_str(), prose(&check.statement));
                [
                    Some(format!("### {}: {}", check.outcome, text(id))),
                    Some(format!("{statement} ([transcript](#{}))", anchor(id))),
                    check.missed.as_ref().and(check.message.as_deref()).map(text),
                    Some(block("diff", &explain_failure(check))),
                    check.rerun.as_ref().map(|rerun| format!("To run it again: {}", code(rerun))),
                ]
            });
        section(f, "Failures", paragraphs.flatten())
    }

    fn known(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let known = || self.0.checks.iter().filter_map(|it| Some((it, it.known.as_ref()?)));
        let listed = known().filter_map(|(check, known)| {
            let entry = check.listed()?;
            let how = format!("{}{}", entry.was, if entry.flaky { ", flaky" } else { "" });
            let more = known.link.as_ref().map(|url| format!(" ({})", link(url, url)));
            let (why, more) = (line(&known.summary), more.unwrap_or_default());
            Some(format!("{} ({how}): {why}{more}", reference(check)))
        });
        section(f, "In the baseline\n\nThese went wrong, as the baseline expects.", list(listed))?;

        let bugs = known().filter(|(check, _)| check.listed().is_none()).map(|(check, bug)| {
            let thread = bug.link.as_ref().map(|url| format!(" ({})", link("upstream", url)));
            format!("{}: {}{}", reference(check), prose(&bug.summary), thread.unwrap_or_default())
        });
        let heading = "Known bugs\n\n\
            Here the server breaks a documented rule in just the way that upstream does.";
        section(f, heading, list(bugs))
    }

    fn not_started(&self, f: &mut Formatter<'_>, heading: &str, outcome: Outcome) -> fmt::Result {
        let groups = self.0.not_started(outcome).into_iter();
        let paragraphs = groups.flat_map(|(why, checks)| [Some(prose(why)), references(&checks)]);
        section(f, heading, paragraphs.flatten())
    }

    fn rules(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "---\n\n{LEGEND} `results.json` has every exchange.\n")?;
        for suite in self.suites() {
            self.introduce(f, "##", suite[0].id.suite())?;
            for topic in suite.chunk_by(|a, b| a.id.topic() == b.id.topic()) {
                if topic[0].id.topic() != topic[0].id.suite() {
                    self.introduce(f, "###", topic[0].id.topic())?;
                }
                topic.iter().try_for_each(|check| rule(f, check))?;
            }
        }
        Ok(())
    }

    fn introduce(&self, f: &mut Formatter<'_>, level: &str, prefix: &str) -> fmt::Result {
        writeln!(f, "{level} {}\n", text(prefix))?;
        self.0.sections.get(prefix).map_or(Ok(()), |it| writeln!(f, "{}\n", prose(it)))
    }
}

fn rule(f: &mut Formatter<'_>, check: &CheckResult) -> fmt::Result {
    writeln!(f, "#### {}\n", text(check.id.as_str()))?;
    let basis = basis(check);
    writeln!(f, "> {}\n>\n> **{}** · {basis}\n", prose(&check.statement), check.outcome)?;
    if let Some(notes) = &check.notes {
        writeln!(f, "{}\n", prose(notes))?;
    }

    if check.was_started() {
        writeln!(f, "{}\n", block("text", &transcript(check)))?;
    } else if let Some(reason) = &check.message {
        writeln!(f, "{}\n", prose(reason))?;
    }
    for (question, answer) in check.answers() {
        writeln!(f, "- {} {}", prose(question), code(&inline(answer)))?;
    }
    if check.observations.is_empty() { Ok(()) } else { writeln!(f) }
}

/// `documented`, as a link to the source, or `observed`.
pub fn basis(check: &CheckResult) -> String {
    link(&check.basis.to_string(), check.source.as_deref().unwrap_or_default())
}

fn references(checks: &[&CheckResult]) -> Option<String> {
    list(checks.iter().map(|check| reference(check)))
}

fn reference(check: &CheckResult) -> String {
    format!("[{}](#{})", text(check.id.as_str()), anchor(check.id.as_str()))
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
