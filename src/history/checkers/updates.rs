//! No update is lost: each write changes its own slot of the current object, and nothing else.

use super::{Anomaly, Tally};
use crate::history::format::{Answer, How, Request, SLOTS, State, Write};
use crate::history::ledger::{Change, Ledger, Prior};
use crate::history::model::Op;

pub fn check(ledger: &Ledger) -> Tally {
    let mut tally = Tally::default();
    for change in &ledger.changes {
        let (Request::Write(write), Some(state)) = (change.cause.request, change.state) else {
            continue;
        };
        let previous = ledger.split(change.key, |earlier| earlier.version < change.version).0;
        // Creates alone say nothing about updates.
        tally.judged += usize::from(matches!(change.prior, Prior::Present(_)));
        tally.extend(flaw(ledger, change, write, state, previous).map(|flaw| {
            let deleter = previous.and_then(|previous| ledger.deleter(previous.state?));
            let others = previous.into_iter().flat_map(Change::citations);
            let others = others.chain(deleter.map(Op::citation)).chain(change.citations());
            Anomaly::new(format!("{state} {flaw}."), change.cause.citation(), others)
        }));
    }
    tally.extend(
        ledger.history.ops_on(ledger.collection).filter_map(|op| second_delete(ledger, op)),
    );
    tally
}

fn flaw(
    ledger: &Ledger,
    change: &Change,
    write: Write,
    state: &State,
    previous: Option<&Change>,
) -> Option<String> {
    let last = previous.and_then(|previous| previous.state);
    match (write.how, change.prior) {
        (How::Create, Prior::Present(old)) => return Some(format!("was created over {old}")),
        (How::Update(_) | How::MergePatch | How::JsonPatch, Prior::Absent) => {
            return Some("changed an object that was not there".to_owned());
        }
        (How::Update(version), _) if last.is_none_or(|last| last.version != version) => {
            return Some(format!("was accepted on the outdated version {version}"));
        }
        _ => {}
    }

    let is_explained = |slot: usize| {
        let (found, kept) = (state.slots[slot], last.map_or(0, |last| last.slots[slot]));
        let is_expected = match change.prior {
            Prior::Absent => found == 0,
            Prior::Present(_) => found == kept,
            Prior::Unsure => found == kept || found == 0,
        };
        slot == usize::from(write.slot) || is_expected || ledger.is_unplaced(found, state.key)
    };
    let slot = (0..SLOTS).find(|slot| !is_explained(*slot))?;
    let found = state.slots[slot];
    Some(match change.prior {
        Prior::Present(old) => {
            format!("did not keep slot {slot} of {old}: it has {found}, not {}", old.slots[slot])
        }
        _ => format!("has {found} in slot {slot}, which the object before it did not have"),
    })
}

/// Only one delete can meet a precondition.
fn second_delete(ledger: &Ledger, op: &Op) -> Option<Anomaly> {
    let (Request::Delete { key, version }, Answer::Deleted) = (op.request, &op.answer) else {
        return None;
    };
    let state = ledger.latest(key, version)?.state.filter(|state| state.version == version)?;
    let first = ledger.deleter(state).filter(|first| first.id < op.id)?;
    let what = format!("Two deletes of {state} both succeeded.");
    Some(Anomaly::new(what, op.citation(), [first.citation()]))
}
