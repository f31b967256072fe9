//! A watch is in order, and has no repeats. Neither needs more than the watch itself.

use std::collections::{HashMap, HashSet};

use super::{Anomaly, Tally};
use crate::history::format::State;
use crate::history::ledger::Ledger;
use crate::history::model::Citation;

pub fn check_order(ledger: &Ledger) -> Tally {
    let mut tally = Tally::default();
    for watch in ledger.history.watches(ledger.collection) {
        let mut delivered = HashSet::new();
        let mut newest: Option<(Citation, &State)> = None;
        for (citation, state) in watch.changes().filter(|(_, it)| delivered.insert(it.version)) {
            let overtaker = newest.filter(|(_, newest)| newest.version > state.version);
            tally.judge(overtaker.map(|(first, newer)| {
                let what = format!("The event for {state} came after that for {newer}.");
                Anomaly::new(what, citation, [watch.op.citation(), first])
            }));
            newest = overtaker.or(Some((citation, state)));
        }
    }
    tally
}

pub fn check_repeats(ledger: &Ledger) -> Tally {
    let mut tally = Tally::default();
    for watch in ledger.history.watches(ledger.collection) {
        let mut delivered = HashMap::new();
        for (citation, state) in watch.changes() {
            tally.judge(delivered.insert(state.version, citation).map(|first| {
                let what = format!("Two events of one watch have the version {}.", state.version);
                Anomaly::new(what, citation, [watch.op.citation(), first])
            }));
        }
    }
    tally
}
