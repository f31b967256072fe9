//! Writing a history as it happens.

use std::fs::File;
use std::io::{self, BufWriter, Write as _};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow};
use parking_lot::Mutex;
use serde::Serialize;

use super::format::{Answer, Call, Entry, Event, Header, Line, Micros, OpId};

/// All clients write through one lock, so that the order of lines is the order of time.
pub struct Recorder {
    path: PathBuf,
    started: Instant,
    writer: Mutex<Writer>,
}

struct Writer {
    file: BufWriter<File>,
    counts: Counts,
    /// Nothing is written after this, so that the file stays a true history.
    failure: Option<io::Error>,
}

/// What has been recorded so far.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub calls: OpId,
    pub unknown: u64,
    refused: u64,
    pub events: u64,
    pub bookmarks: u64,
    pub faults: u64,
}

impl Recorder {
    pub fn create(path: &Path, header: &Header) -> Result<Self> {
        let file =
            File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
        let file = BufWriter::with_capacity(1 << 16, file);
        let mut writer = Writer { file, counts: Counts::default(), failure: None };
        writer.write(header);
        let recorder =
            Self { path: path.to_owned(), started: Instant::now(), writer: writer.into() };
        recorder.flush().map(|()| recorder)
    }

    /// Records a call that is about to be sent, and gives it its id.
    pub fn call(&self, call: impl FnOnce(OpId) -> Call) -> OpId {
        let mut writer = self.writer.lock();
        writer.counts.calls += 1;
        let id = writer.counts.calls;
        writer.write(&Line(self.now(), Entry::Call(call(id))));
        id
    }

    pub fn record(&self, entry: Entry) {
        let mut writer = self.writer.lock();
        match entry {
            Entry::Reply { answer: Answer::Unknown(_), .. } => writer.counts.unknown += 1,
            Entry::Reply { answer: Answer::Refused(_), .. } => writer.counts.refused += 1,
            Entry::Event { event: Event::Bookmark(_), .. } => writer.counts.bookmarks += 1,
            Entry::Event { .. } => writer.counts.events += 1,
            Entry::Fault(_) => writer.counts.faults += 1,
            _ => {}
        }
        writer.write(&Line(self.now(), entry));
    }

    pub fn counts(&self) -> Counts {
        self.writer.lock().counts
    }

    /// Fails if any line could not be written.
    pub fn flush(&self) -> Result<()> {
        let mut writer = self.writer.lock();
        if writer.failure.is_none() {
            writer.failure = writer.file.flush().err();
        }
        match &writer.failure {
            Some(why) => Err(anyhow!("cannot write {}: {why}", self.path.display())),
            None => Ok(()),
        }
    }

    fn now(&self) -> Micros {
        self.started.elapsed().as_micros().try_into().unwrap_or(Micros::MAX)
    }
}

impl Counts {
    /// The calls that have not been given up on or turned away.
    pub fn served(self) -> u64 {
        u64::from(self.calls) - self.unknown - self.refused
    }
}

impl Writer {
    fn write(&mut self, line: &impl Serialize) {
        if self.failure.is_none() {
            let written = serde_json::to_writer(&mut self.file, line).map_err(io::Error::from);
            self.failure = written.and_then(|()| self.file.write_all(b"\n")).err();
        }
    }
}
