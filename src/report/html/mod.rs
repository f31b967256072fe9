//! The HTML reports. Each is one page, which loads nothing and can be read without its script.

mod card;
mod timeline;

use std::collections::BTreeSet;
use std::fmt::{self, Formatter};
use std::{io, slice};

use anyhow::Result;
use askama::Template;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest as _, Sha256};

use self::card::Card;
use self::timeline::Timeline;
use super::Matrix;
use super::compare::Rule;
use super::transcript::LEGEND;
use crate::model::stress::StressResults;
use crate::model::{Outcome, Results};
use crate::system::terminal::printable;
use crate::system::words::seconds;

const SCRIPT: &str = include_str!("page.js");
const STYLE: &str = include_str!("page.css");

#[derive(Template)]
#[template(path = "page.html", config = "src/report/html/askama.toml")]
struct Page<'a> {
    title: String,
    lead: String,
    caveats: Vec<String>,
    /// A run is shown as a matrix of one.
    matrix: &'a Matrix<'a>,
    is_one_run: bool,
}

#[derive(Template)]
#[template(path = "stress.html", config = "src/report/html/askama.toml")]
struct StressPage<'a> {
    title: String,
    lead: String,
    caveats: Vec<String>,
    results: &'a StressResults,
}

pub fn stress(results: &StressResults) -> Result<String> {
    let lead = format!("{}. The seed was {}.", results.tally(), results.seed);
    let title = format!("kubesem stress: {}", results.target);
    let page = StressPage { title, lead, caveats: results.caveats(), results };
    Ok(printable(&page.render()?) + "\n")
}

pub fn run(results: &Results, file: &mut dyn io::Write) -> io::Result<()> {
    let title = format!("kubesem report: {}", results.target.title());
    let lead = format!("{} in {}.", results.tally(), seconds(results.duration_ms));
    let matrix = &Matrix::new(slice::from_ref(results), &[]);
    let caveats = matrix.caveats();
    Page { title, lead, caveats, matrix, is_one_run: true }.write(file)
}

pub(super) fn matrix(matrix: &Matrix, file: &mut dyn io::Write) -> io::Result<()> {
    let title = format!("What differs: {}", matrix.comparison.title());
    let (lead, caveats) = (matrix.lead(), matrix.caveats());
    Page { title, lead, caveats, matrix, is_one_run: false }.write(file)
}

/// A template escapes markup, and leaves control characters alone. This spells them out.
struct Printable<'a, 'b>(&'a mut Formatter<'b>);

impl fmt::Write for Printable<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write_str(&printable(text))
    }
}

impl<'a> Page<'a> {
    fn write(&self, file: &mut dyn io::Write) -> io::Result<()> {
        writeln!(file, "{}", fmt::from_fn(|f| Ok(self.render_into(&mut Printable(f))?)))
    }

    fn suites(&self) -> Vec<(&'a str, Vec<Card<'a>>)> {
        let cards =
            |rules: Vec<_>| rules.into_iter().map(|it| Card::new(self.matrix, it)).collect();
        self.matrix.comparison.suites().into_iter().map(|(name, it)| (name, cards(it))).collect()
    }

    /// The rules that went wrong, but for those that are listed under a root cause.
    fn failures(&self) -> Vec<&'a Rule<'a>> {
        let mut rules = self.matrix.failures();
        rules.retain(|rule| !self.is_one_run || rule.latest.cause.is_none());
        rules
    }

    /// The outcomes that there are to filter by.
    fn outcomes(&self) -> BTreeSet<Outcome> {
        let all = self.matrix.comparison.rules.iter().flat_map(|rule| &rule.normalised);
        all.flatten().map(|it| it.outcome).collect()
    }

    /// What lets the page's own script run, and no other.
    fn script_hash(&self) -> String {
        BASE64_STANDARD.encode(Sha256::digest(SCRIPT))
    }
}

/// `url`, if it is safe to follow.
fn web_address(url: Option<&String>) -> Option<&String> {
    url.filter(|url| url.starts_with("https://"))
}
