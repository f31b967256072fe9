//! A client that lists and then watches, as an informer does, until it sees the last write.

use std::time::Duration;

use fastrand::Rng;
use futures::StreamExt as _;
use kube::client::Body;
use tokio::time::{Instant, sleep, timeout_at};

use super::caller::{Caller, quotable};
use super::collection::Extras;
use super::last_key;
use crate::history::format::{Answer, Entry, Freshness, OpId, Request, Side, Version};
use crate::wire::{TooLarge, frames};

/// When a watcher's connections end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reconnection {
    /// Only when they must, so that a stall shows.
    Steady,
    /// After 3 s, by the server. That is the quickest way to bookmarks.
    Timed,
    /// Within a second, by the client, which may then stay away for a while.
    Restless,
}

pub struct Watcher {
    caller: Caller,
    collection: u8,
    reconnection: Reconnection,
    rng: Rng,
    side: Option<Side>,
    /// The version to resume from.
    position: Version,
}

/// What to do when a connection has ended.
#[derive(PartialEq, Eq)]
enum Next {
    Resume,
    List,
    Finish,
}

impl Watcher {
    pub async fn run(caller: Caller, collection: u8, reconnection: Reconnection, rng: Rng) {
        let side = (reconnection == Reconnection::Timed).then_some(Side::Left);
        let mut watcher = Self { caller, collection, reconnection, rng, side, position: 0 };
        while watcher.list_and_watch().await != Next::Finish {
            if reconnection == Reconnection::Restless {
                watcher.side = watcher.rng.bool().then_some(Side::Right);
            }
        }
    }

    async fn list_and_watch(&mut self) -> Next {
        let at = if self.rng.bool() { Freshness::Latest } else { Freshness::Any };
        let limit = self.rng.bool().then_some(5);
        let Some((mut after, list)) = self.caller.list(self.collection, self.side, limit, at).await
        else {
            return Next::List;
        };
        if list.items.iter().any(|item| item.key == last_key(self.side)) {
            return Next::Finish;
        }
        self.position = list.version;
        let connections = if self.reconnection == Reconnection::Restless { 12 } else { usize::MAX };
        for _ in 0..connections {
            match self.connect(&mut after).await {
                Next::Resume => sleep(self.time_away()).await,
                other => return other,
            }
            if self.rng.bool() {
                self.caller.switch_server();
            }
        }
        Next::List
    }

    async fn connect(&mut self, after: &mut OpId) -> Next {
        let request = Request::Watch { side: self.side, from: self.position, after: *after };
        let timeout =
            (self.reconnection == Reconnection::Timed).then(|| ("timeoutSeconds", "3".to_owned()));
        let extras = Extras { query: timeout.into_iter().collect(), ..Extras::default() };
        let outcome = self.caller.call_with(self.collection, request, extras).await;
        let Some(stream) = outcome.stream else {
            return if outcome.answer == Answer::Refused(410) { Next::List } else { Next::Resume };
        };
        *after = outcome.id;
        let (next, why) = self.follow(outcome.id, stream).await;
        self.caller.shared.recorder.record(Entry::Closed { watch: outcome.id, why });
        next
    }

    /// Records events until the connection ends, and says why it did.
    async fn follow(&mut self, watch: OpId, stream: Body) -> (Next, String) {
        let lifetime = match self.reconnection {
            Reconnection::Restless => Duration::from_millis(self.rng.u64(100..700)),
            Reconnection::Steady | Reconnection::Timed => Duration::from_secs(3600),
        };
        let hang_up_at = Instant::now() + lifetime;
        let mut lines = frames::lines(frames::chunks(stream));
        let why = loop {
            match timeout_at(hang_up_at, lines.next()).await {
                Ok(Some(Ok(line))) if line.trim_ascii().is_empty() => {}
                Ok(Some(Ok(line))) if let Some(ending) = self.record_event(watch, &line) => {
                    return ending;
                }
                Ok(Some(Ok(_))) => {}
                Ok(Some(Err(error))) if error.get_ref().is_some_and(|it| it.is::<TooLarge>()) => {
                    return (Next::List, "a line never ended".to_owned());
                }
                Ok(Some(Err(_))) => break "the connection broke",
                Ok(None) => break "the server closed it",
                Err(_) => break "the client hung up",
            }
        };
        (Next::Resume, why.to_owned())
    }

    fn record_event(&mut self, watch: OpId, line: &[u8]) -> Option<(Next, String)> {
        let event = match self.caller.collection(self.collection).event(line) {
            Ok(event) => event,
            Err(failure) => {
                let next = if failure.code == 410 { Next::List } else { Next::Resume };
                let why = format!("ERROR {} {}", failure.code, failure.message);
                return Some((next, quotable(&why)));
            }
        };
        self.position = self.position.max(event.version().unwrap_or_default());
        let is_last = event.state().is_some_and(|state| state.key == last_key(self.side));
        self.caller.shared.recorder.record(Entry::Event { watch, event });
        is_last.then(|| (Next::Finish, "it had seen the last write".to_owned()))
    }

    /// Long enough for changes to pile up, and now and then for a fault to pass.
    fn time_away(&mut self) -> Duration {
        let is_long = self.reconnection == Reconnection::Restless && self.rng.u8(..6) == 0;
        Duration::from_millis(if is_long { self.rng.u64(300..900) } else { self.rng.u64(20..80) })
    }
}
