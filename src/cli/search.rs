//! `kubesem search`.

use std::fmt::Write as _;
use std::num::NonZeroUsize;

use anyhow::Result;
use console::style;
use indexmap::IndexMap;

use super::{Exit, Suites, print};
use crate::harness::Check;
use crate::model::search::{Document, Index};
use crate::system::terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// A question, or a few words
    #[arg(required = true)]
    words: Vec<String>,
    /// How many rules to show
    #[arg(long, value_name = "N", default_value = "6")]
    limit: NonZeroUsize,
}

pub fn run(arguments: &Arguments, suites: &Suites) -> Result<Exit> {
    let catalogue = suites.built_in();
    let mut rules = IndexMap::<_, Vec<&Check>>::new();
    for check in catalogue.checks() {
        rules.entry(check.id.rule()).or_default().push(check);
    }

    let documents = rules.values().map(|checks| document(checks, suites));
    let found = Index::new(documents).rank(&arguments.words.join(" "));
    if found.is_empty() {
        terminal::warn("no rule has any of those words; `kubesem list` shows them all");
        return Ok(Exit::Unexpected);
    }

    let mut page = String::new();
    for place in found.into_iter().take(arguments.limit.get()) {
        let Check { id, statement, .. } = rules[place][0];
        writeln!(page, "{}\n  {statement}\n", style(id.rule()).bold())?;
    }
    writeln!(page, "`kubesem explain ID` shows a rule in full.")?;
    print(&page)?;
    Ok(Exit::Success)
}

/// The repeats of one rule.
fn document<'a>(checks: &[&'a Check], suites: &Suites) -> Document<'a> {
    let check = checks[0];
    let bugs = check.known_bugs.iter().filter(|bug| checks.iter().any(|it| bug.is_about(it)));
    Document {
        id: check.id.rule(),
        statement: &check.statement,
        notes: check.notes.as_deref().unwrap_or_default(),
        known_bugs: Vec::from_iter(bugs.map(|bug| bug.summary)).join(" "),
        introduction: (suites.introduce)(check.id.topic()).unwrap_or_default(),
        details: check.code.as_ref().map_or("", |code| &code.text).to_owned(),
    }
}
