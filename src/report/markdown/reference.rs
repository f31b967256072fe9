//! The committed pages: the matrix, the coverage, and a page for each release and each suite.
//!
//! Nothing here may read a time, a run's id or a reply, or new runs would give other bytes.

use std::fmt::{self, Display, Formatter, Write as _};

use anyhow::Result;
use indexmap::IndexSet;
use strum::IntoEnumIterator as _;

use super::MatrixPage;
use super::coverage::{COVERAGE_PAGE, CoveragePage};
use super::markup::{anchor, block, captioned, code, line, prose, table, text};
use super::matrix::linked_check;
use super::run::basis;
use crate::model::{Outcome, Outline, WARNINGS};
use crate::report::Matrix;
use crate::report::compare::{Rule, Server};
use crate::report::inline::bare;
use crate::report::transcript::stable_transcript;

pub const SUITES_FOLDER: &str = "suites";

const GENERATED: &str = "<!-- Written by `kubesem report --reference`. Do not edit. -->\n";

const LEGEND: &str = "In a transcript, `·` is set-up, `→` a request and `$` a command. `←` and \
    `✓` are what the check expected and got, and `✗` what it did not get. What is new on every \
    run is a placeholder, such as `<version>`. For whole replies, run the check.";

/// Gives each page to `write`, with its path.
pub fn reference_pages(
    matrix: &Matrix,
    outlines: &[Outline],
    write: impl Fn(&str, &dyn Display) -> Result<()>,
) -> Result<()> {
    let page = |path: &str, body: &dyn Display| {
        write(path, &format_args!("{GENERATED}\n{}\n", trim_end(body)))
    };
    page("matrix.md", &MatrixPage { matrix, has_neighbours: true })?;
    page(COVERAGE_PAGE, &CoveragePage::new(matrix, outlines))?;
    for (column, server) in matrix.comparison.servers.iter().enumerate() {
        page(&release_page(server), &fmt::from_fn(|f| release(f, matrix, column)))?;
    }
    for (name, rules) in matrix.comparison.suites() {
        page(&suite_page(name), &fmt::from_fn(|f| suite(f, matrix, name, &rules)))?;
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

pub fn suite_page(suite: &str) -> String {
    format!("{SUITES_FOLDER}/{}.md", anchor(suite))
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
        vec![linked_check(rule.id), result.outcome.to_string(), why]
    });
    writeln!(f, "## Checks that do not pass\n\n{}\n", table(&["Check", "Outcome", "Why"], rows))?;

    let rows = found().flat_map(|(rule, result)| {
        let answers = result.observations.iter().filter(|(name, _)| *name != WARNINGS);
        answers.map(|(name, answer)| {
            vec![captioned(&rule.question(name), &linked_check(rule.id)), code(&bare(answer))]
        })
    });
    writeln!(f, "## Observations\n\n{}", table(&["Question", "Answer"], rows))
}

fn suite(f: &mut Formatter<'_>, matrix: &Matrix, name: &str, rules: &[&Rule]) -> fmt::Result {
    let section = |f: &mut Formatter<'_>, level: &str, prefix: &str| {
        writeln!(f, "{level} {}\n", text(prefix))?;
        matrix.introduction(prefix).into_iter().try_for_each(|it| writeln!(f, "{}\n", prose(it)))
    };
    section(f, "#", name)?;
    writeln!(f, "{LEGEND} The [matrix](../matrix.md) has what differs between releases.\n")?;
    for topic in rules.chunk_by(|a, b| a.id.topic() == b.id.topic()) {
        if topic[0].id.topic() != name {
            section(f, "##", topic[0].id.topic())?;
        }
        topic.iter().try_for_each(|it| rule(f, matrix, it))?;
    }
    Ok(())
}

fn rule(f: &mut Formatter<'_>, matrix: &Matrix, rule: &Rule) -> fmt::Result {
    let check = rule.latest;
    let mut facts = vec![basis(check)];
    for outcome in Outcome::iter() {
        let servers = matrix.servers_where(rule, outcome);
        facts.extend((!servers.is_empty()).then(|| format!("**{outcome}** on {}", text(&servers))));
    }
    writeln!(f, "### {}\n", text(rule.id.as_str()))?;
    writeln!(f, "> {}\n>\n> {}\n", line(&check.statement), facts.join(" · "))?;
    check.notes.iter().try_for_each(|notes| writeln!(f, "{}\n", prose(notes)))?;

    let started = rule.results.iter().map(|check| check.filter(|check| check.was_started()));
    let transcripts: Vec<_> = started.map(|check| check.map(stable_transcript)).collect();
    let distinct: IndexSet<_> = transcripts.iter().flatten().collect();
    for transcript in &distinct {
        if distinct.len() > 1 {
            let servers = matrix.span(|column| transcripts[column].as_ref() == Some(transcript));
            writeln!(f, "On {}:\n", text(&servers))?;
        }
        writeln!(f, "{}\n", block("text", transcript))?;
    }
    observations(f, matrix, rule)
}

fn observations(f: &mut Formatter<'_>, matrix: &Matrix, rule: &Rule) -> fmt::Result {
    let found = || rule.normalised.iter().flatten();
    let names: IndexSet<_> = found().flat_map(|result| result.observations.keys()).collect();
    for name in &names {
        let answer = |column: usize| rule.normalised[column].as_ref()?.observations.get(*name);
        let answers: IndexSet<_> = (0..rule.normalised.len()).filter_map(answer).collect();
        let with_servers = |given| {
            let servers = matrix.span(|column| answer(column) == Some(given));
            format!("{} on {}", code(&bare(given)), text(&servers))
        };
        let answers: Vec<_> = answers.into_iter().map(with_servers).collect();
        writeln!(f, "- {} {}", line(&rule.question(name)), answers.join("; "))?;
    }
    if names.is_empty() { Ok(()) } else { writeln!(f) }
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
