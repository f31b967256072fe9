//! Writes and fresh reads are linearizable.
//!
//! Versions give the only possible order of the writes, so there is nothing to search for. What is
//! left is to see that this order agrees with the clock, and that each read fits into it.

use super::{Anomaly, Tally};
use crate::history::format::{Answer, Freshness, How, Key, Request, State, Version, Write};
use crate::history::ledger::{Change, Ledger};
use crate::history::model::{List, Op};

pub fn check(ledger: &Ledger) -> Tally {
    let mut tally = Tally::default();
    tally.extend(ledger.changes.windows(2).filter_map(|pair| out_of_order(&pair[0], &pair[1])));
    for op in ledger.history.ops_on(ledger.collection) {
        let anomaly = match (op.request, &op.answer) {
            // A server whose versions are never numbers is within its rights, and cannot be judged.
            (_, Answer::Garbled(_)) if ledger.changes.is_empty() => continue,
            (Request::Write(_) | Request::Get { .. }, Answer::Garbled(why)) => {
                Some(Anomaly::new(format!("The reply {why}."), op.citation(), []))
            }
            (Request::Write(_), Answer::Object(state)) => not_as_written(ledger, op, state),
            (Request::Get { key, stale }, Answer::Object(state)) => {
                let is_fresh = !stale;
                unexplained(ledger, op, key, state)
                    .or_else(|| is_fresh.then(|| outdated(ledger, op, state))?)
            }
            (
                Request::Get { key, stale: false }
                | Request::Write(Write { key, .. })
                | Request::Delete { key, .. },
                Answer::Missing,
            ) => was_there(ledger, op, key),
            (Request::Write(Write { key, how: How::Create, .. }), Answer::Conflict) => {
                was_not_there(ledger, op, key)
            }
            (
                Request::Write(Write { key, how: How::Update(version), .. })
                | Request::Delete { key, version },
                Answer::Conflict,
            ) => was_current(ledger, op, key, version),
            _ => match ledger.history.list(op) {
                Some(list) => too_old(ledger, list),
                None => continue,
            },
        };
        tally.judge(anomaly);
    }
    tally
}

fn out_of_order(earlier: &Change, later: &Change) -> Option<Anomaly> {
    let (version, culprit) = (earlier.version, earlier.cause.citation());
    if later.version == version {
        let what = format!("Two changes have the version {version}.");
        let evidence = [earlier.citations(), later.citations()].concat();
        return Some(Anomaly::new(what, culprit, evidence));
    }
    (later.settled.0 < earlier.begun).then(|| {
        let what = format!("A change got the version {version} after a higher one had been seen.");
        Anomaly::new(what, culprit, [earlier.citations(), vec![later.settled.1]].concat())
    })
}

fn not_as_written(ledger: &Ledger, op: &Op, state: &State) -> Option<Anomaly> {
    // One that is unplaced although it was acknowledged has been reported as lost.
    let Request::Write(write) = op.request else { return None };
    let is_as_written = (state.key, state.write, state.side) == (write.key, op.id, write.side)
        && state.slots[usize::from(write.slot)] == op.id;
    (!is_as_written).then(|| {
        let what = format!("The reply to a write holds {state}, which is not what was written.");
        Anomaly::new(what, op.citation(), ledger.source_of(state))
    })
}

fn unexplained(ledger: &Ledger, op: &Op, key: Key, state: &State) -> Option<Anomaly> {
    (state.key != key || ledger.explains(state, op.end).is_none()).then(|| {
        let what = format!("A get of k{key} returned {state}, which no write to it explains.");
        Anomaly::new(what, op.citation(), ledger.source_of(state))
    })
}

fn outdated(ledger: &Ledger, op: &Op, state: &State) -> Option<Anomaly> {
    let replaced = ledger.next(state.key, state.version).filter(|next| next.settled.0 < op.start);
    let evidence = match replaced {
        Some(next) => [next.citations(), vec![next.settled.1]].concat(),
        None => vec![ledger.deleter(state).filter(|delete| delete.end < op.start)?.citation()],
    };
    let what = format!("A fresh read returned {state}, which was out of date before it began.");
    Some(Anomaly::new(what, op.citation(), [ledger.source_of(state), evidence].concat()))
}

/// Reports a 404 if the object was there from call to reply.
fn was_there(ledger: &Ledger, op: &Op, key: Key) -> Option<Anomaly> {
    let (known, later) = ledger.split(key, |change| change.settled.0 < op.start);
    let known = known?;
    let may_leave_none = |change: &Change| {
        let until = ledger.next(key, change.version).map_or(Version::MAX, |next| next.version);
        change.state.is_none_or(|state| ledger.may_have_vanished(state, until, op.end))
    };
    let mut during = [known].into_iter().chain(later.take_while(|change| change.begun <= op.end));
    (!during.any(may_leave_none)).then(|| {
        let what = format!("k{key} was not found, though it was there all the while.");
        Anomaly::new(what, op.citation(), [known.citations(), vec![known.settled.1]].concat())
    })
}

/// Reports a create's 409 if the name was free from call to reply.
fn was_not_there(ledger: &Ledger, op: &Op, key: Key) -> Option<Anomaly> {
    let (known, mut later) = ledger.split(key, |change| change.settled.0 < op.start);
    let (last, next) = (known.and_then(|known| known.state), later.next());
    let deleter = last.and_then(|state| ledger.deleter(state)).filter(|it| it.end < op.start);
    let (after, up_to) =
        (known.map_or(0, |it| it.version), next.map_or(Version::MAX, |it| it.version));
    let may_be_taken = last.is_some() && deleter.is_none()
        || next.is_some_and(|next| next.begun <= op.end)
        || ledger.may_hide(key, after, up_to, op.end);
    (!may_be_taken).then(|| {
        let what = format!("A create of k{key} conflicted, though there was no such object.");
        let evidence =
            known.into_iter().flat_map(Change::citations).chain(deleter.map(Op::citation));
        Anomaly::new(what, op.citation(), evidence)
    })
}

/// Reports a 409 if the precondition held from call to reply.
fn was_current(ledger: &Ledger, op: &Op, key: Key, version: Version) -> Option<Anomaly> {
    let current = ledger.latest(key, version).filter(|change| change.version == version)?;
    let (state, next) = (current.state?, ledger.next(key, version));
    let until = next.map_or(Version::MAX, |next| next.version);
    let may_have_moved = current.settled.0 >= op.start
        || next.is_some_and(|next| next.begun <= op.end)
        || ledger.may_have_vanished(state, until, op.end)
        || ledger.may_hide(key, version, until, op.end);
    (!may_have_moved).then(|| {
        let what = format!("A request conflicted, though {state} was current all the while.");
        Anomaly::new(what, op.citation(), current.citations())
    })
}

/// Whether a list is of the time that it asked for. `snapshot` sees to what is in it.
fn too_old(ledger: &Ledger, list: List) -> Option<Anomaly> {
    let (op, version) = (list.op, list.version);
    let report = |what, evidence| Some(Anomaly::new(what, op.citation(), evidence));
    match list.freshness {
        Freshness::Exact(asked) if version != asked => {
            report(format!("A list at exactly {asked} has the version {version}."), vec![])
        }
        Freshness::NotOlderThan(asked) if version < asked => {
            report(format!("A list not older than {asked} has the version {version}."), vec![])
        }
        Freshness::Latest => match ledger.between(version, Version::MAX).first() {
            Some(missed) if missed.settled.0 < op.start => report(
                format!("A fresh list has the version {version}, which was past before it began."),
                [missed.citations(), vec![missed.settled.1]].concat(),
            ),
            _ => {
                let is_unplaced =
                    |item: &&State| ledger.ending(item).is_some_and(|it| !it.is_placed);
                let is_last = |item: &&State| {
                    ledger.next(item.key, item.version).is_none_or(|next| next.version > version)
                };
                list.items()
                    .filter(is_unplaced)
                    .filter(is_last)
                    .find_map(|it| outdated(ledger, op, it))
            }
        },
        _ => None,
    }
}
