//! What counts as a difference between servers.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{NormalisedResult, Rule};
use crate::model::{Outcome, WARNINGS};

/// One thing that a check did not find the same everywhere. `None` is a server with no answer.
pub enum Difference<'a> {
    /// How the check ended.
    Verdict(Vec<Option<&'a NormalisedResult>>),
    /// The answer to one of its questions.
    Observation { name: &'a str, answers: Vec<Option<Value>> },
    /// Whether a Warning header with this text came.
    Warning { text: &'a str, answers: Vec<Option<Value>> },
}

impl Rule<'_> {
    /// Each server's result, if it says anything about the server.
    pub fn judged(&self) -> Vec<Option<&NormalisedResult>> {
        self.normalised.iter().map(|it| it.as_ref().filter(|it| it.is_judged())).collect()
    }

    pub fn differences(&self) -> Vec<Difference<'_>> {
        let judged = self.judged();
        let ended_alike = all_alike(&judged, |a, b| a.ended_like(b));
        let mut differences = observations(&judged);
        differences.extend(warnings(&judged, ended_alike));
        if !ended_alike {
            differences.insert(0, Difference::Verdict(judged));
        }
        differences
    }
}

fn observations<'a>(judged: &[Option<&'a NormalisedResult>]) -> Vec<Difference<'a>> {
    let names = judged.iter().flatten().flat_map(|result| result.observations.keys());
    let names: BTreeSet<_> = names.filter(|name| *name != WARNINGS).collect();
    let difference = |name: &'a String| {
        let answers: Vec<_> =
            judged.iter().map(|result| (*result)?.observations.get(name).cloned()).collect();
        (!all_alike(&answers, Value::eq)).then_some(Difference::Observation { name, answers })
    };
    names.into_iter().filter_map(difference).collect()
}

fn warnings<'a>(judged: &[Option<&'a NormalisedResult>], ended_alike: bool) -> Vec<Difference<'a>> {
    // A check that stopped sooner on one server never made the requests that warned on another.
    let got_as_far = |result: &&NormalisedResult| ended_alike || result.outcome == Outcome::Pass;
    let texts = |result: &'a NormalisedResult| {
        let texts = result.observations.get(WARNINGS).and_then(Value::as_array);
        texts.into_iter().flatten().filter_map(Value::as_str).collect::<BTreeSet<_>>()
    };
    let heard: Vec<_> = judged.iter().map(|it| it.filter(got_as_far).map(texts)).collect();
    let all: BTreeSet<_> = heard.iter().flatten().flatten().copied().collect();
    let difference = |text| {
        let answers: Vec<_> =
            heard.iter().map(|texts| Some(texts.as_ref()?.contains(text).into())).collect();
        (!all_alike(&answers, Value::eq)).then_some(Difference::Warning { text, answers })
    };
    all.into_iter().filter_map(difference).collect()
}

fn all_alike<T>(answers: &[Option<T>], alike: impl Fn(&T, &T) -> bool) -> bool {
    let mut given = answers.iter().flatten();
    given.next().is_none_or(|first| given.all(|answer| alike(first, answer)))
}
