//! `junit.xml`: a test suite for each suite, and a test case for each check.

use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::explain_failure;
use super::transcript::transcript;
use crate::model::{CheckResult, Outcome, Results};
use crate::system::terminal::printable;

pub fn xml(results: &Results) -> Result<String> {
    let mut suites = IndexMap::new();
    for check in &results.checks {
        let name = check.id.suite();
        suites.entry(name).or_insert_with(|| suite(name, results)).add_test_case(case(check));
    }

    let mut report = Report::new(printable(&format!("kubesem: {}", results.target.title())));
    report.set_time(Duration::from_millis(results.duration_ms));
    report.add_test_suites(suites.into_values());
    if !results.complete {
        report.add_test_suite(ended_early(results));
    }
    if !results.stale_entries.is_empty() {
        report.add_test_suite(stale_entries(results));
    }
    // Jenkins's schema refuses `skipped` on the root element. Each suite has its own count.
    Ok(report.to_string()?.replacen(&format!(" skipped=\"{}\"", report.skipped), "", 1))
}

fn suite(name: &str, results: &Results) -> TestSuite {
    let mut suite = TestSuite::new(printable(name));
    suite.add_property(("target", printable(&results.target.title()).as_str()));
    suite.add_property(("verified", results.target.verified.to_string().as_str()));
    suite
}

fn case(check: &CheckResult) -> TestCase {
    let mut status = match check.outcome {
        Outcome::Pass => TestCaseStatus::success(),
        Outcome::Fail | Outcome::Blocked => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        // JUnit has no word for a broken rule that does not fail the run.
        Outcome::Differs | Outcome::Known | Outcome::Skipped => TestCaseStatus::skipped(),
    };
    if check.outcome != Outcome::Pass {
        let known = check.known.as_ref().map(|bug| &bug.summary);
        let why = known.or(check.message.as_ref()).unwrap_or(&check.statement);
        status.set_type(check.outcome.to_string());
        status.set_message(printable(&format!("{}: {why}", check.outcome)));
        status.set_description(printable(&explain_failure(check).join("\n")));
    }

    let mut case = TestCase::new(printable(check.id.as_str()), status);
    case.set_classname(printable(check.id.topic()));
    case.set_time(Duration::from_millis(check.duration_ms));
    if check.was_started() {
        let steps = transcript(check).join("\n");
        case.set_system_out(printable(&format!("{}\n\n{steps}", check.statement)));
    }
    case
}

/// These fail a run in which every check may have passed.
fn stale_entries(results: &Results) -> TestSuite {
    let mut suite = suite("baseline", results);
    for entry in &results.stale_entries {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_type("stale").set_message(printable(&entry.message));
        let mut case = TestCase::new(printable(&format!("{}:{}", entry.file, entry.line)), status);
        case.set_classname("baseline");
        suite.add_test_case(case);
    }
    suite
}

/// Without this, a run that was cut short would look green.
fn ended_early(results: &Results) -> TestSuite {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message("The run ended early. Only the checks that had finished are here.");
    let mut case = TestCase::new("run-is-complete", status);
    case.set_classname("kubesem");
    let mut suite = suite("kubesem", results);
    suite.add_test_case(case);
    suite
}
