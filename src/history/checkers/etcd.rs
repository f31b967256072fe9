//! etcd's own history agrees. It is kept out of the ledger, so that it is a second opinion.

use super::{Anomaly, Tally};
use crate::history::format::{Micros, Stored, StoredValue};
use crate::history::ledger::Ledger;
use crate::history::model::Citation;

pub fn check(ledger: &Ledger) -> Tally {
    let mut tally = Tally::default();
    for (index, (at, stored)) in ledger.history.stored.iter().enumerate() {
        if stored.collection == ledger.collection {
            let flaw = flaw(ledger, stored, *at);
            tally.judge(
                flaw.map(|(what, evidence)| Anomaly::new(what, Citation::Stored(index), evidence)),
            );
        }
    }
    tally
}

fn flaw(ledger: &Ledger, stored: &Stored, at: Micros) -> Option<(String, Vec<Citation>)> {
    let Stored { since, revision, key, value, .. } = *stored;
    let shown = ledger.between(since, revision);
    if let Some(change) = shown.first().filter(|change| change.version < revision) {
        let what = format!("The API showed {change}, which etcd does not have.");
        return Some((what, change.citations()));
    }
    if let Some(change) = shown.last() {
        let agrees = match (value, change.state) {
            (StoredValue::Write(write), Some(state)) => write == state.write,
            (StoredValue::Opaque, Some(_)) | (StoredValue::Deleted, None) => true,
            _ => false,
        };
        let what = || format!("The API showed {change}, where etcd has something else.");
        return (!agrees || change.key != key).then(|| (what(), change.citations()));
    }

    // A request whose effect the API never happened to show.
    let latest = ledger.latest(key, revision);
    let is_explained = match value {
        StoredValue::Write(write) => ledger.is_unplaced(write, key),
        StoredValue::Opaque => ledger.may_hide(key, revision.saturating_sub(1), revision, at),
        StoredValue::Deleted => (latest.and_then(|change| change.state))
            .is_some_and(|state| ledger.may_have_vanished(state, revision, at)),
    };
    (!is_explained).then(|| {
        let write = if let StoredValue::Write(id) = value { ledger.history.op(id) } else { None };
        let what = format!("etcd changed k{key} at {revision}, and no request explains that.");
        (what, write.map(|op| op.citation()).into_iter().collect())
    })
}
