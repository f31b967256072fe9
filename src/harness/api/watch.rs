//! Watches, read one event at a time, when the check asks for the next event.

use std::future::ready;
use std::ops::Deref;
use std::time::Duration;

use futures::{StreamExt as _, TryStreamExt as _};
use http::Method;
use kube::client::Body;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::reply_filter::ReplyFilter;
use super::{Call, Object, Reply};
use crate::harness::{Context, Journal, Pending, Seen, Verdict};
use crate::model::{Action, CHECK_LABEL, NoEvent, Subject, abridged};
use crate::wire::frames;
use crate::wire::frames::Events;

impl Call<'_, WatchReply> {
    /// Gives the `watch` parameter another value than `true`.
    pub fn spelled(mut self, value: &str) -> Self {
        self.query.retain(|(name, _)| *name != "watch");
        self.query("watch", value)
    }

    /// Asks for the events over a WebSocket, with the sample key of RFC 6455.
    pub fn upgraded_to_websocket(self) -> Self {
        self.header("connection", "Upgrade")
            .header("upgrade", "websocket")
            .header("origin", "http://localhost")
            .header("sec-websocket-version", "13")
            .header("sec-websocket-key", "dGhlIHNhbXBsZSBub25jZQ==")
    }

    /// Asks by the deprecated path, which has `/watch/` after the version, for the collection or
    /// for the object called `name`.
    pub fn by_old_path(mut self, name: Option<&str>) -> Self {
        self.query.retain(|(name, _)| *name != "watch");
        let after_version = if self.path[0] == "api" { 2 } else { 3 };
        self.path.insert(after_version, "watch".to_owned());
        self.path.extend(name.map(String::from));
        self
    }
}

impl Context {
    /// Watches a collection that only discovery names, for objects that are the check's.
    pub fn watch_path(&self, path: &str) -> Call<'_, WatchReply> {
        let path = path.split('/').skip(1).map(String::from).collect();
        let own = format!("{CHECK_LABEL}={}", self.scope.prefix);
        Call::new(self, Method::GET, path).labelled(&own).query("watch", true)
    }
}

/// The answer to a watch request, which may be a refusal. It dereferences to the [`Reply`].
pub struct WatchReply {
    reply: Reply,
    watch: Watch,
}

impl WatchReply {
    pub(super) fn new(cx: &Context, reply: Reply, stream: Body, filter: ReplyFilter) -> Self {
        let header = |name| reply.header(name).text("/0");
        let body = frames::chunks(stream);
        let events = frames::events(&header("content-type"), &header("content-encoding"), body);
        let events = frames::bounded(events);
        let events = events.try_filter_map(move |event| ready(Ok(filter.event(event)))).boxed();
        let watch = Watch {
            events: events.into(),
            journal: cx.journal.clone(),
            opened_at: reply.origin.step,
            cue: format!("an event of watch {}", cx.journal.tape.latest()),
            patience: cx.patience,
        };
        Self { reply, watch }
    }

    /// Expects 200. A watch that fails later says so in an ERROR event.
    pub fn expect_open(self) -> Verdict<Watch> {
        self.reply.status().is(200)?;
        Ok(self.watch)
    }
}

impl Deref for WatchReply {
    type Target = Reply;

    fn deref(&self) -> &Reply {
        &self.reply
    }
}

/// An open watch.
pub struct Watch {
    // The lock is never contended: it lets a check hold a `&Watch` across an await.
    events: tokio::sync::Mutex<Events>,
    journal: Journal,
    opened_at: usize,
    cue: String,
    patience: Duration,
}

impl Watch {
    /// Allows `patience` for each later wait.
    pub fn waiting(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Passes over bookmarks from now on, which a server may send at any time once they are
    /// allowed.
    pub fn ignoring_bookmarks(self) -> Self {
        let others =
            self.events.into_inner().try_filter(|event| ready(event["type"] != "BOOKMARK"));
        Self { events: others.boxed().into(), ..self }
    }

    /// The next event. Where there is none, a stand-in whose `type` says why, and meets no rule.
    pub async fn next(&self) -> Seen {
        let live = async {
            match timeout(self.patience, self.events.lock().await.next()).await {
                Ok(Some(event)) => anyhow::Ok(event?),
                Ok(None) => Ok(json!({"type": NoEvent::Closed.as_ref()})),
                Err(_) => Ok(
                    json!({"type": NoEvent::Silent.as_ref(), "seconds": self.patience.as_secs()}),
                ),
            }
        };
        let event = self.journal.tape.take(|| self.cue.clone(), live).await;
        let event = event.unwrap_or_else(
            |error| json!({"type": NoEvent::Broken.as_ref(), "cause": error.to_string()}),
        );
        let action = Action::WatchEvent { watch: self.opened_at, event: abridged(&event) };
        Seen::new(self.journal.record(action), "the event's", event)
    }

    /// The next event, unless the server has closed the stream, which it may do at any time.
    pub async fn next_unless_closed(&self) -> Option<Seen> {
        Some(self.next().await).filter(|event| NoEvent::of(event.json()) != Some(NoEvent::Closed))
    }

    /// Expects the next event to be of `kind` and to hold exactly `object`.
    pub fn expect<'a>(&'a self, kind: &'a str, object: &'a Object) -> Pending<'a> {
        Box::pin(async move { self.next().await.expect_change(kind, object) })
    }

    /// Expects the next event to be of `kind` and about the object called `name`.
    pub fn expect_named<'a>(&'a self, kind: &'a str, name: &'a str) -> Pending<'a, Seen> {
        Box::pin(async move {
            let event = self.next().await;
            event.headline().is(format!("{kind} {name}"))?;
            Ok(event)
        })
    }

    /// Expects the next event to be a BOOKMARK, and returns it.
    pub async fn expect_bookmark(&self) -> Verdict<Seen> {
        let event = self.next().await;
        event.headline().is("BOOKMARK")?;
        Ok(event)
    }

    /// Expects the next event to say that the watch's version is too old, and the stream to end.
    pub async fn expect_expired(&self) -> Verdict {
        self.next().await.headline().is("ERROR 410 Expired")?;
        self.expect_closed().await
    }

    /// Expects the server to close the stream without another event.
    pub async fn expect_closed(&self) -> Verdict {
        self.next().await.headline().is(NoEvent::Closed.as_ref())
    }

    /// The next `count` events, or fewer if the watch fails, each as its type and its object's
    /// name.
    pub async fn next_headlines(&self, count: usize) -> Seen {
        let mut event = self.next().await;
        let mut headlines = vec![headline(event.json())];
        while headlines.len() < count && !is_last(&event) {
            event = self.next().await;
            headlines.push(headline(event.json()));
        }
        event.derive("the events", |_| headlines)
    }
}

impl Seen {
    /// An event as `ADDED a`, `BOOKMARK` or `ERROR 410 Expired`.
    pub fn headline(&self) -> Seen {
        self.derive(Subject::NextEvent.as_str(), headline)
    }

    /// Expects an event to be of `kind` and to hold exactly `object`.
    pub fn expect_change(&self, kind: &str, object: &Object) -> Verdict {
        self.headline().is(format!("{kind} {}", object.address.name))?;
        self.expect("/object", object.json())
    }
}

fn is_last(event: &Seen) -> bool {
    event.at("/type") == "ERROR" || NoEvent::of(event.json()).is_some()
}

fn headline(event: &Value) -> String {
    let Some(kind) = event["type"].as_str() else { return "(not an event)".to_owned() };
    // The event of a Table has the object in its one row.
    let object = event.pointer("/object/rows/0/object").unwrap_or(&event["object"]);
    let detail = match kind {
        "ERROR" => format!("{} {}", object["code"], object["reason"].as_str().unwrap_or_default()),
        _ => object["metadata"]["name"].as_str().unwrap_or_default().to_owned(),
    };
    format!("{kind} {detail}").trim().to_owned()
}
