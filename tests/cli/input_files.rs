//! Input files as people save them, and ones that would take all time or memory.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::checks::PLAIN;
use crate::support::{Cluster, CommandExt as _, KUBESEM, Sandbox};

const A: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: a\n";
const B: &str = r#"{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "b"}}"#;
const HISTORY: &str = r#"{"kubesemHistory":1,"target":"é","seed":1,"collections":["configmaps"],"promptnessMs":10000,"etcd":false}
[1,{"call":{"id":1,"client":0,"server":0,"collection":0,"request":{"get":{"key":3,"stale":false}}}}]
[2,{"reply":{"to":1,"answer":"missing"}}]
"#;

/// The flags that take a file.
const READERS: [&str; 4] = ["--baseline", "--sample", "--kubeconfig", "--rerun-failed"];

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn samples_are_the_same_however_they_were_saved() {
    let sandbox = Sandbox::new();
    let list = |flags: &str| sandbox.kubesem(&format!("list sample {flags}")).exits(0).stdout;
    let clean = format!("{A}---\n{B}\n");
    sandbox.write("clean", &clean);
    let expected = list("--sample clean");
    assert_eq!(expected.lines().count(), 2);

    let a = B.replace("\"b\"", "\"a\"");
    let bare = "items: [{metadata: {name: a}}, {metadata: {name: b}}]";
    for saved in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        utf16(&clean),
        format!("# Source\n---\n---\n{A}...\n--- # none\n# here\n---\n{B}\n---").into_bytes(),
        format!("apiVersion: v1\nkind: List\nitems:\n- {a}\n- {B}").into_bytes(),
        format!("apiVersion: v1\nkind: ServiceAccountList\n{bare}").into_bytes(),
        format!("[\n\t{a},\n\t{B}\n]").into_bytes(),
        format!("{a}\n{B}\n").into_bytes(),
    ] {
        fs::write(sandbox.path("saved"), &saved).unwrap();
        assert_eq!(list("--sample saved"), expected, "{}", String::from_utf8_lossy(&saved));
    }

    sandbox.write("folder/a.YML", A);
    sandbox.write("folder/more/b.json", B);
    for other in ["folder/README.md", "folder/kustomization.yaml", "folder/.git/x.yaml"] {
        sandbox.write(other, "resources: [a.YML]");
    }
    symlink("..", sandbox.path("folder/more/loop")).unwrap();
    assert_eq!(list("--sample folder --sample folder/a.YML"), expected);
}

#[test]
fn a_wrong_sample_is_refused_with_its_file_and_line() {
    let sandbox = Sandbox::new();
    let crd = include_str!("../../examples/samples/backups.crd.yaml");
    for (text, complaint) in [
        (format!("{A}---\nkind: Pod\n"), "s:6: this is no Kubernetes object"),
        (format!("{A}\tlabels: {{}}\n"), "s:4: while scanning a plain scalar, found a tab"),
        (
            format!("{A}  annotations: {{kubesem.test/expect: no}}"),
            "s:1: `kubesem.test/expect` must be",
        ),
        (A.replace("name: a", "name: 7"), "s:1: this ServiceAccount needs a `metadata.name`"),
        (A.replace("v1", "../v1"), "s:1: `../v1` is no apiVersion"),
        (format!("[{B}, 7]"), "s:1, item 2: this is no Kubernetes object"),
        (crd.replace("name: backups.", "name: backup."), "must be named `backups.example.com`"),
        (format!("{crd}---\n{}", crd.replace("7", "8")), "Backup is defined otherwise at s:1"),
        ("# Nothing.\n---\n".to_owned(), "there is no object in s"),
    ] {
        sandbox.write("s", &text);
        sandbox.kubesem("run --cluster local --sample s").exits(2).stderr_has(complaint);
    }
    fs::write(sandbox.path("s"), b"a: 1\nb: caf\xe9").unwrap();
    sandbox.kubesem("run --cluster local --sample s").exits(2).stderr_has("s:2: this is not UTF-8");
    sandbox
        .kubesem("run --cluster local --sample absent")
        .exits(2)
        .stderr_has("cannot read absent");
    sandbox.kubesem("run @samples --cluster local").exits(2).stderr_has("it takes `--sample`");
}

#[test]
fn a_kubeconfig_a_baseline_and_results_may_come_from_windows() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    for name in ["ca.crt", "admin.crt", "admin.key"] {
        sandbox.write(&format!("elsewhere/pki/{name}"), &cluster.file(name));
    }
    let real: serde_json::Value = serde_json::from_str(&cluster.file("kubeconfig")).unwrap();
    let server = &real["clusters"][0]["cluster"]["server"];
    let kubeconfig = format!(
        "# Mine\n---\ncurrent-context: a\ncontexts: [{{name: a, context: {{cluster: a, user: a}}}}]\n\
         clusters: [{{name: a, cluster: {{server: {server}, certificate-authority: pki/ca.crt}}}}]\n\
         users: [{{name: a, user: {{client-certificate: ./pki/admin.crt, client-key: pki/admin.key}}}}]\n---\n"
    );
    let baseline = format!("[[known]]\ncheck = '{PLAIN}'\nreason = 'é'\nkubernetes = 'v1.34'\n");

    for save in [utf16, |text: &str| format!("\u{feff}{text}").into_bytes()] {
        let write =
            |name, text: &str| fs::write(sandbox.path(name), save(&text.replace('\n', "\r\n")));
        write("elsewhere/config", &kubeconfig).and(write("b", &baseline)).unwrap();
        let run = format!(
            "run {PLAIN} --kubeconfig elsewhere/config --baseline b --server-version v1.34"
        );
        sandbox.kubesem(&run).exits(1).stdout_has("1 passed, 0 failed, 1 stale");

        write("results.json", &sandbox.read("reports/latest/results.json")).unwrap();
        sandbox.kubesem("diff results.json reports/latest/results.json").exits(0);
    }
}

#[test]
fn a_stream_without_end_is_refused_by_every_reader() {
    let sandbox = Sandbox::new();
    for flag in READERS {
        let piped = format!(r#"yes '# more' | "$0" run {flag} /dev/stdin"#);
        sandbox
            .command("sh")
            .args(["-c", &piped, KUBESEM])
            .exits(2)
            .stderr_has("MiB, the limit for");
        sandbox.kubesem(&format!("run {flag} /dev/zero")).exits(2).stderr_has("MiB, the limit for");
    }
}

#[test]
fn a_history_may_come_from_windows_or_through_a_pipe() {
    let sandbox = Sandbox::new();
    let check = |file| sandbox.kubesem(&format!("stress --check {file}"));
    let piped = |writer| {
        let mut shell = sandbox.command("sh");
        shell.args(["-c", &format!(r#"{writer} | "$0" stress --check /dev/stdin"#), KUBESEM]);
        shell
    };
    sandbox.write("clean", HISTORY);
    let expected = check("clean").exits(3).stdout_has("1 operation").stdout.clone();

    let windows = HISTORY.replace('\n', "\r\n") + "\r\n";
    for saved in
        [format!("\u{feff}{HISTORY}").into(), format!("{HISTORY}\n").into(), utf16(&windows)]
    {
        fs::write(sandbox.path("saved"), saved).unwrap();
        assert_eq!(check("saved").exits(3).stdout, expected);
    }
    assert_eq!(piped("cat saved").exits(3).stdout, expected);
    piped("(cat clean; yes '')").exits(2).stderr_has("beyond the limit of 1000 blank lines");
    check("/dev/zero").exits(2).stderr_has("/dev/zero:1: the line is too long");
}

#[test]
fn tiny_maps_are_refused_before_they_fill_the_memory() {
    let sandbox = Sandbox::new();
    let maps = r#"{"":{"":0}},"#.repeat(1_390_000);
    let list = r#"ulimit -d 1048576 && exec "$0" list --sample f"#;
    for text in [format!("[{maps}0]"), maps.replace(',', "\n"), format!("# YAML\n[{maps}0]")] {
        sandbox.write("f", &text);
        let run = sandbox.command("sh").args(["-c", list, KUBESEM]).exits(2);
        run.stderr_has("beyond the limit of 1000000 values");
    }
}

#[test]
fn samples_are_limited_one_by_one_and_together() {
    let sandbox = Sandbox::new();
    let with = |field: &str| B.replacen('{', &format!(r#"{{"field": {field}, "#), 1);
    let zeros = |count| with(&format!("[{}0]", "0,".repeat(count)));
    let refusal = |complaint| _ = sandbox.kubesem("list --sample f").exits(2).stderr_has(complaint);

    sandbox.write("f/0.json", &with(&format!("\"{}\"", "x".repeat(3 << 20))));
    refusal("f/0.json:1: ServiceAccount `b` is larger than 3 MiB");
    sandbox.write("f/0.json", &zeros(10_000));
    refusal("f/0.json:1: ServiceAccount `b` is beyond the limit of 10000 values");

    let crd = include_str!("../../examples/samples/backups.crd.yaml");
    let crd = |count| format!("{crd}zeros: [{}]", "0,".repeat(count));
    sandbox.write("f/0.json", &crd(90_000));
    refusal("`backups.example.com` is beyond the limit of 90000 values");
    sandbox.write("f/0.json", &crd(89_000));
    let numbers = |n: usize| with(&format!("{:?}", Vec::from_iter(n * 9_000..(n + 1) * 9_000)));
    (10..32).for_each(|n| _ = sandbox.write(&format!("f/{n}.json"), &numbers(n)));
    sandbox.kubesem("list --sample f").exits(0);
    sandbox.write("f/32.json", &numbers(32));
    refusal("f/32.json:1: with this, the samples are beyond the limit of 200000 different");
    (1..10).for_each(|n| _ = sandbox.write(&format!("f/0{n}.json"), &crd(89_000)));
    refusal("with this, and any aliases written out, the input is beyond the limit");

    let of_kind = |n| B.replace("ServiceAccount", &format!("Kind{n}"));
    for (text, limit) in
        [(B.repeat(20_001), "20000 objects"), ((0..1001).map(of_kind).collect(), "1000 kinds")]
    {
        sandbox.write("many", &text);
        sandbox.kubesem("list --sample many").exits(2).stderr_has(limit);
    }
}

#[test]
fn the_reply_to_the_largest_sample_is_read() {
    let sandbox = Sandbox::new();
    let keys: String = (0..9_990).map(|n| format!("  k{n}: ''\n")).collect();
    sandbox.write("f", &format!("{}data:\n{keys}", A.replace("ServiceAccount", "ConfigMap")));
    Cluster::shared().run_as_kept(&sandbox, "sample --sample f").exits(0).stdout_has("1 passed");
}

#[test]
fn a_pem_file_has_a_limit_too() {
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    let [url, ..] = cluster.etcd_flags();
    fs::File::create(sandbox.path("huge")).unwrap().set_len(2 << 20).unwrap();
    let run = cluster.run_as_existing(&sandbox, &format!("{PLAIN} {url} --etcd-ca huge")).exits(2);
    run.stderr_has("huge is larger than 1 MiB, the limit for a PEM file");
}

#[test]
fn nesting_and_aliases_beyond_the_limits_are_refused() {
    let sandbox = Sandbox::new();
    let level = |n: usize| format!("l{n}: &l{n} [{}]\n", format!("*l{}, ", n - 1).repeat(9));
    let laughs = format!("l0: &l0 ha\n{}", (1..12).map(level).collect::<String>());
    let echoes = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a, ".repeat(10_000));
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let indented: String = (0..200).map(|n| format!("{}a:\n", " ".repeat(n))).collect();

    for text in [laughs, echoes, deep.clone(), indented] {
        sandbox.write("f", &text);
        for flag in ["--sample", "--kubeconfig"] {
            sandbox.kubesem(&format!("run {flag} f")).exits(2).stderr_has("beyond the limit of");
        }
    }
    sandbox.write("f", &format!("known = {deep}"));
    sandbox.kubesem("run --baseline f").exits(2).stderr_has("f:1: ");
    let observed =
        format!(r#"{{"schemaVersion": 1, "checks": [{{"observations": {{"a": {deep}}}}}]}}"#);
    sandbox.write("f", &observed);
    sandbox.kubesem("report f").exits(2).stderr_has("the limit of 128 levels is exceeded");
}
