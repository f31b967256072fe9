//! From a file to a [`History`]. Whatever the checkers rely on is made sure of here.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read as _};
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::format::{
    Answer, Call, Entry, FORMAT_VERSION, Header, Line, Micros, OpId, Request, SLOTS,
};
use super::model::{History, NEVER, Op, Outage, Stream};
use crate::system::input::{self, Limit};

/// Some 150 million operations, which few machines have the memory to judge.
const LIMIT: Limit = Limit { of: "a history", mebibytes: 64 << 10 };
/// Far more than a page of every object needs.
const LONGEST_LINE: u64 = 64 << 20;
const MOST_BLANK_LINES: usize = 1000;

pub fn read(path: &Path) -> Result<History> {
    parse(BufReader::with_capacity(1 << 16, input::open(path, LIMIT)?))
        .map_err(|(line, why)| input::fault(path, line, format!("{why:#}")))
}

/// An error comes with the number of its line.
pub(super) fn parse(file: impl BufRead) -> Result<History, (usize, anyhow::Error)> {
    let mut lines = Lines { file, text: Vec::new(), number: 0 };
    lines.history().map_err(|why| (lines.number, why))
}

/// A file, and the line that was read last.
struct Lines<R> {
    file: R,
    text: Vec<u8>,
    number: usize,
}

impl<R: BufRead> Lines<R> {
    fn history(&mut self) -> Result<History> {
        let mut history = History::new(header(self.next()?)?);
        loop {
            let text = self.next()?;
            match json(text) {
                // The end of the file, or a line that kubesem was killed in the middle of.
                Err(_) if !text.ends_with(b"\n") => return Ok(history),
                line => history.add(line?)?,
            }
        }
    }

    /// The next line that is not blank. It is empty at the end of the file.
    fn next(&mut self) -> Result<&[u8]> {
        for _ in 0..=MOST_BLANK_LINES {
            self.text.clear();
            self.number += 1;
            let length = (&mut self.file).take(LONGEST_LINE).read_until(b'\n', &mut self.text)?;
            ensure!((length as u64) < LONGEST_LINE, "the line is too long to be part of a history");
            if length == 0 || !self.text.trim_ascii().is_empty() {
                return Ok(&self.text);
            }
        }
        bail!("this is beyond the limit of {MOST_BLANK_LINES} blank lines in a row")
    }
}

fn header(text: &[u8]) -> Result<Header> {
    /// What every version of the format starts with. The rest of the line is not built.
    #[derive(Deserialize)]
    struct Heading {
        #[serde(rename = "kubesemHistory")]
        version: u64,
    }
    let Heading { version } =
        json(text).ok().context("this is not a history that `kubesem stress` wrote")?;
    ensure!(
        version == u64::from(FORMAT_VERSION),
        "the history is in format {version}, and this kubesem reads format {FORMAT_VERSION}"
    );
    let header: Header = json(text)?;
    ensure!((1..=255).contains(&header.collections.len()), "expected 1 to 255 collections");
    Ok(header)
}

fn json<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    serde_json::from_slice(text).map_err(|error| {
        // The parser sees one line, and so calls each the first.
        let message = error.to_string();
        anyhow!("{}", message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause))
    })
}

impl History {
    pub(super) fn new(header: Header) -> Self {
        let (ops, stored, faults) = Default::default();
        Self { header, ops, streams: BTreeMap::new(), stored, faults, length: 0, behind: None }
    }

    pub(super) fn add(&mut self, Line(at, entry): Line) -> Result<()> {
        ensure!(self.behind.is_none(), "the history has already ended");
        ensure!((self.length..NEVER).contains(&at), "the time {at} is out of order");
        self.length = at;
        match entry {
            Entry::Call(call) => self.call(at, call)?,
            Entry::Reply { to, answer } => self.reply(at, to, answer)?,
            Entry::Event { watch, event } => self.open_stream(watch)?.events.push((at, event)),
            Entry::Closed { watch, why } => self.open_stream(watch)?.closed = Some((at, why)),
            Entry::Stored(stored) => {
                self.ensure_collection(stored.collection)?;
                self.stored.push((at, stored));
            }
            Entry::Fault(what) => {
                ensure!(self.open_fault().is_none(), "the last fault has not been healed");
                self.faults.push(Outage { what, start: at, end: NEVER });
            }
            Entry::Healed => self.open_fault().context("there is no fault to heal")?.end = at,
            Entry::End { behind } => self.behind = Some(behind),
        }
        Ok(())
    }

    fn call(&mut self, start: Micros, call: Call) -> Result<()> {
        let Call { id, client, server, collection, request } = call;
        let expected = self.ops.len() + 1;
        ensure!(id as usize == expected, "expected call {expected}, but this is call {id}");
        self.ensure_collection(collection)?;
        match request {
            Request::Write(write) if usize::from(write.slot) >= SLOTS => {
                bail!("there is no slot {}", write.slot)
            }
            Request::Continue { after } => {
                let earlier = self.earlier(after)?;
                let has_more = earlier.page().is_some_and(|page| page.more);
                ensure!(
                    has_more && earlier.next_page.is_none() && earlier.collection == collection,
                    "call {after} has no page left to continue from"
                );
                earlier.next_page = Some(id);
            }
            Request::Watch { after, .. } => _ = self.earlier(after)?,
            _ => {}
        }
        let (end, answer, next_page) = (NEVER, Answer::Unknown(String::new()), None);
        self.ops.push(Op {
            id,
            client,
            server,
            collection,
            request,
            start,
            end,
            answer,
            next_page,
        });
        Ok(())
    }

    fn reply(&mut self, at: Micros, to: OpId, answer: Answer) -> Result<()> {
        let op = self.earlier(to)?;
        ensure!(op.end == NEVER, "call {to} already has a reply");
        let fits = match answer {
            Answer::Object(_) => matches!(op.request, Request::Write(_) | Request::Get { .. }),
            Answer::Page(_) => {
                matches!(op.request, Request::List { .. } | Request::Continue { .. })
            }
            Answer::Deleted => matches!(op.request, Request::Delete { .. }),
            Answer::Watching => matches!(op.request, Request::Watch { .. }),
            _ => true,
        };
        ensure!(fits, "this is no answer to what call {to} asked");
        (op.end, op.answer) = (at, answer);
        if op.answer == Answer::Watching {
            self.streams.insert(to, Stream::default());
        }
        Ok(())
    }

    fn earlier(&mut self, id: OpId) -> Result<&mut Op> {
        let op = (id as usize).checked_sub(1).and_then(|index| self.ops.get_mut(index));
        op.with_context(|| format!("call {id} has not been made"))
    }

    fn open_stream(&mut self, watch: OpId) -> Result<&mut Stream> {
        let stream = self.streams.get_mut(&watch).filter(|stream| stream.closed.is_none());
        stream.with_context(|| format!("call {watch} is not an open watch"))
    }

    fn open_fault(&mut self) -> Option<&mut Outage> {
        self.faults.last_mut().filter(|fault| fault.end == NEVER)
    }

    fn ensure_collection(&self, collection: u8) -> Result<()> {
        let is_known = usize::from(collection) < self.header.collections.len();
        ensure!(is_known, "the first line has no collection {collection}");
        Ok(())
    }
}
