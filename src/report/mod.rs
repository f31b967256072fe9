//! What a run found. Everything here is a pure function of [`Results`], and of the [`Outline`]s
//! for the page on coverage.

mod compare;
mod diff;
mod exchanges;
mod failure;
mod findings;
pub mod html;
mod inline;
mod junit;
mod markdown;
mod matrix;
mod normalise;
mod overview;
mod reference;
mod rounds;
pub mod selftest;
mod stress;
mod transcript;
mod verdicts;
mod wrong_answer;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::diff::{Diff, Side};
pub use self::exchanges::Exchange;
pub use self::failure::{explain_briefly, explain_failure};
pub use self::findings::{Finding, Symptom, Wrong, find_causes, findings, successes};
pub use self::markdown::PagesFolder;
use self::matrix::Matrix;
pub use self::normalise::Normaliser;
use self::overview::Overview;
pub use self::reference::Reference;
pub use self::rounds::Rounds;
pub use self::stress::StressSummary;
pub use self::transcript::pack;
pub use self::wrong_answer::wrong_answer;
use crate::model::stress::StressResults;
use crate::model::{Outline, Results};
use crate::system::files;
use crate::system::terminal::printable;

pub const RESULTS: &str = "results.json";
pub const REPORTS: [&str; 4] = ["report.md", "summary.md", "report.html", "junit.xml"];
pub const MATRIX_PAGES: [&str; 2] = ["matrix.md", "matrix.html"];
pub const STRESS_FILES: [&str; 2] = ["findings.json", "stress.html"];
pub const SELFTEST_PAGE: &str = "selftest.md";

/// Writes a run to `folder` in every format. Like the others, it returns the page to read first.
pub fn write_all(results: &mut Results, folder: &Path) -> Result<PathBuf> {
    find_causes(results);
    files::create_folder(folder)?;
    files::write_with(&folder.join(RESULTS), |file| {
        serde_json::to_writer(&mut *file, &*results)?;
        writeln!(file)
    })?;
    write_reports(results, folder)
}

pub fn write_reports(results: &Results, folder: &Path) -> Result<PathBuf> {
    let [as_markdown, summary, as_html, as_junit] = REPORTS.map(|name| folder.join(name));
    files::create_folder(folder)?;
    let overview = Overview::of(results);
    markdown::write_report(&overview, &as_markdown)?;
    write_page(&summary, markdown::SummaryPage(&overview))?;
    files::write_with(&as_html, |file| html::run(&overview, file))?;
    files::write_with(&as_junit, |file| junit::write(results, file))?;
    Ok(as_markdown)
}

/// `not_run` has each version that gave no results, and why.
pub fn write_matrix(
    runs: &[Results],
    not_run: &[(String, String)],
    folder: &Path,
) -> Result<PathBuf> {
    let matrix = Matrix::new(runs, not_run);
    let [as_markdown, as_html] = MATRIX_PAGES.map(|name| folder.join(name));
    files::create_folder(folder)?;
    write_page(&as_markdown, markdown::MatrixPage { matrix: &matrix, has_neighbours: false })?;
    files::write_with(&as_html, |file| html::matrix(&matrix, file))?;
    Ok(as_markdown)
}

/// A line for each file of the user's, such as `crd.yaml: works from 1.32`.
pub fn file_verdicts(runs: &[Results], not_run: &[(String, String)]) -> Vec<String> {
    if runs.iter().flat_map(|run| &run.checks).all(|check| check.file.is_none()) {
        return Vec::new();
    }
    let verdicts = Matrix::new(runs, not_run).file_verdicts();
    verdicts.iter().map(|it| format!("{}: {}", it.file, it.verdict)).collect()
}

/// Writes the pages that are committed, which are the same for any runs of the same releases.
pub fn write_reference(runs: &[Results], outlines: &[Outline], folder: &Path) -> Result<PathBuf> {
    let matrix = Matrix::new(runs, &[]);
    let reference = Reference::of(&matrix.comparison)?;
    files::create_folder(folder)?;
    files::write(&folder.join("reference.json"), serde_json::to_string_pretty(&reference)? + "\n")?;
    Exchange::write_all(&matrix.comparison, &folder.join("exchanges.json"))?;
    markdown::reference_pages(&matrix, outlines, |name, page| {
        files::create_folder(files::folder_of(&folder.join(name)))?;
        write_page(&folder.join(name), page)
    })?;
    Ok(folder.join(MATRIX_PAGES[0]))
}

pub fn write_selftest(results: &selftest::SelftestResults, folder: &Path) -> Result<PathBuf> {
    let page = folder.join(SELFTEST_PAGE);
    write_page(&page, markdown::SelftestPage(results)).map(|()| page)
}

pub fn write_stress(results: &StressResults, folder: &Path) -> Result<PathBuf> {
    let [json, page] = STRESS_FILES.map(|name| folder.join(name));
    files::write(&json, serde_json::to_string_pretty(results)? + "\n")?;
    files::write(&page, html::stress(results)?).map(|()| page)
}

/// A page grows with the evidence, so it is never whole in memory.
fn write_page(path: &Path, page: impl Display) -> Result<()> {
    files::write_with(path, |file| write!(file, "{page}"))
}

/// Text that may have come from a server, made safe to print on one line.
fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_matrix_names_the_versions_that_did_not_run_even_if_none_did() {
        let folder = tempfile::tempdir().unwrap();
        let not_run = [("1.35".to_owned(), "etcd died".to_owned())];
        super::write_matrix(&[], &not_run, folder.path()).unwrap();
        for name in ["matrix.md", "matrix.html"] {
            let page = std::fs::read_to_string(folder.path().join(name)).unwrap();
            assert!(page.contains("1.35 did not run: etcd died"), "{page}");
        }
    }
}
