//! The matrix, and the pages that are committed.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::{Value, json};

use crate::support::{Desk, PLAIN, assert_has, check, new, new_again, old};

const LARGEST_PAGE: usize = 400_000;

/// Each Markdown page in `folder` or below it, by its path from there.
fn pages(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), PathBuf::from(entry.file_name()));
        if path.is_dir() {
            found.extend(pages(&path).into_iter().map(|(below, page)| (name.join(below), page)));
        } else if name.extension().is_some_and(|it| it == "md") {
            found.insert(name, fs::read_to_string(path).unwrap());
        }
    }
    found
}

/// The pages in `reports/`, less those of the runs that git ignores there.
fn committed_pages() -> BTreeMap<PathBuf, String> {
    let mut pages = pages(&Path::new(env!("CARGO_MANIFEST_DIR")).join("reports"));
    pages.retain(|path, _| !path.starts_with("latest"));
    assert!(pages.contains_key(Path::new("matrix.md")));
    pages
}

#[test]
fn differences_come_first_and_each_comes_once() {
    let page =
        Desk::with(&[new(), old()]).succeeds("report 0.json 1.json --out .").read("matrix.md");
    let (differences, _) = page.split_once("## Known bugs").unwrap();

    assert_has(differences, "| Question or rule | 1.29 | 1.34 |");
    assert_has(differences, "| 500 (known) | **504 (pass)** |");
    assert_has(differences, "give for a Container's `env`?");
    assert_eq!(differences.matches("exact-future-version-is-too-large").count(), 1);
    assert_eq!(differences.matches("v1 Endpoints is deprecated").count(), 1);
    // 1.29 skips this check, and stops before it can look for a blueprint.
    assert!(!differences.contains("needs-not-older-than") && !differences.contains("blueprint"));
}

#[test]
fn each_row_is_under_the_worst_of_its_changes() {
    let mut reverted = old();
    reverted["target"]["kubernetes"] = json!("1.35.0");
    let desk = Desk::with(&[old(), new(), reverted]);
    let heading_over = |name: &str, mark: &str| {
        let page = desk.read(name);
        let above = page.split_once("sendInitialEvents=true");
        above.unwrap().0.rsplit_once(mark).unwrap().1.lines().next().unwrap().to_owned()
    };

    desk.succeeds("report 0.json 1.json --out .");
    assert_eq!(heading_over("matrix.md", "## "), "What is new");
    assert_eq!(heading_over("matrix.html", "<h2>"), "What is new</h2>");

    desk.succeeds("report 0.json 1.json 2.json --out .");
    assert_eq!(heading_over("matrix.md", "## "), "What breaks");
    assert_eq!(heading_over("matrix.html", "<h2>"), "What breaks</h2>");
}

#[test]
fn each_upgrade_lists_its_own_changes() {
    let mut next = new_again();
    next["target"]["kubernetes"] = json!("1.35.0");
    let desk = Desk::with(&[old(), new(), next]);
    let page = desk.succeeds("report 0.json 1.json 2.json --out .").read("matrix.md");

    let (_, steps) = page.split_once("### 1.29 → 1.34").unwrap();
    let (_, new) = steps.split_once("What is new:").unwrap();
    assert_has(new, "`sendInitialEvents=true`? 422 → **200**");
    assert_has(&page, "| [1.34 → 1.35](#134--135) | 0 | 0 | 0 | 0 |");
    assert_has(steps, "### 1.34 → 1.35\n\nNothing that these checks can see.");
}

#[test]
fn runs_of_one_release_get_columns_of_their_own() {
    let desk = Desk::with(&[new(), new_again()]);
    let page = desk.succeeds("report 0.json 1.json --out .").read("matrix.md");
    assert_has(&page, "The answers were the same everywhere.");
    assert_has(&page, "| Suite | 1.34 (run 1) | 1.34 (run 2) |");
}

#[test]
fn new_runs_give_the_same_reference() {
    let desk = Desk::with(&[old(), new(), new_again()]);
    desk.succeeds("report --reference 0.json 1.json --out a");
    desk.succeeds("report --reference 2.json 0.json --out b");

    let [a, b] = ["a", "b"].map(|folder| pages(&desk.path(folder)));
    assert!(a.keys().eq(b.keys()));
    a.iter().for_each(|(path, page)| assert_eq!(*page, b[path], "{path:?}"));
    for name in ["reference.json", "exchanges.json"] {
        assert_eq!(desk.read(&format!("a/{name}")), desk.read(&format!("b/{name}")), "{name}");
    }
    assert_has(&desk.read("a/suites/resource-version/conflicts.md"), "← 409 Conflict");
}

#[test]
fn no_committed_page_is_too_large_or_cut_short() {
    for (path, page) in committed_pages() {
        assert!(page.len() < LARGEST_PAGE, "{path:?} has {} bytes", page.len());
        assert!(!page.contains("This is cut short by"), "{path:?}");
    }
}

#[test]
fn each_link_between_the_reference_pages_leads_to_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|c| c.is_alphanumeric() || "-_ ".contains(*c));
        kept.collect::<String>().trim_start().to_lowercase().replace(' ', "-")
    };
    let link = Regex::new(r"\]\(((?:\.\./)*)([\w./-]+\.md)?(?:#([\w-]+))?\)").unwrap();
    let (pages, mut followed) = (committed_pages(), 0);
    for (path, page) in pages.iter().filter(|(_, page)| page.contains("report --reference`")) {
        for found in link.captures_iter(page) {
            let folder = path.ancestors().nth(1 + found[1].len() / "../".len()).unwrap();
            let target = found.get(2).map_or(path.clone(), |name| folder.join(name.as_str()));
            let lines = pages.get(&target).map_or("", String::as_str).lines();
            let mut anchors = lines.filter(|line| line.starts_with('#')).map(anchor);
            let is_there = anchors.any(|it| found.get(3).is_none_or(|to| to.as_str() == it));
            assert!(is_there, "{path:?} links to {}", &found[0]);
            followed += 1;
        }
    }
    assert!(followed > 1000, "only {followed} links were found");
}

#[test]
fn no_page_is_too_large_whatever_a_server_says() {
    let verbose = |mut run: Value, word: &str| {
        let plain = check(&mut run, PLAIN).clone();
        let copy = |number| {
            let mut check = plain.clone();
            check["id"] = json!(format!("crd::unknown-fields::number-{number}"));
            check["observations"] = json!({"said": format!("{number} {}", word.repeat(500))});
            check
        };
        run["checks"] = (0..300).map(copy).collect();
        run
    };
    let desk = Desk::with(&[verbose(old(), "<a> "), verbose(new(), "<b> ")]);
    desk.succeeds("report 0.json 1.json --out .");
    desk.succeeds("report --reference 0.json 1.json --out reference");

    let mut pages = pages(&desk.path(""));
    pages.insert("diff".into(), desk.kubesem("diff 0.json 1.json --format markdown").stdout);
    pages.iter().for_each(|(path, page)| assert!(page.len() < LARGEST_PAGE, "{path:?}"));
    for name in
        ["diff", "matrix.md", "reference/v1.34.md", "reference/suites/crd/unknown-fields.md"]
    {
        assert!(pages[Path::new(name)].contains("This is cut short by"), "{name}");
    }
    assert_has(&pages[Path::new("matrix.md")], "## What was tested");
}

#[test]
fn coverage_maps_each_section_to_its_rules_or_a_reason() {
    let desk = Desk::with(&[new()]);
    desk.succeeds("report --reference 0.json --out .");
    let page = desk.read("coverage.md");
    let row = |anchor: &str| page.lines().find(|line| line.contains(anchor)).unwrap();

    let rule = "[finalizers::life-cycle::pending-delete-is-answered-with-accepted](suites/finalizers/life-cycle.md#";
    assert_has(row("/#how-finalizers-work)"), rule);
    assert_eq!(page.matches(rule).count(), 1);
    assert_has(row("/#service-reference)"), "**Not covered.**");
    assert_has(row("/#advanced-topics)"), "Only a heading.");
    assert_has(row("/#version-priority)"), "None in these runs.");
    assert_has(row("/update-api-object-kubectl-patch/)"), "[patch](suites/patch.md)");
    assert_has(&desk.read("matrix.md"), "[coverage](coverage.md)");
}

#[test]
fn a_reference_takes_only_one_sound_run_of_each_release() {
    let (mut cut_short, mut in_error) = (new(), new());
    cut_short["complete"] = json!(false);
    check(&mut in_error, PLAIN)["outcome"] = json!("error");
    let desk = Desk::with(&[new(), cut_short, in_error]);

    for (files, why) in
        [("0.json 0.json", "one run of"), ("1.json", "whole runs"), ("2.json", PLAIN)]
    {
        let output = desk.kubesem(&format!("report --reference {files} --out ."));
        assert_eq!(output.code, 2);
        assert_has(&output.stderr, why);
    }
    assert!(!desk.path("reference.json").exists());
}

#[test]
fn runs_that_share_no_check_are_not_said_to_agree() {
    let mut other = new_again();
    other["checks"] = json!([]);
    let desk = Desk::with(&[new(), other]);
    let page = desk.succeeds("report 0.json 1.json --out .").read("matrix.md");
    assert_has(&page, "so nothing was compared");
}
