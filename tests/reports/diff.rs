//! What is a difference, and what is not.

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
}
