//! Which check of a finding to show.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::group::Red;
use crate::model::{CheckResult, Outcome, Results};

/// The shortest of the checks that were judged, in the topic that has the most of them.
pub fn smallest<'a>(reds: &'a [Red<'a>]) -> Option<&'a Red<'a>> {
    let broken = broken_rules(reds);
    started(reds).min_by_key(|red| {
        let company = Reverse(broken.get(red.check.id.topic()).copied());
        (standing(red), company, red.check.outcome != Outcome::Fail, red.length)
    })
}

/// The check whose rule best states the fault. That is in the topic where most rules broke, by
/// count and by share. A topic starts with its basic rules, so it is the first there.
pub fn most_telling<'a>(reds: &'a [Red<'a>], results: &Results) -> Option<&'a Red<'a>> {
    let (broken, all) =
        (broken_rules(reds), LazyCell::new(|| rules_by_topic(results.checks.iter())));
    let weight = |red: &Red| match broken.get(red.check.id.topic()) {
        Some(count @ 2..) => 1000 * count * count / all[red.check.id.topic()],
        _ => 0,
    };
    let first = started(reds).min_by_key(|red| {
        let place = if weight(red) > 0 { red.place } else { red.length };
        (standing(red), Reverse(weight(red)), place)
    })?;
    let repeats = started(reds).filter(|red| red.check.id.rule() == first.check.id.rule());
    repeats.min_by_key(|red| (standing(red), red.length))
}

/// Whether a third of the broken rules are in one topic.
pub fn has_a_main_topic(reds: &[Red]) -> bool {
    let broken = broken_rules(reds);
    broken.values().any(|count| count * 3 >= broken.values().sum())
}

fn started<'a>(reds: &'a [Red<'a>]) -> impl Iterator<Item = &'a Red<'a>> {
    reds.iter().filter(|red| red.check.was_started())
}

/// The lower, the more a check has to show.
fn standing(red: &Red) -> impl Ord + use<> {
    let check = red.check;
    // A guarantee states in general what the other rules show in one case.
    let is_a_case = red.guarantee().is_none();
    (
        check.diagnosis.is_none(),
        check.missed.is_none(),
        check.outcome == Outcome::Blocked,
        is_a_case,
    )
}

fn broken_rules<'a>(reds: &[Red<'a>]) -> HashMap<&'a str, usize> {
    rules_by_topic(reds.iter().map(|red| red.check).filter(|it| it.outcome != Outcome::Blocked))
}

fn rules_by_topic<'a>(checks: impl Iterator<Item = &'a CheckResult>) -> HashMap<&'a str, usize> {
    let rules: HashSet<_> = checks.map(|check| (check.id.topic(), check.id.rule())).collect();
    let mut counts = HashMap::new();
    rules.into_iter().for_each(|(topic, _)| *counts.entry(topic).or_default() += 1);
    counts
}
