//! However much a server or a sample holds, memory and output stay small, and the results open.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Cluster, CommandExt as _, KUBESEM, Reply, Sandbox, Toy};

/// `kubesem`, which is aborted if it allocates more than 1 GiB.
fn in_a_gibibyte(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command("sh");
    command.args(["-c", r#"ulimit -d 1048576 && exec "$0" "$@""#, KUBESEM]);
    command.args(arguments.split_whitespace());
    command
}

#[track_caller]
fn assert_results_are_small_and_open(sandbox: &Sandbox) {
    let size = fs::metadata(sandbox.path("reports/latest/results.json")).unwrap().len();
    assert!(size < 16 << 20, "results.json has {size} bytes");
    in_a_gibibyte(sandbox, "report reports/latest/results.json --out again").exits(0);
}

#[test]
fn long_lists_end_in_a_short_report() {
    for (length, complaint) in [(15_000, "more lines are cut"), (200_000, "replies are too large")]
    {
        let item = |n| json!({"metadata": {"name": format!("item-{n}")}});
        let list = json!({"items": (0..length).map(item).collect::<Value>()}).to_string();
        let server = Toy::serve_unless(move |request| {
            let path = request.line.split('?').next().unwrap_or_default();
            let is_a_list = path.starts_with("GET") && path.ends_with("/configmaps");
            is_a_list.then(|| Reply::new(200, list.clone()))
        });
        let sandbox = Sandbox::new();
        let arguments = format!("run list@configmaps --without kubectl --server {}", server.url);

        let run = in_a_gibibyte(&sandbox, &arguments).exits(1);

        assert!(run.stdout_has(complaint).stdout.lines().count() < 5000);
        assert_results_are_small_and_open(&sandbox);
    }
}

#[test]
fn large_samples_leave_results_that_open() {
    let data: Value = (0..8000).map(|n| (format!("key-{n}"), json!("x".repeat(80)))).collect();
    let sample =
        |kind| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "a"}, "data": data});
    let sandbox = Sandbox::new();
    sandbox.write("s.json", &json!([sample("ConfigMap"), sample("Secret")]).to_string());

    let run = Cluster::shared().run_as_kept(&sandbox, "@samples --sample s.json").exits(0);

    run.stdout_has("2 passed").stdout_has("Give a smaller one too");
    assert_results_are_small_and_open(&sandbox);
}
