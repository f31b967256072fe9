//! List then watch rebuilds the true state. This does what an informer does, and looks at its cache
//! whenever a watch ends.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Anomaly, Tally};
use crate::history::format::{Event, Key, OpId, State};
use crate::history::ledger::Ledger;
use crate::history::model::{Citation, List, Op, Watch};

struct Cache<'h> {
    /// The list that first filled it, however many watches ago.
    list: List<'h>,
    /// Each object as it was last heard of, and where. `None` if that was its deletion.
    objects: BTreeMap<Key, (Option<&'h State>, Citation)>,
}

pub fn check(ledger: &Ledger) -> Tally {
    let mut tally = Tally::default();
    let mut left_by: HashMap<OpId, Cache> = HashMap::new();
    for watch in ledger.history.watches(ledger.collection) {
        let Some(mut cache) = left_by.remove(&watch.after.id).or_else(|| listed(ledger, watch))
        else {
            continue;
        };
        for (citation, _, event) in watch.events() {
            let Some(state) = event.state() else { continue };
            let is_there = !matches!(event, Event::Deleted(_));
            cache.objects.insert(state.key, (is_there.then_some(state), citation));
        }
        let anomaly = flaw(ledger, watch, &cache);
        // A wrong cache stays wrong, so it is reported once and then dropped.
        if anomaly.is_none() {
            left_by.insert(watch.op.id, cache);
        }
        tally.judged += usize::from(watch.changes().next().is_some());
        tally.extend(anomaly);
    }
    tally
}

fn listed<'h>(ledger: &Ledger<'h>, watch: Watch<'h>) -> Option<Cache<'h>> {
    let list = ledger.history.list(watch.after).filter(|list| list.last_call().is_some())?;
    let items = list.calls().flat_map(|op| op.states().iter().map(|item| (item, op.citation())));
    let objects = items.map(|(item, page)| (item.key, (Some(item), page))).collect();
    Some(Cache { list, objects })
}

fn flaw(ledger: &Ledger, watch: Watch, cache: &Cache) -> Option<Anomaly> {
    let (version, at) = (watch.reach(), watch.stream.events.last().map_or(watch.op.end, |it| it.0));
    let keys: BTreeSet<_> = ledger.keys().chain(cache.objects.keys().copied()).collect();
    keys.into_iter().find_map(|key| {
        let heard = cache.objects.get(&key);
        let (flaw, evidence) =
            ledger.disproves(key, heard.and_then(|it| it.0), watch.side, (version, at))?;
        let what = format!("The cache of a client that has watched up to {version} {flaw}.");
        // An object that was never heard of is one that every page of the list left out.
        let sources = match heard {
            Some((_, citation)) => vec![*citation],
            None => cache.list.calls().map(Op::citation).collect(),
        };
        let others = [watch.op.citation()].into_iter().chain(sources).chain(evidence);
        Some(Anomaly::new(what, Citation::Closing(watch.op.id), others))
    })
}
