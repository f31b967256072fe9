//! Files that earlier releases wrote. They are kept under `tests/stored`, and never rewritten.

use std::fs;

use serde_json::Value;

use crate::support::{Desk, assert_has};

#[test]
fn results_of_version_1_give_their_reports() {
    let desk = Desk::with(&[]);
    fs::write(desk.path("old.json"), include_str!("../stored/results-1.json")).unwrap();

    let report = desk.succeeds("report old.json").read("report.md");

    assert_has(&report, "3 passed, 0 failed, 3 known, 1 skipped");
    assert_has(&report, r#"(differs): differs: etcd's /encoding was "json""#);
    assert_eq!(desk.read("junit.xml").matches("<testcase ").count(), 7);
    assert_has(&desk.kubesem("diff old.json old.json").stdout, "No differences in the 6 checks");
}

#[test]
fn a_history_of_version_1_is_judged_to_its_end() {
    let desk = Desk::with(&[]);
    fs::write(desk.path("old.jsonl"), include_str!("../stored/history-1.jsonl")).unwrap();

    let findings = desk.succeeds("stress --check old.jsonl --out .").read("findings.json");

    let findings: Value = serde_json::from_str(&findings).unwrap();
    assert_eq!([&findings["operations"], &findings["events"]], [247, 205]);
    let guarantees = findings["guarantees"].as_array().unwrap();
    let of_etcd = guarantees.iter().find(|it| it["name"] == "etcd-agrees").unwrap();
    assert_eq!(of_etcd["judged"], 79);
}
