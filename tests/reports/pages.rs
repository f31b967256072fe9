//! `report.md`, `summary.md`, and the pages in `report/`.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::support::{Desk, assert_has, stored_run};

/// A run of the checks with these ids, each of which is a passed one with these fields changed.
fn run_of(checks: impl IntoIterator<Item = (String, Value)>) -> Value {
    let mut run = stored_run();
    let passed = run["checks"].as_array().unwrap().iter().find(|it| it["outcome"] == "pass");
    let check = |(id, fields): (String, Value)| {
        let mut check = passed.unwrap().clone();
        (check["id"], check["evidence"]) = (json!(id), json!([]));
        check.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        check
    };
    run["checks"] = checks.into_iter().map(check).collect();
    run
}

fn passing(ids: &[&str]) -> Value {
    run_of(ids.iter().map(|id| (id.to_string(), json!({}))))
}

/// Every page, by its path. Panics if one is too large for GitHub, or has a link that is dead.
fn sound_pages(run: Value) -> BTreeMap<String, String> {
    let desk = Desk::with(&[run]);
    let inside = desk.succeeds("report 0.json").files_in("report").into_iter();
    let mut pages = BTreeMap::from_iter(inside.map(|(name, it)| (format!("report/{name}"), it)));
    pages.extend(["report.md", "summary.md"].map(|name| (name.to_owned(), desk.read(name))));

    let mut targets = HashSet::<_>::from_iter(pages.keys().cloned());
    for (path, page) in &pages {
        assert!(page.len() <= 400_000, "{path} has {} bytes", page.len());
        for heading in page.lines().filter_map(|line| line.strip_prefix("### ")) {
            let anchor = heading.replace(|c: char| !c.is_alphanumeric() && c != '-', "");
            targets.insert(format!("{path}#{anchor}"));
        }
    }
    for (path, page) in &pages {
        for link in links(page).filter(|link| !link.starts_with("https://")) {
            let target = match link.strip_prefix("../") {
                Some(outside) => outside.to_owned(),
                None if path == "report.md" => link,
                None => format!("report/{}", link.trim_start_matches("./")),
            };
            assert!(targets.contains(&target), "{path} links to {target}");
        }
    }
    assert!(pages["summary.md"].len() < 10_000 && links(&pages["summary.md"]).count() == 0);
    pages
}

fn links(page: &str) -> impl Iterator<Item = String> {
    Parser::new_ext(page, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    })
}

#[test]
fn the_verdict_and_the_findings_come_before_what_was_expected() {
    let mut run = stored_run();
    let failure =
        json!({"outcome": "fail", "statement": "A `b` holds.", "rerun": "kubesem run gc::a"});
    let failed = run_of([("gc::a".to_owned(), failure)])["checks"][0].take();
    run["checks"].as_array_mut().unwrap().push(failed);
    run["notices"] = json!(["One `x`.", "Two.", "Three.", "Four.", "Five."]);
    let desk = Desk::with(&[run]);
    desk.succeeds("report 0.json");

    let report = desk.read("report.md");
    let headings = Vec::from_iter(report.lines().filter_map(|line| line.strip_prefix("## ")));
    let opening = ["What was tested", "What was not tested", "Scorecard", "Findings"];
    assert_eq!(headings, [&opening[..], &["In the baseline", "Known bugs"]].concat());
    assert_has(&report, "To run it again: `kubesem run gc::a`");
    for name in ["report.md", "summary.md", "report.html"] {
        let page = desk.read(name);
        assert_has(&page, "The server did not behave as expected:");
        assert_has(&page, "3 passed, 1 failed, 3 known, 1 skipped.");
        assert_eq!(page.contains("<summary>2 more notes</summary>"), name != "summary.md");
    }
    assert_has(&desk.read("report.html"), "One <code>x</code>.");
}

#[test]
fn no_page_is_too_large_however_many_checks_there_are() {
    let failures = (0..1500).map(|at| {
        let said = format!("It broke in way {at}. {}", "So it says. ".repeat(20));
        (format!("gc::a::b{at}"), json!({"outcome": "fail", "statement": said, "message": said}))
    });
    let samples = (0..10_000).map(|at| (format!("sample::a::b@kind{at}"), json!({})));

    let pages = sound_pages(run_of(failures.chain(samples)));

    let listed = pages.iter().filter(|(path, _)| !path.starts_with("report/sample"));
    let samples = listed.map(|(_, page)| page.matches("<sub>[sample::a::b@").count());
    assert_eq!(samples.sum::<usize>(), 10_000);
    let transcripts = pages.iter().filter(|(path, _)| path.starts_with("report/gc"));
    assert_eq!(transcripts.map(|(_, it)| it.matches("\n### gc::").count()).sum::<usize>(), 1500);
}

#[test]
fn no_page_is_too_large_however_long_the_texts_are() {
    // These grow the most when they are escaped.
    let huge = "\u{1b}".repeat(100_000);
    let text = "\u{1b}".repeat(200);
    let note = json!({"atMs": 0, "phase": "experiment", "type": "note", "text": text});
    let link = format!("https://a.test/{}", "(".repeat(200_000));
    let check = |(at, outcome): (usize, &str)| {
        let known = (outcome == "known").then(|| json!({"summary": huge, "link": link}));
        let fields = json!({
            "outcome": outcome, "statement": huge, "notes": huge, "source": link, "rerun": huge,
            "message": format!("{}\n", &huge[..2000]).repeat(100), "known": known,
            "observations": {"a": huge}, "questions": {"a": huge}, "evidence": vec![&note; 500],
        });
        (format!("../{at}{}::a", &huge[..1000]), fields)
    };
    let mut run = run_of(["fail", "skipped", "known"].into_iter().enumerate().map(check));
    run["notices"] = json!(vec![&huge; 20]);
    (run["target"]["flags"], run["target"]["profile"]) = (json!([huge]), json!(huge));

    let pages = sound_pages(run);

    let steps = pages.values().map(|page| page.matches("\n# \\u{1b}").count());
    assert_eq!(steps.sum::<usize>(), 3 * 500);
}

#[test]
fn pages_are_set_aside_and_none_outlives_its_report() {
    let desk = Desk::with(&[passing(&["gc::a", "watch::a"]), passing(&["gc::a"])]);
    let names = || Vec::from_iter(desk.files_in("report").into_keys());

    desk.succeeds("report 0.json").succeeds("report 1.json");
    assert_eq!(names(), ["gc.md", "gc.md.previous", "watch.md.previous"]);

    for _ in 0..2 {
        assert_eq!(desk.kubesem("report mistyped.json").code, 2);
        assert_eq!(names(), ["gc.md.previous"]);
    }
}

#[test]
fn files_of_the_users_in_the_folder_of_pages_are_left_alone() {
    let desk = Desk::with(&[passing(&["gc::a", "list::a", "watch::a"])]);
    let page = desk.succeeds("report 0.json").read("report/gc.md");
    let own = [("copy.md", &*page), ("watch.md", "mine"), ("list.md.previous", "mine too")];
    fs::remove_file(desk.path("report/list.md")).unwrap();
    for (name, content) in own {
        fs::write(desk.path("report").join(name), content).unwrap();
    }

    for _ in 0..3 {
        assert_has(&desk.succeeds("report 0.json").read("report.md"), "(report/watch.2.md)");
    }

    for (name, content) in own {
        assert_eq!(desk.read(&format!("report/{name}")), content);
    }
}

#[test]
fn a_file_that_has_the_folders_name_is_left_alone() {
    let desk = Desk::with(&[passing(&["gc::a"])]);
    fs::write(desk.path("report"), "mine").unwrap();

    assert_has(&desk.succeeds("report 0.json").read("report.md"), "(report.2/gc.md)");

    assert_has(&desk.read("report.2/gc.md"), "### gc::a");
    assert_eq!(desk.read("report"), "mine");
}
