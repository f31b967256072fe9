//! A history in memory, with each call joined to its reply, its pages and its events.

use std::collections::BTreeMap;
use std::iter;

use super::format::{
    Answer, Event, Freshness, Header, Micros, OpId, Page, Request, Side, State, Stored, Version,
};

/// The end time of a call or a fault that never ended.
pub const NEVER: Micros = Micros::MAX;

pub struct History {
    pub header: Header,
    /// In the order of their ids.
    pub ops: Vec<Op>,
    /// What each watch that opened delivered.
    pub streams: BTreeMap<OpId, Stream>,
    pub stored: Vec<(Micros, Stored)>,
    pub faults: Vec<Outage>,
    /// The time of the last line.
    pub length: Micros,
    /// How many watchers never saw the last write, if the workload ran to its end.
    pub behind: Option<u32>,
}

/// A call and its reply.
pub struct Op {
    pub id: OpId,
    pub client: u16,
    pub server: u8,
    pub collection: u8,
    pub request: Request,
    pub start: Micros,
    pub end: Micros,
    pub answer: Answer,
    pub next_page: Option<OpId>,
}

#[derive(Default)]
pub struct Stream {
    pub events: Vec<(Micros, Event)>,
    pub closed: Option<(Micros, String)>,
}

/// A fault, from when it was made until the cluster was ready again.
pub struct Outage {
    pub what: String,
    pub start: Micros,
    pub end: Micros,
}

/// A list whose first page came.
#[derive(Clone, Copy)]
pub struct List<'h> {
    history: &'h History,
    pub op: &'h Op,
    pub side: Option<Side>,
    pub freshness: Freshness,
    pub version: Version,
}

/// A watch that opened.
#[derive(Clone, Copy)]
pub struct Watch<'h> {
    pub op: &'h Op,
    pub side: Option<Side>,
    pub from: Version,
    pub after: &'h Op,
    pub stream: &'h Stream,
}

/// A reference to an entry of a history, as evidence for a violation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Citation {
    Op(OpId),
    /// A watch, and the index of one of its events.
    Event(OpId, usize),
    Closing(OpId),
    Stored(usize),
}

impl History {
    pub fn op(&self, id: OpId) -> Option<&Op> {
        self.ops.get((id as usize).checked_sub(1)?)
    }

    pub fn ops_on(&self, collection: u8) -> impl DoubleEndedIterator<Item = &Op> {
        self.ops.iter().filter(move |op| op.collection == collection)
    }

    pub fn list<'h>(&'h self, op: &'h Op) -> Option<List<'h>> {
        let Request::List { side, at, .. } = op.request else { return None };
        Some(List { history: self, op, side, freshness: at, version: op.page()?.version })
    }

    pub fn lists(&self, collection: u8) -> impl DoubleEndedIterator<Item = List<'_>> {
        self.ops_on(collection).filter_map(|op| self.list(op))
    }

    pub fn watches(&self, collection: u8) -> impl Iterator<Item = Watch<'_>> {
        self.streams.iter().filter_map(move |(id, stream)| {
            let op = self.op(*id).filter(|op| op.collection == collection)?;
            let Request::Watch { side, from, after } = op.request else { return None };
            Some(Watch { op, side, from, after: self.op(after)?, stream })
        })
    }

    pub fn events(&self) -> usize {
        self.streams.values().map(|stream| stream.events.len()).sum()
    }
}

impl Op {
    pub fn citation(&self) -> Citation {
        Citation::Op(self.id)
    }

    pub fn page(&self) -> Option<&Page> {
        if let Answer::Page(page) = &self.answer { Some(page) } else { None }
    }

    /// The objects in the reply.
    pub fn states(&self) -> &[State] {
        match &self.answer {
            Answer::Object(state) => std::slice::from_ref(state),
            Answer::Page(page) => &page.items,
            _ => &[],
        }
    }

    /// Whether the server said that it did nothing.
    pub fn was_refused(&self) -> bool {
        matches!(self.answer, Answer::Missing | Answer::Conflict | Answer::Refused(_))
    }

    /// Whether the answer shows a server that could reach its store.
    pub fn was_served(&self) -> bool {
        let needs_the_store = matches!(
            self.request,
            Request::Write(_)
                | Request::Delete { .. }
                | Request::Get { stale: false, .. }
                | Request::List { at: Freshness::Latest, .. }
        );
        needs_the_store && !matches!(self.answer, Answer::Unknown(_) | Answer::Refused(_))
    }
}

impl<'h> List<'h> {
    /// The calls for its pages, of which the last may have failed.
    pub fn calls(self) -> impl Iterator<Item = &'h Op> {
        iter::successors(Some(self.op), move |op| self.history.op(op.next_page?))
    }

    /// The call that gave the last page, if the list got that far.
    pub fn last_call(self) -> Option<&'h Op> {
        self.calls().last().filter(|op| op.page().is_some_and(|page| !page.more))
    }

    pub fn items(self) -> impl Iterator<Item = &'h State> {
        self.calls().flat_map(Op::states)
    }
}

impl<'h> Watch<'h> {
    /// Whether it carries on from another watch, rather than from a list.
    pub fn is_resumed(self) -> bool {
        matches!(self.after.request, Request::Watch { .. })
    }

    pub fn events(self) -> impl Iterator<Item = (Citation, Micros, &'h Event)> {
        let events = self.stream.events.iter().enumerate();
        events.map(move |(index, (at, event))| (Citation::Event(self.op.id, index), *at, event))
    }

    /// The events that are about objects.
    pub fn changes(self) -> impl Iterator<Item = (Citation, &'h State)> {
        self.events().filter_map(|(citation, _, event)| Some((citation, event.state()?)))
    }

    /// The version up to which it claims to have told everything.
    pub fn reach(self) -> Version {
        self.events().filter_map(|(_, _, event)| event.version()).fold(self.from, Version::max)
    }
}
