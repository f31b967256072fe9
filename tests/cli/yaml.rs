//! Awkward manifests, read by kubesem and by the real kubectl.

use std::process::Output;

use crate::support::{Cluster, CommandExt as _, Sandbox};

/// Values that both read, each as the rest of a block map.
const VALUES: &[&str] = &[
    "{on: a, No: b, 0644: c, 0x1F: d, 1_000: e, 1.10: f, 1e6: g, 0.00001: h, 'y': i, oN: j}",
    "[0.0, -0.0, 1e3, 1.5, .5, 1., 1e-7, 1e21, 1.2345678901234567e18, +1, 1_0.5]",
    "[0644, 0o17, 0x1f, 0b11, -010, 08, 1__0, 0_, 0x-1, 9223372036854775808]",
    "[y, N, yes, Off, yEs, tRUE, ~, Null, nULL, '', 'yes', =]",
    "[12e4567, 1.2.3, 1:30, 2024-01-02, 2001-12-14T21:59:43.10Z, inf, .5_5, ._5, _1]",
    "[!!str 1, !!int '2', !!float 3, !!bool 'on', !!null '', !!binary aGk=, !Ref 4, ! 5]",
    "a: 1\nb: 2\na: {c: 3}\na: {d: 4}",
    "base: &base {a: 1, b: 1}\nmerged:\n  a: 2\n  <<: *base\n  b: 2",
    "a: &a {k: 1}\nb: &b {k: 2, l: 2}\nfirst: {<<: [*a, *b]}\nlast: {<<: *a, <<: *b}",
    "quoted: {'<<': {a: 1}}\nvalue: <<",
    "a: &x 1\nb: *x\nc: &x on\n*x : *x",
    "kept: |+\n  a\n  ---\n\nfolded: >-\n  a\n  b\n\n   c\nlast: |\n  d",
    "doubled: |\r\r\n  a\r\r\n  b\r\r\n",
    "a: \"\\u00e9\\x41\\N\\\n  b\"\nb: 'it''s\n  here'\nc: d#e #f",
];

/// Files that both read. `$a` and `$b` stand for objects as block maps, `$A` and `$B` as JSON.
const FILES: &[&str] = &[
    "$a---# Source: chart/b.yaml\n$b",
    "$a--- \t\r\n---\r\n# Nothing.\r\n---\r\n$b---",
    "$a---\n\u{feff}$b",
    "$a---\n\u{feff}---\n$b",
    "$a...\n---\n$b...\n",
    "$A\n---\n$b",
    "$A$B",
    "# A comment.\n$A\n---\n$B",
    "{apiVersion: v1, kind: List, metadata: {name: named}, items: [$A, $B]}",
    "{apiVersion: v1, kind: List, items: null}\n---\n$a",
    "{apiVersion: v1, kind: SecretList, items: [{metadata: {name: c}}, $A]}",
    "$aitems: [$B]",
    "$aitems:\n---\n$b",
];

/// Whether kubectl takes each of these, and how kubesem's refusal starts. `$a` has four lines.
const REFUSED: &[(bool, &str, &str)] = &[
    (false, "$a--- $B", "5: kubectl allows only a comment after `---`"),
    (false, "$a----\n$b", "5: kubectl allows only a comment after `---`"),
    (false, "$ax: .inf", "5: JSON has no infinity"),
    (false, "$anull: x", "5: a key cannot be null"),
    (false, "$ax: {{ .Values.x }}", "5: a key cannot be a map or a list"),
    (false, "$a<<: [1]", "5: `<<` takes a map"),
    (false, "$ax: &x [*x]", "5: this alias is inside its anchor"),
    (false, "$ax: &x 1\n---\n$by: *x", "11: while parsing node, found unknown anchor"),
    (false, "$ax: &x.y 1\ny: *x.y", "5: kubectl allows only letters"),
    (false, "$ax: [http://host/?a=1]", "5: in brackets, text needs quotes"),
    (false, "$ax: [:8080]", "5: in brackets, text needs quotes"),
    (false, "$ax: \u{1b}[0m", "5: there is a control character"),
    (false, "$aitems: {a: 1}", "1: kubectl takes whatever has `items` for a list"),
    (false, "{apiVersion: v1, kind: List, items: [{kind: Secret}]}", "1, item 1: "),
    (false, "$aitems: [{kind: List, items: [$B]}]", "1, item 1: this has `items`"),
    (true, "$a...\n$b", "6: kubectl ignores this document"),
    (true, "$ax: [echo, done:]", "5: in brackets, text needs quotes"),
    (true, "$ax: [cat, -]", "5: plain scalar cannot start with '-'"),
    (true, "$ax: 'a\u{85}b'", "5: kubectl takes U+0085"),
    (true, "$a\u{feff}x: 1", "5: kubectl takes the byte-order mark here for part of a key"),
];

fn with_objects(template: &str) -> String {
    ["a", "b"].iter().fold(template.to_owned(), |text, name| {
        let block = format!("apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n");
        let json = format!(
            r#"{{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {{"name": "{name}"}}}}"#
        );
        text.replace(&format!("${name}"), &block)
            .replace(&format!("${}", name.to_uppercase()), &json)
    })
}

fn crd_with(example: &str) -> String {
    let head = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: things, kind: Thing}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        example:";
    format!("{head}{}", format!("\n{example}").replace('\n', "\n          "))
}

/// Saves `text` as `ours`, and what kubectl reads in it as `theirs`.
fn save(sandbox: &Sandbox, text: &str) -> Output {
    sandbox.write("ours", text);
    let mut kubectl = sandbox.command(Cluster::shared().binary("kubectl"));
    let read = kubectl.args("label --local -f ours x=y -o json".split(' ')).output().unwrap();
    sandbox.write("theirs", &String::from_utf8_lossy(&read.stdout));
    read
}

/// A run refuses two CRDs of one name unless their specs are equal, which compares the readings.
#[test]
fn values_mean_what_they_do_to_kubectl() {
    let sandbox = Sandbox::new();
    let both = || sandbox.kubesem("list sample --sample ours --sample theirs");
    for value in VALUES {
        assert!(save(&sandbox, &crd_with(value)).status.success(), "{value}");
        let ours = both().output().unwrap();
        assert!(ours.status.success(), "{value}: {}", String::from_utf8_lossy(&ours.stderr));
    }

    save(&sandbox, &crd_with("count: 7"));
    let seven = sandbox.read("theirs");
    sandbox.write("ours", &seven.replace(": 7", ": 7.0"));
    both().exits(0);
    sandbox.write("ours", &seven.replace(": 7", ": 7.5"));
    both().exits(2).stderr_has("is defined otherwise");
}

#[test]
fn a_file_has_the_objects_that_kubectl_finds_in_it() {
    let sandbox = Sandbox::new();
    let list = |file| sandbox.kubesem(&format!("list sample --sample {file}")).exits(0).stdout;
    for file in FILES {
        assert!(save(&sandbox, &with_objects(file)).status.success(), "{file}");
        assert_eq!(list("ours"), list("theirs"), "{file}");
    }
}

#[test]
fn what_is_not_read_as_kubectl_reads_it_is_refused_with_its_line_and_cause() {
    let sandbox = Sandbox::new();
    for (is_taken, file, refusal) in REFUSED {
        assert_eq!(save(&sandbox, &with_objects(file)).status.success(), *is_taken, "{file}");
        sandbox.kubesem("list --sample ours").exits(2).stderr_has(&format!("ours:{refusal}"));
    }
}
