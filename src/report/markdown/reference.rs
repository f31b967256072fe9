//! The committed pages: the matrix, the coverage, and a page for each release and each suite.
//!
//! Nothing here may read a time, a run's id or a reply, or new runs would give other bytes.

use std::fmt::{self, Formatter};

use indexmap::IndexSet;
use strum::IntoEnumIterator as _;

use super::MatrixPage;
use super::coverage::{COVERAGE_PAGE, CoveragePage};
use super::markup::{anchor, block, code, line, link, prose, table_head, table_row, text};
use super::matrix::linked_check;
use crate::model::WARNINGS;
use crate::model::{Outcome, Outline};
use crate::report::Matrix;
use crate::report::compare::{Rule, Server};
use crate::report::inline::bare;
use crate::report::transcript::stable_transcript;

pub const SUITES_FOLDER: &str = "suites";

const GENERATED: &str = "<!-- Written by `kubesem report --reference`. Do not edit. -->\n";

const LEGEND: &str = "In a transcript, `·` is set-up, `→` a request and `$` a command. `←` and \
    `✓` are what the check expected and got, and `✗` what it did not get. What is new on every \
    run is a placeholder, such as `<version>`. For whole replies, run the check.";

/// Each page, by its path.
pub fn reference_pages(matrix: &Matrix, outlines: &[Outline]) -> Vec<(String, String)> {
    let mut pages = vec![
        ("matrix.md".to_owned(), MatrixPage::in_reference(matrix).to_string()),
        (COVERAGE_PAGE.to_owned(), CoveragePage::new(matrix, outlines).to_string()),
    ];
    for (column, server) in matrix.comparison.servers.iter().enumerate() {
        pages
            .push((release_page(server), fmt::from_fn(|f| release(f, matrix, column)).to_string()));
    }
    for (name, rules) in matrix.comparison.suites() {
        pages
            .push((suite_page(name), fmt::from_fn(|f| suite(f, matrix, name, &rules)).to_string()));
    }
    pages
        .into_iter()
        .map(|(path, page)| (path, format!("{GENERATED}\n{}\n", page.trim_end())))
        .collect()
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
    let findings = || rules.iter().filter_map(|rule| Some((rule, rule.findings[column].as_ref()?)));
    let passed = findings().filter(|(_, finding)| finding.outcome == Outcome::Pass).count();

    writeln!(f, "# Kubernetes {}\n", text(&server.label))?;
    writeln!(
        f,
        "{passed} of {} checks pass on {}. The [matrix](matrix.md) has it beside the other releases.\n",
        findings().count(),
        text(&server.description)
    )?;
    server.caveats().try_for_each(|caveat| writeln!(f, "> **Note:** {}\n", text(&caveat)))?;

    writeln!(f, "## Checks that do not pass\n")?;
    table_head(f, ["Check", "Outcome", "Why"].map(String::from))?;
    for (rule, finding) in findings().filter(|(_, finding)| finding.outcome != Outcome::Pass) {
        let check = rule.results[column].unwrap_or(rule.latest);
        let why = match (&check.known, &finding.missed) {
            (Some(bug), _) => line(&bug.summary),
            (None, Some(missed)) => text(missed),
            (None, None) => line(check.message.as_deref().unwrap_or_default()),
        };
        table_row(f, [linked_check(rule.id), finding.outcome.to_string(), why])?;
    }

    writeln!(f, "\n## Observations\n")?;
    table_head(f, ["Question", "Answer"].map(String::from))?;
    for (rule, finding) in findings() {
        for (name, answer) in finding.observations.iter().filter(|(name, _)| *name != WARNINGS) {
            let what =
                format!("{}<br><sub>{}</sub>", line(&rule.question(name)), linked_check(rule.id));
            table_row(f, [what, code(&bare(answer))])?;
        }
    }
    Ok(())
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
    let basis = check.basis.to_string();
    let mut facts = vec![check.source.as_ref().map_or(basis.clone(), |url| link(&basis, url))];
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
    let findings = || rule.findings.iter().flatten();
    let names: IndexSet<_> = findings().flat_map(|finding| finding.observations.keys()).collect();
    for name in &names {
        let answer = |column: usize| rule.findings[column].as_ref()?.observations.get(*name);
        let answers: IndexSet<_> = (0..rule.findings.len()).filter_map(answer).collect();
        let with_servers = |given| {
            let servers = matrix.span(|column| answer(column) == Some(given));
            format!("{} on {}", code(&bare(given)), text(&servers))
        };
        let answers: Vec<_> = answers.into_iter().map(with_servers).collect();
        writeln!(f, "- {} {}", line(&rule.question(name)), answers.join("; "))?;
    }
    if names.is_empty() { Ok(()) } else { writeln!(f) }
}
