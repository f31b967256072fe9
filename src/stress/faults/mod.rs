//! Breaking the cluster while the workload runs, one fault at a time, as the seed decides.

mod command;
mod injector;
mod relay;

use std::collections::BTreeSet;
use std::iter;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use strum::IntoEnumIterator as _;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use self::injector::FaultInjector;
use super::Stress;
use crate::history::format::Entry;
use crate::history::{Recorder, Settings};
use crate::run::Session;
use crate::system::terminal;
use crate::system::usage::usage;
use crate::wire::Client;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum ClusterFault {
    KillApiserver,
    KillEtcd,
    PauseApiserver,
    PauseEtcd,
    Compact,
    Cut,
    /// Not an event: clients move between the two for the whole run.
    TwoApiservers,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Faults {
    /// All that the cluster allows.
    All,
    Only(BTreeSet<ClusterFault>),
}

/// Injects a stress test's faults into its cluster.
pub struct FaultSchedule<'a> {
    stress: &'a Stress,
    session: &'a mut Session,
    faults: Vec<ClusterFault>,
    injector: FaultInjector,
}

#[derive(Debug, PartialEq)]
struct ScheduledFault {
    /// How long to wait before it.
    rest: Duration,
    /// `None` for the user's command.
    fault: Option<ClusterFault>,
    /// Decides its details.
    seed: u64,
}

impl ClusterFault {
    fn needs_etcd(self) -> bool {
        matches!(self, Self::KillEtcd | Self::PauseEtcd | Self::Compact)
    }
}

impl Faults {
    pub fn is_none(&self) -> bool {
        matches!(self, Self::Only(faults) if faults.is_empty())
    }

    pub fn on_cluster(&self, has_etcd: bool) -> Result<Vec<ClusterFault>> {
        let is_possible = |fault: &ClusterFault| has_etcd || !fault.needs_etcd();
        match self {
            Self::All => Ok(ClusterFault::iter().filter(is_possible).collect()),
            Self::Only(faults) => match faults.iter().find(|fault| !is_possible(fault)) {
                Some(fault) => Err(usage!("--faults: `{fault}` needs an etcd that kubesem booted")),
                None => Ok(faults.iter().copied().collect()),
            },
        }
    }
}

impl<'a> FaultSchedule<'a> {
    pub async fn new(stress: &'a Stress, session: &'a mut Session) -> Result<Self> {
        let (mut faults, mut injector) = (Vec::new(), FaultInjector::default());
        if let Some(plane) = session.control() {
            faults = stress.faults.on_cluster(plane.has_etcd())?;
            injector = FaultInjector::new(plane, &faults).await?;
        }
        Ok(Self { stress, session, faults, injector })
    }

    /// A client for each API server.
    pub fn servers(&mut self) -> Result<Vec<Client>> {
        match self.session.control() {
            Some(plane) => self.injector.servers(plane),
            None => Ok(vec![self.session.target.client.clone()]),
        }
    }

    /// Makes faults for the duration of the test, and returns when the last is healed.
    pub async fn run(&mut self, recorder: &Recorder, abort: &CancellationToken) -> Result<()> {
        let Stress { settings: Settings { seed, promptness, .. }, duration, command, .. } =
            self.stress;
        let end = Instant::now() + *duration;
        for (round, next) in
            (1..).zip(schedule(&self.faults, command.is_some(), *seed, *promptness))
        {
            let due = Instant::now() + next.rest;
            if due >= end {
                break;
            }
            self.rest(due, abort).await?;
            if abort.is_cancelled() {
                return Ok(());
            }
            let name = next.fault.map_or("command".to_owned(), |fault| fault.to_string());
            terminal::status("Fault", &name);
            recorder.record(Entry::Fault(name));
            if let Some(fault) = next.fault {
                let inject = self.injector.inject(fault, self.session, Rng::with_seed(next.seed));
                let Some(healed) = abort.run_until_cancelled(inject).await else { return Ok(()) };
                healed?;
            } else if let Some(script) = command {
                command::run(script, (*seed, round), &self.session.target.client, abort).await?;
            }
            recorder.record(Entry::Healed);
        }
        self.rest(end, abort).await
    }

    /// Fails if the cluster dies of something other than a fault.
    async fn rest(&mut self, until: Instant, abort: &CancellationToken) -> Result<()> {
        tokio::select! {
            death = self.session.death() => Err(death),
            _ = abort.run_until_cancelled(sleep_until(until)) => Ok(()),
        }
    }
}

/// Faults are dealt like cards, so that each comes once before any comes twice.
fn schedule(
    faults: &[ClusterFault],
    has_command: bool,
    seed: u64,
    promptness: Duration,
) -> impl Iterator<Item = ScheduledFault> + use<> {
    let events = faults.iter().copied().filter(|fault| *fault != ClusterFault::TwoApiservers);
    let deck: Vec<_> = events.map(Some).chain(has_command.then_some(None)).collect();
    let (mut rng, mut hand, mut dealt) = (Rng::with_seed(!seed), Vec::new(), 0);
    iter::from_fn(move || {
        if hand.is_empty() {
            hand.clone_from(&deck);
            rng.shuffle(&mut hand);
        }
        dealt += 1;
        // Every eighth pause is long enough for a stalled watch to count as late.
        let rest = match dealt % 8 {
            0 => promptness + Duration::from_secs(3),
            _ => Duration::from_millis(rng.u64(1000..3000)),
        };
        Some(ScheduledFault { rest, fault: hand.pop()?, seed: rng.u64(..) })
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use strum::IntoEnumIterator as _;

    use super::*;

    #[test]
    fn the_seed_decides_the_schedule_and_every_fault_gets_its_turn() {
        let all: Vec<_> = ClusterFault::iter().collect();
        let first = |seed| schedule(&all, true, seed, Duration::ZERO).take(7).collect::<Vec<_>>();
        assert_eq!(first(1), first(1));
        assert_ne!(first(1), first(2));
        assert_eq!(first(3).iter().map(|blow| blow.fault).collect::<BTreeSet<_>>().len(), 7);
        assert_eq!(schedule(&[ClusterFault::TwoApiservers], false, 1, Duration::ZERO).next(), None);
    }
}
