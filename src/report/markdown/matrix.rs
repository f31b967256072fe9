//! `matrix.md`: what differs, the worst first, and then which rules are broken where.

use std::fmt::{self, Formatter};

use indexmap::IndexMap;
use strum::IntoEnumIterator as _;

use super::coverage::COVERAGE_PAGE;
use super::differences::{self, Place, bold_if, head};
use super::limit::{PAGE, within};
use super::markup::{anchor, captioned, code, link, list, section, table, table_section, text};
use super::reference::release_page;
use super::suite::page_of;
use crate::model::{CheckId, Outcome};
use crate::report::Matrix;
use crate::report::compare::{Impact, Rule, Upgrade};

const LEGEND: &str = "Each row is under the worst that happens to it from left to right. An answer \
    in **bold** is not the one before it. A dash means that the question was not reached there, \
    which is no difference.";

pub struct MatrixPage<'a> {
    pub matrix: &'a Matrix<'a>,
    /// Whether the pages for each release and each suite are there to link to.
    pub has_neighbours: bool,
}

impl fmt::Display for MatrixPage<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", within(PAGE, self.place().the_rest(), fmt::from_fn(|f| self.page(f))))
    }
}

impl MatrixPage<'_> {
    fn place(&self) -> Place {
        if self.has_neighbours { Place::Reference } else { Place::Matrix }
    }

    fn page(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (matrix, place, upgrades) = (self.matrix, self.place(), self.matrix.upgrades());
        writeln!(f, "# What differs: {}\n", text(&matrix.comparison.title()))?;
        writeln!(f, "{}\n", matrix.lead())?;
        place.section(f, |f| {
            matrix.caveats().iter().try_for_each(|it| writeln!(f, "> **Note:** {}\n", text(it)))
        })?;
        place.section(f, |f| samples(f, matrix))?;
        if !upgrades.is_empty() {
            writeln!(f, "{}\n", overview(&upgrades))?;
        }
        if self.has_neighbours {
            writeln!(f, "`kubesem diff OLD NEW` gives the rows for any two of these releases.\n")?;
        }
        if !matrix.rows.is_empty() {
            writeln!(f, "{LEGEND}\n")?;
        }
        differences::tables(f, place, &matrix.comparison.servers, &matrix.rows)?;
        let upgrades = || upgrades.iter().map(|it| differences::upgrade(place, it));
        place.section(f, |f| section(f, "Upgrade by upgrade", upgrades()))?;
        place.section(f, |f| self.failures(f))?;
        place.section(f, |f| self.baseline(f))?;
        place.section(f, |f| self.known_bugs(f))?;
        place.section(f, |f| self.suites(f))?;
        self.servers(f)?;
        place.section(f, |f| self.files(f))
    }

    fn files(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let verdicts = self.matrix.file_verdicts();
        let rows =
            verdicts.iter().map(|it| vec![code(it.file), bold_if(!it.works_on_all, &it.verdict)]);
        if !verdicts.is_empty() {
            writeln!(f)?;
        }
        table_section(f, "Your files", &["File", "Verdict"], rows)
    }

    fn failures(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let outcomes = |rule: &Rule| {
            let cells = rule.normalised.iter().map(|it| match it.as_ref().map(|it| it.outcome) {
                Some(Outcome::Pass) => "✓".to_owned(),
                Some(Outcome::Skipped) | None => "–".to_owned(),
                Some(outcome) => format!("**{outcome}**"),
            });
            (rule.latest.statement.clone(), Vec::from_iter(cells))
        };
        let rows = self.folded(self.matrix.failures().into_iter().map(|it| (it.id, outcomes(it))));
        let heading = "Unexpected outcomes\n\nEach run's `report.md` has the evidence.";
        table_section(f, heading, &head("Rule", &self.matrix.comparison.servers), rows)
    }

    fn baseline(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rows = self.matrix.listed().into_iter().map(|(rule, known, servers)| {
            let more = known.link.as_ref().map(|url| link(url, url)).unwrap_or_default();
            (rule.id, (known.summary.clone(), vec![text(&servers), more]))
        });
        table_section(f, "In the baseline", &["Reason", "On", "Link"], self.folded(rows))
    }

    fn known_bugs(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rows = self.matrix.comparison.known_bugs().map(|(rule, bug)| {
            let servers = text(&self.matrix.servers_where(rule, Outcome::Known));
            let thread = bug.link.as_ref().map(|url| link("thread", url)).unwrap_or_default();
            (rule.id, (bug.summary.clone(), vec![servers, thread]))
        });
        let heading = "Known bugs\n\nHere upstream breaks its own documented rule.";
        table_section(f, heading, &["What happens", "On", "Upstream"], self.folded(rows))
    }

    /// One row for all the checks that have the same sentence and the same cells after it.
    fn folded<'a>(
        &self,
        rows: impl Iterator<Item = (&'a CheckId, (String, Vec<String>))>,
    ) -> impl Iterator<Item = Vec<String>> {
        let mut alike = IndexMap::<_, Vec<_>>::new();
        rows.for_each(|(id, row)| alike.entry(row).or_default().push(id));
        let place = self.place();
        alike.into_iter().map(move |((sentence, cells), ids)| {
            [captioned(&sentence, &place.checks(ids))].into_iter().chain(cells).collect()
        })
    }

    fn suites(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let servers = &self.matrix.comparison.servers;
        let rows = self.matrix.comparison.suites().into_iter().map(|(suite, rules)| {
            let mut name = text(suite);
            if self.has_neighbours {
                name = format!("[{name}]({})", page_of(suite));
            }
            let counts = (0..servers.len()).map(|column| passed(&rules, column));
            [name].into_iter().chain(counts).collect()
        });
        let every_rule = if self.has_neighbours {
            format!(
                "A suite's pages have every rule and its transcripts, and the \
                 [coverage]({COVERAGE_PAGE}) maps the documentation to them."
            )
        } else {
            "`matrix.html` has every rule.".to_owned()
        };
        let heading = format!("Suites\n\nHow many checks pass, of those judged. {every_rule}");
        table_section(f, &heading, &head("Suite", servers), rows)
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
}

/// How many rows each upgrade has of each impact.
fn overview(upgrades: &[Upgrade]) -> String {
    let rows = upgrades.iter().map(|Upgrade { title, steps }| {
        let counts = Impact::iter().map(|it| steps.get(&it).map_or(0, Vec::len).to_string());
        [format!("[{}](#{})", text(title), anchor(title))].into_iter().chain(counts).collect()
    });
    table(&Vec::from_iter(["Upgrade"].into_iter().chain(Impact::iter().map(Impact::heading))), rows)
}

/// `310 of 315`.
fn passed(rules: &[&Rule], column: usize) -> String {
    let results = rules.iter().filter_map(|rule| rule.normalised[column].as_ref());
    let judged = Vec::from_iter(results.filter(|it| it.is_judged()));
    let passed = judged.iter().filter(|it| it.outcome == Outcome::Pass).count();
    if judged.is_empty() { "–".to_owned() } else { format!("{passed} of {}", judged.len()) }
}

/// What each server did with each sample.
fn samples(f: &mut Formatter<'_>, matrix: &Matrix) -> fmt::Result {
    let rows = matrix.samples().into_iter().map(|(rule, fates)| {
        let what = captioned(&rule.latest.statement, &code(rule.id.as_str()));
        let fates = fates.iter().map(|(fate, is_unexpected)| bold_if(*is_unexpected, fate));
        [what].into_iter().chain(fates).collect()
    });
    let heading = "Your samples\n\nAn answer in **bold** is not the one that was expected.";
    table_section(f, heading, &head("Expected", &matrix.comparison.servers), rows)
}
