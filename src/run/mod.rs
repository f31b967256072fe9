//! The engine: which checks run, in what order, and what becomes of each.

mod admission;
mod attempts;
mod baseline;
mod blame;
mod conclude;
mod driven;
mod evidence_budget;
mod execute;
mod gate;
mod job;
mod lane;
mod lease;
mod pacer;
mod permission;
mod playback;
mod preview;
mod reach;
mod redact;
mod restarts;
mod selection;
mod session;
mod store_reach;
mod symptom;
mod wait_budget;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Instant;

use futures::{StreamExt as _, stream};
use tokio_util::sync::CancellationToken;

pub use self::baseline::Baseline;
pub use self::driven::Runner;
use self::evidence_budget::EvidenceBudget;
use self::gate::Gate;
pub use self::job::{FinishedJob, Job, components_for};
use self::lane::Lane;
pub use self::lease::RunLease;
use self::pacer::Pacer;
use self::permission::Rights;
pub use self::playback::Playback;
pub use self::preview::Preview;
use self::redact::{Redactor, redact_run};
use self::restarts::Restarts;
pub use self::selection::{Catalogue, Describe};
pub use self::session::{HouseRules, Session, Source};
use self::wait_budget::WaitBudget;
use crate::cluster::store;
use crate::harness::Check;
use crate::model::{Capability, CheckResult, Evidence, Outcome, Results, SCHEMA_VERSION};
use crate::system::words::millis;
use crate::target::Target;
use crate::wire::ClientFailure;

pub const DEFAULT_JOBS: NonZeroUsize = NonZeroUsize::new(24).expect("it is not zero");

/// Under `--qps`, each check that is running gets at least this many requests a second, so that its
/// patience is not spent in the queue.
const REQUESTS_PER_JOB: u32 = 5;

#[derive(Clone)]
pub struct Settings {
    pub slow: bool,
    /// Whether to run disruptive checks even on a cluster that kubesem did not boot.
    pub disruptive: bool,
    /// Whether to make copies of the user's samples even there.
    pub allows_samples: bool,
    /// Capabilities to do without.
    pub waived: BTreeSet<Capability>,
    pub jobs: NonZeroUsize,
    /// The seed of a random order for the checks, if they are to run in one.
    pub shuffle: Option<u64>,
}

/// One pass over some checks.
pub struct Run<'a> {
    lease: RunLease,
    started: (jiff::Timestamp, Instant),
    settings: &'a Settings,
    /// Ends the run early. What has started is cleaned up.
    stop: CancellationToken,
    rights: Rights,
    /// `None` if the run may take as long as it takes.
    wait_budget: Option<Arc<WaitBudget>>,
    on_result: &'a (dyn Fn(&CheckResult) + Sync),
    on_playback: Option<&'a (dyn Fn(Playback) + Sync)>,
    /// Where the canaries come from.
    catalogue: Option<&'a Catalogue>,
    pacer: Pacer,
    restarts: Restarts,
    redactor: Redactor,
    /// `None` if the evidence is kept whole, and not packed.
    evidence_budget: Option<EvidenceBudget>,
}

/// A check, and its place in the run.
type Numbered<'a> = (usize, &'a Check);

impl<'a> Run<'a> {
    pub async fn begin(
        target: Arc<Target>,
        settings: &'a Settings,
        stop: &CancellationToken,
        on_result: &'a (dyn Fn(&CheckResult) + Sync),
    ) -> Self {
        let (stop, rights) = (stop.child_token(), Rights::default());
        let has_time_limit = !settings.slow && target.client.per_second().is_none();
        let wait_budget = has_time_limit.then(Arc::default);
        Self {
            lease: RunLease::begin(target, settings.disruptive).await,
            started: (jiff::Timestamp::now(), Instant::now()),
            settings,
            stop,
            rights,
            wait_budget,
            on_result,
            on_playback: None,
            catalogue: None,
            pacer: Pacer::default(),
            restarts: Restarts::default(),
            redactor: Redactor::default(),
            evidence_budget: None,
        }
    }

    /// Turns off the [`WaitBudget`], so that every check starts.
    pub fn patient(self) -> Self {
        Self { wait_budget: None, ..self }
    }

    /// Adds canaries, and keeps the results in little memory, ready to be written.
    pub fn for_reports(self, catalogue: &'a Catalogue) -> Self {
        Self {
            catalogue: Some(catalogue),
            evidence_budget: Some(EvidenceBudget::default()),
            ..self
        }
    }

    /// Keeps the tape of each check that runs.
    pub fn recording(self, on_playback: &'a (dyn Fn(Playback) + Sync)) -> Self {
        Self { on_playback: Some(on_playback), ..self }
    }

    /// Runs the checks, [`Lane`] by lane.
    pub async fn all(self, selected: &[Check]) -> Results {
        let cx = self.lease.cx.clone();
        let selected = &fitted_to(&cx.target, selected);
        let _pulse = cx.take_pulse(&self.stop).await;
        let mut gate = Gate::new(&cx.target, self.settings);
        let calls_back = |check: &Check| check.needs.contains(&Capability::Webhook);
        if selected.iter().any(|check| calls_back(check) && gate.reject(check).is_none()) {
            gate.webhook_obstacle = self.lease.webhook_obstacle().await;
        }
        let extra = gate.extra_canaries(selected, self.catalogue.map_or(&[], Catalogue::checks));
        let plan: Vec<Numbered> = extra.iter().chain(selected).enumerate().collect();
        let lane = async |gate: &Gate<'_>, lane| self.lane(gate, &plan, lane).await;
        if plan.iter().any(|(_, check)| gate.reject(check).is_none()) {
            admission::survey(&cx, plan.len(), &self.stop).await;
        }
        let admission = cx.shared.admission.get().cloned().unwrap_or_default();
        gate.namespace_obstacle = admission.obstacle("namespaces");

        let mut finished = lane(&gate, Lane::Canary).await;
        for (number, result) in &finished {
            gate.note_canary(plan[*number].1, result);
        }
        let reads_etcd = |check: &Check| check.needs.contains(&Capability::Etcd);
        if selected.iter().any(|check| reads_etcd(check) && gate.reject(check).is_none()) {
            gate.etcd_obstacle = store_reach::obstacle(&cx, plan.len(), &self.stop).await;
        }
        // A canary that was not selected is reported only if it failed.
        finished
            .retain(|(number, result)| *number >= extra.len() || result.outcome.needs_attention());

        let quick = async { [lane(&gate, Lane::Api).await, lane(&gate, Lane::Node).await] };
        let (slow, quick) = tokio::join!(lane(&gate, Lane::Slow), quick);
        finished.extend(slow.into_iter().chain(quick.into_iter().flatten()));
        finished.extend(lane(&gate, Lane::Disruptive).await);

        finished.sort_by_key(|(number, _)| *number);
        self.finish(&gate, finished.into_iter().map(|(_, result)| result).collect()).await
    }

    /// Cleans up, and puts the results together.
    async fn finish(mut self, gate: &Gate<'_>, mut checks: Vec<CheckResult>) -> Results {
        let (cx, (started_at, clock)) = (self.lease.cx.clone(), self.started);
        if let Some(ClientFailure::LostCredentials(_)) = cx.target.client.failure() {
            // One of several API servers may have refused them while another still took them.
            checks.retain(|check| !symptom::is_unauthorized(check));
        }
        let complete = !self.stop.is_cancelled();
        let mut leftovers = execute::clean_up(&cx, &self.stop).await;
        let has_leftovers =
            !leftovers.is_empty() || checks.iter().any(|check| !check.leftovers.is_empty());
        if let Some(all) = self.lease.end(&self.stop, has_leftovers).await {
            checks.iter_mut().for_each(|check| check.leftovers.clear());
            leftovers = all;
        }
        checks.iter_mut().take(1).for_each(|first| first.leftovers.extend_from_slice(&leftovers));

        let mut target = cx.target.info.clone();
        target.capabilities.retain(|capability| gate.has(*capability));
        let admission = cx.shared.admission.get().cloned().unwrap_or_default();
        let mut notices = store::notices(&cx.target.info);
        let unnamed = leftovers.iter().filter(|_| checks.is_empty());
        notices.extend(unnamed.map(|it| format!("The run could not remove {it}.")));
        let shuffled = |seed| format!("The checks ran in the order of `--shuffle={seed}`.");
        notices.extend(self.settings.shuffle.map(shuffled));
        notices.extend(self.lease.notices.iter().cloned().chain(admission.notices()));
        let slowed = "The server turned requests away for want of room, so kubesem slowed down.";
        notices.extend(cx.target.client.was_slowed().then(|| slowed.to_owned()));
        notices.extend(self.restarts.notices(&cx.shared.pulse.interruptions(), clock));
        redact_run(Results {
            schema_version: SCHEMA_VERSION,
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            run_id: cx.scope.run.clone(),
            started_at,
            duration_ms: millis(clock.elapsed()),
            complete,
            target,
            notices,
            stale_entries: Vec::new(),
            impacts: self.catalogue.map(|it| it.impacts(&checks)).unwrap_or_default(),
            sections: self.catalogue.map(|it| it.sections(&checks)).unwrap_or_default(),
            findings: Vec::new(),
            checks,
        })
    }

    async fn lane(
        &self,
        gate: &Gate<'_>,
        plan: &[Numbered<'_>],
        lane: Lane,
    ) -> Vec<(usize, CheckResult)> {
        let checks: Vec<_> =
            plan.iter().copied().filter(|(_, check)| Lane::of(check) == lane).collect();
        let attempts = lane::order(&checks, self.settings.shuffle).into_iter().map(
            |(number, check)| async move {
                let result = self.one(gate, number, check, plan.len() + 1).await?;
                (self.on_result)(&result);
                Some((number, result))
            },
        );
        stream::iter(attempts)
            .buffer_unordered(lane.width(self.settings.jobs).min(self.most_at_once()))
            .filter_map(std::future::ready)
            .collect()
            .await
    }

    fn most_at_once(&self) -> usize {
        let rate = self.lease.cx.target.client.per_second();
        rate.map_or(usize::MAX, |rate| (rate.get() / REQUESTS_PER_JOB).max(1) as usize)
    }
}

/// The checks, each with the pace and the basis that it has on `target`.
fn fitted_to(target: &Target, checks: &[Check]) -> Vec<Check> {
    let fit = |check: &Check| check.clone().paced_for(target).based_on(target.release.as_ref());
    checks.iter().map(fit).collect()
}

/// The result of a check that has not run, to build the real one on.
fn blank_result(check: &Check, outcome: Outcome) -> CheckResult {
    CheckResult {
        id: check.id.clone(),
        outcome,
        basis: check.basis(),
        statement: check.statement.clone(),
        notes: check.notes.clone(),
        file: check.file.clone(),
        source: check.source.as_deref().map(String::from),
        duration_ms: 0,
        message: None,
        skip_reason: None,
        needs: check.capabilities().collect(),
        missing: Vec::new(),
        cause: None,
        diagnosis: None,
        missed: None,
        known: None,
        rerun: None,
        observations: BTreeMap::new(),
        questions: BTreeMap::new(),
        scope: None,
        rounds: BTreeMap::new(),
        leftovers: Vec::new(),
        evidence: Evidence::Steps(Vec::new()),
    }
}
