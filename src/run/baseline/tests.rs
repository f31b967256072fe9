//! What takes several runs, rounds or releases. `tests/cli/baselines.rs` has real servers.

use std::fs;

use serde_json::json;

use super::*;
use crate::harness::Check;

const CHECK: &str = "crd::validation::required";

/// A run on 1.34 in which [`CHECK`] gets a wrong answer.
fn answering(answer: impl serde::Serialize) -> Results {
    let mut results = Results::of_one(CHECK, Outcome::Fail);
    let missed = json!({
        "about": 0, "subject": "it", "relation": "is", "expected": 422, "actual": answer, "held": false,
    });
    results.checks[0].missed = serde_json::from_value(missed).unwrap();
    results.target.kubernetes = Some("1.34.3".to_owned());
    results
}

fn entry(check: &str, more: &str) -> String {
    format!("[[known]]\ncheck = \"{check}\"\nreason = \"why\"\n{more}\n")
}

fn catalogue() -> Arc<Catalogue> {
    Arc::new(Catalogue::new(
        [CHECK, "crd::validation::other"].map(Check::named).into(),
        |_| None,
        |_| None,
    ))
}

fn judged(text: &str, mut results: Results) -> Results {
    Baseline::of("b".as_ref(), text, catalogue()).unwrap().judge(&mut results);
    results
}

/// The text of the file after an update, and whether that worked.
fn try_update(text: &str, results: Results) -> (String, Result<()>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let updated =
        Baseline::read_to_update(file.path(), catalogue()).unwrap().update(&mut [results]);
    (fs::read_to_string(file.path()).unwrap(), updated.map(drop))
}

fn updated(text: &str, results: Results) -> String {
    let (text, updated) = try_update(text, results);
    updated.unwrap();
    text
}

#[test]
fn a_check_that_failed_in_only_some_rounds_is_listed_as_flaky() {
    for (rounds, is_flaky) in [(json!({"pass": 1, "fail": 1}), true), (json!({"fail": 2}), false)] {
        let mut results = answering(400);
        results.checks[0].rounds = serde_json::from_value(rounds).unwrap();
        assert_eq!(updated("", results).ends_with("flaky = true\n"), is_flaky);
    }
}

#[test]
fn an_old_answer_stays_unless_the_run_saw_all_that_the_entry_is_about() {
    let (old, new) = ("answer = \"it was 400\"", "answer = \"it was 404\"");
    let both = "answer = [\n    \"it was 400\",\n    \"it was 404\",\n]";
    for (check, more, pins) in [
        (CHECK, "", new),
        (CHECK, "kubernetes = \"1.34\"", new),
        (CHECK, "kubernetes = \">=1.33\"", both),
        (CHECK, "flaky = true", both),
        ("crd::validation", "", both),
    ] {
        let with = |pins| entry(check, &format!("{pins}\n{more}"));
        assert_eq!(updated(&with(old), answering(404)), with(pins));
    }

    let mut repeated = answering(404);
    repeated.checks[0].rounds.insert(Outcome::Fail, 2);
    assert_eq!(updated(&entry(CHECK, old), repeated), entry(CHECK, both));
}

#[test]
fn long_answers_that_start_alike_are_told_apart() {
    let ending_in = |end: &str| answering("é".repeat(10_000) + end);
    let text = updated("", ending_in("a"));
    assert!(text.len() < 2000, "{text}");
    assert_eq!(judged(&text, ending_in("a")).checks[0].outcome, Outcome::Known);
    assert_eq!(judged(&text, ending_in("b")).checks[0].outcome, Outcome::Fail);
}

#[test]
fn a_wider_entry_excuses_what_a_narrower_one_does_not_expect() {
    let text = entry("crd", "") + &entry(CHECK, "answer = 'it was 400'");
    for (answer, listed) in [(400, CHECK), (404, "crd")] {
        let results = judged(&text, answering(answer));
        assert_eq!(results.checks[0].listed().unwrap().entry, listed);
        assert!(results.stale_entries.is_empty());
    }
}

#[test]
fn a_file_that_could_not_be_read_again_is_not_written() {
    let full = format!("#{}\n", "-".repeat(usize::try_from(LIMIT.bytes()).unwrap() - 10));
    let (text, updated) = try_update(&full, answering(400));
    assert!(updated.unwrap_err().to_string().contains("would be larger than 1 MiB"));
    assert!(text == full);
}
