//! `--baseline`, `--update-baseline` and `--rerun-failed`.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use serde_json::json;

use crate::support::checks::{OBSERVED, PLAIN, SLOW};
use crate::support::{Cluster, CommandExt as _, Front, Reply, Sandbox};

/// What goes wrong on [`broken`].
const FAILS: &str = "gc::foreground::owner-waits-for-blocking-dependents";
const DIFFERS: &str = "storage::encoding::protobuf-is-wrapped-in-an-envelope";

fn broken() -> Cluster {
    Cluster::with_flag(
        "--enable-garbage-collector=false --apiserver-flag=--storage-media-type=application/json",
    )
}

fn entry(check: &str, more: &str) -> String {
    format!("[[known]]\ncheck = \"{check}\"\nreason = \"We <b>mean</b> to.\"\n{more}\n")
}

#[test]
fn what_is_listed_still_runs_and_is_known_in_every_format() {
    let (cluster, sandbox) = (broken(), Sandbox::new());
    let run = || {
        cluster.run_as_kept(&sandbox, &format!("{FAILS} {DIFFERS} {PLAIN} --strict --baseline b"))
    };
    let link = "https://example.com/bugs/1";
    let of_gc = entry("gc::foreground", &format!("link = \"{link}\""));

    sandbox.write("b", &(of_gc.clone() + &entry(DIFFERS, "kubernetes = \"<1.30\"")));
    run().exits(1).stdout_has("1 passed, 0 failed, 1 differed, 1 known");

    sandbox.write("b", &(of_gc + &entry(DIFFERS, "kubernetes = \">=v1.30\"\nflaky = true")));
    let verbose = run().arg("--verbose").exits(0);
    verbose.stdout_has("1 passed, 0 failed, 2 known").stderr_has(&format!("known {FAILS}"));
    let results = sandbox.results();
    let listed = json!({"entry": "gc::foreground", "was": "fail", "flaky": false});
    let known = json!({"summary": "We <b>mean</b> to.", "link": link, "baseline": listed});
    assert_eq!(results.check(FAILS)["known"], known);
    assert_eq!(results.check(FAILS)["missed"]["subject"], "the status");

    let twice = "reports/latest/results.json ".repeat(2);
    sandbox.kubesem(&format!("report {twice} --out reports/latest")).exits(0);
    for name in ["report.md", "report.html", "matrix.md", "matrix.html"] {
        let page = sandbox.read(&format!("reports/latest/{name}"));
        assert!(page.contains("In the baseline") && page.contains(link), "{name}");
        assert!(!page.contains("Known bug") && !page.contains("<b>mean"), "{name}");
    }
    let junit = sandbox.read("reports/latest/junit.xml");
    assert!(junit.contains("known: We &lt;b&gt;mean") && !junit.contains("<failure"), "{junit}");
}

#[test]
fn an_entry_that_matches_nothing_or_only_what_passed_fails_the_run() {
    let sandbox = Sandbox::new();
    let run = || Cluster::shared().run_as_kept(&sandbox, &format!("{PLAIN} --baseline b"));

    // Not run, not all run, flaky, and for another release.
    let (flaky, old) = (entry(PLAIN, "flaky = true"), entry(PLAIN, "kubernetes = \"1.29\""));
    sandbox.write("b", &[entry(OBSERVED, ""), entry("patch", ""), flaky, old].concat());
    run().exits(0);

    let excuses = "flaky = true\nkubernetes = \"1.29\"";
    sandbox.write("b", &(entry(PLAIN, "") + &entry("wacth", excuses)));
    run()
        .exits(1)
        .stdout_has(&format!("stale baseline: b:2: `{PLAIN}` passes on Kubernetes 1.34"))
        .stdout_has("b:6: `wacth` matches no check; did you mean `watch`?")
        .stdout_has("1 passed, 0 failed, 2 stale in the baseline");
    for name in ["results.json", "report.md", "report.html", "junit.xml"] {
        assert!(sandbox.read(&format!("reports/latest/{name}")).contains("matches no check"));
    }
    assert_eq!(sandbox.read("reports/latest/junit.xml").matches("<failure").count(), 2);
}

#[test]
fn an_update_writes_what_went_wrong_and_keeps_what_people_wrote() {
    let (cluster, sandbox) = (broken(), Sandbox::new());
    let run = |flags: &str| {
        cluster.run_as_kept(&sandbox, &format!("{FAILS} {PLAIN} --baseline b {flags}"))
    };
    run("").exits(2).stderr_has("`--update-baseline` writes one");
    run("--update-baseline").exits(0).stderr_has("b: 1 added, 0 removed").stdout_has("1 known");
    let answer = "the status was 404";
    let rule = sandbox.results().check(FAILS)["statement"].as_str().unwrap().to_owned();
    let reason = format!("The server breaks this rule: {rule}");
    let new = format!("check = \"{FAILS}\"\nreason = \"{reason}\"\nanswer = \"{answer}\"\n");
    assert!(sandbox.read("b").ends_with(&new), "{}", sandbox.read("b"));
    run("").exits(0);

    let kept = format!("# Not run today.\n{}", entry("watch", "# Ask Kim."));
    let stale = entry(PLAIN, "flaky = false # Since May.") + &entry(&format!("{PLAIN}::"), "");
    sandbox.write("real", &format!("# Our server.\n{stale}{kept}"));
    fs::remove_file(sandbox.path("b")).unwrap();
    symlink("real", sandbox.path("b")).unwrap();
    run("--update-baseline")
        .exits(0)
        .stderr_has("1 added, 2 removed")
        .stderr_has(&format!("added `{FAILS}`"))
        .stderr_has(&format!("removed `{PLAIN}`, which passes. Its reason was: We <b>mean</b>"));
    let updated = format!("# Our server.\n# Since May.\n\n{kept}\n[[known]]\n{new}");
    assert_eq!(sandbox.read("real"), updated);

    run("--update-baseline").exits(0).stderr_has("0 added, 0 removed");
    assert_eq!(sandbox.read("real"), updated);
}

#[test]
fn an_update_keeps_the_entries_that_it_could_not_judge() {
    let sandbox = Sandbox::new();
    let of_a_sample = entry("sample::objects::nightly@backups", "");
    let text = [of_a_sample, entry("wacth", ""), entry(SLOW, "")].concat();
    sandbox.write("b", &text);

    Cluster::shared()
        .run_as_kept(&sandbox, &format!("{PLAIN} {SLOW} --baseline b --update-baseline"))
        .exits(1)
        .stdout_has("matches no check; it takes `--sample`")
        .stdout_has("did you mean `watch`?");

    assert_eq!(sandbox.read("b"), text);
}

#[test]
fn a_recorded_entry_excuses_only_the_answer_that_it_was_recorded_for() {
    let (status, sandbox) = (Arc::new(AtomicU16::new(400)), Sandbox::new());
    let refusal = Arc::clone(&status);
    let (_proxy, real) = Cluster::shared().proxy("");
    // Each patch after the first gets 404.
    let server = Front::meddling(&real, move |request| {
        let is_a_heartbeat = request.line.contains("/configmaps/kubesem-");
        (request.line.starts_with("PATCH")
            && request.line.contains("/configmaps/")
            && !is_a_heartbeat)
            .then(|| Reply::new(refusal.swap(404, Ordering::SeqCst), ""))
    });
    let run = |flags: &str| {
        sandbox.kubesem(&format!("run {PLAIN} --server {} --baseline b {flags}", server.url))
    };
    run("--update-baseline").exits(0);
    let recorded = sandbox.read("b");

    run("").exits(1).stdout_has("now goes wrong in another way: the status was 404");
    assert_eq!(sandbox.results().outcome(PLAIN), "fail");

    status.store(400, Ordering::SeqCst);
    run("--repeat 2").exits(1).stdout_has("the status was 404");

    let change = "from `the status was 400` to `the status was 404`";
    run("--update-baseline").exits(0).stderr_has(change).stdout_has("1 known");
    assert_eq!(sandbox.read("b"), recorded.replace("400", "404"));

    sandbox.write("b", &entry(PLAIN, ""));
    run("--update-baseline").exits(0);
    assert_eq!(sandbox.read("b"), entry(PLAIN, ""));
}

#[test]
fn a_baseline_of_an_earlier_release_still_excuses_and_is_not_rewritten() {
    let (cluster, sandbox) = (broken(), Sandbox::new());
    let stored = include_str!("../stored/baseline.toml");
    sandbox.write("b", stored);
    let arguments = format!("{FAILS} {DIFFERS} --strict --baseline b --update-baseline");

    cluster.run_as_kept(&sandbox, &arguments).exits(0).stdout_has("0 failed, 2 known");

    assert_eq!(sandbox.read("b"), stored);
}

#[test]
fn a_baseline_from_results_at_hand_is_that_of_an_update() {
    let (cluster, sandbox) = (broken(), Sandbox::new());
    let run = |flags: &str| {
        cluster.run_as_kept(&sandbox, &format!("{FAILS} {DIFFERS} {PLAIN} --strict {flags}"))
    };
    run("").exits(1);

    sandbox.kubesem("baseline b reports/latest/results.json").exits(0).stderr_has("b: 2 added");

    assert!(sandbox.read("b").contains("The server differs from upstream in this: "));
    run("--baseline b").exits(0).stdout_has("1 passed, 0 failed, 2 known");
    run("--baseline c --update-baseline").exits(0);
    assert_eq!(sandbox.read("b"), sandbox.read("c"));
}

#[test]
fn a_huge_baseline_is_read_whole_and_printed_in_part_or_refused_at_once() {
    let sandbox = Sandbox::new();
    let run = || {
        Cluster::shared().run_as_kept(&sandbox, &format!("{PLAIN} --baseline b --update-baseline"))
    };
    let typos: String = (0..4000).map(|number| entry(&format!("wacth-{number}"), "")).collect();
    sandbox.write("b", &(entry(PLAIN, "").repeat(2000) + &typos));

    let finished = run().exits(1);

    finished.stderr_has("removed 1980 more").stdout_has("stale baseline: 3980 more");
    assert_eq!(finished.stdout.matches("did you mean").count(), 10);
    assert!(finished.to_string().len() < 20_000, "{finished}");
    assert!(sandbox.read("b").trim() == typos.trim());
    assert_eq!(sandbox.results()["staleEntries"][3999]["line"], 4 * 3999 + 2);

    sandbox.write("b", &typos.repeat(6));
    run().exits(2).stderr_has("b is larger than 1 MiB");
}

#[test]
fn a_matrix_narrows_an_entry_to_the_releases_that_need_it() {
    let sandbox = Sandbox::for_booting();
    // 1.29 does not run this one, so its entry may still be needed there.
    let recent = crate::support::checks::RECENT;
    sandbox.write("b", &(entry(recent, "kubernetes = \"<=1.34\" # Old.") + &entry(PLAIN, "")));
    let mut matrix = sandbox.kubesem(&format!("matrix {PLAIN} {recent} --cluster local --out m"));
    matrix.args(["--kubernetes=1.29,1.34", "--baseline=b", "--update-baseline"]);

    matrix.envs(Cluster::users_environment()).exits(0).stderr_has("1 removed, 1 narrowed");

    assert_eq!(sandbox.read("b"), entry(recent, "kubernetes = \"<1.34\" # Old.") + "\n");
    assert!(!sandbox.read("m/v1.34.3/results.json").contains("staleEntries"));
}

#[test]
fn a_rerun_takes_only_what_went_wrong() {
    let (cluster, sandbox) = (broken(), Sandbox::new());
    let rerun = |cluster: &Cluster, more: &str| {
        cluster.run_as_kept(&sandbox, &format!("--rerun-failed first/results.json {more}"))
    };
    cluster.run_as_kept(&sandbox, &format!("{FAILS} {DIFFERS} {PLAIN} --out first")).exits(1);

    rerun(&cluster, "").exits(1).never_says("--rerun-failed");
    assert_eq!(sandbox.results().ids(), [FAILS, DIFFERS]);
    rerun(&cluster, "--skip gc").exits(0);
    assert_eq!(sandbox.results().ids(), [DIFFERS]);
    rerun(&cluster, "patch").exits(2).stderr_has("none of the selected checks went wrong");

    let first = sandbox.read("first/results.json");
    sandbox.write("first/results.json", &first.replace(FAILS, "gc::renamed"));
    rerun(&cluster, "").exits(2).stderr_has("`gc::renamed` went wrong");

    sandbox.write("first/results.json", &first);
    rerun(Cluster::shared(), "").exits(0).stdout_has("2 passed");
    let mut again =
        Cluster::shared().run_as_kept(&sandbox, "--rerun-failed reports/latest/results.json");
    again.exits(2).stderr_has("nothing went wrong");
}

#[test]
fn a_wrong_baseline_is_refused_with_its_line_and_left_alone() {
    let sandbox = Sandbox::new();
    for (text, complaint) in [
        ("gc::orphan\n".to_owned(), "b:1: "),
        ("\n[[known]]\ncheck = \"gc\"\n".to_owned(), "b:2: missing field `reason`"),
        (entry("gc", "flakey = true"), "b:4: unknown field `flakey`"),
        (entry("gc", "kubernetes = 1.30"), "b:4: put the releases in quotes"),
        (entry("gc", "kubernetes = \"1.29-1.31\""), "b:4: `1.29-1.31` is no range"),
        (entry("gc", "answer = 400"), "b:4: the answer must be a string or a list"),
        (entry("gc", "answer = []"), "b:4: the answer must be a string or a list"),
        (entry("gc", "link = \"see the wiki\""), "b:4: the link must be a URL"),
        (entry("gc", "").replace("We <b>mean</b> to.", " "), "b:3: the reason is empty"),
        ("known = [{check = \"gc\", reason = \"a\"}]".to_owned(), "a [[known]] heading"),
    ] {
        sandbox.write("b", &text);
        sandbox
            .kubesem("run --cluster local --baseline b --update-baseline")
            .exits(2)
            .stderr_has(complaint);
        assert_eq!(sandbox.read("b"), text);
    }
}

#[test]
fn an_entry_about_samples_pins_the_fields_and_outlives_a_run_on_others() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    let run = |rest: &str, flags: &str| {
        sandbox.write(
            "s",
            &format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, {rest}}}"),
        );
        cluster.run_as_kept(&sandbox, &format!("sample --sample s --baseline b {flags}"))
    };
    run("dta: {}", "--update-baseline").exits(0);
    run("date: {}", "").exits(1).stdout_has("in another way: it was refused (400): date");

    sandbox.write("b", &entry("sample::objects", ""));
    run("data: {}", "--update-baseline").exits(0);
    assert_eq!(sandbox.read("b"), entry("sample::objects", ""));
}
