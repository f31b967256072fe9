//! What counts as a difference between servers.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::NormalisedResult;
use crate::model::{CheckId, Outcome, WARNINGS};

/// As much of one check as is compared. It may come from results files or from the reference.
#[derive(Clone, Copy)]
pub struct Compared<'a> {
    pub id: &'a CheckId,
    pub statement: &'a str,
    /// For each server, what the check found if it was selected there.
    pub normalised: &'a [Option<NormalisedResult>],
}

/// One thing that a check did not find the same everywhere. `None` is a server with no answer.
pub enum Difference<'a> {
    /// How the check ended.
    Verdict(Vec<Option<&'a NormalisedResult>>),
    /// The answer to one of its questions.
    Observation { name: &'a str, question: &'a str, answers: Vec<Option<&'a Value>> },
    /// Whether a warning came, and in which of its `wordings`.
    Warning { wordings: Vec<&'a str>, heard: Vec<Option<Heard<'a>>> },
}

/// What one server said of the subject of a warning.
#[derive(Clone, Copy, PartialEq)]
pub enum Heard<'a> {
    Nothing,
    Warning(&'a str),
}

impl<'a> Compared<'a> {
    /// Each server's result, if it says anything about the server.
    pub fn judged(self) -> Vec<Option<&'a NormalisedResult>> {
        self.normalised.iter().map(|it| it.as_ref().filter(|it| it.is_judged())).collect()
    }

    /// Whether it says something of two servers or more. A check that was blocked on all does not.
    pub fn counts(self) -> bool {
        let is_blocked = |it: &&NormalisedResult| it.was.unwrap_or(it.outcome) == Outcome::Blocked;
        let judged: Vec<_> = self.judged().into_iter().flatten().collect();
        judged.len() > 1 && !judged.iter().all(is_blocked)
    }

    /// What the observation called `name` is the answer to, in the last server's words.
    pub fn question(self, name: &'a str) -> &'a str {
        let mut results = self.normalised.iter().flatten().rev();
        results.find_map(|it| it.questions.get(name)).map_or(name, String::as_str)
    }

    pub fn differences(self) -> Vec<Difference<'a>> {
        let judged = self.judged();
        let ended_alike = all_alike(&judged, |a, b| a.ended_like(b));
        let mut differences = self.observations(&judged);
        differences.extend(self.warnings(&judged, ended_alike));
        if !ended_alike {
            differences.insert(0, Difference::Verdict(judged));
        }
        differences
    }

    fn observations(self, judged: &[Option<&'a NormalisedResult>]) -> Vec<Difference<'a>> {
        let names = judged.iter().flatten().flat_map(|result| result.observations.keys());
        let names: BTreeSet<_> = names.filter(|name| *name != WARNINGS).collect();
        let difference = |name: &'a String| {
            let answers: Vec<_> = judged.iter().map(|it| (*it)?.observations.get(name)).collect();
            let (differs, question) = (!all_alike(&answers, |a, b| a == b), self.question(name));
            differs.then_some(Difference::Observation { name, question, answers })
        };
        names.into_iter().filter_map(difference).collect()
    }

    fn warnings(
        self,
        judged: &[Option<&'a NormalisedResult>],
        ended_alike: bool,
    ) -> Vec<Difference<'a>> {
        // A check that stopped sooner on one server never made the requests that warned on another.
        let got_as_far = |it: &&NormalisedResult| ended_alike || it.outcome == Outcome::Pass;
        // Fixtures have fields that some servers lack on purpose, and their checks judge the result.
        let is_provoked =
            |text: &str| !self.id.is_the_users() && text.starts_with("unknown field ");
        let texts = |result: &'a NormalisedResult| {
            let texts = result.observations.get(WARNINGS).and_then(Value::as_array);
            let texts = texts.into_iter().flatten().filter_map(Value::as_str);
            texts.filter(|text| !is_provoked(text)).collect()
        };
        let sent: Vec<_> = judged.iter().map(|it| it.filter(got_as_far).map(texts)).collect();
        differing_warnings(&sent)
    }
}

/// What a warning is about: the field before its first colon, or else its first few words.
pub fn subject_of(warning: &str) -> &str {
    let end = warning.find(": ").or_else(|| Some(warning.match_indices(' ').nth(2)?.0));
    &warning[..end.unwrap_or(warning.len())]
}

/// `sent` has the warnings of each server.
fn differing_warnings<'a>(sent: &[Option<BTreeSet<&'a str>>]) -> Vec<Difference<'a>> {
    let servers = || sent.iter().flatten();
    let mut by_subject = BTreeMap::<_, BTreeSet<_>>::new();
    for text in servers().flatten().filter(|text| !servers().all(|it| it.contains(*text))) {
        by_subject.entry(subject_of(text)).or_default().insert(*text);
    }

    // Texts are wordings of one warning if they have one subject, and never come together.
    let warnings = by_subject.into_values().flat_map(|texts| {
        if servers().all(|it| texts.iter().filter(|text| it.contains(*text)).count() < 2) {
            vec![Vec::from_iter(texts)]
        } else {
            texts.into_iter().map(|text| vec![text]).collect()
        }
    });
    let difference = |wordings: Vec<&'a str>| {
        let heard = |texts: &BTreeSet<_>| {
            let found = wordings.iter().copied().find(|text| texts.contains(text));
            found.map_or(Heard::Nothing, Heard::Warning)
        };
        let heard = sent.iter().map(|texts| texts.as_ref().map(heard)).collect();
        Difference::Warning { wordings, heard }
    };
    warnings.map(difference).collect()
}

fn all_alike<T>(answers: &[Option<T>], alike: impl Fn(&T, &T) -> bool) -> bool {
    let mut given = answers.iter().flatten();
    given.next().is_none_or(|first| given.all(|answer| alike(first, answer)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warnings<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<Vec<&'a str>> {
        let sent = [old, new].map(|texts| Some(texts.iter().copied().collect()));
        let wordings = |difference| match difference {
            Difference::Warning { wordings, .. } => wordings,
            _ => unreachable!(),
        };
        differing_warnings(&sent).into_iter().map(wordings).collect()
    }

    #[test]
    fn texts_are_one_warning_only_if_one_replaces_the_other() {
        assert_eq!(warnings(&["a: x", "a: z"], &["a: y", "a: z"]), [["a: x", "a: y"]]);
        assert_eq!(warnings(&["v1 A is old"], &["v1 A is older"]).len(), 1);
        assert_eq!(warnings(&["a: x"], &["b: x"]), [["a: x"], ["b: x"]]);
        assert_eq!(warnings(&[], &["a: x", "a: y"]), [["a: x"], ["a: y"]]);
    }
}
