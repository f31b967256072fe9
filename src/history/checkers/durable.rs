//! An acknowledged write survives.
//!
//! A write is lost if nobody else ever saw it, and the object went on without it. If others did
//! see it, the fault is with whatever came next, unless that is the workload's last read.

use std::collections::BTreeSet;

use super::{Anomaly, Tally};
use crate::history::format::{Answer, Freshness, How, OpId, Request, State};
use crate::history::ledger::{Change, Ledger};
use crate::history::model::{Citation, List, Op};

/// Also gives the calls whose acknowledgements were false.
pub fn check(ledger: &Ledger) -> (Tally, BTreeSet<OpId>) {
    let (mut tally, mut lost) = (Tally::default(), BTreeSet::new());
    let last_read = last_read(ledger);
    for key in ledger.keys() {
        // Backwards, so that a lost write is never taken for the successor of another.
        let mut next = None;
        for change in ledger.of(key).rev() {
            let Some(state) = change.state else {
                next = Some(change);
                continue;
            };
            if let Some(delete) = ledger.deleter(state) {
                let survivor = outlives(ledger, state, delete, next, last_read);
                lost.extend(survivor.as_ref().map(|_| delete.id));
                tally.judge(survivor.map(|evidence| {
                    let what = format!("{state} was deleted, and was still there afterwards.");
                    Anomaly::new(what, delete.citation(), evidence)
                }));
            }
            if !matches!(change.cause.answer, Answer::Object(_)) {
                next = Some(change);
                continue;
            }
            let loss = match next {
                Some(next) if change.is_witnessed || !ignores(ledger, next, change, state) => None,
                Some(next) => Some(next.citations()),
                None => last_read.and_then(|list| lacks(ledger, list, state)),
            };
            if loss.is_some() && !change.is_witnessed {
                lost.insert(change.cause.id);
            } else {
                next = Some(change);
            }
            tally.judge(loss.map(|evidence| {
                let what = format!("{state} was acknowledged, and the object went on without it.");
                Anomaly::new(what, change.cause.citation(), evidence)
            }));
        }
    }
    (tally, lost)
}

/// The list that closes a workload which ran to its end.
fn last_read<'h>(ledger: &Ledger<'h>) -> Option<List<'h>> {
    let list = ledger.history.behind.and(ledger.history.lists(ledger.collection).next_back())?;
    let is_whole = list.side.is_none() && list.last_call().is_some();
    (is_whole && list.freshness == Freshness::Latest).then_some(list)
}

/// Whether the change after a write shows that the write was not there.
fn ignores(ledger: &Ledger, next: &Change, change: &Change, state: &State) -> bool {
    if next.version == change.version {
        return true;
    }
    match (next.cause.request, next.state) {
        (Request::Delete { version, .. }, _) => version < state.version,
        (Request::Write(write), Some(after)) if ledger.ending(state).is_none() => {
            let slot = state.slots.iter().position(|it| *it == state.write).unwrap_or_default();
            let found = after.slots[slot];
            let is_overwritten = found == after.write || ledger.is_unplaced(found, state.key);
            matches!(write.how, How::Update(version) if version < state.version)
                || found != state.write && !is_overwritten
        }
        _ => false,
    }
}

/// The last read, if it should have an object's last write and does not.
fn lacks(ledger: &Ledger, list: List, state: &State) -> Option<Vec<Citation>> {
    let is_due = list.version >= state.version && ledger.ending(state).is_none();
    let is_there = list.items().any(|item| item.key == state.key && item.version >= state.version);
    (is_due && !is_there).then(|| vec![list.op.citation()])
}

/// What shows `state` to be there after `delete` was acknowledged, if no event shows it going.
fn outlives(
    ledger: &Ledger,
    state: &State,
    delete: &Op,
    next: Option<&Change>,
    last_read: Option<List>,
) -> Option<Vec<Citation>> {
    if ledger.ending(state)?.is_placed {
        return None;
    }
    match next {
        Some(next) => {
            let builds_on_it = next.state?.slots.contains(&state.write);
            (builds_on_it && next.begun > delete.end).then(|| next.citations())
        }
        None => {
            let list = last_read.filter(|list| list.op.start > delete.end)?;
            list.items().any(|item| item == state).then(|| vec![list.op.citation()])
        }
    }
}
