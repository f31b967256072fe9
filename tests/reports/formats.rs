//! The reports of one run.

use std::fs;

use roxmltree::{Document, Node};
use serde_json::json;

use crate::support::{Desk, KNOWN, PLAIN, assert_has, check, folder_of_new, new, old};

#[test]
fn report_rebuilds_what_run_wrote() {
    let desk = Desk::with(&[new()]);
    desk.succeeds("report 0.json --out out");
    for name in ["report.md", "report/crd.md", "summary.md", "report.html", "junit.xml"] {
        let original = fs::read_to_string(folder_of_new().join(name)).unwrap();
        assert!(desk.read(&format!("out/{name}")) == original, "{name} differs");
    }
}

#[test]
fn real_results_follow_the_published_schema() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/results.schema.json");
    let schema = compiler.compile(path, &mut schemas).unwrap();

    let mut results = old();
    schemas.validate(&results, schema).unwrap();
    check(&mut results, PLAIN)["outcome"] = json!("fine");
    assert!(schemas.validate(&results, schema).is_err());
}

#[test]
fn a_transcript_shows_each_reply_once() {
    let pages = Desk::with(&[new()]).succeeds("report 0.json").files_in("report");
    let report = String::from_iter(pages.into_values());
    assert_has(&report, "← watch: ADDED marker @");
    assert_has(&report, "← 409 Conflict: ");
    assert!(!report.contains("✓ the next event is") && !report.contains("✓ the status is 200"));
}

#[test]
fn every_format_says_that_a_release_is_not_verified() {
    let mut unverified = new();
    unverified["target"]["verified"] = json!(false);
    let desk = Desk::with(&[unverified, old()]);
    desk.succeeds("report 0.json").succeeds("report 0.json 1.json --out .");

    for page in ["report.md", "summary.md", "report.html", "matrix.md", "matrix.html"] {
        assert_has(&desk.read(page), "been verified on");
    }
    assert_has(&desk.kubesem("diff 1.json 0.json").stdout, "been verified on");
    assert_has(&desk.read("junit.xml"), r#"name="verified" value="false""#);
    assert!(!desk.succeeds("report 1.json").read("report.md").contains("been verified on"));
}

fn count(within: Node, tag: &str) -> usize {
    within.descendants().filter(|node| node.has_tag_name(tag)).count()
}

#[test]
fn junit_marks_each_outcome_and_its_counts_add_up() {
    let cases = [
        ("pass", None),
        ("fail", Some("failure")),
        ("blocked", Some("failure")),
        ("error", Some("error")),
        ("differs", Some("skipped")),
        ("known", Some("skipped")),
        ("skipped", Some("skipped")),
    ];
    for (outcome, element) in cases {
        let mut results = new();
        check(&mut results, KNOWN)["outcome"] = json!(outcome);
        let xml = Desk::with(&[results]).succeeds("report 0.json").read("junit.xml");
        let document = Document::parse(&xml).unwrap();

        let case = document.descendants().find(|it| it.attribute("name") == Some(KNOWN)).unwrap();
        let mark = ["failure", "error", "skipped"].into_iter().find(|tag| count(case, tag) > 0);
        assert_eq!(mark, element, "{outcome}");

        let root = document.root_element();
        let attributes: Vec<_> = root.attributes().map(|it| it.name()).collect();
        assert_eq!(attributes, ["name", "tests", "failures", "errors", "time"]);
        for suite in root.children().filter(Node::is_element).chain([root]) {
            for (total, tag) in
                [("tests", "testcase"), ("failures", "failure"), ("errors", "error")]
            {
                assert_eq!(suite.attribute(total).unwrap(), count(suite, tag).to_string());
            }
        }
    }
}

#[test]
fn junit_of_a_run_that_ended_early_is_not_green() {
    let mut results = new();
    results["complete"] = json!(false);
    let xml = Desk::with(&[results]).succeeds("report 0.json").read("junit.xml");
    assert_eq!(count(Document::parse(&xml).unwrap().root(), "error"), 1);
}
