//! `kubesem selftest`: the proof that every check can fail. `docs/selftest.md` has the method.

mod cluster;
mod fault;
mod mutation;
mod proxy;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;
mod trial;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use anyhow::{Context as _, Result};
use futures::{StreamExt as _, stream};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub use self::cluster::TestCluster;
pub use self::fault::Fault;
use crate::cluster::ClusterSpec;
use crate::harness::{Check, Context};
use crate::model::{Prefix, Results};
use crate::report::selftest::{CheckTrial, FaultTrial, SelftestResults};
use crate::run::{Catalogue, Playback, Source};
use crate::system::terminal;
use crate::system::words::{counted, seconds};
use crate::target::Profile;

/// All that a file of faults imports.
pub mod prelude {
    pub use http::Method;
    pub use serde_json::{Value, json};

    pub use super::fault::{Fault, fault, remove_every};
    pub use super::proxy::Verb::{self, *};
    pub use super::proxy::{Reply, Request, Server, Stream};
    pub use crate::model::path::{remove, set};
}

/// Fewer than a run has, since several clusters share the machine.
const JOBS: NonZeroUsize = NonZeroUsize::new(12).expect("it is a literal");

/// A way to show that checks can fail.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// Run checks through a proxy that breaks one rule at a time
    Faults,
    /// Play each check back with one answer altered, for each of its expectations
    Expectations,
}

/// The checks and faults to try.
pub struct Selftest {
    checks: Vec<Check>,
    faults: Vec<Fault>,
    only: Option<Method>,
}

impl Selftest {
    /// A prefix selects checks and faults by their names. A fault brings the checks it is tried on.
    pub fn new(
        catalogue: &Catalogue,
        mut faults: Vec<Fault>,
        prefixes: &[Prefix],
        only: Option<Method>,
    ) -> Result<Self> {
        let names_a_fault = |prefix: &&Prefix| faults.iter().any(|it| it.name == prefix.as_str());
        let of_checks: Vec<_> = prefixes.iter().filter(|it| !names_a_fault(it)).cloned().collect();
        let selected = if of_checks.is_empty() && !prefixes.is_empty() {
            Vec::new()
        } else {
            catalogue.select(&of_checks, &[])?
        };
        faults.retain(|fault| only != Some(Method::Expectations) && fault.is_under(prefixes));

        let is_wanted = |check: &Check| {
            (only != Some(Method::Faults) && selected.iter().any(|it| it.id == check.id))
                || faults.iter().any(|fault| fault.is_aimed_at(&check.id))
        };
        Ok(Self {
            checks: catalogue.checks().iter().filter(|it| is_wanted(it)).cloned().collect(),
            faults,
            only,
        })
    }

    /// Those that some check needs, the default one first.
    pub fn profiles(&self) -> Vec<Profile> {
        let mut profiles: Vec<_> = self.checks.iter().map(Check::profile).collect();
        profiles.extend((!self.faults.is_empty()).then_some(Profile::Default));
        profiles.sort();
        profiles.dedup();
        profiles
    }

    /// The parts run side by side, each on a cluster of its own. On kind, they take turns.
    pub async fn run(
        &self,
        sources: &BTreeMap<Profile, Source>,
        stop: &CancellationToken,
    ) -> Result<SelftestResults> {
        let cluster_slots =
            Semaphore::new(if sources.values().any(is_kind) { 1 } else { Semaphore::MAX_PERMITS });
        let direct = sources.iter().map(|(profile, source)| async {
            let checks = self.checks_for(*profile);
            let _turn = cluster_slots.acquire().await?;
            let record = async |cluster: &TestCluster| Ok(cluster.record(&checks, JOBS).await);
            let (results, playbacks) = TestCluster::with(source, stop, record).await?;
            terminal::status("Recorded", headline(&results));
            anyhow::Ok((results, playbacks))
        });
        let proxied = async {
            // No fault is aimed at a scenario, so it has no use for the control.
            let is_wanted = self.only != Some(Method::Expectations)
                && self.checks.iter().any(|check| check.authored.is_none());
            let Some(source) = sources.get(&Profile::Default).filter(|_| is_wanted) else {
                return Ok((None, Vec::new()));
            };
            let _turn = cluster_slots.acquire().await?;
            let (mut control, faults) = self.run_proxied(source, stop).await?;
            // Before several API servers, the proxy is a balancer.
            control
                .checks
                .retain(|check| check.message.as_deref() != Some(Context::NEEDS_ONE_SERVER));
            Ok((Some(control), faults))
        };

        let (direct, (control, faults)) =
            tokio::try_join!(futures::future::try_join_all(direct), proxied)?;
        let target = direct.first().context("no cluster was booted")?.0.target.title();
        // Mutate only after the clusters are done: a playback never yields, and would make live
        // checks miss their deadlines.
        let mut checks = Vec::new();
        for (results, playbacks) in direct {
            checks.extend(self.mutate(results, playbacks, stop).await?);
        }
        checks
            .sort_by_cached_key(|found| self.checks.iter().position(|it| it.id == found.result.id));
        Ok(SelftestResults::new(target, checks, control, faults))
    }

    /// Runs the control, which is the proxy with no fault, and then each fault. No fault can affect
    /// the control.
    async fn run_proxied(
        &self,
        source: &Source,
        stop: &CancellationToken,
    ) -> Result<(Results, Vec<FaultTrial>)> {
        let checks = self.checks_for(Profile::Default);
        let control = async |cluster: &TestCluster| {
            let (results, _) = cluster.run_through(Fault::default(), &checks, JOBS).await?;
            terminal::status("Proxied", format!("with no fault, {}", headline(&results)));
            Ok(results)
        };
        let trials = async |cluster: &TestCluster| {
            trial::try_all(cluster, &self.faults, &checks, &show).await
        };
        if is_kind(source) || self.faults.is_empty() {
            let sequentially =
                async |cluster: &TestCluster| Ok((control(cluster).await?, trials(cluster).await?));
            return TestCluster::with(source, stop, sequentially).await;
        }
        tokio::try_join!(
            TestCluster::with(source, stop, control),
            TestCluster::with(source, stop, trials)
        )
    }

    fn checks_for(&self, profile: Profile) -> Vec<Check> {
        self.checks.iter().filter(|check| check.profile() == profile).cloned().collect()
    }

    async fn mutate(
        &self,
        results: Results,
        playbacks: Vec<Playback>,
        stop: &CancellationToken,
    ) -> Result<Vec<CheckTrial>> {
        let started = std::time::Instant::now();
        let mut playbacks: BTreeMap<_, _> =
            playbacks.into_iter().map(|playback| (playback.check.id.clone(), playback)).collect();
        let trials = results.checks.into_iter().map(|result| {
            let mut trial = CheckTrial::new(result);
            let playback = (playbacks.remove(&trial.result.id)).filter(|_| {
                trial.is_green() && self.only != Some(Method::Faults) && !stop.is_cancelled()
            });
            tokio::spawn(async move {
                if let Some(playback) = playback {
                    trial.mutations = mutation::mutate(&playback, trial.result.outcome).await;
                }
                trial
            })
        });
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let trials: Vec<_> = stream::iter(trials).buffer_unordered(cores).collect().await;
        let trials = trials.into_iter().collect::<Result<Vec<_>, _>>()?;
        let count = trials.iter().map(|trial| trial.mutations.tried()).sum();
        if count > 0 {
            let time = seconds(crate::system::words::millis(started.elapsed()));
            terminal::status("Mutated", format!("{} in {time}", counted(count, "expectation")));
        }
        Ok(trials)
    }
}

fn is_kind(source: &Source) -> bool {
    matches!(source, Source::Throwaway(ClusterSpec::Kind(_)))
}

fn headline(results: &Results) -> String {
    format!("{} on {} in {}", results.tally(), results.target.title(), seconds(results.duration_ms))
}

fn show(fault: &FaultTrial) {
    let message = format!("{}: {} ({})", fault.name, fault.tally, seconds(fault.duration_ms));
    terminal::status("Tried", message);
}
