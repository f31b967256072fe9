//! An open watch is told of a change in good time.
//!
//! Only a quiet period counts against a server: a time with no fault, in which requests were being
//! answered. So neither a paused server nor a paused kubesem makes an event late.

use std::iter;

use super::{Anomaly, Tally};
use crate::history::format::{Micros, Version};
use crate::history::ledger::{Change, Ledger};
use crate::history::model::{Citation, History};
use crate::system::words::seconds;

/// With no answer for this long, something has stopped, and it may not be the watch.
const SILENCE: Micros = 2_000_000;

pub fn check(ledger: &Ledger) -> Tally {
    let history = ledger.history;
    let limit = history.header.promptness_ms.saturating_mul(1000);
    let quiet_periods: Vec<_> =
        quiet_periods(history).into_iter().filter(|(from, to)| to - from > limit).collect();
    let mut tally = Tally::default();

    for watch in history.watches(ledger.collection) {
        let lateness = |change: &Change, until: Micros, culprit: Citation| {
            let since = change.settled.0.max(watch.op.end);
            let overlap =
                |(from, to): &(Micros, Micros)| until.min(*to).saturating_sub(since.max(*from));
            let is_late = until.saturating_sub(since) > limit
                && quiet_periods.iter().any(|it| overlap(it) > limit);
            is_late.then(|| {
                let waited = seconds((until - since) / 1000);
                let what = format!("A watch had not been told of {change} after {waited}.");
                let evidence = iter::once(watch.op.citation()).chain(change.citations());
                Anomaly::new(what, culprit, evidence)
            })
        };
        let mut delivered = watch.events().filter_map(|(citation, at, event)| {
            let state = event.state().filter(|state| state.version > watch.from)?;
            let change = ledger.latest(state.key, state.version)?;
            (change.version == state.version).then(|| lateness(change, at, citation))?
        });
        let stalled = || {
            let mut unreached = ledger.between(watch.reach(), Version::MAX).iter();
            let until = watch.stream.closed.as_ref().map_or(history.length, |(at, _)| *at);
            let owed = unreached.find(|change| change.is_owed_to(watch.side))?;
            lateness(owed, until, Citation::Closing(watch.op.id))
        };
        tally.judged += watch.changes().count();
        tally.extend(delivered.next().or_else(stalled));
    }
    tally
}

/// The stretches of time with no fault and no silence.
fn quiet_periods(history: &History) -> Vec<(Micros, Micros)> {
    let mut answers: Vec<_> =
        history.ops.iter().filter(|op| op.was_served()).map(|op| op.end).collect();
    answers.extend([0, history.length]);
    answers.sort_unstable();
    let silences =
        answers.windows(2).map(|pair| (pair[0], pair[1])).filter(|(a, b)| b - a > SILENCE);
    let mut breaks: Vec<_> =
        history.faults.iter().map(|it| (it.start, it.end)).chain(silences).collect();
    breaks.sort_unstable();

    let mut quiet_since = 0;
    let breaks = breaks.into_iter().chain(iter::once((history.length, history.length)));
    let quiet_before = |(start, end): (Micros, Micros)| {
        let quiet = (quiet_since < start).then_some((quiet_since, start));
        quiet_since = end.max(quiet_since);
        quiet
    };
    breaks.filter_map(quiet_before).collect()
}
