//! Where two servers answered a scenario otherwise, and how a scenario would say so.
//!
//! The words of a message are not compared, and nor is what the normaliser masks.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Trial;
use crate::model::CheckResult;
use crate::model::path::{escape, select};
use crate::report::Normaliser;
use crate::scenario::format::FROM;
use crate::scenario::{Answer, owners};

/// What one server made of a scenario.
pub struct Side {
    pub result: CheckResult,
    pub answers: Vec<Answer>,
}

pub struct Difference {
    pub step: usize,
    /// What the reference does, to follow the name of the request: `gets 404, and not 200`.
    pub claim: String,
    /// Ways to expect that, beside the status. The plainest comes first.
    pub expectations: Vec<Value>,
    /// The earlier step that those refer to, by the name [`EARLIER`].
    pub earlier: Option<usize>,
}

pub const EARLIER: &str = "earlier";

/// What differs in one answer: a claim, and ways to expect it.
type Found = (String, Vec<Value>);

type Mask<'a> = &'a dyn Fn(&str, &Value) -> Value;

/// In the order of the steps. Those after another status are left out, since all may follow from it.
pub fn differences(Trial { reference, target, .. }: &Trial) -> Vec<Difference> {
    let normalisers = [reference, target]
        .map(|it| LazyCell::new(|| Normaliser::new(&it.result, &it.result.evidence.steps())));
    let ours = |name: &str, value: &Value| normalisers[0].value(name, value);
    let theirs = |name: &str, value: &Value| normalisers[1].value(name, value);

    let mut all = Vec::new();
    for (step, right) in reference.answers.iter().enumerate() {
        let difference =
            |(claim, expectations)| Difference { step, claim, expectations, earlier: None };
        let given = target.answers.get(step);
        let Some(given) = given.filter(|given| given.code == right.code) else {
            let got = given.map_or("silence".to_owned(), |given| given.code.to_string());
            all.push(difference((format!("gets {}, and not {got}", right.code), vec![json!({})])));
            break;
        };
        let mut found = Vec::new();
        if right.code >= 400 {
            found.extend(in_refusals(&right.body, &given.body));
        } else {
            let [right, given] = [&right.body, &given.body].map(comparable);
            Walk { masks: [&ours, &theirs], root: &right, found: &mut found }.compare(
                String::new(),
                Some(&right),
                Some(&given),
            );
        }
        found.extend(
            in_owners(&right.body, &given.body).into_iter().chain(in_the_rest(right, given)),
        );
        all.extend(found.into_iter().map(difference));
        all.extend(
            ["uid", "resourceVersion"]
                .iter()
                .filter_map(|it| in_identity(reference, target, step, it)),
        );
    }
    all
}

fn in_refusals(right: &Value, given: &Value) -> Option<Found> {
    if let Some(reason) = right["reason"].as_str().filter(|it| given["reason"] != *it) {
        return Some((format!("is refused as {reason}"), vec![json!({"is": {"/reason": reason}})]));
    }
    let fields = |status| select(status, "/details/causes/*/field").unwrap_or_default();
    let (right, given) = (fields(right), fields(given));
    let is_lost =
        |it: &&Value| it.is_string() && !given.as_array().is_some_and(|all| all.contains(it));
    let lost = right.as_array()?.iter().find(is_lost)?;
    Some(("is refused with a cause that names the field".to_owned(), vec![json!({"field": lost})]))
}

fn in_the_rest(right: &Answer, given: &Answer) -> Option<Found> {
    if right.events != given.events {
        let types = right.events.iter().filter_map(Value::as_array).flatten();
        let last = types.filter_map(Value::as_str).next_back().unwrap_or("none");
        return Some((
            format!("follows events that end in {last}"),
            vec![json!({"events": right.events})],
        ));
    }
    let warning = right.warnings[0].as_str().filter(|_| given.warnings[0].is_null())?;
    let start = warning.split(' ').next();
    Some((
        "gets a warning".to_owned(),
        vec![json!({"warning": warning}), json!({"warning": start})],
    ))
}

fn in_owners(right: &Value, given: &Value) -> Option<Found> {
    let managed = |object: &Value| select(object, "/metadata/managedFields/*/fieldsV1");
    let managers = |object: &Value| select(object, "/metadata/managedFields/*/manager");
    if managed(right) == managed(given) && managers(right) == managers(given) {
        return None;
    }
    let mut paths = Vec::new();
    leaves(String::new(), &comparable(right), &mut paths);
    let path = paths.into_iter().find(|path| {
        right.pointer(path) == given.pointer(path) && owners(right, path) != owners(given, path)
    })?;
    let expectation = json!({"owners": {&path: owners(right, &path)}});
    Some(("has each field's right owners".to_owned(), vec![expectation]))
}

/// A uid or a version is masked, but whether it is that of an earlier reply is not.
fn in_identity(reference: &Side, target: &Side, step: usize, key: &str) -> Option<Difference> {
    let path = format!("/metadata/{key}");
    let is_same = |side: &Side, earlier: usize| {
        let [then, now] = [earlier, step].map(|it| &side.answers[it].body);
        let [name_then, name_now] = [then, now].map(|it| it["metadata"]["name"].as_str());
        let values = then.pointer(&path).zip(now.pointer(&path));
        values.filter(|_| name_now.is_some() && name_then == name_now).map(|(a, b)| a == b)
    };
    let (earlier, is_kept) = (0..step).rev().find_map(|earlier| {
        let (right, given) = (is_same(reference, earlier)?, is_same(target, earlier)?);
        (right != given).then_some((earlier, right))
    })?;
    let (relation, claim) = if is_kept { ("is", "the same") } else { ("isNot", "a new") };
    let expectations = vec![json!({relation: {&path: {FROM: format!("{EARLIER}{path}")}}})];
    Some(Difference {
        step,
        claim: format!("has {claim} {key}"),
        expectations,
        earlier: Some(earlier),
    })
}

/// A reply, less what is compared in other ways or tells the time.
fn comparable(body: &Value) -> Value {
    match body {
        Value::Object(fields) => {
            let is_kept = |key: &str| !matches!(key, "managedFields" | "columnDefinitions");
            let field = |(key, value): (&String, &Value)| match key.as_str() {
                "cells" => (key.clone(), json!({"0": value[0]})),
                _ => (key.clone(), comparable(value)),
            };
            fields.iter().filter(|(key, _)| is_kept(key)).map(field).collect()
        }
        Value::Array(items) => items.iter().map(comparable).collect(),
        scalar => scalar.clone(),
    }
}

fn children(value: &Value) -> Vec<String> {
    let keys = value.as_object().into_iter().flat_map(|fields| fields.keys().map(|it| escape(it)));
    keys.chain((0..value.as_array().map_or(0, Vec::len)).map(|index| index.to_string())).collect()
}

fn leaves(path: String, value: &Value, paths: &mut Vec<String>) {
    match &children(value)[..] {
        [] => paths.push(path),
        keys => keys.iter().for_each(|key| {
            let inside = value.pointer(&format!("/{key}")).unwrap_or(&Value::Null);
            leaves(format!("{path}/{key}"), inside, paths);
        }),
    }
}

struct Walk<'a> {
    /// The normalisers of the reference and of the target.
    masks: [Mask<'a>; 2],
    /// The reference's reply.
    root: &'a Value,
    found: &'a mut Vec<Found>,
}

impl Walk<'_> {
    fn compare(&mut self, path: String, right: Option<&Value>, given: Option<&Value>) {
        let [ours, theirs] = self.masks;
        let (claim, mut expectations) = match (right, given) {
            _ if right == given => return,
            (Some(right @ Value::Object(_)), Some(given @ Value::Object(_)))
            | (Some(right @ Value::Array(_)), Some(given @ Value::Array(_))) => {
                for key in BTreeSet::from_iter([children(right), children(given)].concat()) {
                    let key = format!("/{key}");
                    self.compare(format!("{path}{key}"), right.pointer(&key), given.pointer(&key));
                }
                return;
            }
            (Some(right), Some(given)) if ours(&path, right) == theirs(&path, given) => return,
            (Some(right), Some(_)) => ("the right", vec![json!({"is": {&path: right}})]),
            (Some(_), None) => ("a", vec![json!({"present": [&path]})]),
            (None, _) => ("no", vec![json!({"absent": [&path]})]),
        };
        // A scenario may not expect the absence of a field that nothing has named.
        let parent = path.rsplit_once('/').map_or("", |(parent, _)| parent);
        expectations.extend(self.root.pointer(parent).map(|whole| json!({"is": {parent: whole}})));

        let keys = path.split('/').map(|key| if key.parse::<usize>().is_ok() { "N" } else { key });
        let levels = if path.starts_with("/items") { 5 } else { 3 };
        let part = Vec::from_iter(keys.take(levels)).join("/");
        let inside = if path.matches('/').count() >= levels { "value in " } else { "" };
        self.found.push((format!("has {claim} {inside}`{part:.60}`"), expectations));
    }
}
