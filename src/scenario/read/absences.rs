//! A misspelt field is always absent. So a path that is expected to have no value must be one that
//! the schema allows, or that the scenario sends.

use std::collections::HashSet;

use serde_json::Value;

use super::Flaw;
use super::shape::did_you_mean;
use crate::model::path::keys;
use crate::scenario::Script;
use crate::scenario::format::{Action, Expect, Fields};

const METADATA: [&str; 15] = [
    "annotations",
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "labels",
    "managedFields",
    "name",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

const OF_ANY_KIND: [&str; 4] = ["data", "metadata", "spec", "status"];
const OF_A_LIST: [&str; 4] = ["items", "metadata", "apiVersion", "kind"];

pub fn validate(script: &Script) -> Result<(), Flaw> {
    let mut sent = HashSet::new();
    for (place, step, action, subject) in script.scenario.requests() {
        add_words(&action.body(), &mut sent);
        // A header may ask for another form of reply.
        let has_the_usual_reply = step.is_about_the_whole_object()
            && step.headers.is_none()
            && !matches!(action, Action::Delete(_));
        let expect = step.expect.as_ref().filter(|it| has_the_usual_reply && !it.is_a_refusal());
        let Some(expect) = expect else { continue };

        let versions = script.forms_of(&subject).flat_map(|it| it.crd.versions());
        let schemas = Vec::from_iter(versions.map(|it| &it["schema"]["openAPIV3Schema"]));
        for (key, path) in absences(expect) {
            let flaw = match (action, &path[..]) {
                (Action::List, [items, _, inside @ ..]) if items == "items" => {
                    flaw_of(inside, &schemas, &sent)
                }
                (Action::List, [first, ..]) if !OF_A_LIST.contains(&first.as_str()) => {
                    Some("the objects of a list are under `/items/0` and so on".to_owned())
                }
                (Action::List, _) => None,
                _ => flaw_of(&path, &schemas, &sent),
            };
            if let Some(flaw) = flaw {
                let at = format!("/steps/{place}/expect/{key}");
                return Err(Flaw::new(at, format!("this could not fail: {flaw}")));
            }
        }
    }
    Ok(())
}

/// Each path that is expected to have no value or no owner, with the key that says so.
fn absences(expect: &Expect) -> Vec<(&'static str, Vec<String>)> {
    let mut paths = Vec::from_iter(expect.absent.iter().flatten().map(|it| ("absent", keys(it))));
    let unowned = expect.owners.iter().flatten().filter(|(_, managers)| managers.is_empty());
    paths.extend(unowned.map(|(path, _)| ("owners", keys(path))));
    for (key, part) in [("has", &expect.has), ("stored", &expect.stored)] {
        paths.extend(part.iter().flat_map(nulls).map(|path| (key, path)));
    }
    paths
}

/// Why no object could have `path`. Without `schemas`, only its start can be judged.
fn flaw_of(path: &[String], schemas: &[&Value], sent: &HashSet<String>) -> Option<String> {
    if matches!(path, [first, map, _, _, ..] if first == "metadata" && (map == "labels" || map == "annotations"))
    {
        return Some("in a path, the `/` of a key is written `~1`".to_owned());
    }
    let misspelt_start = || {
        let first =
            path.first().filter(|it| schemas.is_empty() && !OF_ANY_KIND.contains(&it.as_str()))?;
        let meant =
            OF_ANY_KIND.into_iter().find(|it| strsim::damerau_levenshtein(it, first) == 1)?;
        Some((first.as_str(), vec![meant]))
    };
    let (unknown, known) = first_unknown(path, schemas).or_else(misspelt_start)?;
    (!sent.contains(unknown)).then(|| {
        let hint = did_you_mean(unknown, known);
        format!("the kind has no field `{unknown:.63}` there, and no step has sent one; {hint}")
    })
}

/// The first key of `path` that none of the schemas allows, and those that they allow in its place.
fn first_unknown<'a>(path: &'a [String], schemas: &[&'a Value]) -> Option<(&'a str, Vec<&'a str>)> {
    match path {
        [first, key, ..] if first == "metadata" => {
            return (!METADATA.contains(&key.as_str())).then(|| (&**key, METADATA.into()));
        }
        [first, ..] if ["apiVersion", "kind", "metadata"].contains(&first.as_str()) => return None,
        _ => {}
    }
    let mut schemas = schemas.to_vec();
    for key in path {
        let is_open = |it: &&Value| {
            ["x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"]
                .iter()
                .any(|flag| it[flag] == true)
        };
        let inside = schemas.iter().filter_map(|schema| {
            let of_an_item = schema.get("items").filter(|_| key.parse::<usize>().is_ok());
            schema["properties"].get(key).or(of_an_item).or(schema.get("additionalProperties"))
        });
        let inside = Vec::from_iter(inside);
        if inside.is_empty() {
            let known = schemas.iter().filter_map(|it| it["properties"].as_object()).flatten();
            let known = known.map(|(name, _)| name.as_str()).chain(["0"]).collect();
            return (!schemas.is_empty() && !schemas.iter().any(is_open)).then_some((key, known));
        }
        schemas = inside;
    }
    None
}

/// The path of each `null` in maps within maps.
fn nulls(fields: &Fields) -> Vec<Vec<String>> {
    let under = |(key, value): (&String, &Value)| {
        let rests = match value {
            Value::Null => vec![Vec::new()],
            Value::Object(fields) => nulls(fields),
            _ => Vec::new(),
        };
        Vec::from_iter(rests.into_iter().map(|rest| [vec![key.clone()], rest].concat()))
    };
    fields.iter().flat_map(under).collect()
}

/// Adds each key, and each part of the path of a JSON patch.
fn add_words(value: &Value, words: &mut HashSet<String>) {
    value.as_array().into_iter().flatten().for_each(|item| add_words(item, words));
    for (key, field) in value.as_object().into_iter().flatten() {
        let pointer = field.as_str().filter(|it| key == "path" && it.starts_with('/'));
        words.extend(pointer.into_iter().flat_map(keys).chain([key.clone()]));
        add_words(field, words);
    }
}
