//! The rounds of `--repeat`, as one run. Only each check's worst round is kept.

use std::collections::{BTreeMap, BTreeSet};

use super::compare::NormalisedResult;
use crate::model::{CheckId, CheckResult, Outcome, Results};
use crate::system::words::counted;

/// Any more are in `results.json`.
const MOST_NAMED: usize = 20;

pub struct Rounds {
    merged: Results,
    count: usize,
    /// The checks whose rounds did not all find the same.
    varied: BTreeSet<CheckId>,
}

impl Rounds {
    pub fn new(mut first: Results) -> Self {
        for check in &mut first.checks {
            check.rounds = BTreeMap::from([(check.outcome, 1)]);
        }
        Self { merged: first, count: 1, varied: BTreeSet::new() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn are_complete(&self) -> bool {
        self.merged.complete
    }

    pub fn add(&mut self, round: Results) {
        let Self { merged, count, varied } = self;
        *count += 1;
        merged.duration_ms += round.duration_ms;
        merged.complete &= round.complete;
        merged.sections.extend(round.sections);
        merged.impacts.extend(round.impacts);
        merged.target.capabilities.retain(|it| round.target.capabilities.contains(it));
        let news: Vec<_> =
            round.notices.into_iter().filter(|it| !merged.notices.contains(it)).collect();
        merged.notices.extend(news);

        let places: BTreeMap<_, _> =
            merged.checks.iter().enumerate().map(|(at, it)| (it.id.clone(), at)).collect();
        for mut check in round.checks {
            let Some(kept) = places.get(&check.id).map(|at| &mut merged.checks[*at]) else {
                check.rounds.insert(check.outcome, 1);
                merged.checks.push(check);
                continue;
            };
            if NormalisedResult::of(kept) != NormalisedResult::of(&check) {
                varied.insert(check.id.clone());
            }
            keep_the_worse(kept, check);
        }
    }

    pub fn finish(self) -> Results {
        let Self { mut merged, count, mut varied } = self;
        if count == 1 {
            merged.checks.iter_mut().for_each(|check| check.rounds.clear());
            return merged;
        }
        if merged.complete {
            // A canary that was not asked for is left out of the rounds in which it passed.
            for check in &mut merged.checks {
                let unreported = count - check.rounds.values().sum::<usize>();
                if unreported > 0 {
                    *check.rounds.entry(Outcome::Pass).or_default() += unreported;
                    varied.insert(check.id.clone());
                }
            }
        }
        merged.notices.push(format!(
            "Of {count} rounds, each check's worst is shown. {} varied between rounds.",
            counted(varied.len(), "check")
        ));
        let named = merged.checks.iter().filter(|check| varied.contains(&check.id));
        merged.notices.extend(named.take(MOST_NAMED).map(how_it_varied));
        merged
    }
}

fn keep_the_worse(kept: &mut CheckResult, mut other: CheckResult) {
    use Outcome::{Blocked, Differs, Error, Fail, Known, Pass, Skipped};
    let severity = |check: &CheckResult| match check.outcome {
        Skipped if check.missing.is_empty() => 0,
        Pass => 1,
        Known => 2,
        // `--require` must hear of a capability that any round lacked.
        Skipped => 3,
        Differs => 4,
        Blocked => 5,
        Fail => 6,
        Error => 7,
    };
    *kept.rounds.entry(other.outcome).or_default() += 1;
    kept.leftovers.append(&mut other.leftovers);
    if severity(&other) > severity(kept) {
        std::mem::swap(kept, &mut other);
        (kept.rounds, kept.leftovers) = (other.rounds, other.leftovers);
    }
}

fn how_it_varied(check: &CheckResult) -> String {
    let counts = check.rounds.iter().map(|(it, count)| format!("{count} {}", it.past_tense()));
    let answers = if check.rounds.len() == 1 { ", with different answers" } else { "" };
    format!("{} varied: {}{answers}.", check.id, counts.collect::<Vec<_>>().join(", "))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Capability;

    fn round(outcome: &str, answer: u16) -> Results {
        let mut results = Results::of_one("gc::a", serde_json::from_value(json!(outcome)).unwrap());
        results.checks[0].observations.insert("status".to_owned(), json!(answer));
        results.checks[0].leftovers.push(outcome.to_owned());
        results
    }

    fn merged(later: &[(&str, u16)]) -> Results {
        let mut rounds = Rounds::new(round("pass", 200));
        later.iter().for_each(|(outcome, answer)| rounds.add(round(outcome, *answer)));
        rounds.finish()
    }

    #[test]
    fn no_later_pass_hides_a_failure() {
        let results = merged(&[("fail", 200), ("differs", 200), ("pass", 200)]);
        assert_eq!((results.checks[0].outcome, results.duration_ms), (Outcome::Fail, 40));
        assert_eq!(results.checks[0].leftovers, ["pass", "fail", "differs", "pass"]);
        assert_eq!(results.notices[1], "gc::a varied: 2 passed, 1 failed, 1 differed.");
    }

    #[test]
    fn no_pass_hides_a_round_that_lacked_a_capability() {
        let (mut rounds, mut lacking) = (Rounds::new(round("pass", 200)), round("skipped", 200));
        lacking.checks[0].missing = vec![Capability::Webhook];
        rounds.add(lacking);
        assert_eq!(rounds.finish().checks[0].missing, [Capability::Webhook]);
    }

    #[test]
    fn a_canary_that_failed_in_one_round_passed_in_the_others() {
        let mut rounds = Rounds::new(Results { checks: Vec::new(), ..round("pass", 200) });
        rounds.add(round("fail", 200));
        assert_eq!(rounds.finish().notices[1], "gc::a varied: 1 passed, 1 failed.");
    }

    #[test]
    fn an_answer_that_changes_is_named_though_every_round_passed() {
        let notices = merged(&[("pass", 201)]).notices;
        assert_eq!(notices[1], "gc::a varied: 2 passed, with different answers.");
        assert!(
            merged(&[("pass", 200)]).notices.concat().ends_with("0 checks varied between rounds.")
        );
        assert!(merged(&[]).notices.is_empty());
    }
}
