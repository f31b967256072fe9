//! What a check did and saw, step by step.

mod abridge;
mod parts;
pub mod subject;

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

pub use self::abridge::abridged;
pub use self::subject::Subject;
use super::pattern::Relation;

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
    /// A remark for the reader.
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

/// The `type` of the event that is recorded when a watch delivers none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::AsRefStr, strum::EnumString)]
pub enum NoEvent {
    /// The server closed the stream.
    #[strum(serialize = "(closed)")]
    Closed,
    /// The stream stayed open until the check stopped waiting.
    #[strum(serialize = "(silent)")]
    Silent,
    /// The stream could not be read.
    #[strum(serialize = "(broken)")]
    Broken,
}

impl NoEvent {
    pub fn of(event: &Value) -> Option<Self> {
        event["type"].as_str()?.parse().ok()
    }
}

/// Whether an event of a watch tells of a change.
pub fn is_a_change(event: &Value) -> bool {
    matches!(event["type"].as_str(), Some("ADDED" | "MODIFIED" | "DELETED"))
}

/// An HTTP request. Its credentials are added later, and never recorded.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub method: String,
    pub uri: String,
    /// Those that the check chose. One that was sent several times has a line for each value.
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
    #[cfg_attr(test, schemars(with = "String"))]
    pub subject: Subject,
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
                subject: Subject::Status,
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
