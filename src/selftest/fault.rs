//! A fault: which requests it applies to, what it does to them, and which checks it is tried on.

use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt as _;
use futures::future::BoxFuture;
use serde_json::Value;

use super::proxy::{Reply, Request, Server, Stream, Verb};
use crate::model::{CheckId, DOMAIN, Prefix, path};

type Filter = Arc<dyn Fn(&Request) -> bool + Send + Sync>;
type OnRequest = Arc<dyn Fn(&mut Request) + Send + Sync>;
type OnReply = Arc<dyn Fn(&mut Reply, &Request) + Send + Sync>;
type OnEvent = Arc<dyn Fn(Value, &mut Stream) -> Vec<Value> + Send + Sync>;
type Handler = Arc<dyn Fn(Request, Server) -> BoxFuture<'static, Result<Reply>> + Send + Sync>;

/// One way for the proxy to misbehave. The default changes nothing.
#[derive(Clone, Default)]
pub struct Fault {
    /// `suite::what-it-does`.
    pub name: String,
    pub summary: &'static str,
    /// The prefixes of the checks that it is tried on.
    pub aims: &'static [&'static str],
    filters: Vec<Filter>,
    on_request: Vec<OnRequest>,
    handler: Option<Handler>,
    on_reply: Vec<OnReply>,
    on_event: Option<OnEvent>,
}

pub fn fault(name: &str, summary: &'static str) -> Fault {
    Fault { name: name.to_owned(), summary, ..Fault::default() }
}

/// The fault applies to the requests that pass every filter.
impl Fault {
    pub fn when(mut self, filter: impl Fn(&Request) -> bool + Send + Sync + 'static) -> Self {
        self.filters.push(Arc::new(filter));
        self
    }

    pub fn on(self, verbs: &'static [Verb]) -> Self {
        self.when(|request| verbs.contains(&request.verb()))
    }

    pub fn of(self, resource: &'static str) -> Self {
        self.when(move |request| request.route().resource == resource)
    }

    pub fn of_custom_resources(self) -> Self {
        self.when(|request| request.route().group.ends_with(DOMAIN))
    }

    /// An empty `subresource` is the object itself.
    pub fn at(self, subresource: &'static str) -> Self {
        self.when(move |request| request.route().subresource == subresource)
    }
}

/// What it does. It has fired if that changed anything.
impl Fault {
    pub fn request(mut self, change: impl Fn(&mut Request) + Send + Sync + 'static) -> Self {
        self.on_request.push(Arc::new(change));
        self
    }

    /// Accepts an option, in the query or among the `DeleteOptions`, and takes no notice of it.
    pub fn ignores(self, option: &'static str) -> Self {
        self.request(move |request| {
            request.remove_parameter(option);
            if matches!(request.verb(), Verb::Delete | Verb::DeleteCollection) {
                path::remove(&mut request.body, &format!("/{option}"));
            }
        })
    }

    /// Takes no notice of one field of the request's body.
    pub fn drops(self, path: &'static str) -> Self {
        self.request(move |request| path::remove(&mut request.body, path))
    }

    /// Takes no notice of any field of this name in the request's body.
    pub fn drops_every(self, key: &'static str) -> Self {
        self.request(move |request| remove_every(&mut request.body, key))
    }

    pub fn reply(mut self, change: impl Fn(&mut Reply, &Request) + Send + Sync + 'static) -> Self {
        self.on_reply.push(Arc::new(change));
        self
    }

    /// Gives another refusal wherever the server answers `real`.
    pub fn answers(self, real: u16, status: u16, reason: &'static str) -> Self {
        self.reply(move |reply, _| {
            if reply.status == real {
                *reply = Reply::refusal(status, reason);
            }
        })
    }

    /// Sends any number of events in the place of each.
    pub fn events(
        self,
        change: impl Fn(Value, &mut Stream) -> Vec<Value> + Send + Sync + 'static,
    ) -> Self {
        Self { on_event: Some(Arc::new(change)), ..self }
    }

    /// Handles the request itself, and says with [`Server::fire`] when it does so wrongly.
    pub fn handles<F>(self, handler: impl Fn(Request, Server) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Reply>> + Send + 'static,
    {
        let handler = move |request, server| handler(request, server).boxed();
        Self { handler: Some(Arc::new(handler)), ..self }
    }

    /// To try every fault on every check would take hours.
    pub fn tried_on(self, aims: &'static [&'static str]) -> Self {
        Self { aims, ..self }
    }
}

impl Fault {
    pub(super) fn is_aimed_at(&self, check: &CheckId) -> bool {
        check.prefixes().any(|prefix| self.aims.contains(&prefix))
    }

    /// Whether `prefixes` select its name, or all that it is aimed at.
    pub(super) fn is_under(&self, prefixes: &[Prefix]) -> bool {
        let is_selected = |name: &str| {
            let mut rests = prefixes.iter().filter_map(|prefix| name.strip_prefix(prefix.as_str()));
            rests.any(|rest| rest.is_empty() || rest.starts_with([':', '@']))
        };
        prefixes.is_empty() || is_selected(&self.name) || self.aims.iter().all(|it| is_selected(it))
    }

    pub(super) async fn handle(&self, mut request: Request, server: &Server) -> Result<Reply> {
        if !self.meets(&request) {
            return server.send(request).await;
        }
        let original = request.clone();
        self.on_request.iter().for_each(|change| change(&mut request));
        if !request.is_same_as(&original) {
            server.fire();
        }

        let mut reply = match &self.handler {
            Some(handler) => handler(request, server.clone()).await?,
            None => server.send(request).await?,
        };
        for change in &self.on_reply {
            let before = (reply.status, reply.headers.clone(), reply.body.clone());
            change(&mut reply, &original);
            if (reply.status, &reply.headers, &reply.body) != (before.0, &before.1, &before.2) {
                server.fire();
            }
        }
        Ok(reply)
    }

    pub(super) fn handle_event(
        &self,
        event: Value,
        watch: &mut Stream,
        server: &Server,
    ) -> Vec<Value> {
        let Some(change) = self.on_event.as_ref().filter(|_| self.meets(&watch.request)) else {
            return vec![event];
        };
        let events = change(event.clone(), watch);
        if watch.is_closed || events != [event] {
            server.fire();
        }
        events
    }

    fn meets(&self, request: &Request) -> bool {
        self.filters.iter().all(|filter| filter(request))
    }
}

/// Removes each field called `key`, at any depth.
pub fn remove_every(value: &mut Value, key: &str) {
    match value {
        Value::Object(fields) => {
            fields.remove(key);
            fields.values_mut().for_each(|field| remove_every(field, key));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| remove_every(item, key)),
        _ => {}
    }
}
