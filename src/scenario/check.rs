//! A scenario as a check: its id, and what it needs.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::format::{Action, Component};
use super::kinds::Reach;
use super::{Answers, Script, Source, play};
use crate::harness::sample::segment;
use crate::harness::{Authored, Check, Code, Draft, Experiment};
use crate::model::{Capability, CheckId, SCENARIO_SUITE};
use crate::system::input::fault;

/// In bytes, for the file's part of an id and for the scenario's.
const LONGEST_SEGMENT: usize = 120;

pub fn all(scripts: Vec<Script>) -> Result<Vec<Check>> {
    let (mut checks, mut places) = (Vec::new(), HashMap::new());
    for script in scripts {
        let (id, Source { file, line, .. }) = (id_of(&script), &script.source);
        let place = format!("{}:{line}", file.display());
        if let Some(first) = places.insert(id.to_string(), place.clone()) {
            let cause = format!("this would be `{id}`, as the scenario at {first} is; rename one");
            return Err(fault(file, *line, cause));
        }
        checks.push(check(id, place, Arc::new(script), None));
    }
    Ok(checks)
}

fn id_of(script: &Script) -> CheckId {
    let file = script.source.file.file_stem().unwrap_or_default().to_string_lossy();
    let [file, name] = [&file, script.scenario.name.as_str()].map(distinct_segment);
    CheckId::new(format!("{SCENARIO_SUITE}::{file}::{name}"))
}

/// A segment of an id. If that loses what may tell `text` from another, as of `size > 5` and
/// `size < 5`, it ends in a digest.
fn distinct_segment(text: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || " \n-_.,:;'\"`()/".contains(it);
    let words = segment(text);
    if text.chars().all(is_plain) && words.len() <= LONGEST_SEGMENT {
        return words;
    }
    let start = words[..words.len().min(LONGEST_SEGMENT)].trim_end_matches('-');
    format!("{start}-{}", hex::encode(&Sha256::digest(text.trim())[..3]))
}

/// A check that writes down what a generated script gets.
pub fn observing(script: Script, answers: Arc<Answers>) -> Check {
    check(id_of(&script), String::new(), Arc::new(script), Some(answers))
}

fn check(id: CheckId, place: String, script: Arc<Script>, answers: Option<Arc<Answers>>) -> Check {
    let (scenario, source) = (&script.scenario, &script.source);
    let authored = authored(&script);
    let text = if authored.secrets.is_empty() { source.text.clone() } else { String::new() };
    let file = source.file.display().to_string().into();
    let code = Code { file, line: source.line, text: text.into() };
    let name = Vec::from_iter(scenario.name.split_whitespace()).join(" ");

    let played = Arc::clone(&script);
    let experiment: Experiment =
        Arc::new(move |cx| Box::pin(play::play(cx, Arc::clone(&played), answers.clone())));
    let draft = Draft::new(id, format!("{}.", name.trim_end_matches('.')), experiment);
    let draft = draft.explained(Some(format!("It is at {place}.")), code);
    let mut check = draft.documented(place).needs(needs(&script)).of_file(&source.file);
    check.releases.clone_from(&scenario.kubernetes);
    check.disruptive = script.reaches(Reach::OtherChecks);
    check.authored = Some(Arc::new(authored));
    check
}

fn needs(script: &Script) -> BTreeSet<Capability> {
    let declared = script.scenario.needs.iter().map(|component| match component {
        Component::Gc => Capability::Gc,
        Component::Controllers => Capability::Controllers,
        Component::Scheduler => Capability::Scheduler,
    });
    let mut needs = BTreeSet::from_iter(declared);
    needs.extend((!script.crds.is_empty()).then_some(Capability::Crds));
    for (_, step, action, _) in script.scenario.requests() {
        let sent = json!([action.body(), step.query]).to_string();
        let signs = ["ownerReferences", "propagationPolicy", "orphanDependents"];
        needs.extend(signs.iter().any(|it| sent.contains(it)).then_some(Capability::Gc));
        needs.extend(step.expect.iter().flat_map(|it| &it.stored).map(|_| Capability::Etcd));
    }
    needs
}

fn authored(script: &Script) -> Authored {
    let (mut secrets, mut live_kinds) = (Vec::new(), BTreeSet::new());
    for (_, step, action, subject) in script.scenario.requests() {
        if action.writes_the_object() && script.reach(&subject) == Reach::Operators {
            live_kinds.insert((subject.group.to_owned(), subject.kind.to_owned()));
        }
        if (subject.group, subject.kind) != ("", "Secret") {
            continue;
        }
        secrets.push(json!(step));
        if let Action::Patch(Value::Array(operations)) = action {
            secrets.extend(operations.iter().map(|operation| json!({"data": operation["value"]})));
        }
    }
    Authored { values: json!(script.scenario.steps), secrets, live_kinds }
}
