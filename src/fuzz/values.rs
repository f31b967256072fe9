//! Values for a schema. They come from small pools, so that two requests often meet in one field.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::fixtures::HOLD;

const WORDS: [&str; 8] = ["a", "b", "ab", "a", "b", "", "éb", "A b"];
const KEYS: [&str; 3] = ["a", "b", "a.b"];

/// A field and a value for it.
pub struct Edit {
    pub path: String,
    pub value: Value,
}

pub fn one_of<T: Clone>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())].clone()
}

/// True in about `percent` of a hundred calls.
pub fn chance(random: &mut Rng, percent: u8) -> bool {
    random.u8(..100) < percent
}

/// Mostly a valid one.
pub fn edit(random: &mut Rng, schema: &Value) -> Edit {
    let has_fields = schema["properties"].as_object().is_some_and(|it| !it.is_empty());
    if !has_fields || chance(random, 35) {
        return edit_of_metadata(random);
    }
    let (mut path, mut schema) = (String::new(), schema);
    while let Some((key, inside)) = field_of(random, schema) {
        (path, schema) = (format!("{path}/{key}"), inside);
        if chance(random, 10) {
            break;
        }
    }
    let value = match random.u8(..100) {
        0..4 => one_of(random, &[json!("a"), json!(1), json!(true), json!([]), json!({})]),
        4..10 => Value::Null,
        _ => value(random, schema),
    };
    Edit { path, value }
}

fn edit_of_metadata(random: &mut Rng) -> Edit {
    let word = json!(one_of(random, &["a", "b"]));
    let (path, value) = match random.u8(..100) {
        0..35 => ("/metadata/labels/app", word),
        35..45 => ("/metadata/labels/example.com~1tier", word),
        45..55 => ("/metadata/annotations/note", json!(one_of(random, &WORDS))),
        55..72 => ("/metadata/finalizers", json!([HOLD])),
        72..77 => ("/metadata/finalizers", json!([format!("{HOLD}-too"), HOLD])),
        77..84 => ("/metadata/finalizers", json!([])),
        84..90 => ("/unknown", word),
        90..93 => ("/metadata/labels/app", json!("not valid")),
        93..96 => ("/metadata/generation", json!(7)),
        96..98 => ("/metadata/managedFields", json!([{}])),
        _ => ("/metadata/uid", json!("00000000-0000-0000-0000-000000000000")),
    };
    Edit { path: path.to_owned(), value }
}

fn field_of<'a>(random: &mut Rng, schema: &'a Value) -> Option<(&'a str, &'a Value)> {
    match (schema["properties"].as_object(), &schema["additionalProperties"]) {
        (Some(fields), _) => random.choice(fields).map(|(key, it)| (key.as_str(), it)),
        (None, inside @ Value::Object(_)) => Some((one_of(random, &KEYS), inside)),
        _ => None,
    }
}

fn value(random: &mut Rng, schema: &Value) -> Value {
    if let Some(members) = schema["enum"].as_array().filter(|_| chance(random, 90)) {
        return random.choice(members).cloned().unwrap_or_default();
    }
    let beyond = |bound: &str, step: i64| schema[bound].as_i64().map_or(2, |it| it + step);
    match (schema["type"].as_str(), schema["format"].as_str()) {
        (Some("string"), Some("byte")) => json!(one_of(random, &["YQ==", "Yg==", "", "/w=="])),
        (Some("string"), Some("date-time")) => json!("2020-01-02T03:04:05.000000Z"),
        (Some("string"), _) => json!(one_of(random, &WORDS)),
        (Some("integer"), format) => {
            let large = if format == Some("int32") { i32::MAX.into() } else { (1 << 53) + 1 };
            json!(one_of(random, &[0, 1, 2, 3, beyond("minimum", -1), beyond("maximum", 1), large]))
        }
        (Some("number"), _) => one_of(random, &[json!(0), json!(1), json!(0.5)]),
        (Some("boolean"), _) => json!(random.bool()),
        (Some("array"), _) => {
            (0..random.usize(..3)).map(|_| value(random, &schema["items"])).collect()
        }
        (Some("object"), _) => object(random, schema),
        _ => one_of(random, &[json!("a"), json!(1)]),
    }
}

fn object(random: &mut Rng, schema: &Value) -> Value {
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut fields = Vec::from_iter(required.map(|key| (key, &schema["properties"][key])));
    for _ in 0..random.usize(..3) {
        fields.extend(field_of(random, schema));
    }
    if chance(random, 15) {
        fields.push(("unknown", &Value::Null));
    }
    fields.into_iter().map(|(key, schema)| (key, value(random, schema))).collect()
}
