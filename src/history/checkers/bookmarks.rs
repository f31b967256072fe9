//! A bookmark never skips an event. A client that resumes from it would never get that event.

use super::gaps::{omissions, span};
use super::{Anomaly, Tally};
use crate::history::format::Event;
use crate::history::ledger::Ledger;

pub fn check(ledger: &Ledger) -> Tally {
    let mut tally = Tally::default();
    for watch in ledger.history.watches(ledger.collection) {
        let mut highest = None;
        for (citation, _, event) in watch.events() {
            if let Event::Bookmark(version) = event {
                tally.judged += 1;
                highest = highest.max(Some((*version, citation)));
            } else if let (Some(state), Some((version, bookmark))) = (event.state(), highest) {
                tally.extend((state.version <= version).then(|| {
                    let what =
                        format!("A bookmark at {version} came before the event for {state}.");
                    Anomaly::new(what, bookmark, [watch.op.citation(), citation])
                }));
            }
        }
        if let Some((version, _)) = highest {
            let last_event = span(watch).map_or(watch.from, |(_, last)| last);
            tally.extend(omissions(ledger, watch, last_event, version).into_iter().next());
        }
    }
    tally
}
