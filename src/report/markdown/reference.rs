//! The committed pages: the matrix, the coverage, and a page for each release, suite and topic.
//!
//! Nothing here may read a time, a run's id or a reply, or new runs would give other bytes.

use std::fmt::{self, Display, Formatter, Write as _};

use anyhow::Result;

use super::MatrixPage;
use super::coverage::{COVERAGE_PAGE, CoveragePage};
use super::differences::Place;
use super::limit::{PAGE, within};
use super::markup::{captioned, code, line, table, text};
use super::suite::{Suite, linked, page_of};
use crate::model::{Outcome, Outline, WARNINGS};
use crate::report::Matrix;
use crate::report::compare::Server;
use crate::report::inline::bare;

const GENERATED: &str = "<!-- Written by `kubesem report --reference`. Do not edit. -->\n";

/// Gives each page to `write`, with its path.
pub fn reference_pages(
    matrix: &Matrix,
    outlines: &[Outline],
    write: impl Fn(&str, &dyn Display) -> Result<()>,
) -> Result<()> {
    let page = |path: &str, body: &dyn Display| {
        let body = within(PAGE, Place::Reference.the_rest(), body);
        write(path, &format_args!("{GENERATED}\n{}\n", trim_end(body)))
    };
    page("matrix.md", &MatrixPage { matrix, has_neighbours: true })?;
    page(COVERAGE_PAGE, &CoveragePage::new(matrix, outlines))?;
    for (column, server) in matrix.comparison.servers.iter().enumerate() {
        page(&release_page(server), &fmt::from_fn(|f| release(f, matrix, column)))?;
    }
    for (name, rules) in matrix.comparison.suites() {
        let suite = Suite::new(matrix, name, &rules);
        page(&page_of(name), &fmt::from_fn(|f| suite.page(f)))?;
        for topic in suite.topics.keys() {
            page(&page_of(topic), &fmt::from_fn(|f| suite.topic_page(f, topic)))?;
        }
    }
    Ok(())
}

/// Like [`str::trim_end`], for text that is never whole in memory.
fn trim_end(text: impl Display) -> impl Display {
    struct Trimmer<'a, 'b> {
        out: &'a mut Formatter<'b>,
        /// White space, which is written only if something else follows.
        held: String,
    }
    impl fmt::Write for Trimmer<'_, '_> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.held.push_str(text);
            let end = self.held.trim_end().len();
            self.out.write_str(self.held.drain(..end).as_str())
        }
    }
    fmt::from_fn(move |out| write!(Trimmer { out, held: String::new() }, "{text}"))
}

pub fn release_page(server: &Server) -> String {
    format!("v{}.md", server.label)
}

fn release(f: &mut Formatter<'_>, matrix: &Matrix, column: usize) -> fmt::Result {
    let server = &matrix.comparison.servers[column];
    let rules = &matrix.comparison.rules;
    let found = || rules.iter().filter_map(|rule| Some((rule, rule.normalised[column].as_ref()?)));
    let passed = found().filter(|(_, result)| result.outcome == Outcome::Pass).count();

    writeln!(f, "# Kubernetes {}\n", text(&server.label))?;
    writeln!(
        f,
        "{passed} of {} checks pass on {}. The [matrix](matrix.md) has it beside the other releases.\n",
        found().count(),
        text(&server.description)
    )?;
    server.caveats().try_for_each(|caveat| writeln!(f, "> **Note:** {}\n", text(&caveat)))?;

    let others = found().filter(|(_, it)| it.outcome != Outcome::Pass);
    let rows = others.map(|(rule, result)| {
        let check = rule.results[column].unwrap_or(rule.latest);
        let why = match (&check.known, &result.missed) {
            (Some(bug), _) => line(&bug.summary),
            (None, Some(missed)) => text(missed),
            (None, None) => line(check.message.as_deref().unwrap_or_default()),
        };
        vec![linked(rule.id.as_str(), rule.id), result.outcome.to_string(), why]
    });
    writeln!(f, "## Checks that do not pass\n\n{}\n", table(&["Check", "Outcome", "Why"], rows))?;

    let rows = found().flat_map(|(rule, result)| {
        let answers = result.observations.iter().filter(|(name, _)| *name != WARNINGS);
        answers.map(|(name, answer)| {
            vec![
                captioned(rule.compared().question(name), &linked(rule.id.as_str(), rule.id)),
                code(&bare(answer)),
            ]
        })
    });
    writeln!(f, "## Observations\n\n{}", table(&["Question", "Answer"], rows))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_white_space_at_the_very_end_is_trimmed() {
        let pieces = [" a\n", "\n", "", " é \n", "\n"];
        let text = fmt::from_fn(|f| pieces.iter().try_for_each(|piece| f.write_str(piece)));
        assert_eq!(trim_end(text).to_string(), " a\n\n é");
    }
}
