//! Each server's side of a difference, in words.

use std::collections::HashSet;

use serde_json::Value;

use super::difference::Heard;
use super::impact::Asked;
use super::{Difference, Impact, NormalisedResult};
use crate::model::Outcome;
use crate::report::inline::{bare, inline};

/// One server's side of a row.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Answer {
    pub text: String,
    /// Present if the last server before this one to answer, answered otherwise.
    pub change: Option<Change>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Change {
    /// The column of that server.
    pub from: usize,
    pub impact: Impact,
}

impl Difference<'_> {
    pub fn answers(&self) -> Vec<Option<Answer>> {
        match self {
            Self::Verdict(results) => answers(
                results,
                |it| verdict(it),
                |a, b| (!a.ended_like(b)).then(|| Impact::of_verdict(a, b)),
            ),
            Self::Observation { name, question, answers } => {
                observed(Asked::by(name, question), answers)
            }
            Self::Warning { wordings, heard } => warned(heard, wordings.len() > 1),
        }
    }
}

/// The worst of the changes from one answer to the next.
pub fn worst_impact(answers: &[Option<Answer>]) -> Option<Impact> {
    answers.iter().flatten().filter_map(|answer| Some(answer.change?.impact)).min()
}

/// An observation as the answer to a question: `yes`, `none`, `422`.
pub fn in_words(value: &Value) -> String {
    match value {
        Value::Bool(true) => "yes".to_owned(),
        Value::Bool(false) => "no".to_owned(),
        Value::Null => "none".to_owned(),
        _ => bare(value),
    }
}

fn verdict(result: &NormalisedResult) -> String {
    match (result.outcome, &result.missed) {
        (Outcome::Pass, _) => "holds".to_owned(),
        (Outcome::Blocked, Some(missed)) => format!("blocked in set-up: {missed}"),
        (outcome, Some(missed)) => format!("does not hold: {missed} ({outcome})"),
        (outcome, None) => outcome.to_string(),
    }
}

fn warned(heard: &[Option<Heard>], is_reworded: bool) -> Vec<Option<Answer>> {
    let word = |heard: &Heard| match (heard, is_reworded) {
        (Heard::Warning(text), true) => (*text).to_owned(),
        (Heard::Nothing, true) => "no warning".to_owned(),
        (heard, false) => in_words(&Value::Bool(*heard != Heard::Nothing)),
    };
    answers(heard, word, |before, after| match (before, after) {
        _ if before == after => None,
        (Heard::Warning(_), Heard::Warning(_)) => Some(Impact::Reworded),
        _ => Some(Impact::Changes),
    })
}

fn observed(asked: Asked, values: &[Option<&Value>]) -> Vec<Option<Answer>> {
    let given = Vec::from_iter(values.iter().flatten().copied());
    let (group, items) = (shared_group(&given), shared_items(&given));
    let short = |value: &Value| match value {
        Value::String(text) if let Some(group) = group => text[group.len() + 1..].to_owned(),
        Value::Array(all) if items.len() > 2 => {
            let own = all.iter().filter(|item| !items.contains(item)).map(inline);
            format!("[{}]", Vec::from_iter(["…".to_owned()].into_iter().chain(own)).join(", "))
        }
        _ => in_words(value),
    };
    // 200 and "200" are a difference, and must look like one.
    let words = HashSet::<_>::from_iter(given.iter().map(|it| short(it)));
    let is_ambiguous = words.len() < HashSet::<_>::from_iter(&given).len();
    answers(
        values,
        |it| if is_ambiguous { it.to_string() } else { short(it) },
        |before, after| (before != after).then(|| Impact::of_answer(asked, before, after)),
    )
}

/// `flowcontrol.apiserver.k8s.io/v1` in six columns is mostly group.
fn shared_group<'a>(values: &[&'a Value]) -> Option<&'a str> {
    let group = |value: &'a Value| {
        let (group, version) = value.as_str()?.split_once('/')?;
        (version.starts_with('v') && !group.contains(' ')).then_some(group)
    };
    group(values.first()?).filter(|first| values.iter().all(|it| group(it) == Some(first)))
}

/// The items that would hide the one in which some lists differ.
fn shared_items<'a>(values: &[&'a Value]) -> HashSet<&'a Value> {
    let lists = values.iter().map(|it| HashSet::from_iter(it.as_array().into_iter().flatten()));
    lists.reduce(|shared, list| &shared & &list).unwrap_or_default()
}

/// `impact` is `None` for two that are alike.
fn answers<T>(
    given: &[Option<T>],
    word: impl Fn(&T) -> String,
    impact: impl Fn(&T, &T) -> Option<Impact>,
) -> Vec<Option<Answer>> {
    let mut last = None;
    let answer = |(column, value): (usize, _)| {
        let value = Option::as_ref(value)?;
        let change = last
            .replace((column, value))
            .and_then(|(from, before)| Some(Change { from, impact: impact(before, value)? }));
        Some(Answer { text: word(value), change })
    };
    given.iter().enumerate().map(answer).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn words(values: &[Value]) -> Vec<String> {
        let values: Vec<_> = values.iter().map(Some).collect();
        observed(Asked::Other, &values).into_iter().flatten().map(|answer| answer.text).collect()
    }

    #[test]
    fn answers_are_as_short_as_still_shows_the_difference() {
        assert_eq!(words(&[json!("a.io/v1beta1"), json!("a.io/v1")]), ["v1beta1", "v1"]);
        assert_eq!(words(&[json!("a.io/v1"), json!("b.io/v1")]), ["a.io/v1", "b.io/v1"]);
        assert_eq!(words(&[json!(null), json!(true)]), ["none", "yes"]);
        assert_eq!(words(&[json!(200), json!("200")]), ["200", "\"200\""]);
        assert_eq!(words(&[json!([1, 2, 4]), json!([1, 2, 3, 4])]), ["[…]", "[…, 3]"]);
        assert_eq!(words(&[json!([1, 2, 3]), json!([3, 2, 1])]), ["[1,2,3]", "[3,2,1]"]);
    }

    #[test]
    fn a_change_is_seen_across_a_server_with_no_answer() {
        let (one, two) = (json!(1), json!(2));
        let answers = observed(Asked::Other, &[Some(&one), None, Some(&two), Some(&two)]);
        let changes = answers.iter().flatten().map(|it| Some(it.change?.from));
        assert_eq!(Vec::from_iter(changes), [None, Some(0), None]);
    }
}
