//! A watch passes over no change. Where it does decides which guarantee is broken: before the first
//! event of a resumed watch, between events, or before a last bookmark.

use std::collections::HashSet;

use super::{Anomaly, Tally};
use crate::history::format::{Event, Version};
use crate::history::ledger::{Change, Ledger, Prior};
use crate::history::model::{Citation, Watch};

/// So that a server which jumps far ahead in every watch does not take for ever to judge.
const MOST_FOR_ONE_WATCH: usize = 100;

pub fn check_gaps(ledger: &Ledger) -> Tally {
    let mut tally = Tally::default();
    for watch in ledger.history.watches(ledger.collection) {
        let Some((first, last)) = span(watch) else { continue };
        let after = if watch.is_resumed() { first } else { watch.from };
        tally.judged += watch.changes().count();
        tally.extend(omissions(ledger, watch, after, last));
    }
    tally.extend(
        ledger.changes.iter().filter_map(|change| builds_on_unreported_write(ledger, change)),
    );
    tally
}

/// A write whose reply was lost has no version until something shows it. The next write may hold
/// the only sign that it happened, at a time when a watch claimed to be told of everything.
fn builds_on_unreported_write(ledger: &Ledger, change: &Change) -> Option<Anomaly> {
    let before = match change.prior {
        Prior::Present(old) => old.slots,
        Prior::Absent => Default::default(),
        Prior::Unsure => return None,
    };
    let state = change.state?;
    let mut slots = state.slots.into_iter().zip(before);
    // One that was acknowledged and not stored can come back in its client's next update.
    let is_unanswered = |id| ledger.history.op(id).is_some_and(|op| op.states().is_empty());
    let is_unreported = |id| ledger.is_unplaced(id, state.key) && is_unanswered(id);
    let (unreported, _) = slots.find(|(now, was)| now != was && is_unreported(*now))?;
    let what =
        format!("No watch was told of the write #{unreported}, though {state} builds on it.");
    Some(Anomaly::new(what, Citation::Op(unreported), change.citations()))
}

pub fn check_starts(ledger: &Ledger) -> Tally {
    let mut tally = Tally::default();
    for watch in ledger.history.watches(ledger.collection) {
        let from = watch.from;
        tally.extend(watch.changes().find(|(_, it)| it.version <= from).map(|(event, state)| {
            let what = format!("A watch from version {from} delivered {state}, which is no newer.");
            Anomaly::new(what, event, [watch.op.citation()])
        }));
        if let Some((first, _)) = span(watch).filter(|_| watch.is_resumed()) {
            tally.judge(omissions(ledger, watch, from, first).into_iter().next());
        }
    }
    tally
}

/// The lowest and the highest version of the new changes that a watch delivered.
pub fn span(watch: Watch) -> Option<(Version, Version)> {
    let versions = || watch.changes().map(|(_, it)| it.version).filter(|it| *it > watch.from);
    versions().min().zip(versions().max())
}

/// The changes in a range of versions that a watch was owed, and never delivered.
pub fn omissions(ledger: &Ledger, watch: Watch, after: Version, up_to: Version) -> Vec<Anomaly> {
    let mut delivered: Vec<_> = watch
        .events()
        .filter_map(|(citation, _, it)| Some((it.version()?, citation, it)))
        .collect();
    delivered.sort_by_key(|(version, ..)| *version);
    let from = |version| delivered.partition_point(|(it, ..)| *it < version);
    let was_delivered = |version| {
        let mut at_it = delivered[from(version)..].iter().take_while(|(it, ..)| *it == version);
        at_it.any(|(.., event)| event.state().is_some())
    };
    let report = |missed: String, version, evidence: Vec<Citation>| {
        let (earlier, later) = delivered.split_at(from(version));
        let culprit = later.first().map_or(watch.op.citation(), |(_, citation, _)| *citation);
        let around = [watch.op.citation()].into_iter().chain(earlier.last().map(|it| it.1));
        let what = format!("A watch from version {} passed over {missed}.", watch.from);
        Anomaly::new(what, culprit, around.chain(evidence))
    };

    let placed = ledger.between(after, up_to).iter();
    let placed = placed.filter(|it| it.is_owed_to(watch.side) && !was_delivered(it.version));
    let placed =
        placed.map(|change| report(change.to_string(), change.version, change.citations()));

    // A deletion that no watch was told of has no version, but it has bounds.
    let deleted: HashSet<_> = (delivered.iter())
        .filter_map(
            |(.., event)| if let Event::Deleted(last) = event { Some(last.write) } else { None },
        )
        .collect();
    let vanished = &ledger.vanished[ledger.vanished.partition_point(|(by, _)| *by <= after)..];
    let vanished = vanished.iter().take_while(|(by, _)| *by <= up_to).filter_map(|(by, index)| {
        let state = ledger.changes[*index].state?;
        let is_owed = state.version >= watch.from && state.matches(watch.side);
        let delete =
            ledger.deleter(state).filter(|_| is_owed && !deleted.contains(&state.write))?;
        Some(report(format!("the deletion of {state}"), *by, vec![delete.citation()]))
    });
    placed.chain(vanished).take(MOST_FOR_ONE_WATCH).collect()
}
