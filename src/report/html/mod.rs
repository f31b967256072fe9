//! The HTML reports. Each is one page, which loads nothing and can be read without its script.

mod card;
mod chart;
mod grid;
mod rules;
mod search;
mod timeline;

use std::fmt::{self, Formatter};
use std::{io, slice};

use anyhow::Result;
use askama::Template;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest as _, Sha256};

use self::chart::Chart;
use self::grid::Grid;
use self::rules::Rules;
use self::timeline::Timeline;
use super::overview::{OPEN_NOTES, OPEN_SKIPS, Overview, Repeats, Verdict, excused};
use super::{Matrix, explain_failure};
use crate::model::Outcome;
use crate::model::stress::StressResults;
use crate::system::terminal::printable;
use crate::system::words::counted;

const SCRIPT: &str = include_str!("page.js");
const STYLE: &str = include_str!("page.css");

/// How many findings have their example open, and how many are shown before the rest are folded.
const OPEN_EXAMPLES: usize = 3;
const OPEN_FINDINGS: usize = 50;

#[derive(Template)]
#[template(path = "report.html", config = "src/report/html/askama.toml")]
struct ReportPage<'a> {
    title: String,
    overview: &'a Overview<'a>,
    /// The run as a matrix of one, for the parts that both pages have.
    matrix: &'a Matrix<'a>,
}

#[derive(Template)]
#[template(path = "matrix.html", config = "src/report/html/askama.toml")]
struct MatrixPage<'a> {
    title: String,
    matrix: &'a Matrix<'a>,
    grid: Grid<'a>,
}

#[derive(Template)]
#[template(path = "stress.html", config = "src/report/html/askama.toml")]
struct StressPage<'a> {
    title: String,
    results: &'a StressResults,
}

pub(super) fn run(overview: &Overview, file: &mut dyn io::Write) -> io::Result<()> {
    let matrix = &Matrix::new(slice::from_ref(overview.results), &[]);
    write(&ReportPage { title: overview.title(), overview, matrix }, file)
}

pub(super) fn matrix(matrix: &Matrix, file: &mut dyn io::Write) -> io::Result<()> {
    let title = format!("What differs: {}", matrix.comparison.title());
    write(&MatrixPage { title, matrix, grid: Grid::of(matrix) }, file)
}

pub fn stress(results: &StressResults) -> Result<String> {
    let page = StressPage { title: format!("kubesem stress: {}", results.target), results };
    Ok(printable(&page.render()?) + "\n")
}

fn write(page: &impl Template, file: &mut dyn io::Write) -> io::Result<()> {
    writeln!(file, "{}", fmt::from_fn(|f| Ok(page.render_into(&mut Printable(f))?)))
}

/// A template escapes markup, and leaves control characters alone. This spells them out.
struct Printable<'a, 'b>(&'a mut Formatter<'b>);

impl fmt::Write for Printable<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write_str(&printable(text))
    }
}

/// What lets the page's own script run, and no other.
fn script_hash() -> String {
    BASE64_STANDARD.encode(Sha256::digest(SCRIPT))
}

/// `url`, if it is safe to follow.
fn web_address(url: Option<&String>) -> Option<&String> {
    url.filter(|url| url.starts_with("https://"))
}

/// The class in `page.css` of a verdict.
fn tone(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::AsExpected => "good",
        Verdict::NotAsExpected => "bad",
        Verdict::AsDocumented | Verdict::Inconclusive(_) => "odd",
    }
}

/// Each line of a transcript or of a diff, with its class in `page.css`.
fn styled(lines: Vec<String>) -> Vec<(&'static str, String)> {
    let class = |line: &str| match line.trim_start().chars().next() {
        Some('✓' | '-') => "good",
        Some('✗' | '+') => "bad",
        Some('·') => "aside",
        Some('#' | '@') => "note",
        _ => "plain",
    };
    lines.into_iter().map(|line| (class(&line), line)).collect()
}
