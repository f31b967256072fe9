//! Real HTTPS conversion and admission webhooks, inside this process.

mod admission;
mod confine;
mod conversion;
mod hook;
mod policy;
mod server;

use std::ops::Deref;
use std::sync::Arc;

use anyhow::Context as _;
use serde_json::Value;

pub use self::admission::Admission;
pub use self::confine::Trials;
pub use self::conversion::{Convert, Converter, Spoiler};
pub use self::hook::{Decision, Hook};
use self::server::Server;
use super::{Context, Journal, Verdict};
use crate::model::Action;
use crate::target::WebhookRoute;

/// A running conversion webhook. It dereferences to its [`Converter`], and stops when the last
/// clone is dropped.
#[derive(Clone)]
pub struct Webhook {
    server: Arc<Server>,
    converter: Arc<Converter>,
    client_config: Value,
    journal: Journal,
}

impl Context {
    /// Starts a webhook that converts each object with `convert`.
    pub async fn conversion_webhook(&self, convert: Convert) -> Verdict<Webhook> {
        let route =
            self.target.access.webhook.as_ref().context("the check must declare `Webhook`")?;
        let webhook = Webhook::new(route, convert, self.journal.clone())?;
        webhook.start().await?;
        self.cleanup.add_webhook(self.group(), webhook.clone());
        Ok(webhook)
    }
}

impl Webhook {
    fn new(route: &WebhookRoute, convert: Convert, journal: Journal) -> anyhow::Result<Self> {
        let converter = Arc::new(Converter::new(convert, journal.clone()));
        let handler = Arc::clone(&converter);
        let server = Server::new(route, move |_, review| handler.review(&review))?;
        let client_config = server.client_config("");
        Ok(Self { server: Arc::new(server), converter, client_config, journal })
    }

    pub fn client_config(&self) -> &Value {
        &self.client_config
    }

    /// Closes the port and every open connection.
    pub async fn stop(&self) {
        self.server.stop().await;
        self.journal.record(Action::Note { text: "The webhook stops.".to_owned() });
    }

    /// Listens again at the same URL, if it had stopped.
    pub async fn restart(&self) -> Verdict {
        if self.start().await? {
            self.journal.record(Action::Note { text: "The webhook starts again.".to_owned() });
        }
        Ok(())
    }

    async fn start(&self) -> anyhow::Result<bool> {
        self.journal.tape.take(|| "the webhook's start".to_owned(), self.server.start()).await
    }
}

impl Deref for Webhook {
    type Target = Converter;

    fn deref(&self) -> &Converter {
        &self.converter
    }
}
