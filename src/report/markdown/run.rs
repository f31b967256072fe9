//! `report.md`: the summary, then what went wrong, then every rule with its transcript.

use std::fmt::{self, Formatter};

use strum::IntoEnumIterator as _;

use super::markup::{anchor, block, code, line, link, prose, text};
use super::samples;
use crate::model::{CheckResult, Outcome, Results};
use crate::report::inline::inline;
use crate::report::transcript::{LEGEND, transcript};
use crate::report::{Matrix, explain_failure};
use crate::system::words::seconds;

pub struct Report<'a>(pub &'a Results);

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.summary(f)?;
        self.causes(f)?;
        self.suite_table(f)?;
        if self.0.checks.iter().any(|check| check.id.suite() == "sample") {
            samples::table(f, &Matrix::new(std::slice::from_ref(self.0), &[]))?;
        }
        self.failures(f)?;
        self.listed(f)?;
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
            writeln!(
                f,
                "> **This run ended early.** Only the checks that had finished are here.\n"
            )?;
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
            writeln!(
                f,
                "- Extra API server flags: {}",
                join(target.flags.iter().map(|flag| code(flag)))
            )?;
        }
        writeln!(
            f,
            "- Capabilities: {}",
            join(target.capabilities.iter().map(ToString::to_string))
        )?;
        writeln!(f, "- Run by kubesem {} at {started_at:.0}\n", text(tool_version))
    }

    fn causes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, cause) in self.0.causes().iter().enumerate() {
            if index == 0 {
                writeln!(f, "## Root causes\n")?;
            }
            let witness = cause.witness.map(|check| format!(" See {}.", reference(check)));
            writeln!(f, "**{}**{}\n", line(cause.summary), witness.unwrap_or_default())?;
            if let Some(toll) = cause.toll() {
                writeln!(f, "<details><summary>{toll}</summary>\n")?;
                cause.blocked.iter().try_for_each(|check| writeln!(f, "- {}", reference(check)))?;
                writeln!(f, "\n</details>\n")?;
            }
        }
        Ok(())
    }

    fn suite_table(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_used = |outcome: &Outcome| self.0.with_outcome(*outcome).next().is_some();
        let columns: Vec<_> = Outcome::iter().filter(is_used).collect();
        writeln!(
            f,
            "| Suite |{}",
            columns.iter().map(|outcome| format!(" {outcome} |")).collect::<String>()
        )?;
        writeln!(f, "|---|{}", "--:|".repeat(columns.len()))?;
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
        for (index, check) in self.0.failures().enumerate() {
            if index == 0 {
                writeln!(f, "## Failures\n")?;
            }
            writeln!(f, "### {}: {}\n", check.outcome, text(check.id.as_str()))?;
            writeln!(
                f,
                "{} ([transcript](#{}))\n",
                prose(&check.statement),
                anchor(check.id.as_str())
            )?;
            if let (Some(message), Some(_)) = (&check.message, &check.missed) {
                writeln!(f, "{}\n", text(message))?;
            }
            writeln!(f, "{}\n", block("diff", &explain_failure(check)))?;
            if let Some(rerun) = &check.rerun {
                writeln!(f, "To run it again: {}\n", code(rerun))?;
            }
        }
        Ok(())
    }

    fn listed(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let listed =
            self.0.checks.iter().filter_map(|it| Some((it, it.known.as_ref()?, it.listed()?)));
        let listed: Vec<_> = listed.collect();
        if listed.is_empty() {
            return Ok(());
        }
        writeln!(f, "## In the baseline\n\nThese went wrong, as the baseline expects.\n")?;
        for (check, known, entry) in listed {
            let how = format!("{}{}", entry.was, if entry.flaky { ", flaky" } else { "" });
            let more = known.link.as_ref().map(|url| format!(" ({})", link(url, url)));
            let (why, more) = (line(&known.summary), more.unwrap_or_default());
            writeln!(f, "- {} ({how}): {why}{more}", reference(check))?;
        }
        writeln!(f)
    }

    fn known(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let checks = self.0.checks.iter().filter(|check| check.listed().is_none());
        let known: Vec<_> =
            checks.filter_map(|check| Some((check, check.known.as_ref()?))).collect();
        if known.is_empty() {
            return Ok(());
        }
        writeln!(
            f,
            "## Known bugs\n\nHere the server breaks a documented rule in just the way that upstream does.\n"
        )?;
        for (check, bug) in known {
            let thread = bug.link.as_ref().map(|url| format!(" ({})", link("upstream", url)));
            writeln!(
                f,
                "- {}: {}{}",
                reference(check),
                prose(&bug.summary),
                thread.unwrap_or_default()
            )?;
        }
        writeln!(f)
    }

    fn not_started(&self, f: &mut Formatter<'_>, heading: &str, outcome: Outcome) -> fmt::Result {
        for (index, (reason, checks)) in self.0.not_started(outcome).into_iter().enumerate() {
            if index == 0 {
                writeln!(f, "## {heading}\n")?;
            }
            writeln!(f, "{}\n", prose(reason))?;
            for check in checks {
                writeln!(f, "- {}", reference(check))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn rules(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "---\n\n{LEGEND} `results.json` has every exchange.\n")?;
        for suite in self.suites() {
            self.section(f, "##", suite[0].id.suite())?;
            for topic in suite.chunk_by(|a, b| a.id.topic() == b.id.topic()) {
                if topic[0].id.topic() != topic[0].id.suite() {
                    self.section(f, "###", topic[0].id.topic())?;
                }
                topic.iter().try_for_each(|check| rule(f, check))?;
            }
        }
        Ok(())
    }

    fn section(&self, f: &mut Formatter<'_>, level: &str, prefix: &str) -> fmt::Result {
        writeln!(f, "{level} {}\n", text(prefix))?;
        self.0
            .sections
            .get(prefix)
            .map_or(Ok(()), |introduction| writeln!(f, "{}\n", prose(introduction)))
    }
}

fn rule(f: &mut Formatter<'_>, check: &CheckResult) -> fmt::Result {
    writeln!(f, "#### {}\n", text(check.id.as_str()))?;
    let basis = check.basis.to_string();
    let basis = check.source.as_ref().map_or(basis.clone(), |source| link(&basis, source));
    writeln!(f, "> {}\n>\n> **{}** · {basis}\n", prose(&check.statement), check.outcome)?;
    if let Some(notes) = &check.notes {
        writeln!(f, "{}\n", prose(notes))?;
    }

    if check.was_started() {
        writeln!(f, "{}\n", block("text", &transcript(check)))?;
    } else if let Some(reason) = &check.message {
        writeln!(f, "{}\n", prose(reason))?;
    }
    for (name, answer) in &check.observations {
        let question = check.questions.get(name).unwrap_or(name);
        writeln!(f, "- {} {}", prose(question), code(&inline(answer)))?;
    }
    if check.observations.is_empty() { Ok(()) } else { writeln!(f) }
}

fn reference(check: &CheckResult) -> String {
    format!("[{}](#{})", text(check.id.as_str()), anchor(check.id.as_str()))
}

fn join(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
