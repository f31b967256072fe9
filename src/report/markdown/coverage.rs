//! `coverage.md`: each section of the main pages of documentation, and the rules that test it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Formatter};

use super::markup::{anchor, line, link, table, table_section, text};
use super::suite;
use crate::model::outline::{DocSection, Outline, page_of};
use crate::model::{CheckId, CheckResult};
use crate::report::Matrix;
use crate::system::words::counted;

pub const COVERAGE_PAGE: &str = "coverage.md";

pub struct CoveragePage<'a> {
    outlines: &'a [Outline],
    /// One check for each rule, however many kinds the rule is repeated over.
    rules: Vec<&'a CheckResult>,
}

impl<'a> CoveragePage<'a> {
    pub fn new(matrix: &Matrix<'a>, outlines: &'a [Outline]) -> Self {
        let mut seen = BTreeSet::new();
        let checks = matrix.comparison.rules.iter().map(|rule| rule.latest);
        let rules = checks.filter(|check| seen.insert(check.id.rule().to_owned())).collect();
        Self { outlines, rules }
    }
}

impl fmt::Display for CoveragePage<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let documented = self.rules.iter().filter(|rule| rule.source.is_some()).count();
        writeln!(f, "# From the documentation to the checks\n")?;
        writeln!(
            f,
            "Of {}, {documented} link to the section that promises them. The rest are only \
             observed. A rule counts once, however many kinds it runs on. The \
             [matrix](matrix.md) has the outcomes.\n",
            counted(self.rules.len(), "rule")
        )?;
        self.summary(f)?;
        self.outlines.iter().try_for_each(|outline| self.page(f, outline))?;
        self.other_pages(f)
    }
}

impl CoveragePage<'_> {
    fn summary(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let heading = ["Page", "Sections", "With checks", "No rule for a server", "Not covered"];
        let rows = self.outlines.iter().map(|outline| {
            let sections = || outline.sections.iter();
            let counts = [
                outline.sections.len(),
                sections().filter(|it| !self.rules_of(outline, it).is_empty()).count(),
                sections().filter(|it| it.no_rule.is_some()).count(),
                sections().filter(|it| it.not_covered.is_some()).count(),
            ];
            let title = format!("[{}](#{})", text(&outline.title), anchor(&outline.title));
            [title].into_iter().chain(counts.map(|count| count.to_string())).collect()
        });
        writeln!(f, "{}\n", table(&heading, rows))
    }

    fn page(&self, f: &mut Formatter<'_>, outline: &Outline) -> fmt::Result {
        let rows = outline.sections.iter();
        let rows =
            rows.map(|it| vec![link(&it.title, &outline.link_to(it)), self.cell(outline, it)]);
        writeln!(f, "## {}\n\n{}\n", text(&outline.title), table(&["Section", "Rules"], rows))
    }

    fn cell(&self, outline: &Outline, section: &DocSection) -> String {
        if let Some(why) = &section.no_rule {
            return line(why);
        }
        if let Some(why) = &section.not_covered {
            return format!("**Not covered.** {}", line(why));
        }
        let mut lines: Vec<_> =
            self.rules_of(outline, section).into_iter().map(linked_rule).collect();
        if lines.is_empty() {
            return "None in these runs.".to_owned();
        }
        if !section.tested_by.is_empty() {
            lines.insert(0, "No rule links here, but these test it:".to_owned());
        }
        lines.extend(section.left_out.iter().map(|what| format!("**Left out:** {}", line(what))));
        lines.join("<br>")
    }

    fn rules_of(&self, outline: &Outline, section: &DocSection) -> Vec<&CheckId> {
        let source = Some(outline.link_to(section));
        let rules = self.rules.iter().filter(|it| it.source == source || section.names(&it.id));
        rules.map(|rule| &rule.id).collect()
    }

    fn other_pages(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut pages = BTreeMap::<&str, Vec<&CheckResult>>::new();
        for &rule in &self.rules {
            let Some(source) = rule.source.as_deref() else { continue };
            if !self.outlines.iter().any(|outline| outline.holds(source)) {
                pages.entry(page_of(source)).or_default().push(rule);
            }
        }
        let rows = pages.into_iter().map(|(page, rules)| {
            let sections: BTreeSet<_> = rules.iter().map(|rule| &rule.source).collect();
            let suites: BTreeSet<_> = rules.iter().map(|rule| rule.id.suite()).collect();
            let suites: Vec<_> = suites.into_iter().map(linked_suite).collect();
            let title = link(page.trim_start_matches("https://"), page);
            vec![title, sections.len().to_string(), rules.len().to_string(), suites.join(", ")]
        });
        let heading = "Other pages\n\nRules link to these too, but may not cover them whole.";
        table_section(f, heading, &["Page", "Sections linked to", "Rules", "Suites"], rows)
    }
}

/// The name of a check's rule, as a link to the check's transcript.
fn linked_rule(id: &CheckId) -> String {
    suite::linked(id.rule(), id)
}

fn linked_suite(name: &str) -> String {
    format!("[{}]({})", text(name), suite::page_of(name))
}
