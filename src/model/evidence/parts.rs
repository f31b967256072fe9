//! Mutable access to all the free-form text and JSON in a result, for redaction and size limits.

use serde_json::{Value, json};

use super::{Action, Expectation, Request, Response, Subject};
use crate::model::{CheckResult, Evidence};
use crate::system::json::weight;

/// Values up to this size are always kept: dropping them saves little, and would hide refusals.
const SMALL: usize = 4 << 10;

/// The patterns that take a step apart name every field, so that a new one cannot be overlooked.
#[derive(Default)]
pub struct Parts<'a> {
    /// What kubesem sent.
    pub sent: Vec<&'a mut Value>,
    /// What came from the target, or was compared with it.
    pub received: Vec<&'a mut Value>,
    /// Text from the target, such as the values of headers.
    pub texts: Vec<&'a mut String>,
    /// kubesem's own words, which may quote a name from the target.
    pub words: Vec<&'a mut String>,
}

impl Action {
    pub fn parts(&mut self) -> Parts<'_> {
        let mut parts = Parts::default();
        let Parts { sent, received, texts, words } = &mut parts;
        match self {
            Self::Note { text } => words.push(text),
            Self::SetUp { what, detail } => {
                words.push(what);
                sent.extend(detail);
            }
            Self::Http { request, response } => {
                let Request { method: _, uri, headers: chosen, content_type: _, body } = request;
                words.extend(chosen.values_mut().chain([uri]));
                sent.extend(body);
                if let Some(Response { status: _, headers: came, body }) = response {
                    texts.extend(came.values_mut().flatten());
                    received.push(body);
                }
            }
            Self::WatchEvent { watch: _, event } => received.push(event),
            Self::Etcd { operation, result } => {
                words.push(operation);
                received.push(result);
            }
            Self::Webhook { request, response } => {
                received.push(request);
                sent.push(response);
            }
            Self::WebhookCount { calls } => words.extend(calls),
            Self::Command { command, input, result } => {
                words.push(command);
                sent.extend(input);
                received.push(result);
            }
            Self::Expectation(expectation) => return expectation.parts(),
            Self::Unknown => {}
        }
        parts
    }

    /// About how many bytes of memory it takes.
    pub fn weight(&mut self) -> usize {
        let Parts { sent, received, texts, words } = self.parts();
        let texts = texts.iter().chain(&words).map(|text| text.len());
        sent.iter().chain(&received).map(|value| weight(value)).chain(texts).sum()
    }
}

impl Expectation {
    pub fn parts(&mut self) -> Parts<'_> {
        let Self { subject, expected, actual, about: _, relation: _, held: _, waited_ms: _ } = self;
        let received = [expected].into_iter().chain(actual).collect();
        let words = match subject {
            Subject::ReplyWithinLimits(words) | Subject::Other(words) => vec![words],
            _ => Vec::new(),
        };
        Parts { received, words, ..Parts::default() }
    }
}

impl CheckResult {
    /// Evidence that is already packed is not included.
    pub fn parts(&mut self) -> Parts<'_> {
        let mut all = Parts {
            sent: Vec::new(),
            received: self.observations.values_mut().collect(),
            texts: self.message.iter_mut().collect(),
            words: self.leftovers.iter_mut().collect(),
        };
        let steps = match &mut self.evidence {
            Evidence::Steps(steps) => &mut steps[..],
            Evidence::Packed(_) => &mut [],
        };
        let of_steps = steps.iter_mut().map(|step| step.action.parts());
        for parts in of_steps.chain(self.missed.as_mut().map(Expectation::parts)) {
            all.sent.extend(parts.sent);
            all.received.extend(parts.received);
            all.texts.extend(parts.texts);
            all.words.extend(parts.words);
        }
        all
    }
}

impl Parts<'_> {
    /// Drops all but small values, for a check that has more evidence than is kept.
    pub fn lighten(self) {
        const DROPPED: &str = "(not recorded: too much evidence)";
        let values = self.sent.into_iter().chain(self.received);
        values.filter(|value| weight(value) > SMALL).for_each(|value| *value = json!(DROPPED));
        let texts = self.texts.into_iter().chain(self.words);
        texts.filter(|text| text.len() > SMALL).for_each(|text| DROPPED.clone_into(text));
    }
}
