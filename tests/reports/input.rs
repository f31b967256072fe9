//! Files that are not quite results files.

use std::fs;

use serde_json::json;

use crate::support::{Desk, PLAIN, assert_has, check, new};

#[test]
fn a_file_that_cannot_be_used_gets_one_line_and_status_2() {
    let whole = new().to_string();
    let mut newer = new();
    newer["schemaVersion"] = json!(99);
    let mut dense = new();
    check(&mut dense, PLAIN)["observations"] = json!({"zeros": vec![0; 1_000_000]});
    let cases: [(&[u8], _); 9] = [
        (&dense.to_string().into_bytes(), "beyond the limit of 1000000 values"),
        (&whole.as_bytes()[..whole.len() / 2], "is cut short"),
        (b"", "is cut short"),
        (&newer.to_string().into_bytes(), "use a newer kubesem"),
        (br#"{"checks": 7, "schemaVersion": 2}"#, "use a newer kubesem"),
        (b"{\n\"caf\xe9\": 1}", "bad.json:2: this is not UTF-8"),
        (b"# a report", "is not a results file (it is not JSON"),
        (b"[1, 2]", "is not a results file (it has no schemaVersion"),
        (br#"{"schemaVersion": 1}"#, "is not a results file (missing field"),
    ];

    let desk = Desk::with(&[new()]);
    for (content, complaint) in cases {
        fs::write(desk.path("bad.json"), content).unwrap();
        for command in ["report bad.json --out out", "diff 0.json bad.json"] {
            let output = desk.kubesem(command);
            assert_eq!((output.code, output.stderr.lines().count()), (2, 1), "{}", output.stderr);
            assert_has(&output.stderr, "bad.json");
            assert_has(&output.stderr, complaint);
        }
    }
    assert_eq!(desk.kubesem("report absent.json").code, 2);
    assert!(!desk.path("out").exists());
}

#[test]
fn a_byte_order_mark_is_passed_over() {
    let desk = Desk::with(&[]);
    fs::write(desk.path("marked.json"), format!("\u{feff}{}", new())).unwrap();
    assert_has(&desk.succeeds("report marked.json").read("report/crd.md"), PLAIN);
}

#[test]
fn what_a_later_kubesem_adds_is_passed_over() {
    let mut later = new();
    later["novelty"] = json!({});
    later["target"]["capabilities"] = json!(["etcd", "time-travel"]);
    let plain = check(&mut later, PLAIN);
    plain["skipReason"] = json!("weather");
    plain["missing"] = json!(["time-travel"]);
    let step = json!({"atMs": 1, "phase": "experiment", "type": "seance", "with": "etcd"});
    plain["evidence"].as_array_mut().unwrap().push(step);

    let report = Desk::with(&[later]).succeeds("report 0.json").read("report.md");
    assert_has(&report, "- Capabilities: etcd\n");
}
