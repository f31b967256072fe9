use serde_json::{Value, json};

use super::{find_causes, findings};
use crate::model::{Outcome, Results};

const DRY_RUN: &str = "POST secrets?dryRun=All 201";

/// A check that sent `requests`, each a method, a path and a status, and wanted another status of
/// the last one if `wanted` says so.
fn check(id: &str, requests: &[&str], wanted: Option<u16>) -> Value {
    let step = |request: &&str| {
        let [method, path, status] = request.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{request}")
        };
        let (status, message) = status.split_once(' ').unwrap_or((status, ""));
        let body = json!({"kind": "Status", "message": message});
        json!({
            "atMs": 0, "phase": "experiment", "type": "http",
            "request": {"method": method, "uri": format!("/api/v1/namespaces/n/{path}")},
            "response": {"status": status.parse::<u16>().unwrap(), "headers": {}, "body": body},
        })
    };
    let missed = wanted.map(|wanted| {
        json!({"about": requests.len() - 1, "subject": "the status", "relation": "is", "expected": wanted, "held": false})
    });
    json!({
        "id": id, "outcome": if wanted.is_some() { "fail" } else { "pass" }, "basis": "documented",
        "statement": format!("The rule of {id}."), "durationMs": 1, "observations": {}, "questions": {},
        "scope": {"run": "r", "namespace": "n", "group": "g"}, "missed": missed,
        "evidence": requests.iter().map(step).collect::<Value>(),
    })
}

/// `checks`, among a hundred that pass and show that each verb works.
fn run_of(checks: impl IntoIterator<Item = Value>) -> Results {
    let requests = ["POST secrets 201", "GET secrets/a 200", "PUT secrets/a 200", "POST pods 201"];
    let passing = (0..100).map(|it| check(&format!("other::topic-{it}::rule"), &requests, None));
    let checks = checks.into_iter().chain(passing).map(|it| serde_json::from_value(it).unwrap());
    let mut results =
        Results { checks: checks.collect(), ..Results::of_one("a::b", Outcome::Pass) };
    find_causes(&mut results);
    results
}

fn titles(results: &Results) -> Vec<(usize, String)> {
    findings(results).into_iter().map(|it| (it.checks.len(), it.title)).collect()
}

#[track_caller]
fn assert_titles(results: &Results, expected: &[(usize, &str)]) {
    assert_eq!(titles(results), Vec::from_iter(expected.iter().map(|it| (it.0, it.1.to_owned()))));
}

#[test]
fn one_refusal_is_one_finding_whatever_it_names() {
    let refused = |it| {
        check(&format!("s{it}::a"), &[&format!("POST pods 500 no room for \"p{it}\"")], Some(201))
    };

    let results = run_of((0..5).map(refused));

    assert_titles(
        &results,
        &[(5, "The server answers 500 when asked to create pods: “no room for \"p0\"”.")],
    );
}

#[test]
fn an_ignored_option_is_named_though_every_request_succeeds() {
    let stored = |id| check(id, &[DRY_RUN, "GET secrets/a 200"], Some(404));
    let longer = check("a::long", &["GET secrets/a 200", DRY_RUN, "GET secrets/a 200"], Some(404));

    let results = run_of([longer, stored("b::short"), stored("c::short")]);

    let title =
        "A dry run is carried out when the server is asked to create secrets with `dryRun`.";
    assert_titles(&results, &[(3, title)]);
    assert_eq!(findings(&results)[0].example.unwrap().id.as_str(), "b::short");
}

#[test]
fn a_verb_that_never_works_is_named_as_that() {
    let refused = |(id, kind)| check(id, &[&format!("DELETE {kind}/a 405")], Some(200));

    let results = run_of([("a::a", "pods"), ("b::b", "secrets"), ("c::c", "pods")].map(refused));

    assert_titles(&results, &[(3, "No delete request succeeded. The server answered 405.")]);
}

#[test]
fn a_rare_clue_joins_different_symptoms_and_a_common_one_does_not() {
    let pair = |first: &str, second: &str| {
        run_of([check("a::a", &[first], Some(422)), check("b::b", &[second], Some(201))])
    };

    let rare =
        pair("POST secrets?fieldValidation=Strict 201", "POST pods?fieldValidation=Warn 400");
    let common = pair("POST secrets 201", "POST pods 400");

    assert_titles(&rare, &[(2, "Broken: The rule of a::a.")]);
    assert_titles(&common, &[(1, "Broken: The rule of a::a."), (1, "Broken: The rule of b::b.")]);
}

#[test]
fn a_rule_names_the_kinds_that_break_it_unless_all_do() {
    let on = |kind: &str, wanted| check(&format!("a::a@{kind}"), &["PUT secrets/a 200"], wanted);

    let some = run_of([on("pods", Some(422)), on("secrets", None)]);
    let all = run_of([on("pods", Some(422)), on("secrets", Some(422))]);

    assert_titles(&some, &[(1, "Broken on pods: The rule of a::a@pods.")]);
    assert_titles(&all, &[(2, "Broken: The rule of a::a@pods.")]);
}

#[test]
fn an_error_comes_first_and_the_rest_by_size() {
    let unjudged = |id: &str, outcome: &str, message: &str| {
        let mut check = check(id, &[], None);
        (check["outcome"], check["message"]) = (json!(outcome), json!(message));
        check
    };
    let late = (0..9).map(|it| unjudged(&format!("late::r{it}"), "blocked", "Out of time."));
    let others =
        [check("a::a", &["PUT secrets/a 200"], Some(422)), unjudged("b::b", "error", "it is lost")];

    let results = run_of(late.chain(others));

    assert_titles(
        &results,
        &[(1, "It is lost."), (9, "Out of time."), (1, "Broken: The rule of a::a.")],
    );
}

#[test]
fn grouping_is_repeatable_and_changes_only_the_causes() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut any_check = |number: usize| {
        let mut pick = |words: &[&'static str]| words[random.usize(..words.len())];
        let method = pick(&["GET", "POST", "PUT", "DELETE"]);
        let path = pick(&["pods", "secrets/a", "pods?limit=1", "leases/a?dryRun=All"]);
        let request = format!("{method} {path} {}", pick(&["200", "404", "409", "500 no"]));
        let id = format!("{}::r{}@k{number}", pick(&["a", "b::c", "b::d"]), number / 3);
        check(&id, &[&request], pick(&["", "201", "409", "422"]).parse().ok())
    };
    for size in [2, 5, 20, 200] {
        let checks = Vec::from_iter((0..size).map(&mut any_check));

        let mut results = run_of(checks.clone());

        for (check, before) in results.checks.iter().zip(&checks) {
            assert_eq!(json!(check.outcome), before["outcome"]);
            assert_eq!(check.cause.is_some(), check.outcome.needs_attention());
        }
        let (found, reds) = (titles(&results), results.with_outcome(Outcome::Fail).count());
        assert_eq!(found.iter().map(|(count, _)| count).sum::<usize>(), reds);
        find_causes(&mut results);
        assert_eq!(titles(&results), found);
    }
}
