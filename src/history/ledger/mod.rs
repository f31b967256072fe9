//! What a history proves about one collection: its changes, in the order of their versions.
//!
//! A request with no answer may have happened. It enters the ledger only if something shows its
//! effect. Otherwise it is *unplaced*, and every query here resolves the doubt in the server's
//! favour.

mod build;

use std::collections::{BTreeMap, HashMap};

use super::format::{Key, Micros, OpId, Request, Side, State, Version, Write};
use super::model::{Citation, History, NEVER, Op};

pub struct Ledger<'h> {
    pub history: &'h History,
    pub collection: u8,
    pub changes: Vec<Change<'h>>,
    by_key: BTreeMap<Key, Vec<usize>>,
    by_write: HashMap<OpId, usize>,
    /// The deletes that were not refused, by the object and version that they were aimed at.
    endings: HashMap<(Key, Version), Ending<'h>>,
    /// For each key, when the first write began that may have happened unseen.
    unplaced_since: HashMap<Key, Micros>,
    /// The ranges of versions in which some watch was told of every change, as `(after, up to)`.
    watched: Vec<(Version, Version)>,
    /// Objects that a delete removed and no event placed, by the version that they were gone at.
    pub vanished: Vec<(Version, usize)>,
}

/// A write or a deletion whose version is known.
pub struct Change<'h> {
    pub key: Key,
    pub version: Version,
    /// `None` for a deletion.
    pub state: Option<&'h State>,
    pub cause: &'h Op,
    /// The earliest that it can have happened.
    pub begun: Micros,
    /// The first sign that it had happened.
    pub proof: (Micros, Citation),
    /// The first sign that it or any later change had.
    pub settled: (Micros, Citation),
    /// Whether anything shows it but the reply to its own request.
    pub is_witnessed: bool,
    pub prior: Prior<'h>,
}

/// What an object was just before a change.
#[derive(Clone, Copy)]
pub enum Prior<'h> {
    Absent,
    Present(&'h State),
    Unsure,
}

pub struct Ending<'h> {
    first_try: &'h Op,
    pub acknowledged: Option<&'h Op>,
    /// Whether the deletion is among the changes.
    pub is_placed: bool,
    /// If it is not, a version by which it had happened.
    gone_by: Option<Version>,
}

impl<'h> Ledger<'h> {
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.by_key.keys().copied()
    }

    /// The changes that are newer than `after`, and no newer than `up_to`.
    pub fn between(&self, after: Version, up_to: Version) -> &[Change<'h>] {
        let end = |version| self.changes.partition_point(|change| change.version <= version);
        &self.changes[end(after)..end(up_to.max(after))]
    }

    /// The changes to one object, in order.
    pub fn of(&self, key: Key) -> impl DoubleEndedIterator<Item = &Change<'h>> {
        self.indices(key).iter().map(|index| &self.changes[*index])
    }

    /// The last change to an object that `is_past`, and those that follow it.
    pub fn split(
        &self,
        key: Key,
        is_past: impl Fn(&Change) -> bool,
    ) -> (Option<&Change<'h>>, impl Iterator<Item = &Change<'h>>) {
        let indices = self.indices(key);
        let (past, rest) =
            indices.split_at(indices.partition_point(|it| is_past(&self.changes[*it])));
        let change = |index: &usize| &self.changes[*index];
        (past.last().map(change), rest.iter().map(change))
    }

    pub fn latest(&self, key: Key, version: Version) -> Option<&Change<'h>> {
        self.split(key, |change| change.version <= version).0
    }

    pub fn next(&self, key: Key, version: Version) -> Option<&Change<'h>> {
        self.split(key, |change| change.version <= version).1.next()
    }

    pub fn made_by(&self, write: OpId) -> Option<&Change<'h>> {
        self.by_write.get(&write).map(|index| &self.changes[*index])
    }

    /// The change that left an object in just this state, which was shown at the time `at`.
    pub fn explains(&self, state: &State, at: Micros) -> Option<&Change<'h>> {
        self.made_by(state.write).filter(|change| change.state == Some(state) && change.begun <= at)
    }

    /// Whether `id` is a write to `key` that may have happened, though nothing says when.
    pub fn is_unplaced(&self, id: OpId, key: Key) -> bool {
        let is_possible = self.possible_write(id).is_some_and(|(_, write)| write.key == key);
        is_possible && self.made_by(id).is_none()
    }

    pub fn ending(&self, state: &State) -> Option<&Ending<'h>> {
        self.endings.get(&(state.key, state.version))
    }

    /// The delete that removed this state, if one was acknowledged.
    pub fn deleter(&self, state: &State) -> Option<&'h Op> {
        self.ending(state)?.acknowledged
    }

    /// Whether a delete that is not among the changes may have removed `state`, by that version and
    /// time.
    pub fn may_have_vanished(&self, state: &State, version: Version, at: Micros) -> bool {
        self.ending(state).is_some_and(|ending| {
            !ending.is_placed
                && ending.first_try.start <= at
                && (ending.acknowledged.is_some() || !self.was_watched(state.version, version))
        })
    }

    /// Whether an object may have been written unseen in a range of versions, by the time `at`.
    pub fn may_hide(&self, key: Key, after: Version, up_to: Version, at: Micros) -> bool {
        self.unplaced_since.get(&key).is_some_and(|since| *since <= at)
            && !self.was_watched(after, up_to)
    }

    /// Why `shown` cannot be what a reader with that selector had of `key` at `version`, by the
    /// time `at`.
    pub fn disproves(
        &self,
        key: Key,
        shown: Option<&State>,
        selector: Option<Side>,
        (version, at): (Version, Micros),
    ) -> Option<(String, Vec<Citation>)> {
        let latest = self.latest(key, version);
        let Some(shown) = shown else {
            let (change, state) = latest.and_then(|change| Some((change, change.state?)))?;
            let may_be_out = !state.matches(selector)
                || self.may_have_vanished(state, version, at)
                || selector.is_some() && self.may_hide(key, state.version, version, at);
            return (!may_be_out).then(|| (format!("lacks {state}"), change.citations()));
        };
        let Some(source) = self.explains(shown, at) else {
            let flaw = format!("holds {shown}, which no write explains");
            return Some((flaw, self.source_of(shown)));
        };
        let gone_by = self.ending(shown).and_then(|ending| ending.gone_by.zip(ending.acknowledged));
        let (flaw, citations) = match (latest, gone_by) {
            _ if !shown.matches(selector) => ("does not match the selector", source.citations()),
            _ if shown.version > version => ("is newer than that", source.citations()),
            (Some(later), _) if later.version > shown.version => {
                ("was out of date by then", [source.citations(), later.citations()].concat())
            }
            (_, Some((gone_by, delete))) if gone_by <= version => {
                ("had been deleted by then", vec![delete.citation()])
            }
            _ => return None,
        };
        Some((format!("holds {shown}, which {flaw}"), citations))
    }

    /// The write that a state claims to come from, if there is such a call.
    pub fn source_of(&self, state: &State) -> Vec<Citation> {
        match self.made_by(state.write) {
            Some(change) => change.citations(),
            None => self.history.op(state.write).map(Op::citation).into_iter().collect(),
        }
    }

    fn possible_write(&self, id: OpId) -> Option<(&'h Op, Write)> {
        let op = self.history.op(id)?;
        let Request::Write(write) = op.request else { return None };
        (op.collection == self.collection && !op.was_refused()).then_some((op, write))
    }

    fn was_watched(&self, after: Version, up_to: Version) -> bool {
        let started = &self.watched[..self.watched.partition_point(|(from, _)| *from <= after)];
        after >= up_to || started.last().is_some_and(|(_, reach)| up_to <= *reach)
    }

    fn indices(&self, key: Key) -> &[usize] {
        self.by_key.get(&key).map_or(&[], Vec::as_slice)
    }
}

impl Change<'_> {
    /// The request, and if its reply does not show the change, what does.
    pub fn citations(&self) -> Vec<Citation> {
        let shows_it = self.cause.end != NEVER && self.cause.states().first() == self.state;
        let proof = (!shows_it || self.state.is_none()).then_some(self.proof.1);
        [self.cause.citation()].into_iter().chain(proof).collect()
    }

    /// Whether a watch with this selector had the object before, if that is known, and after.
    pub fn visibility(&self, selector: Option<Side>) -> (Option<bool>, bool) {
        let before = match self.prior {
            Prior::Absent => Some(false),
            Prior::Present(state) => Some(state.matches(selector)),
            Prior::Unsure => None,
        };
        (before, self.state.is_some_and(|state| state.matches(selector)))
    }

    /// Whether a watch with this selector must surely be told of it.
    pub fn is_owed_to(&self, selector: Option<Side>) -> bool {
        matches!(self.visibility(selector), (Some(true), _) | (_, true))
    }
}
