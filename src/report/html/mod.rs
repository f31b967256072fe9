//! `report.html` and `matrix.html`: one page each, which loads nothing and reads without its
//! script.

mod card;

use std::slice;

use anyhow::Result;
use askama::Template;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest as _, Sha256};
use strum::IntoEnumIterator as _;

use self::card::Card;
use super::Matrix;
use super::compare::Rule;
use super::transcript::LEGEND;
use crate::model::{Cause, Outcome, Results};
use crate::system::terminal::printable;
use crate::system::words::seconds;

const SCRIPT: &str = include_str!("page.js");
pub const STYLE: &str = include_str!("page.css");

#[derive(Template)]
#[template(path = "page.html", config = "src/report/html/askama.toml")]
struct Page<'a> {
    title: String,
    lead: String,
    /// A run is shown as a matrix of one.
    matrix: &'a Matrix<'a>,
    is_one_run: bool,
    causes: Vec<Cause<'a>>,
}

pub fn run(results: &Results) -> Result<String> {
    render(&Page {
        title: format!("kubesem report: {}", results.target.title()),
        lead: format!("{} in {}.", results.tally(), seconds(results.duration_ms)),
        matrix: &Matrix::new(slice::from_ref(results), &[]),
        is_one_run: true,
        causes: results.causes(),
    })
}

pub fn matrix(matrix: &Matrix) -> Result<String> {
    let title = format!("What differs: {}", matrix.comparison.title());
    render(&Page { title, lead: matrix.lead(), matrix, is_one_run: false, causes: Vec::new() })
}

fn render(page: &Page) -> Result<String> {
    // The template escapes markup, and leaves control characters alone.
    Ok(printable(&page.render()?) + "\n")
}

impl<'a> Page<'a> {
    fn suites(&self) -> Vec<(&'a str, Vec<Card<'a>>)> {
        let matrix = self.matrix;
        let suites = matrix.comparison.suites().into_iter();
        suites
            .map(|(name, rules)| {
                (name, rules.into_iter().map(|it| Card::new(matrix, it)).collect())
            })
            .collect()
    }

    /// The rules that went wrong, but for those that are listed under a root cause.
    fn failures(&self) -> Vec<&'a Rule<'a>> {
        let mut rules = self.matrix.failures();
        rules.retain(|rule| !self.is_one_run || rule.latest.cause.is_none());
        rules
    }

    /// The outcomes that there are to filter by.
    fn outcomes(&self) -> Vec<Outcome> {
        let findings = || self.matrix.comparison.rules.iter().flat_map(|rule| &rule.findings);
        Outcome::iter()
            .filter(|it| findings().flatten().any(|found| found.outcome == *it))
            .collect()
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
