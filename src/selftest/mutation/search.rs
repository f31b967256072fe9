//! The search for a change to one answer that one expectation rejects.

use std::collections::{BTreeSet, VecDeque};
use std::mem::discriminant;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{changes, expectation_at};
use crate::harness::tape::{Alteration, Ruling};
use crate::model::pattern::Relation;
use crate::model::{Expectation, Outcome, path};
use crate::run::Playback;

/// The most playbacks that are spent on one expectation.
const BUDGET: usize = 500;

/// The most other answers of the check that are tried in the place of one.
const NEIGHBOURS: usize = 12;

pub struct Search<'a> {
    pub playback: &'a Playback,
    pub rulings: &'a Arc<[Ruling]>,
    /// The recorded answers that only unsuccessful polls read. Their number varies between runs.
    pub polls: &'a BTreeSet<usize>,
    pub on_trial: usize,
    /// The expectation as it was in the real run.
    pub real: &'a Expectation,
    pub spent: usize,
}

/// What an expectation made of a changed answer.
#[derive(PartialEq, Eq)]
enum Reaction {
    /// It made the check `fail` or `differs`.
    Objected,
    /// The value that it reads was the same.
    Unmoved,
    Other,
}

impl Search<'_> {
    /// Starts where the value was read, and goes down into whatever parts it depends on.
    pub async fn finds_an_objection(mut self) -> bool {
        let place = &self.rulings[self.on_trial].place;
        let Some(take) = self.playback.takes.get(place.take) else { return false };
        let (answer, path) = (&take.answer, first_of_each(&place.path));

        for value in self.aimed(answer, &path) {
            if self.try_answer(with(answer, &path, value)).await == Reaction::Objected {
                return true;
            }
        }
        let start = place.path.split("/*").next().unwrap_or_default();
        self.descend(answer, start).await || (!start.is_empty() && self.descend(answer, "").await)
    }

    /// The changes at `path` that are most likely to be rejected.
    fn aimed(&self, answer: &Value, path: &str) -> Vec<Value> {
        let mut values = match (self.real.relation, answer.pointer(path)) {
            (Relation::IsNot, _) => vec![self.real.expected.clone()],
            (Relation::Present, _) => vec![Value::Null],
            (_, None) => vec![json!("altered"), json!(["altered"]), json!({"altered": "altered"})],
            (_, Some(value)) => variants_at(path, value),
        };
        // What the check was told at another time, which is how a stale read looks.
        let takes = &self.playback.takes;
        let counted: Vec<_> = (0..takes.len()).filter(|take| !self.polls.contains(take)).collect();
        let here = counted.partition_point(|take| *take < self.rulings[self.on_trial].place.take);
        let mut others: Vec<_> = counted.into_iter().enumerate().collect();
        others.sort_by_key(|(rank, _)| rank.abs_diff(here));
        let others = others.into_iter().filter_map(|(_, take)| takes[take].answer.pointer(path));
        let others = others.filter(|other| Some(*other) != answer.pointer(path));
        values.extend(others.take(NEIGHBOURS).cloned());
        values
    }

    async fn descend(&mut self, answer: &Value, start: &str) -> bool {
        let mut paths = VecDeque::from([start.to_owned()]);
        while let Some(path) = paths.pop_front().filter(|_| self.spent < BUDGET) {
            let Some(value) = answer.pointer(&path) else { continue };
            if path != start {
                match self.try_answer(without(answer, &path)).await {
                    Reaction::Objected => return true,
                    // Nothing in it matters, unless by being absent from it.
                    Reaction::Unmoved if !is_empty(self.real.actual.as_ref()) => continue,
                    _ => {}
                }
            }
            for variant in variants_at(&path, value) {
                if self.try_answer(with(answer, &path, variant)).await == Reaction::Objected {
                    return true;
                }
            }
            paths.extend(keys(value).map(|key| format!("{path}/{key}")));
        }
        false
    }

    async fn try_answer(&mut self, answer: Value) -> Reaction {
        self.spent += 1;
        let (on_trial, rulings) = (self.on_trial, Arc::clone(self.rulings));
        let take = rulings[on_trial].place.take;
        let played = self.playback.play(Some(Alteration { take, answer, on_trial, rulings })).await;
        let Ok((result, rulings)) = played else { return Reaction::Other };
        let steps = result.evidence.steps();
        match rulings.get(on_trial).and_then(|ruling| expectation_at(&steps, ruling)) {
            Some(now) if now.subject == self.real.subject && now.actual == self.real.actual => {
                Reaction::Unmoved
            }
            Some(now)
                if !now.held
                    && is_fair(self.real, now)
                    && matches!(result.outcome, Outcome::Fail | Outcome::Differs) =>
            {
                Reaction::Objected
            }
            _ => Reaction::Other,
        }
    }
}

/// Even a vacuous pattern rejects a value that is missing or of another type, so that proves
/// nothing, unless presence is what it asks about.
fn is_fair(real: &Expectation, now: &Expectation) -> bool {
    match (&real.actual, &now.actual) {
        _ if now.subject != real.subject => true,
        _ if matches!(real.relation, Relation::Absent | Relation::Present) => true,
        (None | Some(Value::Null), _) => true,
        (Some(real), Some(now)) => discriminant(real) == discriminant(now),
        (Some(_), None) => false,
    }
}

fn variants_at(path: &str, value: &Value) -> Vec<Value> {
    if path == "/status" && value.is_u64() {
        changes::statuses()
    } else if path.is_empty() && value["status"].is_u64() {
        // A reply is changed part by part, so that its status stays a real one.
        Vec::new()
    } else {
        changes::variants(value)
    }
}

fn is_empty(value: Option<&Value>) -> bool {
    value.is_none_or(|value| {
        [json!(null), json!(false), json!(0), json!(""), json!([]), json!({})].contains(value)
    })
}

/// A path with the first item in the place of each `*`.
fn first_of_each(path: &str) -> String {
    let keys = path.split('/').map(|key| if key == "*" { "0" } else { key });
    keys.collect::<Vec<_>>().join("/")
}

fn keys(value: &Value) -> impl Iterator<Item = String> {
    let fields = value.as_object().into_iter().flat_map(|fields| fields.keys());
    let indices = 0..value.as_array().map_or(0, Vec::len);
    let fields = fields.map(|key| key.replace('~', "~0").replace('/', "~1"));
    fields.chain(indices.map(|index| index.to_string()))
}

/// An index past the end of an array adds an item.
fn with(answer: &Value, path: &str, value: Value) -> Value {
    let mut answer = answer.clone();
    for (end, _) in path.match_indices('/') {
        let index = path[end + 1..].split('/').next().and_then(|key| key.parse::<usize>().ok());
        match (answer.pointer_mut(&path[..end]), index) {
            (Some(Value::Array(items)), Some(index)) if index >= items.len() => {
                items.resize(index + 1, Value::Null);
            }
            (None, Some(index)) => {
                path::set(&mut answer, &path[..end], json!(vec![Value::Null; index + 1]));
            }
            _ => {}
        }
    }
    path::set(&mut answer, path, value);
    answer
}

fn without(answer: &Value, path: &str) -> Value {
    let mut answer = answer.clone();
    let (parent, key) = path.rsplit_once('/').unwrap_or_default();
    match (answer.pointer_mut(parent), key.parse::<usize>()) {
        (Some(Value::Array(items)), Ok(index)) => _ = items.remove(index),
        _ => path::remove(&mut answer, path),
    }
    answer
}
