//! Named faults, each tried on the checks that it is aimed at.

use std::num::NonZeroUsize;

use anyhow::Result;
use futures::{StreamExt as _, TryStreamExt as _, stream};
use serde_json::json;

use super::cluster::TestCluster;
use super::fault::Fault;
use crate::harness::Check;
use crate::model::{CheckId, CheckResult, NoEvent, Outcome};
use crate::report::selftest::FaultTrial;

/// Many faults make a check wait until it times out, so more run at once than there are cores. With
/// many more, a check could miss a deadline for the load alone.
const FAULTS_AT_ONCE: usize = 12;
const JOBS: NonZeroUsize = NonZeroUsize::new(6).expect("it is a literal");

pub async fn try_all(
    cluster: &TestCluster,
    faults: &[Fault],
    checks: &[Check],
    on_trial: &(dyn Fn(&FaultTrial) + Sync),
) -> Result<Vec<FaultTrial>> {
    let aimed_at = |fault: &Fault| -> Vec<_> {
        checks.iter().filter(|check| fault.is_aimed_at(&check.id)).cloned().collect()
    };
    let (alone, mut together): (Vec<_>, Vec<_>) = (faults.iter())
        .map(|fault| (fault, aimed_at(fault)))
        .partition(|(_, checks)| checks.iter().any(|check| check.disruptive));
    let waits_long =
        |check: &Check| check.slow || check.capabilities().any(|it| it.acts_in_background());
    together.sort_by_key(|(_, checks)| !checks.iter().all(waits_long));

    let mut finished = Vec::new();
    for (trials, at_once) in [(together, FAULTS_AT_ONCE), (alone, 1)] {
        let trials = trials.iter().map(|(fault, checks)| try_one(cluster, fault, checks));
        let trials = stream::iter(trials).buffer_unordered(at_once).inspect_ok(on_trial);
        finished.extend(trials.try_collect::<Vec<_>>().await?);
    }
    finished.sort_by_key(|trial| faults.iter().position(|fault| fault.name == trial.name));
    Ok(finished)
}

async fn try_one(cluster: &TestCluster, fault: &Fault, checks: &[Check]) -> Result<FaultTrial> {
    let (results, proxy) = cluster.run_through(fault.clone(), checks, JOBS).await?;
    let catchers = results.checks.iter().filter(|check| {
        matches!(check.outcome, Outcome::Fail | Outcome::Differs)
            && check.scope.as_ref().is_some_and(|scope| proxy.has_fired_for(scope))
    });
    let caught_by = confirm_timeouts(cluster, checks, catchers.collect()).await?;
    Ok(FaultTrial {
        name: fault.name.clone(),
        summary: fault.summary,
        // One whose checks are gone altogether has been tried, and has survived.
        was_tried: checks.is_empty() || results.checks.iter().any(|check| check.was_started()),
        has_fired: proxy.has_fired(),
        caught_by,
        tally: results.tally(),
        duration_ms: results.duration_ms,
    })
}

/// Other trials load the machine, which alone could make a check time out. So if only timeouts
/// caught a fault, a check counts only if it passes under the same load without the fault.
async fn confirm_timeouts(
    cluster: &TestCluster,
    checks: &[Check],
    catchers: Vec<&CheckResult>,
) -> Result<Vec<CheckId>> {
    let ids: Vec<_> = catchers.iter().map(|check| check.id.clone()).collect();
    if catchers.is_empty() || !catchers.into_iter().all(timed_out) {
        return Ok(ids);
    }
    let again: Vec<_> = checks.iter().filter(|check| ids.contains(&check.id)).cloned().collect();
    let (results, _) = cluster.run_through(Fault::default(), &again, JOBS).await?;
    let green = results.checks.into_iter().filter(|check| !check.outcome.needs_attention());
    Ok(green.map(|check| check.id).collect())
}

fn timed_out(check: &CheckResult) -> bool {
    check.missed.as_ref().is_some_and(|missed| {
        missed.waited_ms.is_some()
            || json!(missed.actual).to_string().contains(NoEvent::Silent.as_ref())
    })
}
