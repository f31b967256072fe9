//! The life of one check: its namespace, its deadline and its clean-up.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::blame::blame;
use super::conclude::conclude;
use super::restarts::{Cut, is_a_wrong_answer, looks_interrupted, was_throttled};
use super::wait_budget::WaitBudget;
use crate::harness::{Check, Context, Journal, Stop, Unsent, Verdict};
use crate::model::{CheckResult, Phase};
use crate::system::words::millis;
use crate::wire::CredentialsLapsed;

/// Every wait inside a check has its own, shorter limit. These catch a check that never ends.
const DEADLINE: Duration = Duration::from_secs(150);
const SLOW_DEADLINE: Duration = Duration::from_secs(400);

/// Under `--qps`, most of a check's time goes by in waiting for its turn.
const DEADLINE_FACTOR_WHEN_PACED: u32 = 20;

/// A dying cluster gives wrong answers a moment before its death stops the run.
const TIME_TO_NOTICE_A_DEATH: Duration = Duration::from_millis(500);

/// One run of a check.
pub struct Attempt {
    pub result: CheckResult,
    pub cut: Option<Cut>,
}

/// Runs a check and cleans up after it. `None` if the run was stopped first.
pub async fn execute(
    check: &Check,
    cx: Context,
    stop: &CancellationToken,
    budget: Option<Arc<WaitBudget>>,
) -> Option<Attempt> {
    let (started, lapses) = (Instant::now(), cx.target.client.lapses());
    let interruptions = cx.shared.pulse.count();
    let deadline = if check.slow { SLOW_DEADLINE } else { DEADLINE };
    let is_paced = cx.target.client.per_second().is_some();
    let deadline = if is_paced { deadline * DEADLINE_FACTOR_WHEN_PACED } else { deadline };
    let experiment = within_budget(until_failure(check.clone(), cx.clone()), budget);
    let verdict = contain(experiment, deadline, stop).await;
    let duration_ms = millis(started.elapsed());

    let verdict = match verdict {
        Some(Err(ending)) => stop.run_until_cancelled(blame(ending, &cx, lapses)).await.map(Err),
        verdict => verdict,
    };
    let had_lapsed = matches!(&verdict, Some(Err(Stop::CredentialsLapsed)));

    // `cause` is what ended the check from outside, if anything did.
    let (verdict, cause) = match verdict {
        Some(Err(Stop::ClientFailed(failure))) => {
            // Only the first check to notice reports it. The others get no result.
            let cause = format!("The run ended early: {failure}.");
            let verdict = (!stop.is_cancelled()).then(|| Err(failure.into()));
            stop.cancel();
            (verdict, Some(cause))
        }
        verdict if had_lapsed => {
            (verdict, Some(format!("The check was cut short: {CredentialsLapsed}.")))
        }
        Some(ending) if could_be_an_outage(&ending, &cx) => {
            match stop.run_until_cancelled(outage(&ending, &cx)).await {
                Some(None) => (Some(ending), None),
                // Here too, only the first check to notice reports it.
                Some(Some(outage)) if cx.shared.health.note_loss() => {
                    stop.cancel();
                    let cause = format!(
                        "The server stopped answering ({outage:#}), so the run ended early."
                    );
                    (Some(Err(outage.into())), Some(cause))
                }
                _ => (None, None),
            }
        }
        verdict @ Some(Err(Stop::Unsent(Unsent::OutOfTime))) => {
            (verdict, Some(Unsent::OutOfTime.to_string()))
        }
        verdict => (verdict, None),
    };

    let was_interrupted = cx.shared.pulse.count() > interruptions;
    let leftovers = clean_up(&cx, stop).await;
    // A check that was cut short may have a write under way.
    let ran_its_course = matches!(
        verdict,
        Some(
            Ok(())
                | Err(Stop::Missed(_)
                    | Stop::Blocked { .. }
                    | Stop::NotApplicable(_)
                    | Stop::Unsent(Unsent::Hopeless(_) | Unsent::Buffered | Unsent::Unserved(_)))
        )
    );
    if ran_its_course && leftovers.is_empty() {
        stop.run_until_cancelled(cx.give_back()).await;
    }

    let result =
        conclude(check, verdict?, cx.journal.take(), &cx.scope, cx.target.release.as_ref());
    let cut = match &cause {
        _ if had_lapsed => Some(Cut::Lapse),
        None if was_interrupted && looks_interrupted(&result) => Some(Cut::Interruption),
        None if was_throttled(&result.evidence.steps(), result.missed.as_ref()) => {
            Some(Cut::Throttling)
        }
        _ => None,
    };
    let message = cause.or(result.message);
    Some(Attempt { result: CheckResult { duration_ms, leftovers, message, ..result }, cut })
}

/// Removes what belongs to `cx`, and returns what it could not.
pub async fn clean_up(cx: &Context, stop: &CancellationToken) -> Vec<String> {
    let is_doomed = cx.target.is_throwaway() && stop.is_cancelled();
    Journal::during(Phase::CleanUp, cx.clean_up(is_doomed)).await
}

pub async fn experiment(check: Check, cx: Context) -> Verdict {
    cx.create_namespace().await?;
    check.run(cx).await
}

/// Even a check that is only waiting ends as soon as the run cannot go on.
async fn until_failure(check: Check, cx: Context) -> Verdict {
    let client = cx.target.client.clone();
    tokio::select! {
        verdict = experiment(check, cx) => verdict,
        failure = client.until_failure() => Err(failure.into()),
    }
}

async fn within_budget(
    experiment: impl Future<Output = Verdict>,
    budget: Option<Arc<WaitBudget>>,
) -> Verdict {
    let Some(budget) = budget else { return experiment.await };
    tokio::select! {
        verdict = experiment => verdict,
        () = budget.time_is_up() => Err(Unsent::OutOfTime.into()),
    }
}

/// Turns a panic or an overrun into an error. When this returns, the experiment is over.
async fn contain(
    experiment: impl Future<Output = Verdict> + Send + 'static,
    deadline: Duration,
    stop: &CancellationToken,
) -> Option<Verdict> {
    let task = tokio::spawn(stop.clone().run_until_cancelled_owned(timeout(deadline, experiment)));
    let error = match task.await {
        Ok(None) => return None,
        Ok(Some(Ok(verdict))) => return Some(verdict),
        Ok(Some(Err(_))) => anyhow!("the check did not end within {} s", deadline.as_secs()),
        Err(panic) => anyhow!("this is a bug in kubesem: {panic}"),
    };
    Some(Err(error.into()))
}

/// Whether the ending counts against the server only if that was up all along.
fn could_be_an_outage(ending: &Verdict, cx: &Context) -> bool {
    match ending {
        Ok(()) => cx.journal.has_a_miss(),
        Err(Stop::Missed(_) | Stop::Blocked { .. } | Stop::Error(_)) => true,
        Err(stop) => matches!(stop, Stop::Unsent(Unsent::Hopeless(_))),
    }
}

/// Waits for a server that is down. The error shows that it has not come back.
async fn outage(ending: &Verdict, cx: &Context) -> Option<anyhow::Error> {
    if cx.target.is_throwaway() {
        sleep(TIME_TO_NOTICE_A_DEATH).await;
    }
    match ending {
        Err(Stop::Missed(missed)) if is_a_wrong_answer(&cx.journal.steps(), missed) => None,
        _ => cx.shared.pulse.look().await.err(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn panics_overruns_and_interruptions_are_contained() {
        let stop = CancellationToken::new();
        let message = |verdict| match verdict {
            Some(Err(Stop::Error(error))) => error.to_string(),
            other => panic!("not an error: {other:?}"),
        };

        let panicked = contain(async { panic!("oh no") }, DEADLINE, &stop).await;
        assert!(message(panicked).contains("oh no"));
        let overran = contain(std::future::pending(), Duration::ZERO, &stop).await;
        assert!(message(overran).contains("did not end"));
        stop.cancel();
        assert!(contain(std::future::pending(), DEADLINE, &stop).await.is_none());
    }

    #[tokio::test]
    async fn a_check_that_outlasts_the_budget_is_given_up_on() {
        let check = Check::named("a::b");
        let budget = Arc::new(WaitBudget::default());
        let blank = crate::run::blank_result(&check, crate::model::Outcome::Fail);
        budget.note(&check, &CheckResult { duration_ms: 3_600_000, ..blank });

        assert!(within_budget(async { Ok(()) }, Some(Arc::clone(&budget))).await.is_ok());
        let ending = within_budget(std::future::pending(), Some(budget)).await;
        assert!(matches!(ending, Err(Stop::Unsent(Unsent::OutOfTime))));
    }
}
