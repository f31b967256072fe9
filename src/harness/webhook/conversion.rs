//! Answers to `ConversionReview`s, right or wrong, and the record of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::server::Answer;
use crate::harness::{Journal, Seen};
use crate::model::{Action, Subject, abridged, path};

/// Rewrites an object's fields for the version that is named. Its `apiVersion` is set afterwards.
pub type Convert = fn(object: &mut Value, to: &str);

/// A way to make the webhook's answer wrong.
#[derive(Clone, Copy)]
pub enum Spoiler {
    /// Changes the `ConversionReview` that is about to be sent back.
    Review(fn(&mut Value)),
    /// Changes each converted object in it.
    Object(fn(&mut Value)),
    /// Sends this status and no body.
    Status(u16),
}

/// What one check sees of a conversion webhook. A conversion is called `NAME: FROM -> TO`.
pub struct Converter {
    convert: Convert,
    journal: Journal,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each conversion, and the review that asked for it.
    calls: Vec<(String, Value)>,
    spoilers: BTreeMap<String, Spoiler>,
    /// The converters of the checks that share this webhook, by their namespaces.
    delegates: BTreeMap<String, Arc<Converter>>,
}

impl Converter {
    pub(crate) fn new(convert: Convert, journal: Journal) -> Self {
        Self { convert, journal, state: Mutex::default() }
    }

    /// Every conversion since the last [`Self::forget_calls`].
    pub fn calls(&self) -> Seen {
        let live = || self.state.lock().calls.iter().map(|(call, _)| call.clone()).collect();
        let calls: Vec<String> = self.journal.tape.take_now("webhook calls", live);
        let origin = self.journal.record(Action::WebhookCount { calls: calls.clone() });
        Seen::new(origin, Subject::WebhookCalls.as_str(), json!(calls))
    }

    pub fn forget_calls(&self) {
        self.state.lock().calls.clear();
    }

    /// The first review that asked for `conversion`, or `null`.
    pub fn review_of(&self, conversion: &str) -> Seen {
        let review = self.journal.tape.take_now(conversion, || {
            let calls = &self.state.lock().calls;
            json!(calls.iter().find(|(call, _)| call == conversion).map(|(_, review)| review))
        });
        let text = format!("The webhook looks up its review of `{conversion}`.");
        Seen::new(self.journal.record(Action::Note { text }), "the review's", review)
    }

    /// From now on, answers each review that asks for `conversion` in that way.
    pub fn spoil(&self, conversion: &str, spoiler: Spoiler) {
        self.state.lock().spoilers.insert(conversion.to_owned(), spoiler);
        let text = format!("From now on the webhook tampers with `{conversion}`.");
        self.journal.record(Action::Note { text });
    }

    /// Leaves the objects of `namespace` to another converter.
    pub(crate) fn delegate(&self, namespace: &str, converter: Arc<Self>) {
        self.state.lock().delegates.insert(namespace.to_owned(), converter);
    }

    pub(super) fn review(&self, review: &Value) -> Answer {
        let request = &review["request"];
        let objects = request["objects"].as_array().into_iter().flatten();
        let (converted, spoilers): (Vec<_>, Vec<_>) =
            objects.clone().map(|object| self.convert_one(object, review)).unzip();
        let result = json!({"status": "Success"});
        let mut reply = json!({
            "apiVersion": review["apiVersion"],
            "kind": "ConversionReview",
            "response": {"uid": request["uid"], "result": result, "convertedObjects": converted},
        });

        let (shown, answer) = match spoilers.into_iter().flatten().next() {
            Some(Spoiler::Status(status)) => (json!({"status": status}), Answer::Status(status)),
            spoiler => {
                if let Some(Spoiler::Review(change)) = spoiler {
                    change(&mut reply);
                }
                (abridged(&reply["response"]), Answer::Json(reply))
            }
        };
        // A review that spans namespaces is filed with the check that its first object is from.
        let delegate = objects.take(1).find_map(|object| self.delegate_for(object));
        let journal = &delegate.as_deref().unwrap_or(self).journal;
        journal.record(Action::Webhook { request: abridged(request), response: shown });
        answer
    }

    fn convert_one(&self, object: &Value, review: &Value) -> (Value, Option<Spoiler>) {
        if let Some(delegate) = self.delegate_for(object) {
            return delegate.convert_one(object, review);
        }
        let desired = &review["request"]["desiredAPIVersion"];
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        let call = format!("{name}: {} -> {}", version(&object["apiVersion"]), version(desired));
        let spoiler = self.state.lock().spoilers.get(&call).copied();
        self.state.lock().calls.push((call, review.clone()));

        let mut converted = object.clone();
        (self.convert)(&mut converted, version(desired));
        path::set(&mut converted, "/apiVersion", desired.clone());
        if let Some(Spoiler::Object(change)) = spoiler {
            change(&mut converted);
        }
        (converted, spoiler)
    }

    fn delegate_for(&self, object: &Value) -> Option<Arc<Self>> {
        self.state.lock().delegates.get(object["metadata"]["namespace"].as_str()?).cloned()
    }
}

fn version(api_version: &Value) -> &str {
    api_version.as_str().and_then(|text| text.rsplit('/').next()).unwrap_or_default()
}
