//! Registers a check's admission webhooks, and keeps the reviews that they get.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Context as _;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::confine::{Guard, Probe, confine, is_own};
use super::hook::{Decision, Hook};
use super::server::{Answer, Server};
use crate::harness::{Context, Journal, Seen, Verdict};
use crate::model::resources::{MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS};
use crate::model::{Action, Manifest, Resource, Scope, abridged};

/// Admission webhooks that are in force. Each look at their calls forgets those calls.
#[must_use = "the webhooks stop when this is dropped"]
pub struct Admission {
    _server: Server,
    calls: Calls,
    journal: Journal,
}

/// The name of the webhook and the review that it got, in the order of their arrival.
#[derive(Clone, Default)]
struct Calls(Arc<Mutex<Vec<(String, Value)>>>);

impl Context {
    /// Set-up: starts and registers webhooks, and waits until the server goes by them.
    ///
    /// Whatever their rules say, they match only what is the check's.
    pub async fn register(&self, hooks: impl IntoIterator<Item = Hook>) -> Verdict<Admission> {
        let hooks = Vec::from_iter(hooks);
        for resource in [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS] {
            if hooks.iter().any(|hook| hook.configuration.0 == resource && hook.fails_closed()) {
                let what = format!("try a harmless {} first", resource.kind);
                let trial = async {
                    let harmless = vec![(resource, Probe::TRIAL.0)];
                    let _running = self.start_hooks(harmless, Vec::new()).await?;
                    self.prove_selectors().await
                };
                self.trial(&what, Box::pin(trial)).await?;
            }
        }

        let outline = hooks.iter().map(|hook| (hook.name.clone(), hook.settings.clone())).collect();
        let what =
            hooks.iter().map(|hook| format!("{} webhook {}", hook.configuration.1, hook.name));
        let what = format!("register {}", what.collect::<Vec<_>>().join(", "));

        let mut configurations = Vec::new();
        for hook in hooks.iter().map(|hook| &hook.configuration) {
            configurations.extend((!configurations.contains(hook)).then(|| hook.clone()));
        }
        self.set_up_showing(&what, Some(outline), Box::pin(self.start_hooks(configurations, hooks)))
            .await
    }

    /// Creates `configurations`, each with a probe and its share of `hooks`.
    async fn start_hooks(
        &self,
        configurations: Vec<(Resource, &'static str)>,
        hooks: Vec<Hook>,
    ) -> Verdict<Admission> {
        let route =
            self.target.access.webhook.as_ref().context("the check must declare `Webhook`")?;
        let hooks: Vec<_> = configurations.iter().map(probe_of).chain(hooks).collect();
        let calls = Calls::default();
        let handler = calls.handler(hooks.clone(), self.scope.clone(), self.journal.clone());
        let server = Server::new(route, handler)?;
        self.journal.tape.take(|| "the webhook's start".to_owned(), server.start()).await?;

        for configuration in &configurations {
            let manifest = self.configuration(configuration, &hooks, &server);
            self.post(manifest).await?.expect_success()?;
        }
        for (_, name) in &configurations {
            self.until_denied(&Probe(name)).await?;
        }
        calls.0.lock().clear();
        Ok(Admission { _server: server, calls, journal: self.journal.clone() })
    }

    fn configuration(&self, which: &(Resource, &str), hooks: &[Hook], server: &Server) -> Manifest {
        let entry = |(index, hook): (usize, &Hook)| {
            let mut entry = json!({
                "name": format!("{}.{}", hook.name, self.group()),
                "clientConfig": server.client_config(&format!("/{index}")),
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "failurePolicy": "Ignore",
                // Long enough for a busy machine, and shorter than a check waits for a reply.
                "timeoutSeconds": 25,
            });
            json_patch::merge(&mut entry, &hook.settings);
            confine(&mut entry, "rules", &self.scope, hook.reach);
            Guard::new(&self.scope, &entry["rules"]).narrow(&mut entry);
            entry
        };
        let members = hooks.iter().enumerate().filter(|(_, hook)| hook.configuration == *which);
        let (resource, name) = which;
        resource.manifest(&self.unique(name)).with("/webhooks", Vec::from_iter(members.map(entry)))
    }
}

fn probe_of(configuration: &(Resource, &'static str)) -> Hook {
    let probe = Probe(configuration.1);
    let name = probe.name();
    let mut hook = Hook::validating("probe")
        .with("/rules", [Probe::rule()])
        .with("/objectSelector", probe.selector())
        .deciding(move |request| match request["object"]["metadata"]["name"] == name {
            true => Decision::deny(json!({"message": Probe::DENIAL})),
            false => Decision::allow(),
        });
    hook.configuration = configuration.clone();
    hook
}

impl Calls {
    /// Each webhook is at the path of its index. Others' objects are allowed, and leave no record.
    fn handler(
        &self,
        hooks: Vec<Hook>,
        scope: Scope,
        journal: Journal,
    ) -> impl Fn(&str, Value) -> Answer + use<> {
        let calls = self.clone();
        move |path, review| {
            let index = path.strip_prefix('/').and_then(|index| index.parse::<usize>().ok());
            let Some(hook) = index.and_then(|index| hooks.get(index)) else {
                return Answer::Status(404);
            };
            if !is_own(&review["request"], &scope) {
                return Decision::allow().in_reply_to(&review);
            }
            let answer = hook.answer(&review);
            let response = match &answer {
                Answer::Json(reply) => abridged(&reply["response"]),
                Answer::Status(status) => json!(status),
                Answer::Silence => Value::Null,
            };
            journal.record(Action::Webhook { request: abridged(&review["request"]), response });
            calls.0.lock().push((hook.name.clone(), review));
            answer
        }
    }
}

impl Admission {
    /// The names of the webhooks that were called, sorted, and each just once.
    ///
    /// Validating webhooks are called side by side. And an update that set out from a stale cache
    /// is admitted a second time.
    pub fn called(&self) -> Seen {
        let names = self.take(|calls| BTreeSet::from_iter(calls.into_iter().map(|(name, _)| name)));
        self.seen("the webhooks that were called", names.iter().cloned().collect(), &names)
    }

    /// The name of the webhook in each call, in order. Only a create is admitted exactly once.
    pub fn order(&self) -> Seen {
        let names = self.take(|calls| Vec::from_iter(calls.into_iter().map(|(name, _)| name)));
        self.seen("the order of the calls", names.clone(), &names)
    }

    /// The latest `AdmissionReview`, or `null`.
    pub fn review(&self) -> Seen {
        let review = self.take(|mut calls| calls.pop().unwrap_or_default().1);
        self.seen("the review", Vec::from_iter(summary(&review)), &review)
    }

    /// Every `AdmissionReview`.
    pub fn reviews(&self) -> Seen {
        let reviews = self.take(|calls| Vec::from_iter(calls.into_iter().map(|(_, it)| it)));
        self.seen("the reviews", reviews.iter().filter_map(summary).collect(), &reviews)
    }

    fn take<T>(&self, look: impl FnOnce(Vec<(String, Value)>) -> T) -> T
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let calls = || look(std::mem::take(&mut self.calls.0.lock()));
        self.journal.tape.take_now("admission calls", calls)
    }

    fn seen(&self, name: &str, calls: Vec<String>, value: &impl Serialize) -> Seen {
        Seen::new(self.journal.record(Action::WebhookCount { calls }), name, json!(value))
    }
}

/// Such as `UPDATE Scale`.
fn summary(review: &Value) -> Option<String> {
    let request = &review["request"];
    Some(format!("{} {}", request["operation"].as_str()?, request["kind"]["kind"].as_str()?))
}
