//! What a check did and saw, step by step.

mod abridge;
mod parts;

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

pub use self::abridge::abridged;
use super::pattern::Relation;

/// The subjects of the expectations that reports tell in a way of their own, such as the headline
/// of a reply, an event or a webhook.
pub mod subject {
    pub const STATUS: &str = "the status";
    pub const REFUSAL: &str = "the answer";
    /// The limits follow.
    pub const REPLY_WITHIN_LIMITS: &str = "a reply of at most";
    pub const NEXT_EVENT: &str = "the next event";
    pub const WEBHOOK_CALLS: &str = "the webhook's calls";
    /// Its upper bound is read off the server's clock, and so is new on every run.
    pub const TIME_UNTIL_DUE: &str = "the time from its creation to its deletionTimestamp";
}

/// One thing that happened. Other steps refer to it by its index.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// When it ended, counted from the start of the check.
    pub at_ms: u64,
    pub phase: Phase,
    #[serde(flatten)]
    pub action: Action,
}

/// The part of a check that a step belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    SetUp,
    Experiment,
    /// An attempt that came before the effect that the check was waiting for.
    Polling,
    CleanUp,
}

/// What happened in a step.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Action {
    /// A word to the reader.
    Note {
        text: String,
    },
    /// The heading of the set-up steps that follow.
    SetUp {
        what: String,
        detail: Option<Value>,
    },
    /// A request, and its reply if one came.
    Http {
        request: Request,
        response: Option<Response>,
    },
    /// A line of the watch that the step `watch` opened.
    WatchEvent {
        watch: usize,
        event: Value,
    },
    Etcd {
        operation: String,
        result: Value,
    },
    /// A call from the API server to the check's webhook.
    Webhook {
        request: Value,
        response: Value,
    },
    /// The check's look at the conversions that its webhook has made.
    WebhookCount {
        calls: Vec<String>,
    },
    Command {
        command: String,
        input: Option<Value>,
        result: Value,
    },
    Expectation(Expectation),
    /// A sort of step that only a later kubesem knows.
    #[serde(other)]
    #[cfg_attr(test, schemars(skip))]
    Unknown,
}

/// An HTTP request. Its credentials are added later, and never recorded.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub method: String,
    pub uri: String,
    /// Those that the check chose.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
}

/// An HTTP reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Response {
    pub status: u16,
    pub headers: BTreeMap<String, Vec<String>>,
    /// JSON as it came, anything else as a string, and `null` for the stream of a watch.
    pub body: Value,
}

/// A value from the target, held against a pattern.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Expectation {
    /// The step that the value came from.
    pub about: usize,
    pub subject: String,
    pub relation: Relation,
    pub expected: Value,
    /// Left out if there was no such value. `null` is a value.
    #[serde(default, deserialize_with = "keep_null", skip_serializing_if = "Option::is_none")]
    pub actual: Option<Value>,
    pub held: bool,
    /// For how long the check kept trying.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waited_ms: Option<u64>,
}

fn keep_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// One Warning header.
#[derive(Debug, PartialEq)]
pub struct Warning {
    pub code: Option<u16>,
    pub text: String,
}

impl Response {
    pub fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.headers.get("warning").into_iter().flatten().map(|header| Warning::parse(header))
    }
}

impl Warning {
    /// Reads `299 - "text"`. A header of any other form is all text.
    fn parse(header: &str) -> Self {
        let well_formed = || {
            let (code, rest) = header.split_once(' ')?;
            let (_agent, quoted) = rest.split_once(' ')?;
            Some(Self { code: Some(code.parse().ok()?), text: serde_json::from_str(quoted).ok()? })
        };
        well_formed().unwrap_or_else(|| Self { code: None, text: header.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn warnings_are_unquoted_and_odd_ones_kept_whole() {
        let parsed = Warning::parse(r#"299 - "unknown field \"spec.zz\"""#);
        assert_eq!(parsed, Warning { code: Some(299), text: r#"unknown field "spec.zz""#.into() });
        assert_eq!(
            Warning::parse("mind the gap"),
            Warning { code: None, text: "mind the gap".into() }
        );
    }

    #[test]
    fn a_null_and_a_missing_value_stay_apart_in_the_file() {
        for actual in [None, Some(Value::Null)] {
            let written = Expectation {
                about: 0,
                subject: String::new(),
                relation: Relation::Absent,
                expected: Value::Null,
                actual: actual.clone(),
                held: true,
                waited_ms: None,
            };
            let read: Expectation = serde_json::from_value(json!(written)).unwrap();
            assert_eq!(read.actual, actual);
        }
    }
}
