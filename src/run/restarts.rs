//! When a check is run again from its start, and what the report says of that.
//!
//! It takes a cause that is not the check's own verdict. A wrong answer is never one.

use std::collections::BTreeMap;
use std::time::Instant;

use parking_lot::Mutex;

use crate::harness::Interruption;
use crate::model::{Action, CheckResult, Expectation, Phase, Step, Subject, is_a_change};
use crate::system::words::counted;
use crate::wire::{CredentialsLapsed, is_refusal_for_load};

/// Why an attempt at a check says nothing of its rule.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cut {
    Lapse,
    Interruption,
    Throttling,
}

impl Cut {
    /// How often one check is started again for this.
    pub fn most_restarts(self) -> usize {
        match self {
            Self::Lapse => CredentialsLapsed::MOST,
            Self::Interruption => 3,
            Self::Throttling => 6,
        }
    }

    /// For the transcript of the next attempt.
    pub fn note(self) -> &'static str {
        match self {
            Self::Lapse => "The check starts again, since kubesem's credentials lapsed under it.",
            Self::Interruption => "The check starts again, since the server was interrupted.",
            Self::Throttling => {
                "The check starts again, since the server had no room for a request."
            }
        }
    }
}

/// Whether a server that was away for a while would explain how a check went wrong.
pub fn looks_interrupted(result: &CheckResult) -> bool {
    let is_wrong = |missed| is_a_wrong_answer(&result.evidence.steps(), missed);
    result.outcome.needs_attention() && !result.missed.as_ref().is_some_and(is_wrong)
}

/// Whether the server answered the question, as one that is down or starting does not.
pub fn is_a_wrong_answer(steps: &[Step], missed: &Expectation) -> bool {
    let is_an_answer = match steps.get(missed.about).map(|step| &step.action) {
        Some(Action::Http { response: None, .. }) => false,
        Some(Action::Http { response: Some(reply), .. }) => match reply.status {
            // Otherwise it is about a resource, which a new server has yet to learn of.
            404 => reply.body["details"]["name"].is_string(),
            status => !matches!(status, 401 | 403 | 410 | 429 | 500..),
        },
        Some(Action::WatchEvent { event, .. }) => is_a_change(event),
        Some(Action::Command { result, .. }) => result["exitCode"] == 0,
        _ => missed.subject != Subject::TimeTaken,
    };
    is_an_answer && missed.waited_ms.is_none()
}

/// Whether the server turned away a request that the verdict rests on. Even a pass may: the check
/// may have expected a refusal, but not that one.
pub fn was_throttled(steps: &[Step], missed: Option<&Expectation>) -> bool {
    steps.iter().enumerate().any(|(index, step)| {
        let Action::Http { request, response: Some(reply) } = &step.action else { return false };
        let is_the_miss = missed.is_some_and(|missed| missed.about == index);
        let says_when = reply.status == 429 && reply.headers.contains_key("retry-after");
        says_when && is_the_miss
            || is_refusal_for_load(&request.uri, reply)
                && (is_the_miss || step.phase == Phase::Experiment)
    })
}

/// How many restarts each cause has made in a run.
#[derive(Default)]
pub struct Restarts(Mutex<BTreeMap<Cut, usize>>);

impl Restarts {
    /// Returns how many there were before, for whatever cause.
    pub fn add(&self, cut: Cut) -> usize {
        let mut counts = self.0.lock();
        *counts.entry(cut).or_default() += 1;
        counts.values().sum::<usize>() - 1
    }

    pub fn notices(&self, interruptions: &[Interruption], run_began: Instant) -> Vec<String> {
        let mut notices = Vec::from_iter(interruptions.iter().map(|it| describe(it, run_began)));
        notices.extend(self.0.lock().iter().map(|(cut, count)| {
            let cause = match cut {
                Cut::Lapse => {
                    "The credentials lapsed during the run, and were renewed. Checks that this"
                }
                Cut::Interruption => "Checks that an interruption",
                Cut::Throttling => "Checks that such a refusal",
            };
            let count = counted(*count, "restart");
            format!("{cause} cut short were run again from their start ({count}).")
        }));
        notices
    }
}

fn describe(interruption: &Interruption, run_began: Instant) -> String {
    let Interruption { began, lasted, symptom, is_a_restart } = interruption;
    let what = match symptom {
        Some(symptom) => {
            let restart = if *is_a_restart { ", and was restarted" } else { "" };
            format!(
                "the API server was unavailable for {} s ({symptom}){restart}",
                lasted.as_secs()
            )
        }
        None => "an API server started or stopped".to_owned(),
    };
    format!("The run was interrupted after {} s: {what}.", (*began - run_began).as_secs())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::model::{Outcome, Results};

    /// A check that failed on the one step that it took.
    fn failed_at(mut step: Value, waited_ms: Option<u64>) -> CheckResult {
        json_patch::merge(&mut step, &json!({"atMs": 0, "phase": "experiment"}));
        let missed = json!({
            "about": 0, "subject": "it", "relation": "is", "expected": 1, "held": false, "waitedMs": waited_ms,
        });
        let mut result = json!(Results::of_one("a::b", Outcome::Fail).checks[0]);
        json_patch::merge(&mut result, &json!({"missed": missed, "evidence": [step]}));
        serde_json::from_value(result).unwrap()
    }

    fn reply(status: u16) -> Value {
        let response = json!({"status": status, "headers": {}, "body": {}});
        json!({"type": "http", "request": {"method": "GET", "uri": "/"}, "response": response})
    }

    fn event(kind: &str) -> Value {
        json!({"type": "watch-event", "watch": 0, "event": {"type": kind}})
    }

    #[test]
    fn an_interruption_explains_no_wrong_answer() {
        let mut lost = reply(404);
        lost["response"]["body"] = json!({"details": {"name": "a"}});
        for wrong in [lost, reply(200), reply(409), reply(422), event("MODIFIED")] {
            assert!(!looks_interrupted(&failed_at(wrong.clone(), None)), "{wrong}");
        }
        for cut in [reply(503), reply(404), event("(closed)"), event("ERROR")] {
            assert!(looks_interrupted(&failed_at(cut.clone(), None)), "{cut}");
        }
        assert!(looks_interrupted(&failed_at(reply(200), Some(10_000))));
    }

    #[test]
    fn a_pass_that_rests_on_a_429_was_throttled() {
        let is_throttled =
            |status| was_throttled(&failed_at(reply(status), None).evidence.steps(), None);
        assert_eq!([429, 403].map(is_throttled), [true, false]);
    }
}
