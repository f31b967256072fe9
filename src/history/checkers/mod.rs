//! One pure function for each guarantee, from a [`Ledger`] to a [`Tally`].

mod bookmarks;
mod durable;
mod etcd;
mod gaps;
mod linearizable;
mod order;
mod prompt;
mod rebuild;
mod snapshot;
mod truthful;
mod updates;

use std::collections::BTreeSet;

use super::Guarantee;
use super::ledger::Ledger;
use super::model::{Citation, History};

/// The most violations of one guarantee that are kept for one collection. All are counted.
const EXAMPLES: usize = 3;

/// What one checker made of one collection.
#[derive(Default)]
pub struct Tally {
    /// How many operations or events it judged.
    pub judged: usize,
    pub violations: usize,
    pub examples: Vec<Anomaly>,
}

/// A broken guarantee, and the entries that show it. The first citation is the one at fault.
pub struct Anomaly {
    pub what: String,
    pub citations: Vec<Citation>,
}

/// Runs every checker over one collection.
pub fn check(history: &History, collection: u8) -> Vec<(Guarantee, Tally)> {
    let mut ledger = Ledger::new(history, collection, &BTreeSet::new());
    // A write that was never made would otherwise be held against every reader that lacks it.
    let (durability, lost) = durable::check(&ledger);
    if !lost.is_empty() {
        drop(ledger);
        ledger = Ledger::new(history, collection, &lost);
    }
    vec![
        (Guarantee::DurableWrites, durability),
        (Guarantee::NoLostUpdate, updates::check(&ledger)),
        (Guarantee::Linearizable, linearizable::check(&ledger)),
        (Guarantee::ListIsSnapshot, snapshot::check(&ledger)),
        (Guarantee::WatchIsOrdered, order::check_order(&ledger)),
        (Guarantee::WatchHasNoRepeats, order::check_repeats(&ledger)),
        (Guarantee::WatchHasNoGaps, gaps::check_gaps(&ledger)),
        (Guarantee::WatchIsTruthful, truthful::check(&ledger)),
        (Guarantee::WatchResumes, gaps::check_starts(&ledger)),
        (Guarantee::WatchIsPrompt, prompt::check(&ledger)),
        (Guarantee::BookmarkSkipsNothing, bookmarks::check(&ledger)),
        (Guarantee::ListThenWatch, rebuild::check(&ledger)),
        (Guarantee::EtcdAgrees, etcd::check(&ledger)),
    ]
}

impl Anomaly {
    fn new(what: String, culprit: Citation, others: impl IntoIterator<Item = Citation>) -> Self {
        let mut citations = vec![culprit];
        for other in others {
            if !citations.contains(&other) {
                citations.push(other);
            }
        }
        Self { what, citations }
    }
}

impl Tally {
    /// Counts one thing that was looked at, and what was wrong with it if anything.
    fn judge(&mut self, anomaly: Option<Anomaly>) {
        self.judged += 1;
        self.extend(anomaly);
    }
}

impl Extend<Anomaly> for Tally {
    fn extend<T: IntoIterator<Item = Anomaly>>(&mut self, anomalies: T) {
        for anomaly in anomalies {
            self.violations += 1;
            self.examples.extend((self.examples.len() < EXAMPLES).then_some(anomaly));
        }
    }
}
