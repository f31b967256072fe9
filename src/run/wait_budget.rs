//! Limits the time spent on waits that time out, so that no server can make a run last for hours.
//!
//! It is the last resort, for faults that [`ServerHealth`](crate::harness::ServerHealth) cannot name.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::blank_result;
use super::lane::Lane;
use crate::harness::{Check, Unsent};
use crate::model::{CheckResult, Outcome};

/// A check that went wrong sooner than this did not time out.
const SHORTEST_WAIT: Duration = Duration::from_secs(10);

/// Once this much is spent, a topic in which two checks have timed out starts no more checks.
const FOR_TOPICS: Duration = Duration::from_secs(45);

/// Once this much is spent, no check starts.
const FOR_ALL: Duration = Duration::from_secs(80);

/// How long the checks that are under way then have to end.
const GRACE: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct WaitBudget {
    waits: Mutex<Waits>,
    spent: CancellationToken,
}

#[derive(Default)]
struct Waits {
    /// What the checks that went wrong would have added to a run with the default number of jobs.
    time: Duration,
    longest_canary: Duration,
    waits_by_topic: BTreeMap<String, usize>,
}

impl Waits {
    fn total(&self) -> Duration {
        self.time + self.longest_canary
    }
}

impl WaitBudget {
    pub fn note(&self, check: &Check, result: &CheckResult) {
        if !result.outcome.needs_attention() {
            return;
        }
        let with_clean_up = result.evidence.steps().last().map_or(0, |step| step.at_ms);
        let time = Duration::from_millis(result.duration_ms.max(with_clean_up));
        let mut waits = self.waits.lock();
        if time >= SHORTEST_WAIT {
            *waits.waits_by_topic.entry(check.id.topic().to_owned()).or_default() += 1;
        }
        match Lane::of(check) {
            Lane::Canary => waits.longest_canary = waits.longest_canary.max(time),
            Lane::Slow => {}
            lane => waits.time += time.div_f64(lane.width(super::DEFAULT_JOBS) as f64),
        }
        if waits.total() >= FOR_ALL {
            self.spent.cancel();
        }
    }

    /// Resolves when even the checks that have started must be given up on.
    pub async fn time_is_up(&self) {
        self.spent.cancelled().await;
        tokio::time::sleep(GRACE).await;
    }

    /// The result of a check that there is no time left for.
    pub fn reject(&self, check: &Check) -> Option<CheckResult> {
        let waits = self.waits.lock();
        let in_topic = waits.waits_by_topic.get(check.id.topic()).copied().unwrap_or_default();
        let limit = if in_topic >= 2 { FOR_TOPICS } else { FOR_ALL };
        (waits.total() >= limit).then(|| CheckResult {
            message: Some(Unsent::OutOfTime.to_string()),
            ..blank_result(check, Outcome::Blocked)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn topics_that_wait_are_given_up_on_before_the_rest() {
        let waiting = Check::named("watch::start::changes-arrive-in-order@configmaps");
        let other = Check::named("patch::merge::null-removes-a-key");
        let budget = WaitBudget::default();
        let wait = |outcome, times| {
            let result = CheckResult { duration_ms: 12_000, ..blank_result(&waiting, outcome) };
            (0..times).for_each(|_| budget.note(&waiting, &result));
            [&waiting, &other].map(|check| budget.reject(check).is_some())
        };

        assert_eq!(wait(Outcome::Pass, 1000), [false, false]);
        assert_eq!(wait(Outcome::Fail, 89), [false, false]);
        assert_eq!(wait(Outcome::Fail, 2), [true, false]);
        assert!(!budget.spent.is_cancelled());
        assert_eq!(wait(Outcome::Fail, 70), [true, true]);
        assert!(budget.spent.is_cancelled());
    }
}
