use std::fs;
use std::path::{Path, PathBuf};

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::format::ScenarioFile;
use crate::harness::Check;
use crate::model::Capability;
use crate::model::results::schema::assert_is_published;
use crate::system::input::yaml;
use crate::system::usage::UsageError;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/scenarios");

/// The first step is on line 7.
const START: &str = "kubesemScenarios: 1
crds: [widgets.crd.yaml]
scenarios:
- name: A test
  object: {apiVersion: example.com/v1, kind: Widget}
  steps:
";

fn read(text: &str) -> Result<Vec<Check>, String> {
    let folder = tempfile::tempdir().expect("there is room");
    let [file, crd] = ["f.yaml", "widgets.crd.yaml"].map(|name| folder.path().join(name));
    fs::copy(Path::new(EXAMPLES).join("widgets.crd.yaml"), crd).expect("there is room");
    fs::write(&file, text).expect("there is room");
    super::checks(&[file]).map_err(|error| {
        assert!(error.is::<UsageError>(), "{error}");
        error.to_string().replace(&format!("{}/", folder.path().display()), "")
    })
}

fn with_steps(steps: &str) -> Result<Vec<Check>, String> {
    read(&steps.lines().fold(START.to_owned(), |text, line| format!("{text}  {line}\n")))
}

fn examples() -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(EXAMPLES).into_iter().flatten().flatten().map(|entry| entry.path());
    let texts = paths.filter_map(|path| Some((path.clone(), fs::read_to_string(path).ok()?)));
    let mut examples = Vec::from_iter(texts.filter(|(_, text)| text.contains("kubesemScenarios")));
    examples.sort();
    examples
}

#[track_caller]
fn assert_refused(answer: Result<Vec<Check>, String>, line: usize, cause: &str) {
    let error = answer.err().unwrap_or_default();
    assert!(
        error.starts_with(&format!("f.yaml:{line}: ")) && error.contains(cause),
        "{cause}: {error}"
    );
}

#[test]
fn a_mistake_in_a_step_is_refused_with_its_line_and_its_remedy() {
    for (steps, line, cause) in [
        ("- creat: {}", 7, "a step has no key `creat`; did you mean `create`?"),
        ("- get: {}\n  expect:\n    mesage: a", 9, "did you mean `message`?"),
        ("- get: {}\n  code: 404", 8, "`code` belongs in `expect`, and not in a step"),
        ("- get: {}\nexpect: {code: 404}", 8, "`expect` belongs in a step"),
        ("- get: {}\n- expect: {code: 404}", 8, "take away the `-`"),
        ("- create:\n    expect: {code: 422}", 8, "`expect` goes beside `create`"),
        ("- get:\n    expect: {code: 404}", 7, "`get` takes `{}`"),
        ("- get: {}\n  expect:\n  code: 404", 9, "`code` belongs in `expect`"),
        ("- get: {}\n  expect:", 8, "`expect` has no value"),
        ("- get: {}\n  expect: {}", 8, "this `expect` is empty"),
        ("- get: {}\n  expect: [404]", 8, "`expect` is a map"),
        ("- get", 7, "a step is a map"),
        ("- create: {}\n  get: {}", 7, "has `create` and `get`"),
        ("- patch: {}\n  patch: {}", 8, "given twice"),
        ("- {get: {}, expect: {has: {}}}", 7, "`has` is empty"),
        ("- {get: {}, expect: {message: ' '}}", 7, "`message` is empty"),
        ("- {get: {}, expect: {code: '404'}}", 7, "whole number"),
        ("- {get: {}, expect: {code: 200, field: a}}", 7, "needs a `code` of 400 or more"),
        ("- {get: {}, expect: {code: 404, absent: [/spec]}}", 7, "a refusal does not return"),
        ("- {get: {}, expect: {present: [spec.ports.0]}}", 7, "did you mean `/spec/ports/0`?"),
        ("- {get: {}, expect: {present: /spec}}", 7, "`present` takes a list"),
        ("- {get: {}, expect: {absent: [/spec/sise]}}", 7, "did you mean `size`?"),
        ("- {get: {}, expect: {has: {spek: {size: null}}}}", 7, "did you mean `spec`?"),
        ("- {get: {}, expect: {absent: [/metadata/finalisers]}}", 7, "did you mean `finalizers`?"),
        ("- {get: {}, expect: {events: [MODIFED]}}", 7, "did you mean `MODIFIED`?"),
        ("- {list: {}, expect: {events: [ADDED]}}", 7, "does not go with `list`"),
        ("- {patch: {}, type: jsno}", 7, "did you mean `json`?"),
        ("- {patch: []}", 7, "`type: json`"),
        ("- {create: {}, within: 5s}", 7, "`within` does not go with `create`"),
        ("- {get: {}, within: 30}", 7, "such as `30s`"),
        ("- {get: {}, within: 2m}\n- {get: {}, within: 1s}", 8, "120 s in all"),
        ("- {get: {}, kubernetes: 1.30}", 7, "needs quotes"),
        ("- {get: {}, kubernetes: new}", 7, "no range of releases"),
        ("- {get: {}, save: owner}\n- patch: {a: {$from: onwer/b}}", 8, "did you mean `owner`?"),
        ("- {get: {}, headers: {Authorization: a}}", 7, "cannot set `authorization`"),
        ("- {get: {}, query: {watch: true}}", 7, "expect `events`"),
        ("- {delete: {}, object: {name: ..}}", 7, "no URL can name"),
        ("- {get: {}, object: {kind: Wigdet}}", 7, "did you mean `Widget`?"),
        ("- {get: {}, object: {apiVersion: example.com/v2}}", 7, "no version `v2`"),
        ("- {create: {apiVersion: v1, kind: Namespace}}", 7, "would act on the whole cluster"),
        ("- crd:\n    patch:\n    - {op: remove, path: /spec/no}", 9, "does not fit the CRD"),
        ("- {crd: {file: no.yaml}}", 7, "cannot read no.yaml"),
        ("- {crd: {}, object: {apiVersion: v1, kind: Pod}}", 7, "only a CRD that the file names"),
        ("- {get: {}, expect: {absent: [/metadata/labels/a.io/b]}}", 7, "is written `~1`"),
        ("- {list: {}, expect: {absent: [/spec/size]}}", 7, "under `/items/0`"),
        ("- {list: {}, expect: {absent: [/items/0/spec/sise]}}", 7, "did you mean `size`?"),
        ("- {get: {}, expect: {owners: {/spec/szie: []}}}", 7, "did you mean `size`?"),
        ("- {create: {apiVersion: v1, kind: Secret}, expect: {absent: [/dta]}}", 7, "mean `data`?"),
        ("- create: {query: {dryRun: All}}", 7, "`query` goes beside `create`"),
        ("- delete: {propogationPolicy: Orphan}", 7, "did you mean `propagationPolicy`?"),
        ("- {get: {}, subresource: staus}", 7, "did you mean `status`?"),
        ("  []", 6, "this scenario has no steps"),
    ] {
        assert_refused(with_steps(steps), line, cause);
    }
}

#[test]
fn a_mistake_in_a_file_is_refused_too() {
    let sound = format!("{START}  - get: {{}}\n");
    for (old, new, line, cause) in [
        ("Scenarios: 1", "Scenarios: 2", 1, "reads version 1"),
        ("kubesemScenarios", "kubesemScenario", 1, "did you mean `kubesemScenarios`?"),
        ("widgets.crd", "f", 2, "there is no CRD in f.yaml"),
        ("- name: A test\n ", "-", 4, "this lacks `name`"),
        (", kind: Widget", "", 5, "needs `apiVersion` and `kind`"),
        ("get: {}\n", "get: {}\n---\na: b", 9, "just one document"),
    ] {
        assert_refused(read(&sound.replace(old, new)), line, cause);
    }
    let again = sound.split_once("scenarios:\n").unwrap().1.replace("A test", "a-test");
    assert_refused(read(&(sound + &again)), 8, "as the scenario at f.yaml:4 is");
}

#[test]
fn an_absent_field_may_be_one_that_was_sent() {
    assert!(with_steps("- {create: {spec: {sise: 1}}, expect: {absent: [/spec/sise]}}").is_ok());
}

#[test]
fn an_id_depends_only_on_the_file_and_the_name() {
    let id = |name: &str| {
        let text = format!("{START}  - get:\n").replace("A test", name);
        read(&text).unwrap()[0].id.to_string()
    };

    assert_eq!(id("A user's `spec.size`, again"), "scenario::f::a-user-s-spec-size-again");
    assert_ne!(id("size > 5"), id("size < 5"));
    assert_ne!(id("大"), id("小"));
}

#[test]
fn a_scenario_needs_only_what_its_steps_use() {
    use Capability::{Crds, Etcd, Gc};
    let needs = |steps| with_steps(steps).unwrap().remove(0).needs;

    assert_eq!(needs("- create: {}"), [Crds]);
    assert_eq!(needs("- create: {apiVersion: v1, kind: ConfigMap}"), []);
    assert_eq!(needs("- delete: {propagationPolicy: Orphan}"), [Crds, Gc]);
    assert_eq!(needs("- {get: {}, expect: {stored: {spec: {size: 1}}}}"), [Etcd, Crds]);
}

#[test]
fn the_published_schema_is_current_and_takes_the_examples() {
    // Editors know this draft best.
    let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<ScenarioFile>();
    assert_is_published("scenarios.schema.json", &schema);

    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("schema.json", schema.to_value()).unwrap();
    let schema = compiler.compile("schema.json", &mut schemas).unwrap();
    assert!(examples().len() >= 8);
    for (path, text) in examples() {
        let mut file = yaml::documents(&path, &text).unwrap().remove(0).value;
        schemas.validate(&file, schema).unwrap();
        file["scenarios"][0]["steps"][0]["expect"] = json!({"mesage": "a"});
        assert!(schemas.validate(&file, schema).is_err());
    }
}

#[test]
fn no_damage_to_a_text_panics_or_loses_the_line() {
    const SCRAPS: [&str; 12] =
        ["", "\n", "- ", ": ", "{", "]", "  ", "&a ", "*a", "\r\n", "é", "? [a]\n"];
    let (mut random, examples) = (fastrand::Rng::with_seed(20), examples());
    for _ in 0..600 {
        let mut text = examples[random.usize(..examples.len())].1.clone();
        for _ in 0..random.usize(1..4) {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.floor_char_boundary(start + random.usize(..6));
            text.replace_range(start..end, SCRAPS[random.usize(..SCRAPS.len())]);
        }
        assert!(read(&text).err().is_none_or(|error| error.starts_with("f.yaml:")), "{text}");
    }
}

#[test]
fn no_value_in_the_wrong_place_panics_or_loses_the_line() {
    let scraps =
        json!([null, 0, -1.5, "", "/", "~", "a/b/c", [], [[]], [{}], {}, {"$from": ""}, {"": {}}]);
    let (mut random, examples) = (fastrand::Rng::with_seed(20), examples());
    for _ in 0..600 {
        let (path, text) = &examples[random.usize(..examples.len())];
        let mut file = yaml::documents(path, text).unwrap().remove(0).value;
        let mut place = &mut file["scenarios"];
        for _ in 0..random.usize(..8) {
            let key = place.as_object().and_then(|it| random.choice(it.keys())).cloned();
            let index = place.as_array().and_then(|it| random.choice(0..it.len()));
            place = match (key, index) {
                (Some(key), _) => &mut place[key],
                (_, Some(index)) => &mut place[index],
                _ => place,
            };
        }
        *place = random.choice(scraps.as_array().unwrap()).map_or(Value::Null, Value::clone);
        let answer = read(&format!("{file:#}"));
        assert!(answer.err().is_none_or(|error| error.starts_with("f.yaml:")), "{file}");
    }
}
