//! Making a call, and recording it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use kube::client::Body;
use tokio::time::{sleep, timeout};

use super::WorkloadState;
use super::collection::{Collection, Extras};
use crate::history::format::{Answer, Call, Entry, Freshness, OpId, Page, Request, Side};
use crate::system::secrets;
use crate::wire::connection::Login;
use crate::wire::read_body;

/// Shorter than the longest pause, so that some requests are given up on and happen anyway.
const REPLY_TIMEOUT: Duration = Duration::from_secs(5);

/// So that a server which is down or overloaded is not asked in a tight loop.
const BACK_OFF: Duration = Duration::from_millis(100);

/// More than there are objects, so only a server whose pages never end gets this far.
const MOST_PAGES: usize = 64;

/// Sends and records the calls of one client.
pub struct Caller {
    pub shared: Arc<WorkloadState>,
    client: u16,
    server: usize,
}

/// A call that has been recorded, and how it ended.
pub struct CallResult {
    pub id: OpId,
    pub answer: Answer,
    token: Option<String>,
    /// Whether it was refused only because the credentials had lapsed.
    pub had_lapsed: bool,
    /// The events of a watch that opened.
    pub stream: Option<Body>,
}

impl CallResult {
    fn new(id: OpId, answer: Answer) -> Self {
        Self { id, answer, token: None, had_lapsed: false, stream: None }
    }
}

impl Caller {
    pub fn new(shared: &Arc<WorkloadState>, client: u16) -> Self {
        Self {
            shared: Arc::clone(shared),
            client,
            server: usize::from(client) % shared.servers.len(),
        }
    }

    pub fn collection(&self, index: u8) -> &Collection {
        &self.shared.collections[usize::from(index)]
    }

    /// Goes to the other API server, if there are two.
    pub fn switch_server(&mut self) {
        self.server = (self.server + 1) % self.shared.servers.len();
    }

    pub async fn call(&mut self, collection: u8, request: Request) -> CallResult {
        self.call_with(collection, request, Extras::default()).await
    }

    pub async fn call_with(
        &mut self,
        collection: u8,
        request: Request,
        extras: Extras,
    ) -> CallResult {
        let connection = self.shared.servers[self.server].clone();
        let turn = self.shared.target.client.take_turn().await;
        let login = turn.and(connection.login().await);
        let (client, server) = (self.client, self.server.try_into().unwrap_or(u8::MAX));
        let id = self.shared.recorder.call(|id| Call { id, client, server, collection, request });
        let unknown = |why| CallResult::new(id, Answer::Unknown(why));
        let exchange = async {
            let login = login.clone()?;
            self.exchange(&login, id, self.collection(collection), request, extras).await
        };
        let mut outcome = match timeout(REPLY_TIMEOUT, exchange).await {
            Ok(outcome) => outcome.unwrap_or_else(|error| unknown(error.to_string())),
            Err(_) => unknown(format!("no reply within {} s", REPLY_TIMEOUT.as_secs())),
        };
        if let Answer::Unknown(why) = &mut outcome.answer {
            *why = quotable(why);
        }
        self.shared.recorder.record(Entry::Reply { to: id, answer: outcome.answer.clone() });
        if let (Ok(login), Answer::Refused(status)) = (&login, &outcome.answer) {
            outcome.had_lapsed = connection.had_lapsed(login, *status).await.unwrap_or(true);
        }
        if matches!(outcome.answer, Answer::Unknown(_) | Answer::Refused(_) | Answer::Garbled(_)) {
            self.switch_server();
            sleep(BACK_OFF).await;
        }
        outcome
    }

    /// Reads every page of a list. Gives its first call, and the pages as one, if they all came.
    pub async fn list(
        &mut self,
        collection: u8,
        side: Option<Side>,
        limit: Option<u8>,
        at: Freshness,
    ) -> Option<(OpId, Page)> {
        let CallResult { id: first, answer, mut token, .. } =
            self.call(collection, Request::List { side, limit, at }).await;
        let Answer::Page(mut whole) = answer else { return None };
        let mut after = first;
        for _ in 0..MOST_PAGES {
            let Some(next) = token else { return Some((first, whole)) };
            let mut query = vec![self.collection(collection).selector(side), ("continue", next)];
            query.extend(limit.map(|limit| ("limit", limit.to_string())));
            let extras = Extras { query, ..Extras::default() };
            // A token must be as good on another server.
            if after % 3 == 0 {
                self.switch_server();
            }
            let outcome = self.call_with(collection, Request::Continue { after }, extras).await;
            let Answer::Page(page) = outcome.answer else { return None };
            whole.items.extend(page.items);
            (after, token) = (outcome.id, outcome.token);
        }
        None
    }

    async fn exchange(
        &self,
        login: &Login,
        id: OpId,
        collection: &Collection,
        request: Request,
        extras: Extras,
    ) -> Result<CallResult> {
        let sent = login.send(collection.encode(id, request, extras)?);
        let (head, body) = sent.await?.into_parts();
        if matches!(request, Request::Watch { .. }) && head.status.is_success() {
            return Ok(CallResult { stream: Some(body), ..CallResult::new(id, Answer::Watching) });
        }
        let (answer, token) =
            collection.decode(request, head.status.as_u16(), &read_body(body).await?);
        Ok(CallResult { token, ..CallResult::new(id, answer) })
    }
}

/// The start of a server's message, without any credential that it echoes.
pub fn quotable(message: &str) -> String {
    secrets::hide(message).chars().take(200).collect()
}
