//! What a run remembers of requests that got no answer, so that not every check waits for one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Unsent, Verdict};
use crate::model::Feature;

/// After this many silences with no answer between them, no more such requests are sent.
const STRIKES: usize = 3;

/// A request that is dropped sooner than this was not given a fair chance.
const FAIR_CHANCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct ServerHealth(Mutex<Memory>);

#[derive(Default)]
struct Memory {
    silences: BTreeMap<Feature, usize>,
    silent_watches: BTreeMap<Feature, usize>,
    /// The requests that have succeeded, and the watches that have brought an event.
    working: BTreeSet<Feature>,
    /// When the newest request was sent that has been answered.
    last_answered: Option<Instant>,
    /// Whether events come only when their watch ends.
    buffers_watches: bool,
    is_lost: bool,
}

/// A request that has been sent. Dropping it unanswered counts as a silence.
pub(super) struct Pending<'a> {
    health: &'a ServerHealth,
    feature: &'a Feature,
    sent: Instant,
}

impl ServerHealth {
    pub(super) fn await_answer<'a>(&'a self, feature: &'a Feature) -> Pending<'a> {
        Pending { health: self, feature, sent: Instant::now() }
    }

    fn note_silence(&self, feature: &Feature) {
        *self.0.lock().silences.entry(feature.clone()).or_default() += 1;
    }

    /// Notes a request that got 429 for as long as it was tried. If such requests have ever
    /// worked, the server is only busy.
    pub fn note_refusals(&self, feature: &Feature) {
        if !self.0.lock().working.contains(feature) {
            self.note_silence(feature);
        }
    }

    /// Forgets the silences, since an interruption explains them.
    pub(super) fn forgive(&self) {
        let mut memory = self.0.lock();
        memory.silences.clear();
        memory.silent_watches.clear();
    }

    /// Notes a watch that stayed open, and brought nothing where an event was due.
    pub fn note_silent_watch(&self, feature: Feature) {
        *self.0.lock().silent_watches.entry(feature).or_default() += 1;
    }

    pub fn note_buffering(&self) {
        self.0.lock().buffers_watches = true;
    }

    /// Keeps a check from waiting for events that would be held back.
    pub(super) fn ensure_watches_flow(&self) -> Verdict {
        if self.0.lock().buffers_watches { Err(Unsent::Buffered.into()) } else { Ok(()) }
    }

    pub fn note_working(&self, features: impl IntoIterator<Item = Feature>) {
        self.0.lock().working.extend(features);
    }

    /// Notes that the server is gone. Returns whether that is news.
    pub fn note_loss(&self) -> bool {
        !std::mem::replace(&mut self.0.lock().is_lost, true)
    }

    pub fn is_lost(&self) -> bool {
        self.0.lock().is_lost
    }

    /// An answer to an earlier request may have been on its way when the server died.
    pub fn has_answered_since(&self, moment: Instant) -> bool {
        self.0.lock().last_answered.is_some_and(|sent| sent > moment)
    }

    /// Whether one more such request would only be waited for in vain.
    pub(super) fn is_hopeless(&self, feature: &Feature) -> bool {
        let memory = self.0.lock();
        let is_out = |strikes: &BTreeMap<_, _>| strikes.get(feature).is_some_and(|n| *n >= STRIKES);
        memory.is_lost
            || is_out(&memory.silences)
            || (is_out(&memory.silent_watches) && !memory.working.contains(feature))
    }
}

impl Pending<'_> {
    /// Returns how long the answer took.
    pub(super) fn answered(self, status: u16) -> Duration {
        let took = self.sent.elapsed();
        let mut memory = self.health.0.lock();
        // A load balancer gives these for a server that is gone.
        if !matches!(status, 502..=504) {
            memory.last_answered = memory.last_answered.max(Some(self.sent));
        }
        if status != 429 {
            memory.silences.remove(self.feature);
        }
        std::mem::forget(self);
        took
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if self.sent.elapsed() >= FAIR_CHANCE {
            self.health.note_silence(self.feature);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Operation, Verb};

    fn feature(verb: Verb) -> Feature {
        Feature { operation: Operation::Verb(verb), noun: "pods".to_owned() }
    }

    #[test]
    fn only_silences_in_a_row_make_a_request_hopeless() {
        let (health, get) = (ServerHealth::default(), feature(Verb::Get));
        (1..STRIKES).for_each(|_| health.note_silence(&get));
        health.await_answer(&get).answered(404);
        (1..STRIKES).for_each(|_| health.note_silence(&get));
        drop(health.await_answer(&get));
        assert!(!health.is_hopeless(&get));

        health.note_silence(&get);
        assert!(health.is_hopeless(&get) && !health.is_hopeless(&feature(Verb::List)));
    }

    #[test]
    fn a_late_answer_is_no_sign_of_life() {
        let (health, get) = (ServerHealth::default(), feature(Verb::Get));
        let pending = health.await_answer(&get);
        let moment = Instant::now();
        pending.answered(200);
        assert!(!health.has_answered_since(moment));
    }

    #[test]
    fn a_watch_that_has_ever_worked_is_not_given_up_on() {
        let (health, watch) = (ServerHealth::default(), feature(Verb::Watch));
        (0..STRIKES).for_each(|_| health.note_silent_watch(watch.clone()));
        assert!(health.is_hopeless(&watch));

        health.note_working([watch.clone()]);
        assert!(!health.is_hopeless(&watch));
    }
}
