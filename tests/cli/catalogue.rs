//! `list`, `search` and `explain`.

use serde_json::Value;

use crate::support::checks::{OBSERVED, PLAIN, SLOW};
use crate::support::{CommandExt as _, Sandbox};

fn list_json(prefixes: &str) -> Vec<Value> {
    let list = Sandbox::new().kubesem(&format!("list --format json {prefixes}")).exits(0);
    serde_json::from_str(&list.stdout).unwrap()
}

#[test]
fn list_prints_each_id_and_statement_on_a_line() {
    let text = Sandbox::new().kubesem("list").exits(0).stdout;
    let checks = list_json("");

    assert_eq!(text.lines().count(), checks.len());
    for (line, check) in text.lines().zip(&checks) {
        let (id, statement) = line.split_once(' ').unwrap();
        assert_eq!(check["id"], id);
        assert_eq!(check["statement"], statement.trim_start());
    }
}

#[test]
fn list_takes_several_prefixes() {
    let checks = list_json(&format!("gc {PLAIN}"));
    let ids = checks.iter().map(|check| check["id"].as_str().unwrap());
    let (gc, others): (Vec<_>, Vec<_>) = ids.partition(|id| id.starts_with("gc::"));

    assert!(gc.len() > 1);
    assert_eq!(others, [PLAIN]);
}

#[test]
fn json_gives_a_source_for_what_is_documented() {
    let (documented, observed) = (&list_json(PLAIN)[0], &list_json(OBSERVED)[0]);

    assert_eq!(documented["basis"], "documented");
    assert!(documented["source"].as_str().unwrap().starts_with("https://"));
    assert_eq!(observed["basis"], "observed");
    assert_eq!(observed.get("source"), Some(&Value::Null));
}

#[test]
fn explain_shows_the_rule_its_source_and_its_code() {
    let check = &list_json(PLAIN)[0];

    Sandbox::new()
        .kubesem(&format!("explain {PLAIN}"))
        .exits(0)
        .stdout_has(check["statement"].as_str().unwrap())
        .stdout_has(check["source"].as_str().unwrap())
        .stdout_has("suites/patch/merge.rs:")
        .stdout_has("async fn null_removes_a_key(");
}

#[test]
fn explain_takes_a_generic_rule_and_says_what_each_release_does() {
    let explain = Sandbox::new().kubesem("explain finalizers::names::must-have-a-domain").exits(0);

    explain.stdout_has("tried on: configmaps, secrets,");
    let before_the_code = explain.stdout.split_once("async fn").unwrap().0;
    let line_on = |kind| before_the_code.lines().find(|line| line.contains(kind)).unwrap();
    assert!(line_on("1.34, on configmaps").ends_with(": yes"), "{explain}");
    assert!(line_on("1.34, on leases, widgets").contains(": no, the answer was 201"), "{explain}");
    assert!(line_on("The exchange on").ends_with("with configmaps"), "{explain}");
}

#[test]
fn explain_shows_the_exchange_and_each_question_before_the_code() {
    let id = "resource-version::history::malformed-version-is-refused";
    let explain = Sandbox::new().kubesem(&format!("explain {id}")).exits(0);

    let before_the_code = explain.stdout.split_once("async fn").unwrap().0;
    for part in [
        "  → GET v1/configmaps?resourceVersion=abc\n",
        "a list with `resourceVersion=abc`?\n  1.29 1.30 1.31 1.32: 500\n  1.33 1.34",
    ] {
        assert!(before_the_code.contains(part), "no {part:?} in {explain}");
    }
    assert!(!before_the_code.contains("malformed-rv"), "{explain}");
}

#[test]
fn search_answers_a_question_within_twenty_lines() {
    let sandbox = Sandbox::new();
    let search = |words| sandbox.kubesem(&format!("search {words}"));

    let found = search("How do I remove a key with a merge patch?").exits(0);

    assert!(found.stdout_has(PLAIN).stdout.lines().count() <= 20, "{found}");
    search("xyzzy").exits(1).stderr_has("no rule has");
}

#[test]
fn explain_says_what_a_check_needs() {
    let explain = Sandbox::new().kubesem(&format!("explain {SLOW}")).exits(0);
    explain.stdout_has("watch-cache").stdout_has("--slow");
}

#[test]
fn explain_suggests_the_nearest_id() {
    let explain = Sandbox::new().kubesem("explain patch::merge::nul-removes-key").exits(2);
    explain.stderr_has(&format!("did you mean `{PLAIN}`?"));
}

#[test]
fn explain_sends_a_whole_suite_to_list() {
    Sandbox::new().kubesem("explain gc").exits(2).stderr_has("`kubesem list gc`");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);

    let output = Sandbox::new().kubesem("list").stdout(writer).output().unwrap();

    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
}
