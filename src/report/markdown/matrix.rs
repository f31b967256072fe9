//! `matrix.md`: what differs, then upstream's known bugs, then every rule by suite.

use std::fmt::{self, Formatter};

use super::coverage::COVERAGE_PAGE;
use super::markup::{anchor, code, line, link, table_head, table_row, text};
use super::reference::{release_page, suite_page};
use super::samples;
use crate::model::{CheckId, Outcome};
use crate::report::Matrix;
use crate::report::compare::{Answer, Row, Rule, Server};
use crate::system::words::counted;

/// A row that more checks than this share names only the first few.
const NAMED: usize = 4;

pub struct MatrixPage<'a> {
    matrix: &'a Matrix<'a>,
    /// Whether the pages for each release and each suite are there to link to.
    has_neighbours: bool,
}

impl<'a> MatrixPage<'a> {
    pub fn alone(matrix: &'a Matrix<'a>) -> Self {
        Self { matrix, has_neighbours: false }
    }

    pub fn in_reference(matrix: &'a Matrix<'a>) -> Self {
        Self { matrix, has_neighbours: true }
    }
}

impl fmt::Display for MatrixPage<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "# What differs: {}\n", text(&self.matrix.comparison.title()))?;
        writeln!(f, "{}\n", self.matrix.lead())?;
        if self.has_neighbours {
            writeln!(f, "The [coverage]({COVERAGE_PAGE}) maps the documentation to the checks.\n")?;
        }
        for caveat in self.matrix.caveats() {
            writeln!(f, "> **Note:** {}\n", text(&caveat))?;
        }
        samples::table(f, self.matrix)?;
        self.differences(f)?;
        self.upgrades(f)?;
        self.failures(f)?;
        self.listed(f)?;
        self.known_bugs(f)?;
        self.suites(f)?;
        self.servers(f)
    }
}

impl MatrixPage<'_> {
    fn differences(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Matrix { comparison, rows, .. } = self.matrix;
        if rows.is_empty() {
            return Ok(());
        }
        writeln!(f, "## Side by side\n")?;
        writeln!(
            f,
            "An answer in **bold** is not the one before it. A dash means that the question was \
             not reached there, which is no difference.\n"
        )?;
        difference_table(f, &comparison.servers, rows, |id| self.check(id))
    }

    fn upgrades(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, step) in self.matrix.upgrades().into_iter().enumerate() {
            if index == 0 {
                writeln!(f, "## Upgrade by upgrade\n")?;
            }
            writeln!(f, "### {}\n", text(&step.title))?;
            if step.changes.is_empty() {
                writeln!(f, "Nothing that these checks can see.")?;
            }
            for (row, before, after) in step.changes {
                writeln!(f, "- {} {} → **{}**", sentence(row), text(&before), text(&after))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn failures(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let failures = self.matrix.failures();
        if failures.is_empty() {
            return Ok(());
        }
        writeln!(f, "## Unexpected outcomes\n\nEach run's `report.md` has the evidence.\n")?;
        self.outcome_table(f, &failures)
    }

    fn listed(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let listed = self.matrix.listed();
        if listed.is_empty() {
            return Ok(());
        }
        writeln!(f, "## In the baseline\n")?;
        table_head(f, ["Reason", "On", "Link"].map(String::from))?;
        for (rule, known, servers) in listed {
            let why = format!("{}<br><sub>{}</sub>", line(&known.summary), self.check(rule.id));
            let more = known.link.as_ref().map(|url| link(url, url)).unwrap_or_default();
            table_row(f, [why, text(&servers), more])?;
        }
        writeln!(f)
    }

    fn known_bugs(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, (rule, bug)) in self.matrix.comparison.known_bugs().enumerate() {
            if index == 0 {
                writeln!(f, "## Known bugs\n\nHere upstream breaks its own documented rule.\n")?;
                table_head(f, ["What happens", "On", "Upstream"].map(String::from))?;
            }
            let what = format!("{}<br><sub>{}</sub>", line(&bug.summary), self.check(rule.id));
            let thread = bug.link.as_ref().map(|url| link("thread", url)).unwrap_or_default();
            table_row(f, [what, text(&self.matrix.servers_where(rule, Outcome::Known)), thread])?;
        }
        writeln!(f)
    }

    fn suites(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, (suite, rules)) in self.matrix.comparison.suites().into_iter().enumerate() {
            if index == 0 {
                writeln!(
                    f,
                    "## Every rule\n\n✓ is a pass, and a dash a check that was not run.\n"
                )?;
            }
            writeln!(f, "### {}\n", text(suite))?;
            self.outcome_table(f, &rules)?;
        }
        Ok(())
    }

    fn outcome_table(&self, f: &mut Formatter<'_>, rules: &[&Rule]) -> fmt::Result {
        table_head(f, heading("Rule", &self.matrix.comparison.servers))?;
        for rule in rules {
            let what =
                format!("{}<br><sub>{}</sub>", line(&rule.latest.statement), self.check(rule.id));
            let outcomes = rule.findings.iter().map(|it| match it.as_ref().map(|it| it.outcome) {
                Some(Outcome::Pass) => "✓".to_owned(),
                Some(Outcome::Skipped) | None => "–".to_owned(),
                Some(outcome) => format!("**{outcome}**"),
            });
            table_row(f, [what].into_iter().chain(outcomes))?;
        }
        writeln!(f)
    }

    fn servers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, server) in self.matrix.comparison.servers.iter().enumerate() {
            if index == 0 {
                writeln!(f, "## What was tested\n")?;
            }
            let mut label = text(&server.label);
            if self.has_neighbours {
                label = format!("[{label}]({})", release_page(server));
            }
            writeln!(f, "- {label}: {}", text(&server.description))?;
        }
        Ok(())
    }

    fn check(&self, id: &CheckId) -> String {
        if self.has_neighbours { linked_check(id) } else { code(id.as_str()) }
    }
}

/// A check's id, as a link from the top of the reference to its transcript.
pub fn linked_check(id: &CheckId) -> String {
    format!("[{}]({}#{})", text(id.as_str()), suite_page(id.suite()), anchor(id.as_str()))
}

/// Each row as a sentence and its answers. `check` writes the id of a check that saw it.
pub fn difference_table(
    f: &mut Formatter<'_>,
    servers: &[Server],
    rows: &[Row],
    check: impl Fn(&CheckId) -> String,
) -> fmt::Result {
    table_head(f, heading("Question", servers))?;
    for row in rows {
        let mut checks: Vec<_> = row.checks.iter().take(NAMED).map(|id| check(id)).collect();
        if row.checks.len() > NAMED {
            checks.push(format!("and {}", counted(row.checks.len() - NAMED, "other")));
        }
        let rule = row.warning.as_ref().map(|warning| format!("{}<br>", line(warning.rule)));
        let what = format!(
            "{}<br><sub>{}{}</sub>",
            sentence(row),
            rule.unwrap_or_default(),
            checks.join(", ")
        );
        table_row(f, [what].into_iter().chain(row.answers.iter().map(|it| cell(it.as_ref()))))?;
    }
    writeln!(f)
}

fn heading(first: &str, servers: &[Server]) -> Vec<String> {
    [first.to_owned()].into_iter().chain(servers.iter().map(|it| text(&it.label))).collect()
}

fn sentence(row: &Row) -> String {
    let quote = row.warning.as_ref().map(|warning| format!(" {}", code(&warning.text)));
    format!("{}{}", line(&row.sentence), quote.unwrap_or_default())
}

fn cell(answer: Option<&Answer>) -> String {
    let Some(answer) = answer else { return "–".to_owned() };
    let shown = text(answer.to_string().trim());
    if answer.changed_from.is_some() { format!("**{shown}**") } else { shown }
}
