//! What is a difference, and what is not.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Desk, FUTURE_VERSION, KNOWN, PLAIN, assert_has, check, new, new_again, old};

/// The JSON diff, once its exit status is seen to agree with it.
fn diff(old: Value, new: Value) -> Value {
    let output = Desk::with(&[old, new]).kubesem("diff 0.json 1.json --format json");
    let diff: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(output.code, i32::from(diff["differences"] != json!([])));
    diff
}

/// `results`, with the check [`KNOWN`] failing on `missed`.
fn failing(mut results: Value, relation: &str, expected: Value, actual: Value) -> Value {
    let check = check(&mut results, KNOWN);
    check["outcome"] = json!("fail");
    check["missed"] = json!({
        "about": 0, "subject": "the body", "held": false,
        "relation": relation, "expected": expected, "actual": actual,
    });
    results
}

/// The text and the JSON's differences, if [`PLAIN`] got `old` warnings before and `new` after.
fn diff_of_warnings(old: &[&str], new: &[&str]) -> (String, Value) {
    let [before, after] = [old, new].map(|warnings| {
        let mut results = new_again();
        check(&mut results, PLAIN)["observations"] = json!({"warnings": warnings});
        results
    });
    let text = Desk::with(&[before.clone(), after.clone()]).kubesem("diff 0.json 1.json").stdout;
    (text, diff(before, after)["differences"].take())
}

#[test]
fn two_runs_of_one_release_do_not_differ() {
    let diff = diff(new(), new_again());
    assert_eq!(diff["differences"], json!([]));
    assert_eq!(diff["compared"], new()["checks"].as_array().unwrap().len());
}

#[test]
fn an_upgrade_differs_in_every_format() {
    let desk = Desk::with(&[old(), new()]);
    let text = desk.kubesem("diff 0.json 1.json");
    assert_eq!(text.code, 1);
    assert_has(&text.stdout, "`sendInitialEvents=true`?\n  - 422\n  + 200\n");
    assert_has(&desk.kubesem("diff 0.json 1.json --format markdown").stdout, "| 422 | **200** |");

    let json = diff(old(), new());
    let about =
        json["differences"].as_array().unwrap().iter().filter(|it| it["id"] == FUTURE_VERSION);
    let about: Vec<_> = about.map(|it| json!([it["kind"], it["old"], it["new"]])).collect();
    let known = json!({"outcome": "known", "missed": "the status was 500"});
    let pass = json!({"outcome": "pass", "missed": null});
    assert_eq!(about, [json!(["outcome", known, pass]), json!(["observation", 500, 504])]);
}

#[test]
fn the_way_back_breaks_what_was_new() {
    let streaming = |diff: Value| {
        let mut differences = diff["differences"].as_array().unwrap().iter();
        differences.find(|it| it["name"] == "streaming-list").unwrap()["impact"].clone()
    };
    assert_eq!(streaming(diff(old(), new())), "new");
    assert_eq!(streaming(diff(new(), old())), "breaks");

    let text = Desk::with(&[new(), old()]).kubesem("diff 0.json 1.json").stdout;
    let (breaks, changes) = text.split_once("== What changes ==").unwrap();
    assert_has(breaks, "== What breaks ==");
    assert_has(breaks, "  - 504 (pass)\n  + 500 (known)\n");
    assert_has(changes, "v1 Endpoints is deprecated");
}

#[test]
fn a_reworded_warning_is_one_row() {
    let (text, json) = diff_of_warnings(&["spec.a: odd"], &["spec.a: rare"]);

    assert_has(&text, "== What is only reworded ==\n\nHow is the warning about `spec.a` worded?");
    assert_has(&text, "  - spec.a: odd\n  + spec.a: rare\n");
    assert_has(&text, "1 difference (1 reworded)");
    let entries = json.as_array().unwrap().iter();
    let entries = Value::from_iter(entries.map(|it| json!([it["text"], it["new"], it["impact"]])));
    assert_eq!(
        entries,
        json!([["spec.a: odd", false, "reworded"], ["spec.a: rare", true, "reworded"]])
    );
}

#[test]
fn a_field_of_a_fixture_that_one_server_lacks_is_no_row() {
    let (text, _) = diff_of_warnings(&[r#"unknown field "spec.a""#], &[]);
    assert_has(&text, "No differences");
}

#[test]
fn only_checks_that_ask_the_same_share_a_row() {
    let ids = ["configmaps", "widgets"]
        .map(|kind| format!("resource-version::conflicts::stale-write-changes-nothing@{kind}"));
    let (mut before, mut after) = (new(), new_again());
    for (id, question) in [(&*ids[0], "Is it red?"), (&ids[1], "Is it red?"), (PLAIN, "Is it big?")]
    {
        for (run, answer) in [(&mut before, true), (&mut after, false)] {
            check(run, id)["observations"] = json!({"same-name": answer});
            check(run, id)["questions"] = json!({"same-name": question});
        }
    }
    let text = Desk::with(&[before, after]).kubesem("diff 0.json 1.json").stdout;

    assert_has(&text, "\nFor configmaps, widgets: Is it red?\n");
    assert_has(&text, "stale-write-changes-nothing@configmaps, widgets\n");
    assert_has(&text, "\nIs it big?\n");
    assert_has(&text, "2 differences");
}

#[test]
fn a_check_that_one_side_did_not_judge_is_listed_apart() {
    let mut partial = new_again();
    check(&mut partial, PLAIN)["outcome"] = json!("skipped");
    check(&mut partial, KNOWN)["outcome"] = json!("error");
    partial["checks"].as_array_mut().unwrap().retain(|check| check["id"] != FUTURE_VERSION);

    let diff = diff(new(), partial);
    assert_eq!(diff["differences"], json!([]));
    assert_eq!(diff["onlyInOld"], json!([PLAIN, KNOWN, FUTURE_VERSION]));
}

#[test]
fn a_comparison_of_nothing_or_of_a_run_that_ended_early_is_inconclusive() {
    let only = |id: &str, outcome: &str| {
        let mut results = new();
        results["checks"].as_array_mut().unwrap().retain(|check| check["id"] == id);
        check(&mut results, id)["outcome"] = json!(outcome);
        results
    };
    let mut interrupted = new_again();
    interrupted["complete"] = json!(false);

    for (runs, why) in [
        ([only(PLAIN, "pass"), only(KNOWN, "known")], "nothing was compared"),
        ([only(PLAIN, "blocked"), only(PLAIN, "blocked")], "nothing was compared"),
        ([only(PLAIN, "skipped"), only(PLAIN, "skipped")], "nothing was compared"),
        ([new(), interrupted.clone()], "a run ended early"),
        ([interrupted, old()], "a run ended early"),
    ] {
        let desk = Desk::with(&runs);
        for format in ["text", "markdown", "json"] {
            let output = desk.kubesem(&format!("diff 0.json 1.json --format {format}"));
            assert_eq!((output.code, output.stdout.contains("No differences")), (3, false));
            assert_has(&output.stderr, why);
        }
    }
    assert_eq!(diff(only(PLAIN, "pass"), only(PLAIN, "blocked"))["compared"], 1);
}

#[test]
fn what_a_failed_check_never_got_to_see_is_no_difference() {
    let mut saw = new();
    check(&mut saw, PLAIN)["observations"] = json!({"late": 1, "warnings": ["late"]});
    let mut stopped = new_again();
    check(&mut stopped, PLAIN)["outcome"] = json!("fail");

    let differences = diff(saw, stopped)["differences"].take();
    assert_eq!((&differences[0]["kind"], differences.get(1)), (&json!("outcome"), None));
}

#[test]
fn two_failures_differ_only_if_their_answers_do() {
    let object = |uid: &str, version: &str, size: u8| {
        let uid = format!("{uid}-3f3a-43c5-a7dd-76cd08753826");
        json!({"metadata": {"uid": uid, "resourceVersion": version}, "spec": {"size": size}})
    };
    let (mine, yours) =
        (|size| object("de8329e8", "812", size), |size| object("0938fd60", "90", size));
    let cases = [
        ("is", [json!(200), json!(500)], [json!(200), json!(404)], true),
        ("is", [mine(1), mine(2)], [yours(1), yours(2)], false),
        ("is", [mine(1), mine(2)], [yours(1), object("0938fd60", "91", 1)], true),
        ("any-order", [json!([]), json!([1, 2])], [json!([]), json!([2, 1])], false),
        ("within", [json!([2, 4]), json!(5.1)], [json!([2, 4]), json!(5.3)], false),
        ("within", [json!([2, 4]), json!(5.1)], [json!([2, 4]), json!(0.1)], true),
    ];
    for (relation, [expected, actual], [expected_again, actual_again], differs) in cases {
        let first = failing(new(), relation, expected, actual);
        let second = failing(new_again(), relation, expected_again, actual_again);
        let differences = diff(first, second)["differences"].take();
        assert_eq!(differences != json!([]), differs, "{relation}: {differences}");
    }
}

#[test]
fn a_wrong_answer_is_the_same_whether_or_not_it_was_expected() {
    let mut unexcused = new_again();
    check(&mut unexcused, KNOWN)["outcome"] = json!("fail");
    assert_eq!(diff(new(), unexcused)["differences"], json!([]));
}

#[test]
fn the_built_in_reference_stands_in_for_a_run() {
    let desk = Desk::with(&[old()]);
    desk.succeeds("diff 0.json --against 1.29");

    let output = desk.kubesem("diff 0.json --against 1.34 --format json");
    let against: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(against["differences"], diff(old(), new())["differences"]);
    assert_has(&against["onlyInNew"].to_string(), "crd::validation::required");

    let unknown = desk.kubesem("diff 0.json --against 1.2");
    assert_eq!(unknown.code, 2);
    assert_has(&unknown.stderr, "only for 1.29");
    assert_eq!(desk.kubesem("diff 0.json 1.34 --format json").stdout, output.stdout);
    desk.succeeds("diff 1.29 0.json");
}

#[test]
fn two_releases_are_compared_with_no_run() {
    let desk = Desk::with(&[]);
    let output = desk.kubesem("diff 1.31 v1.34.0");

    assert_eq!(output.code, 1);
    assert_has(&output.stdout, "--- Kubernetes 1.31.4 (built-in reference)");
    let (breaks, others) = output.stdout.split_once("== What changes ==").unwrap();
    assert_has(breaks, "Is `flowcontrol.apiserver.k8s.io/v1beta3` served?");
    assert_has(others, "For pods: A new object's `generation` is not the one");
    desk.succeeds("diff 1.34 1.34");

    for (sides, why) in [
        ("1.2 1.34", "no reference for 1.2, only for 1.29, 1.30, 1.31"),
        ("1.34.1 1.34.3", "one patch release of 1.34"),
        ("1.31-before.json 1.34", "1.31-before.json"),
    ] {
        let output = desk.kubesem(&format!("diff {sides}"));
        assert_eq!(output.code, 2, "{sides}");
        assert_has(&output.stderr, why);
    }
}

#[test]
fn a_file_comes_before_the_release_of_its_name() {
    let desk = Desk::with(&[old()]);
    fs::rename(desk.path("0.json"), desk.path("1.34")).unwrap();

    desk.succeeds("diff 1.34 1.29");
    assert_eq!(desk.kubesem("diff 1.34 --against 1.34").code, 1);
}
