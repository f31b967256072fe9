//! `matrix.md`: what differs, then upstream's known bugs, then every rule by suite.

use std::fmt::{self, Formatter};

use super::coverage::COVERAGE_PAGE;
use super::markup::{
    anchor, captioned, code, line, link, list, section, table, table_section, text,
};
use super::reference::{release_page, suite_page};
use crate::model::{CheckId, Outcome};
use crate::report::Matrix;
use crate::report::compare::{Answer, Row, Rule, Server};
use crate::system::words::counted;

/// A row that more checks than this share names only the first few.
const NAMED: usize = 4;

pub struct MatrixPage<'a> {
    pub matrix: &'a Matrix<'a>,
    /// Whether the pages for each release and each suite are there to link to.
    pub has_neighbours: bool,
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
        samples(f, self.matrix)?;
        self.differences(f)?;
        self.upgrades(f)?;
        self.broken_rules(f)?;
        self.suites(f)?;
        self.servers(f)
    }
}

impl MatrixPage<'_> {
    fn differences(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Matrix { comparison, rows, .. } = self.matrix;
        let heading = "Side by side\n\nAn answer in **bold** is not the one before it. A dash \
            means that the question was not reached there, which is no difference.";
        section(f, heading, difference_table(&comparison.servers, rows, |id| self.check(id)))
    }

    fn upgrades(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let upgrades = self.matrix.upgrades().into_iter().map(|step| {
            let changes = list(step.changes.iter().map(|(row, before, after)| {
                format!("{} {} → **{}**", sentence(row), text(before), text(after))
            }));
            let changes = changes.as_deref().unwrap_or("Nothing that these checks can see.");
            format!("### {}\n\n{changes}", text(&step.title))
        });
        section(f, "Upgrade by upgrade", upgrades)
    }

    fn broken_rules(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { matrix, .. } = self;
        let heading = "Unexpected outcomes\n\nEach run's `report.md` has the evidence.";
        let failures = matrix.failures().into_iter().map(|rule| self.outcomes(rule));
        table_section(f, heading, &head("Rule", &matrix.comparison.servers), failures)?;

        let listed = matrix.listed().into_iter().map(|(rule, known, servers)| {
            let more = known.link.as_ref().map(|url| link(url, url)).unwrap_or_default();
            vec![captioned(&known.summary, &self.check(rule.id)), text(&servers), more]
        });
        table_section(f, "In the baseline", &["Reason", "On", "Link"], listed)?;

        let bugs = matrix.comparison.known_bugs().map(|(rule, bug)| {
            let servers = text(&matrix.servers_where(rule, Outcome::Known));
            let thread = bug.link.as_ref().map(|url| link("thread", url)).unwrap_or_default();
            vec![captioned(&bug.summary, &self.check(rule.id)), servers, thread]
        });
        let heading = "Known bugs\n\nHere upstream breaks its own documented rule.";
        table_section(f, heading, &["What happens", "On", "Upstream"], bugs)
    }

    fn suites(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let head = head("Rule", &self.matrix.comparison.servers);
        let suites = self.matrix.comparison.suites().into_iter().map(|(suite, rules)| {
            let rows = rules.iter().map(|rule| self.outcomes(rule));
            format!("### {}\n\n{}", text(suite), table(&head, rows))
        });
        section(f, "Every rule\n\n✓ is a pass, and a dash a check that was not run.", suites)
    }

    fn outcomes(&self, rule: &Rule) -> Vec<String> {
        let what = captioned(&rule.latest.statement, &self.check(rule.id));
        let outcomes = rule.normalised.iter().map(|it| match it.as_ref().map(|it| it.outcome) {
            Some(Outcome::Pass) => "✓".to_owned(),
            Some(Outcome::Skipped) | None => "–".to_owned(),
            Some(outcome) => format!("**{outcome}**"),
        });
        [what].into_iter().chain(outcomes).collect()
    }

    fn servers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let servers = list(self.matrix.comparison.servers.iter().map(|server| {
            let mut label = text(&server.label);
            if self.has_neighbours {
                label = format!("[{label}]({})", release_page(server));
            }
            format!("{label}: {}", text(&server.description))
        }));
        servers.map_or(Ok(()), |servers| writeln!(f, "## What was tested\n\n{servers}"))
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
    servers: &[Server],
    rows: &[Row],
    check: impl Fn(&CheckId) -> String,
) -> Option<String> {
    let cells = |row: &Row| {
        let mut checks: Vec<_> = row.checks.iter().take(NAMED).map(|id| check(id)).collect();
        if row.checks.len() > NAMED {
            checks.push(format!("and {}", counted(row.checks.len() - NAMED, "other")));
        }
        let rule = row.warning.as_ref().map(|warning| format!("{}<br>", line(warning.rule)));
        let caption = rule.unwrap_or_default() + &checks.join(", ");
        let what = format!("{}<br><sub>{caption}</sub>", sentence(row));
        [what].into_iter().chain(row.answers.iter().map(|it| cell(it.as_ref()))).collect()
    };
    (!rows.is_empty()).then(|| table(&head("Question", servers), rows.iter().map(cells)))
}

/// What each server did with each sample. `report.md` has this table too.
pub fn samples(f: &mut Formatter<'_>, matrix: &Matrix) -> fmt::Result {
    let rows = matrix.samples().into_iter().map(|(rule, fates)| {
        let what = captioned(&rule.latest.statement, &code(rule.id.as_str()));
        let fates = fates.iter().map(|(fate, is_unexpected)| bold_if(*is_unexpected, fate));
        [what].into_iter().chain(fates).collect()
    });
    let heading = "Your samples\n\nAn answer in **bold** is not the one that was expected.";
    table_section(f, heading, &head("Expected", &matrix.comparison.servers), rows)
}

fn head(first: &str, servers: &[Server]) -> Vec<String> {
    [first.to_owned()].into_iter().chain(servers.iter().map(|it| text(&it.label))).collect()
}

fn sentence(row: &Row) -> String {
    let quote = row.warning.as_ref().map(|warning| format!(" {}", code(&warning.text)));
    format!("{}{}", line(&row.sentence), quote.unwrap_or_default())
}

fn cell(answer: Option<&Answer>) -> String {
    let Some(answer) = answer else { return "–".to_owned() };
    bold_if(answer.changed_from.is_some(), answer.to_string().trim())
}

fn bold_if(is_bold: bool, plain: &str) -> String {
    if is_bold { format!("**{}**", text(plain)) } else { text(plain) }
}
