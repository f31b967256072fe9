//! The reference pages of a suite: one for the suite, and one of transcripts for each topic.

use std::fmt::{self, Formatter};

use indexmap::{IndexMap, IndexSet};
use strum::IntoEnumIterator as _;

use super::markup::{anchor, block, code, line, prose, table_section, text};
use super::run::basis;
use crate::model::{CheckId, Outcome};
use crate::report::Matrix;
use crate::report::compare::Rule;
use crate::report::inline::bare;
use crate::report::transcript::stable_transcript;

const SUITES_FOLDER: &str = "suites";

const LEGEND: &str = "In a transcript, `·` is set-up, `→` a request and `$` a command. `←` and \
    `✓` are what the check expected and got, and `✗` what it did not get. What is new on every \
    run is a placeholder, such as `<version>`. For whole replies, run the check.";

/// The path of the page for a suite or a topic, from the top of the reference.
pub fn page_of(prefix: &str) -> String {
    format!("{SUITES_FOLDER}/{}", within_suites(prefix))
}

/// A link from the top of the reference to a check's transcript.
pub fn linked(label: &str, id: &CheckId) -> String {
    format!("[{}]({}#{})", text(label), page_of(id.topic()), anchor(id.as_str()))
}

/// An anchor has no slash and no dot, so no id leads out of the folder.
fn within_suites(prefix: &str) -> String {
    match prefix.split_once("::") {
        Some((suite, topic)) => format!("{}/{}.md", anchor(suite), anchor(topic)),
        None => format!("{}.md", anchor(prefix)),
    }
}

pub struct Suite<'a> {
    matrix: &'a Matrix<'a>,
    name: &'a str,
    /// The rules that are in no topic.
    own: Vec<&'a Rule<'a>>,
    pub topics: IndexMap<&'a str, Vec<&'a Rule<'a>>>,
}

impl<'a> Suite<'a> {
    pub fn new(matrix: &'a Matrix<'a>, name: &'a str, rules: &[&'a Rule<'a>]) -> Self {
        let mut topics = IndexMap::<_, Vec<_>>::new();
        rules.iter().for_each(|rule| topics.entry(rule.id.topic()).or_default().push(*rule));
        Self { matrix, name, own: topics.shift_remove(name).unwrap_or_default(), topics }
    }

    pub fn page(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.introduce(f, self.name)?;
        writeln!(f, "The [matrix](../matrix.md) has what differs between releases.\n")?;
        let rows = self.topics.iter().map(|(topic, rules)| {
            let about = self.matrix.introduction(topic).and_then(|it| it.split("\n\n").next());
            let link = format!("[{}]({})", text(topic), within_suites(topic));
            vec![link, rules.len().to_string(), line(about.unwrap_or_default())]
        });
        table_section(f, "Topics", &["Topic", "Checks", "About"], rows)?;
        self.checks(f, &self.own)
    }

    pub fn topic_page(&self, f: &mut Formatter<'_>, topic: &str) -> fmt::Result {
        self.introduce(f, topic)?;
        let suite = format!("[{}](../{})", text(self.name), within_suites(self.name));
        let matrix = "The [matrix](../../matrix.md) has what differs between releases.";
        writeln!(f, "This is a topic of {suite}. {matrix}\n")?;
        self.checks(f, &self.topics[topic])
    }

    fn introduce(&self, f: &mut Formatter<'_>, prefix: &str) -> fmt::Result {
        writeln!(f, "# {}\n", text(prefix))?;
        self.matrix.introduction(prefix).iter().try_for_each(|it| writeln!(f, "{}\n", prose(it)))
    }

    fn checks(&self, f: &mut Formatter<'_>, rules: &[&Rule]) -> fmt::Result {
        if !rules.is_empty() {
            writeln!(f, "{LEGEND}\n")?;
        }
        rules.iter().try_for_each(|it| rule(f, self.matrix, it))
    }
}

fn rule(f: &mut Formatter<'_>, matrix: &Matrix, rule: &Rule) -> fmt::Result {
    let check = rule.latest;
    let mut facts = vec![basis(check)];
    for outcome in Outcome::iter() {
        let servers = matrix.servers_where(rule, outcome);
        facts.extend((!servers.is_empty()).then(|| format!("**{outcome}** on {}", text(&servers))));
    }
    writeln!(f, "## {}\n", text(rule.id.as_str()))?;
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
        writeln!(f, "- {} {}", line(rule.compared().question(name)), answers.join("; "))?;
    }
    if names.is_empty() { Ok(()) } else { writeln!(f) }
}
