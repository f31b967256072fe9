//! Each event is a change that happened, under the right type.

use super::{Anomaly, Tally};
use crate::history::format::{Event, Micros, Side, State};
use crate::history::ledger::{Ledger, Prior};

pub fn check(ledger: &Ledger) -> Tally {
    let mut tally = Tally::default();
    for watch in ledger.history.watches(ledger.collection) {
        for (citation, at, event) in watch.events() {
            let flaw = match event {
                Event::Added(state) => arrival_flaw(ledger, watch.side, state, at, false),
                Event::Modified(state) => arrival_flaw(ledger, watch.side, state, at, true),
                Event::Deleted(last) => departure_flaw(ledger, watch.side, last, at),
                Event::Garbled(_) => Some("cannot be read"),
                Event::Bookmark(_) => continue,
            };
            tally.judge(flaw.map(|flaw| {
                let evidence =
                    event.state().map(|state| ledger.source_of(state)).unwrap_or_default();
                let evidence = [watch.op.citation()].into_iter().chain(evidence);
                Anomaly::new(format!("The event `{event}` {flaw}."), citation, evidence)
            }));
        }
    }
    tally
}

fn arrival_flaw(
    ledger: &Ledger,
    selector: Option<Side>,
    state: &State,
    at: Micros,
    is_modified: bool,
) -> Option<&'static str> {
    let Some(change) = ledger.explains(state, at) else {
        return Some("holds an object that no write explains");
    };
    match change.visibility(selector) {
        (_, false) => Some("does not match the watch's selector"),
        (Some(true), _) if !is_modified => Some("is about an object that the watch already had"),
        (Some(false), _) if is_modified => Some("is about an object that is new to the watch"),
        _ => None,
    }
}

fn departure_flaw(
    ledger: &Ledger,
    selector: Option<Side>,
    last: &State,
    at: Micros,
) -> Option<&'static str> {
    let (key, version) = (last.key, last.version);
    let shown = ledger.made_by(last.write).and_then(|change| change.state);
    let Some(shown) = shown.filter(|shown| State { version, ..**shown } == *last) else {
        return Some("holds an object that no write explains");
    };
    let Some(change) = ledger.latest(key, version).filter(|change| change.version == version)
    else {
        let may_have_left = ledger.may_have_vanished(shown, version, at)
            || ledger.may_hide(key, shown.version, version, at);
        return (selector.is_none() || !may_have_left).then_some("is explained by no delete");
    };
    match (change.visibility(selector), change.prior) {
        ((_, true), _) => Some("has the version of a write that left the object in the watch"),
        ((Some(false), _), _) => Some("is about an object that the watch did not have"),
        // Upstream shows the old labels of an object that leaves a selector. Nothing promises that.
        (_, Prior::Present(old)) if old != shown && change.state != Some(shown) => {
            Some("does not hold the object as it last was")
        }
        _ => None,
    }
}
