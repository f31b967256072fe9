//! What a step must be, beyond its shape: an option that it would ignore, and an expectation that
//! could not hold or could not fail, are mistakes.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use http::{HeaderName, HeaderValue};
use jiff::SignedDuration;
use regex::Regex;
use serde_json::{Value, json};

use super::shape::did_you_mean;
use super::{Flaw, ensure};
use crate::model::path::escape;
use crate::scenario::Script;
use crate::scenario::format::{
    Action, Expect, FROM, PatchType, Scenario, Step, Subject, split_reference,
};
use crate::scenario::kinds::Reach;

const MOST_STEPS: usize = 200;

/// Of all the steps of a scenario. A check is ended after 150 s.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_secs(120);

/// In a body, these are far more likely to be indented too much than to be fields.
const OF_THE_STEP: [&str; 9] =
    ["expect", "force", "headers", "manager", "object", "query", "save", "subresource", "within"];

/// A server takes no notice of any other.
const DELETE_OPTIONS: [&str; 8] = [
    "apiVersion",
    "dryRun",
    "gracePeriodSeconds",
    "ignoreStoreReadErrorWithClusterBreakingPotential",
    "kind",
    "orphanDependents",
    "preconditions",
    "propagationPolicy",
];

pub fn validate(scenario: &Scenario) -> Result<(), Flaw> {
    let Scenario { name, object, steps, .. } = scenario;
    ensure(name.chars().any(char::is_alphanumeric), "/name", || "a scenario needs a name".into())?;
    ensure(object.api_version.is_some() && object.kind.is_some(), "/object", || {
        "a scenario's `object` needs `apiVersion` and `kind`".into()
    })?;
    ensure(!steps.is_empty(), "/steps", || "this scenario has no steps".into())?;
    ensure(steps.len() <= MOST_STEPS, "/steps", || {
        format!("this scenario is beyond the limit of {MOST_STEPS} steps")
    })?;

    let (mut saved, mut waits) = (BTreeSet::new(), SignedDuration::ZERO);
    for (place, step) in steps.iter().enumerate() {
        let mut validate = || {
            let action = only_action(step)?;
            validate_subject(scenario.subject(step), step)?;
            validate_options(step, action)?;
            validate_body(step, action)?;
            validate_references(&json!(step), &saved)?;
            saved.extend(step.save.as_deref());
            waits = waits.saturating_add(step.within.unwrap_or_default());
            ensure(waits <= LONGEST_WAIT, "/within", || {
                format!("a scenario may wait for {} s in all", LONGEST_WAIT.as_secs())
            })?;
            let Some(expect) = &step.expect else { return Ok(()) };
            validate_expect(expect, step, action).map_err(|flaw| flaw.under("/expect"))
        };
        validate().map_err(|flaw| flaw.under(&format!("/steps/{place}")))?;
    }
    Ok(())
}

/// What takes the CRDs to tell.
pub fn validate_kinds(script: &Script) -> Result<(), Flaw> {
    for (place, _, action, subject) in script.scenario.requests() {
        let (at, Subject { version, kind, .. }) = (format!("/steps/{place}"), subject);
        ensure(
            !action.writes_the_object() || script.reach(&subject) != Reach::WholeCluster,
            &at,
            || format!("a scenario cannot write a {kind}, which would act on the whole cluster"),
        )?;
        let versions = script.forms_of(&subject).flat_map(|it| it.crd.versions());
        let names = Vec::from_iter(versions.filter_map(|it| it["name"].as_str()));
        ensure(names.is_empty() || names.contains(&version), &at, || {
            let hint = did_you_mean(version, names.iter().copied());
            format!("the CRD of {kind} has no version `{version}`; {hint}")
        })?;
    }
    Ok(())
}

fn only_action(step: &Step) -> Result<Action<'_>, Flaw> {
    match Vec::from_iter(step.actions())[..] {
        [action] => Ok(action),
        [first, second, ..] => Err(Flaw::new(
            "",
            format!(
                "this step has `{}` and `{}`; start each with `-`",
                first.name(),
                second.name()
            ),
        )),
        [] if step.expect.is_some() => {
            Err(Flaw::new("", "this `expect` is a step of its own; take away the `-` before it"))
        }
        [] => Err(Flaw::new(
            "",
            "a step needs one of `create`, `update`, `patch`, `apply`, `delete`, `get`, `list` and `crd`",
        )),
    }
}

fn validate_subject(subject: Subject, step: &Step) -> Result<(), Flaw> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("^[a-zA-Z0-9][a-zA-Z0-9.-]{0,252}$").expect("it is a literal"));
    let Subject { group, version, kind, name } = subject;
    ensure((group.is_empty() || WORD.is_match(group)) && WORD.is_match(version), "", || {
        "the object of this step needs an `apiVersion` such as `apps/v1`".into()
    })?;
    ensure(WORD.is_match(kind), "", || {
        "the object of this step needs a `kind` such as `Deployment`".into()
    })?;
    // A URL with one of these would be that of the whole collection.
    ensure(!matches!(name, "" | "." | ".."), "", || {
        format!("no URL can name the object `{name}`")
    })?;
    let Some(subresource) = &step.subresource else { return Ok(()) };
    ensure(WORD.is_match(subresource), "/subresource", || {
        "`subresource` takes a word, such as `status`".into()
    })?;
    // The 404 for a mistyped one could pass for an answer.
    let is_near = |it: &&str| (1..3).contains(&strsim::damerau_levenshtein(it, subresource));
    ["status", "scale"]
        .into_iter()
        .find(is_near)
        .map_or(Ok(()), |meant| Err(Flaw::new("/subresource", did_you_mean(subresource, [meant]))))
}

fn validate_options(step: &Step, action: Action) -> Result<(), Flaw> {
    use Action::{Apply, Crd, Create, Get, List, Patch, Update};
    let is_of_a_crd = matches!(action, Crd(_));
    let has_a_manager = matches!(action, Create(_) | Update(_) | Patch(_) | Apply(_));
    for (option, is_given, applies) in [
        ("subresource", step.subresource.is_some(), !matches!(action, List | Crd(_))),
        ("type", step.patch_type.is_some(), matches!(action, Patch(_))),
        ("manager", step.manager.is_some(), has_a_manager),
        ("force", step.force.is_some(), matches!(action, Apply(_))),
        ("query", step.query.is_some(), !is_of_a_crd),
        ("headers", step.headers.is_some(), !is_of_a_crd),
        ("save", step.save.is_some(), !is_of_a_crd),
        ("within", step.within.is_some(), matches!(action, Get | List)),
    ] {
        ensure(applies || !is_given, &format!("/{option}"), || {
            format!("`{option}` does not go with `{}`", action.name())
        })?;
    }
    ensure(step.within.is_none_or(|it| it.is_positive()), "/within", || {
        "`within` takes a time, such as `30s`".into()
    })?;
    ensure(
        step.save.as_ref().is_none_or(|it| !it.is_empty() && !it.contains('/')),
        "/save",
        || "`save` takes a name with no `/`".into(),
    )?;
    ensure(step.save.is_none() || step.kubernetes.is_none(), "/save", || {
        "a step that some releases leave out cannot `save`".into()
    })?;

    for (name, value) in step.query.iter().flatten() {
        let at = format!("/query/{}", escape(name));
        ensure(name != "watch", &at, || "to watch, expect `events`".into())?;
        let is_plain = value.is_string() || value.is_number() || value.is_boolean();
        ensure(is_plain || value.get(FROM).is_some(), &at, || "a parameter takes text".into())?;
    }
    for (name, value) in step.headers.iter().flatten() {
        let at = format!("/headers/{}", escape(name));
        let name = HeaderName::try_from(name).ok().filter(|_| HeaderValue::try_from(value).is_ok());
        let name = name.ok_or_else(|| Flaw::new(&at, "HTTP cannot carry this header"))?;
        let is_kubesems = ["authorization", "proxy-authorization", "cookie"]
            .contains(&name.as_str())
            || ["host", "content-length", "transfer-encoding"].contains(&name.as_str());
        ensure(!is_kubesems, &at, || format!("a scenario cannot set `{name}`"))?;
    }
    Ok(())
}

fn validate_body(step: &Step, action: Action) -> Result<(), Flaw> {
    let (body, at) = (action.body(), format!("/{}", action.name()));
    if let Some(key) = OF_THE_STEP.into_iter().find(|key| body.get(key).is_some()) {
        let cause = format!("`{key}` goes beside `{}`, and not inside it", action.name());
        return Err(Flaw::new(format!("{at}/{key}"), cause));
    }
    match (action, step.patch_type) {
        (Action::Delete(options), _) => options.keys().try_for_each(|key| {
            ensure(DELETE_OPTIONS.contains(&key.as_str()), &format!("{at}/{}", escape(key)), || {
                format!("a delete has no option `{key:.63}`; {}", did_you_mean(key, DELETE_OPTIONS))
            })
        }),
        (Action::Patch(_), Some(PatchType::Json)) => {
            ensure(body.is_array(), &at, || "a JSON patch is a list of operations".into())
        }
        (Action::Patch(_), _) => ensure(body.is_object(), &at, || {
            "a patch is a map, unless the step has `type: json`".into()
        }),
        _ => ensure(body.get("metadata").is_none_or(Value::is_object), &at, || {
            "`metadata` takes a map".into()
        }),
    }
}

fn validate_references(value: &Value, saved: &BTreeSet<&str>) -> Result<(), Flaw> {
    let inside = |key: &str, value| {
        validate_references(value, saved).map_err(|it| it.under(&format!("/{}", escape(key))))
    };
    match value {
        Value::Array(items) => {
            items.iter().enumerate().try_for_each(|(at, item)| inside(&at.to_string(), item))
        }
        Value::Object(fields) if fields.contains_key(FROM) => {
            let reference = fields[FROM].as_str().filter(|_| fields.len() == 1);
            let cause = "`$from` stands alone, as in `{$from: owner/metadata/uid}`";
            let (name, _) = split_reference(reference.ok_or_else(|| Flaw::new("", cause))?);
            ensure(saved.contains(name), "", || match saved.is_empty() {
                true => format!("no earlier step has `save: {name:.63}`"),
                false => {
                    let hint = did_you_mean(name, saved.iter().copied());
                    format!("no earlier step has `save: {name:.63}`; {hint}")
                }
            })
        }
        Value::Object(fields) => fields.iter().try_for_each(|(key, field)| inside(key, field)),
        _ => Ok(()),
    }
}

fn is_about_the_status(paths: &Value) -> bool {
    let mut paths = paths.as_array().into_iter().flatten().filter_map(Value::as_str);
    paths.all(|path| path.starts_with("/details") || path == "/reason")
}

fn validate_expect(expect: &Expect, step: &Step, action: Action) -> Result<(), Flaw> {
    let Value::Object(given) = json!(expect) else { return Ok(()) };
    ensure(!given.is_empty(), "", || {
        "this `expect` is empty; without one, the step must succeed".into()
    })?;
    ensure(expect.code.is_none_or(|code| (200..600).contains(&code)), "/code", || {
        "`code` takes an HTTP status, from 200 to 599".into()
    })?;
    for (key, value) in &given {
        let is_empty = [json!({}), json!([])].contains(value)
            || value.as_str().is_some_and(|text| text.trim().is_empty());
        let cause = match (key.as_str(), action) {
            ("message" | "field", _) if !expect.is_a_refusal() => "needs a `code` of 400 or more",
            ("equals" | "owners", _) if expect.is_a_refusal() => {
                "is about the object, which a refusal does not return; add a `get` step"
            }
            ("equals" | "events", Action::Get | Action::Create(_) | Action::Update(_))
            | ("equals" | "events", Action::Patch(_) | Action::Apply(_) | Action::Delete(_))
                if is_empty =>
            {
                continue;
            }
            ("absent", _) if expect.is_a_refusal() && !is_about_the_status(value) => {
                "is about the object, which a refusal does not return; add a `get` step"
            }
            _ if is_empty => "is empty, and so could not fail",
            ("code" | "message" | "field" | "warning", _) => continue,
            (_, Action::Crd(_)) => "does not go with `crd`",
            ("owners" | "events" | "stored", Action::List) => "does not go with `list`",
            ("owners", _) if !step.is_about_the_whole_object() => {
                "does not go with that subresource"
            }
            _ => continue,
        };
        return Err(Flaw::new(format!("/{key}"), format!("`{key}` {cause}")));
    }

    let owned = expect.owners.iter().flat_map(|it| it.keys()).map(|path| ("/owners", path));
    let equal = expect.is.iter().flat_map(|it| it.keys()).map(|path| ("/is", path));
    let unequal = expect.is_not.iter().flat_map(|it| it.keys()).map(|path| ("/isNot", path));
    let present = expect.present.iter().flatten().map(|path| ("/present", path));
    let absent = expect.absent.iter().flatten().map(|path| ("/absent", path));
    owned.chain(equal).chain(unequal).chain(present).chain(absent).try_for_each(|(at, path)| {
        ensure(!path.split('/').any(|key| key == "*"), at, || {
            "a path names one value; for any item of a list, use `has`".into()
        })?;
        ensure(path.starts_with('/'), at, || {
            let pointer = path.trim_start_matches('.').replace(['.', '['], "/").replace(']', "");
            format!("a path is a JSON pointer; did you mean `/{pointer:.200}`?")
        })
    })
}
