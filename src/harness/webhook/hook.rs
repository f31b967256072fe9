//! One admission webhook, as a check describes it: what it matches, and what it answers.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::Serialize;
use serde_json::{Value, json};

use super::confine::{Reach, rule_for};
use super::server::Answer;
use crate::model::resources::{CONFIG_MAPS, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS};
use crate::model::{Resource, path};

/// What a webhook does about one review.
#[derive(Clone)]
pub struct Decision(Answer);

impl Decision {
    pub fn allow() -> Self {
        Self(Answer::Json(json!({"response": {"allowed": true}})))
    }

    /// Denies, with this `Status`.
    pub fn deny(status: Value) -> Self {
        Self(Answer::Json(json!({"response": {"allowed": false, "status": status}})))
    }

    /// Allows, with a JSON patch.
    pub fn patch(patch: Value) -> Self {
        let patch = BASE64_STANDARD.encode(patch.to_string());
        Self::allow().with("/response/patchType", "JSONPatch").with("/response/patch", patch)
    }

    /// Allows, with a patch that adds one value.
    pub fn add(path: &str, value: impl Serialize) -> Self {
        Self::patch(json!([{"op": "add", "path": path, "value": value}]))
    }

    /// Replies with this HTTP status, and no review.
    pub fn http_error(status: u16) -> Self {
        Self(Answer::Status(status))
    }

    /// Never replies.
    pub fn silence() -> Self {
        Self(Answer::Silence)
    }

    /// Sets a field of the review that goes back, or with `null` leaves it out.
    pub fn with(mut self, path: &str, value: impl Serialize) -> Self {
        if let Answer::Json(fields) = &mut self.0 {
            path::set(fields, path, json!(value));
        }
        self
    }

    pub(super) fn in_reply_to(self, review: &Value) -> Answer {
        let Answer::Json(fields) = self.0 else { return self.0 };
        let mut reply = json!({
            "apiVersion": review["apiVersion"],
            "kind": "AdmissionReview",
            "response": {"uid": review["request"]["uid"]},
        });
        json_patch::merge(&mut reply, &fields);
        Answer::Json(reply)
    }
}

/// Unless it is told otherwise, a webhook allows the creates and updates of ConfigMaps.
///
/// Its failure policy starts as `Ignore`, so that it blocks no clean-up once its check is over.
#[derive(Clone)]
pub struct Hook {
    pub(super) name: String,
    /// The resource and the short name of the configuration that holds it.
    pub(super) configuration: (Resource, &'static str),
    /// What differs from the usual entry of `webhooks`.
    pub(super) settings: Value,
    pub(super) reach: Reach,
    decide: Arc<dyn Fn(&Value) -> Decision + Send + Sync>,
}

impl Hook {
    pub fn mutating(name: &str) -> Self {
        Self::new(name, (MUTATING_WEBHOOKS, "mutating"))
    }

    pub fn validating(name: &str) -> Self {
        Self::new(name, (VALIDATING_WEBHOOKS, "validating"))
    }

    fn new(name: &str, configuration: (Resource, &'static str)) -> Self {
        let (name, decide) = (name.to_owned(), Arc::new(|_: &Value| Decision::allow()));
        let hook =
            Self { name, configuration, settings: json!({}), reach: Reach::Labelled, decide };
        hook.on(&CONFIG_MAPS, &["CREATE", "UPDATE"])
    }

    /// Makes it match these operations on `resource`, and no others.
    pub fn on(self, resource: &Resource, operations: &[&str]) -> Self {
        self.with("/rules", [rule_for(resource, operations)])
    }

    /// Sets a field of its entry, such as `/failurePolicy`. Of a selector, set `matchLabels`.
    pub fn with(mut self, path: &str, value: impl Serialize) -> Self {
        path::set(&mut self.settings, path, json!(value));
        self
    }

    /// Lets it match what has no labels, such as a Scale, in the check's namespace.
    pub fn even_unlabelled(self) -> Self {
        Self { reach: Reach::WholeNamespace, ..self }
    }

    /// Puts it in a configuration of another name.
    pub fn in_configuration(mut self, name: &'static str) -> Self {
        self.configuration.1 = name;
        self
    }

    /// Makes it give the same answer to every review.
    pub fn always(self, decision: Decision) -> Self {
        self.deciding(move |_| decision.clone())
    }

    /// Makes it answer according to the `request` of each review.
    pub fn deciding(self, decide: impl Fn(&Value) -> Decision + Send + Sync + 'static) -> Self {
        Self { decide: Arc::new(decide), ..self }
    }

    /// Whether the server refuses a request for which it cannot get this webhook's answer.
    pub(super) fn fails_closed(&self) -> bool {
        self.settings.get("failurePolicy").is_some_and(|policy| policy != "Ignore")
    }

    pub(super) fn answer(&self, review: &Value) -> Answer {
        (self.decide)(&review["request"]).in_reply_to(review)
    }
}
