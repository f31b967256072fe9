//! Working a ledger out from a history.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Change, Ending, Ledger, Prior};
use crate::history::format::{Answer, Event, Micros, OpId, Request, State, Version};
use crate::history::model::{Citation, History, NEVER};

impl<'h> Ledger<'h> {
    /// The acknowledgements of the calls in `lost` are not believed.
    pub fn new(history: &'h History, collection: u8, lost: &BTreeSet<OpId>) -> Self {
        let mut ledger = Self {
            history,
            collection,
            changes: Vec::new(),
            by_key: BTreeMap::new(),
            by_write: HashMap::new(),
            endings: HashMap::new(),
            unplaced_since: HashMap::new(),
            watched: Vec::new(),
            vanished: Vec::new(),
        };
        ledger.enter_replies(lost);
        ledger.enter_sightings();
        ledger.enter_deletions();
        ledger.put_in_order();
        ledger.note_doubts();
        ledger.bound_unplaced_deletions();
        for index in 0..ledger.changes.len() {
            ledger.changes[index].prior = ledger.prior_to(&ledger.changes[index]);
        }
        ledger
    }

    fn enter_replies(&mut self, lost: &BTreeSet<OpId>) {
        for op in self.history.ops_on(self.collection) {
            let is_believed = !lost.contains(&op.id);
            match (op.request, &op.answer) {
                (Request::Write(_), Answer::Object(state))
                    if is_believed && state.write == op.id =>
                {
                    self.enter(state, (op.end, op.citation()));
                }
                (Request::Delete { key, version }, answer) if is_believed && !op.was_refused() => {
                    let first = Ending {
                        first_try: op,
                        acknowledged: None,
                        is_placed: false,
                        gone_by: None,
                    };
                    let ending = self.endings.entry((key, version)).or_insert(first);
                    if *answer == Answer::Deleted {
                        ending.acknowledged.get_or_insert(op);
                    }
                }
                _ => {}
            }
        }
    }

    fn enter_sightings(&mut self) {
        let history = self.history;
        for op in history.ops_on(self.collection) {
            if !matches!(op.request, Request::Write(_)) {
                op.states().iter().for_each(|state| self.enter(state, (op.end, op.citation())));
            }
        }
        for (citation, at, event) in history.watches(self.collection).flat_map(|it| it.events()) {
            if let Event::Added(state) | Event::Modified(state) = event {
                self.enter(state, (at, citation));
            }
        }
    }

    /// The first sighting of a write is taken as true. The checkers report any that differs.
    fn enter(&mut self, state: &'h State, sign: (Micros, Citation)) {
        let Some((cause, write)) = self.possible_write(state.write) else { return };
        let is_as_written = (state.key, state.side) == (write.key, write.side)
            && state.slots[usize::from(write.slot)] == cause.id;
        if !is_as_written || sign.0 < cause.start {
            return;
        }
        let index = *self.by_write.entry(cause.id).or_insert_with(|| {
            self.changes.push(Change {
                key: state.key,
                version: state.version,
                state: Some(state),
                cause,
                begun: cause.start,
                proof: sign,
                settled: sign,
                is_witnessed: false,
                prior: Prior::Unsure,
            });
            self.changes.len() - 1
        });
        let change = &mut self.changes[index];
        if change.state == Some(state) {
            change.proof = change.proof.min(sign);
            change.is_witnessed |= sign.1 != cause.citation();
        }
    }

    /// Only a watch without a selector tells a deletion from a change of label.
    fn enter_deletions(&mut self) {
        let watches = self.history.watches(self.collection).filter(|it| it.side.is_none());
        for (citation, at, event) in watches.flat_map(|watch| watch.events()) {
            let Event::Deleted(last) = event else { continue };
            let deleted = self.made_by(last.write).map(|change| (change.key, change.version));
            let deleted =
                deleted.filter(|(key, version)| *key == last.key && *version < last.version);
            let ending = deleted.and_then(|deleted| self.endings.get_mut(&deleted));
            let Some(ending) = ending.filter(|it| !it.is_placed && it.first_try.start <= at) else {
                continue;
            };
            ending.is_placed = true;
            self.changes.push(Change {
                key: last.key,
                version: last.version,
                state: None,
                cause: ending.acknowledged.unwrap_or(ending.first_try),
                begun: ending.first_try.start,
                proof: (at, citation),
                settled: ending.acknowledged.map_or((at, citation), |op| (op.end, op.citation())),
                is_witnessed: true,
                prior: Prior::Unsure,
            });
        }
    }

    fn put_in_order(&mut self) {
        // Of two that claim one version, the one that others saw comes last, and so is the latest.
        self.changes.sort_unstable_by_key(|it| (it.version, it.is_witnessed, it.cause.id));
        let mut earliest = (NEVER, Citation::Op(0));
        for change in self.changes.iter_mut().rev() {
            earliest = earliest.min(change.proof).min(change.settled);
            change.settled = earliest;
        }
        for (index, change) in self.changes.iter().enumerate() {
            self.by_key.entry(change.key).or_default().push(index);
            self.by_write.extend(change.state.map(|state| (state.write, index)));
        }
    }

    fn note_doubts(&mut self) {
        for op in self.history.ops_on(self.collection) {
            if let Request::Write(write) = op.request
                && self.is_unplaced(op.id, write.key)
            {
                self.unplaced_since.entry(write.key).or_insert(op.start);
            }
        }
        let watches = self.history.watches(self.collection).filter(|it| it.side.is_none());
        let mut ranges: Vec<_> = watches.map(|watch| (watch.from, watch.reach())).collect();
        ranges.sort_unstable();
        for (from, reach) in ranges {
            match self.watched.last_mut() {
                Some((_, so_far)) if from <= *so_far => *so_far = reach.max(*so_far),
                _ => self.watched.push((from, reach)),
            }
        }
    }

    /// An acknowledged delete comes before the object's next change, and before any that began
    /// later.
    fn bound_unplaced_deletions(&mut self) {
        let running_maximum = |latest: &mut Micros, change: &Change| {
            *latest = change.begun.max(*latest);
            Some(*latest)
        };
        let latest_start: Vec<_> = self.changes.iter().scan(0, running_maximum).collect();
        for (index, change) in self.changes.iter().enumerate() {
            let next = change.state.and_then(|_| self.next(change.key, change.version));
            let next = next.map(|next| next.version);
            let ending = self.endings.get_mut(&(change.key, change.version));
            let Some(ending) = ending.filter(|ending| !ending.is_placed) else { continue };
            let Some(delete) = ending.acknowledged else { continue };
            let later = self.changes.get(latest_start.partition_point(|it| *it <= delete.end));
            ending.gone_by = next.into_iter().chain(later.map(|later| later.version)).min();
            self.vanished.extend(ending.gone_by.map(|version| (version, index)));
        }
        self.vanished.sort_unstable();
    }

    fn prior_to(&self, change: &Change) -> Prior<'h> {
        let previous = self.split(change.key, |earlier| earlier.version < change.version).0;
        let since: Version = previous.map_or(0, |previous| previous.version);
        let at = change.settled.0;
        match previous.and_then(|previous| previous.state) {
            Some(state) if change.state.is_none() => Prior::Present(state),
            _ if self.may_hide(change.key, since, change.version, at) => Prior::Unsure,
            None => Prior::Absent,
            Some(state) if self.deleter(state).is_some() => Prior::Absent,
            Some(state) if self.may_have_vanished(state, change.version, at) => Prior::Unsure,
            Some(state) => Prior::Present(state),
        }
    }
}
