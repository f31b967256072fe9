//! Deletes a run's namespaces a few at a time, and waits for them and its CRDs to go.

use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::ProgressBar;
use tokio::time::sleep;

use super::{PAUSE, RunObject, advance_removal, reread};
use crate::system::terminal;
use crate::wire::Client;

/// One queue serves every terminating namespace of a cluster, so a neighbour's waits behind ours.
const NAMESPACES_AT_ONCE: usize = 24;

/// How often progress is said in a log, where no bar can show it.
const BETWEEN_LINES: Duration = Duration::from_secs(10);

pub struct Departures<'a> {
    client: &'a Client,
    /// Once nothing has gone for this long, the rest is deleted and not waited for.
    patience: Duration,
    progressed: Instant,
    /// What has been deleted, and was still there at the last look.
    going: Vec<RunObject>,
    bar: ProgressBar,
    last_said: Option<Instant>,
}

impl<'a> Departures<'a> {
    pub fn new(client: &'a Client, patience: Duration) -> Self {
        let template = "{prefix:>10.cyan.bold} [{bar:30}] {pos}/{len} {elapsed}";
        let bar = terminal::bar(template, Some(0)).with_prefix("Removing");
        let progressed = Instant::now();
        Self { client, patience, progressed, going: Vec::new(), bar, last_said: None }
    }

    /// Deletes those of `objects` that are not going yet. `is_urgent` says when to stop pacing that.
    pub async fn start(
        &mut self,
        objects: &[RunObject],
        is_urgent: impl Fn() -> bool,
    ) -> Result<()> {
        let objects = reread(self.client, objects).await?;
        self.bar.inc_length(objects.len() as u64);
        let (going, mut waiting): (Vec<_>, Vec<_>) =
            objects.into_iter().partition(|object| object.is_terminating);
        self.going.extend(going);
        while !waiting.is_empty() {
            let room = match is_urgent() || self.is_stalled() {
                true => waiting.len(),
                false => NAMESPACES_AT_ONCE.saturating_sub(self.on_their_way()).min(waiting.len()),
            };
            if room == 0 {
                sleep(PAUSE).await;
            }
            let next = Vec::from_iter(waiting.drain(..room));
            advance_removal(self.client, &next, Duration::ZERO).await?;
            self.going.extend(next);
            self.look().await?;
        }
        if !self.are_all_going() {
            // What stood in the way of a delete may have passed.
            advance_removal(self.client, &self.going, Duration::ZERO).await?;
            self.look().await?;
        }
        Ok(())
    }

    /// Whether the server has taken every delete.
    pub fn are_all_going(&self) -> bool {
        self.on_their_way() == self.going.len()
    }

    /// Waits for all that is on its way, and returns what is still there.
    pub async fn finish(mut self) -> Result<Vec<RunObject>> {
        while self.on_their_way() > 0 && !self.is_stalled() {
            sleep(PAUSE).await;
            self.look().await?;
        }
        Ok(self.going)
    }

    fn on_their_way(&self) -> usize {
        self.going.iter().filter(|object| object.is_terminating).count()
    }

    fn is_stalled(&self) -> bool {
        self.progressed.elapsed() >= self.patience
    }

    async fn look(&mut self) -> Result<()> {
        let before = self.going.len();
        self.going = reread(self.client, &self.going).await?;
        if self.going.len() < before {
            self.progressed = Instant::now();
            self.bar.inc((before - self.going.len()) as u64);
        }
        let is_due = self
            .last_said
            .is_none_or(|said| !terminal::is_live() && said.elapsed() > BETWEEN_LINES);
        if is_due && self.on_their_way() > 0 && !self.is_stalled() {
            let left = self.bar.length().unwrap_or_default() - self.bar.position();
            terminal::status("Removing", format!("the run's namespaces and CRDs, {left} to go"));
            self.last_said = Some(Instant::now());
        }
        Ok(())
    }
}
