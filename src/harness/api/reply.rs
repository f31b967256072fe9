//! A server's answer to one request, and what a check can expect of it.

use std::collections::BTreeSet;
use std::ops::Deref;

use anyhow::Context as _;
use serde_json::{Value, json};

use super::Object;
use crate::harness::{Origin, Seen, Verdict, unpromised};
use crate::model::pattern::within;
use crate::model::{Ref, Response, Subject};

/// An answer of any status. It dereferences to its body.
pub struct Reply {
    pub(super) origin: Origin,
    /// The status and headers.
    head: Response,
    body: Seen,
    object: Option<Ref>,
}

impl Reply {
    pub(super) fn new(origin: Origin, mut response: Response, object: Option<Ref>) -> Self {
        let body = Seen::new(origin.within("/body"), "", response.body.take());
        Self { origin, head: response, body, object }
    }

    /// Like [`Seen::translated`], for the headers too.
    pub(crate) fn translated(mut self, translate: impl Fn(&mut Value)) -> Self {
        for text in self.head.headers.values_mut().flatten() {
            let mut value = json!(text);
            translate(&mut value);
            value.as_str().unwrap_or_default().clone_into(text);
        }
        Self { body: self.body.translated(translate), ..self }
    }

    /// The HTTP status code, to branch on where several answers are legal.
    pub fn code(&self) -> u16 {
        self.head.status
    }

    pub fn status(&self) -> Seen {
        self.of_head("/status", Subject::Status.as_str(), self.code())
    }

    /// The values of a header, whose `name` is in lower case.
    pub fn header(&self, name: &str) -> Seen {
        let values = self.head.headers.get(name).cloned().unwrap_or_default();
        self.of_head(&format!("/headers/{name}"), &format!("the {name} header"), values)
    }

    /// The content type, without its parameters.
    pub fn media_type(&self) -> Seen {
        let content_type = self.head.headers.get("content-type").and_then(|values| values.first());
        let media_type = content_type.and_then(|value| value.split(';').next()).map(str::trim);
        self.of_head("/headers/content-type", "the media type", media_type)
    }

    /// The code of each Warning header.
    pub fn warning_codes(&self) -> Seen {
        let codes: Vec<_> = self.head.warnings().map(|warning| warning.code).collect();
        self.of_head("/headers/warning", "the codes of the warnings", codes)
    }

    /// The text of each Warning header.
    pub fn warnings(&self) -> Seen {
        let texts: Vec<_> = self.head.warnings().map(|warning| warning.text).collect();
        self.of_head("/headers/warning", "the warnings", texts)
    }

    /// Expects 200 and an object.
    pub fn expect_ok(&self) -> Verdict<Object> {
        self.status().is(200)?;
        self.object()
    }

    /// Expects 201 and an object.
    pub fn expect_created(&self) -> Verdict<Object> {
        self.status().is(201)?;
        self.object()
    }

    /// Expects any 2xx, which is all that set-up asks.
    pub fn expect_success(&self) -> Verdict<Object> {
        self.status().is(within(200, 299))?;
        self.object()
    }

    /// Expects 200 and exactly `object`, down to its `resourceVersion`.
    pub fn expect_object(&self, object: &Object) -> Verdict {
        self.expect_ok()?.is(object.json())
    }

    /// Expects 200, for a list or some other body that is no one object.
    pub fn expect_body(&self) -> Verdict<Seen> {
        self.status().is(200)?;
        Ok(self.body.clone())
    }

    /// Expects a refusal with this status code and `Status` reason.
    pub fn expect_error(&self, status: u16, reason: &str) -> Verdict {
        self.of_head("/status", Subject::Refusal.as_str(), self.refusal())
            .is(json!({"status": status, "reason": reason}))
    }

    /// Expects 422 with exactly these causes, each a reason and a field.
    ///
    /// The API conventions make the causes optional, so they are [`unpromised`].
    pub fn expect_invalid(&self, causes: &[(&str, &str)]) -> Verdict {
        self.expect_error(422, "Invalid")?;
        unpromised(self.expect_causes(causes))
    }

    /// Expects exactly this set of causes. Servers vary their order, and repeat some.
    pub fn expect_causes(&self, causes: &[(&str, &str)]) -> Verdict {
        let describe = |reason: &str, field: &str| format!("{reason} {field}").trim().to_owned();
        let expected: BTreeSet<_> =
            causes.iter().map(|(reason, field)| describe(reason, field)).collect();
        let actual = self.body.derive("the set of causes", |status| {
            let causes = status["details"]["causes"].as_array().into_iter().flatten();
            let text = |cause: &Value, key| cause[key].as_str().unwrap_or_default().to_owned();
            let causes =
                causes.map(|cause| describe(&text(cause, "reason"), &text(cause, "field")));
            causes.collect::<BTreeSet<_>>()
        });
        actual.is(expected)
    }

    fn of_head(&self, path: &str, name: &str, value: impl serde::Serialize) -> Seen {
        Seen::new(self.origin.within(path).derived(), name, json!(value))
    }

    fn refusal(&self) -> Value {
        match self.body.json().get("reason") {
            Some(reason) => json!({"status": self.code(), "reason": reason}),
            None => json!({"status": self.code()}),
        }
    }

    fn object(&self) -> Verdict<Object> {
        let address = self.object.clone().context("the request was for no one object")?;
        Ok(Object { address, seen: self.body.clone() })
    }
}

impl Deref for Reply {
    type Target = Seen;

    fn deref(&self) -> &Seen {
        &self.body
    }
}
