//! What a run writes, and what it shows while it runs.

use crate::support::checks::{GETS_A_WARNING, OBSERVED, PLAIN};
use crate::support::{Cluster, CommandExt as _, KUBESEM, Sandbox};

#[test]
fn results_have_the_fields_that_scripts_rely_on() {
    let sandbox = Sandbox::new();
    Cluster::shared().run_as_kept(&sandbox, PLAIN).exits(0);
    let results = sandbox.results();

    assert_eq!(results["schemaVersion"], 1);
    assert_eq!(results["toolVersion"], env!("CARGO_PKG_VERSION"));
    assert_eq!(results["complete"], true);

    let target = &results["target"];
    assert_eq!(target["provider"], "local");
    assert_eq!(target["profile"], "default");
    assert!(target["components"]["kube-apiserver"].as_str().unwrap().starts_with("v1."));
    assert!(target["components"]["etcd"].as_str().unwrap().starts_with("3."));
    assert!(target["flags"].as_array().unwrap().is_empty());
    assert!(target["capabilities"].as_array().unwrap().contains(&"etcd".into()));

    let check = results.check(PLAIN);
    assert_eq!(check["outcome"], "pass");
    assert_eq!(check["basis"], "documented");
    assert!(check["durationMs"].is_u64());
    assert!(check["observations"].is_object());
    let exchanges = results.steps(PLAIN, "http");
    let patch = exchanges.iter().find(|step| step["request"]["method"] == "PATCH").unwrap();
    assert_eq!(patch["response"]["status"], 200);
}

#[test]
fn a_warning_header_becomes_an_observation() {
    let sandbox = Sandbox::new();
    Cluster::shared().run_as_kept(&sandbox, GETS_A_WARNING).exits(0);

    let results = sandbox.results();
    let warning = results.check(GETS_A_WARNING)["observations"]["warnings"][0].as_str().unwrap();
    assert!(warning.contains("deprecated"), "{warning}");
}

#[test]
fn out_moves_the_reports() {
    let sandbox = Sandbox::new();

    let run = Cluster::shared().run_as_kept(&sandbox, PLAIN).arg("--out=else/where").exits(0);

    run.stdout_has("else/where/report.md");
    assert!(sandbox.read("else/where/report/patch.md").contains("A `null` removes its key"));
    assert!(sandbox.read("else/where/results.json").contains(PLAIN));
    assert!(!sandbox.path("reports").exists());
}

#[test]
fn only_verbose_progress_is_a_plain_line_for_each_check_on_standard_error() {
    let ids = format!("{PLAIN} {OBSERVED}");
    Cluster::shared().run_as_kept(&Sandbox::new(), &ids).exits(0).never_says(PLAIN);
    let ids = format!("{ids} --verbose");

    let run = Cluster::shared().run_as_kept(&Sandbox::new(), &ids).exits(0);

    run.stderr_has(&format!("pass {PLAIN} (")).stderr_has(&format!("pass {OBSERVED} ("));
    run.stdout_has("2 passed, 0 failed").never_says("\x1b").never_says("\r");
    assert!(!run.stdout.contains(PLAIN), "{run}");
}

#[test]
fn progress_is_a_bar_on_a_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("config", &Cluster::shared().file("kubeconfig"));
    let command = format!("'{KUBESEM}' run --kubeconfig config {PLAIN} {OBSERVED}");

    let run = sandbox
        .command("script")
        .args(["--quiet", "--return", "--command", &command, "/dev/null"])
        .env("TERM", "xterm")
        .exits(0);

    run.stdout_has("Checking")
        .stdout_has("] 0/2")
        .stdout_has("2 passed")
        .never_says(&format!("{PLAIN} ("));
}

#[test]
fn no_color_turns_colour_off_on_a_terminal() {
    let has_colour = |arguments: &str, no_color: &[(&str, &str)]| {
        let command = format!("'{KUBESEM}' {arguments}");
        let sandbox = Sandbox::new();
        let mut script = sandbox.command("script");
        script.args(["--quiet", "--command", &command, "/dev/null"]).env("TERM", "xterm");
        script.envs(no_color.iter().copied()).exits(0).stdout.contains('\x1b')
    };
    for arguments in [&format!("list {PLAIN}"), "--help", "list no-such-suite"] {
        assert!(has_colour(arguments, &[]), "{arguments}");
        assert!(!has_colour(arguments, &[("NO_COLOR", "1")]), "{arguments}");
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("script", &sandbox.kubesem("completions bash").exits(0).stdout);
    let complete = r#". ./script; COMP_WORDS=(kubesem "$@"); COMP_CWORD=$#
        _kubesem kubesem "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;

    for (words, whole) in [(&["self"][..], "selftest\n"), (&["run", "--rep"], "--repeat\n")] {
        let bash = sandbox.command("bash").args(["-c", complete, "bash"]).args(words).exits(0);
        assert_eq!(bash.stdout, whole);
    }
}

#[test]
fn only_the_first_findings_are_shown_in_full_unless_all_are_asked_for() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    let sample = |n: usize| {
        let key = format!("a {}", "x".repeat(n + 1));
        format!(
            "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: m{n}}}, data: {{'{key}': b}}}}\n"
        )
    };
    sandbox.write("samples.yaml", &(0..60).map(sample).collect::<String>());
    let selection = "sample::objects --sample samples.yaml";

    let brief = cluster.run_as_kept(&sandbox, selection).exits(1);
    let verbose = cluster.run_as_kept(&sandbox, selection).arg("--verbose").exits(1);

    brief.stdout_has("finding 30: ").stdout_has("The report has 30 more findings.");
    assert!(brief.stdout.lines().count() + brief.stderr.lines().count() < 300, "{brief}");
    assert_eq!([&brief, &verbose].map(|run| run.stdout.matches("\n  rerun: ").count()), [7, 60]);
}
