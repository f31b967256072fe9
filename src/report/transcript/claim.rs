//! Expectations, in words.

use serde_json::Value;

use crate::model::pattern::Relation;
use crate::model::{Expectation, Subject};
use crate::report::inline::{inline, summarise};

/// `/spec/size is 3`.
pub fn claim(expectation: &Expectation) -> String {
    let Expectation { subject, relation, expected, .. } = expectation;
    // A name such as `etcd's` expects a path after it, but a whole value has no path.
    let subject = subject.as_str().strip_suffix("'s").unwrap_or(subject.as_str());
    let verb = verb(subject, *relation);
    match (relation, subject.strip_prefix("whether ")) {
        (Relation::Is, Some(fact)) if *expected == true => fact.to_owned(),
        (Relation::Is, _) if is_a_copy(expected) => {
            "it is exactly the object that the server returned before".to_owned()
        }
        (Relation::Absent | Relation::Present, _) => format!("{subject} {verb}"),
        _ if expected["metadata"]["uid"].is_string() => {
            format!("{subject} {verb} {}", summarise(expected))
        }
        _ => format!("{subject} {verb} {}", inline(expected)),
    }
}

/// The relation, in the plural after a subject such as `the events`.
fn verb(subject: &str, relation: Relation) -> String {
    let noun = subject.strip_prefix("the ").and_then(|rest| rest.split(' ').next());
    let is_plural = noun.is_some_and(|noun| noun.ends_with('s') && !noun.ends_with("'s"))
        && !subject.contains('/')
        && !subject.starts_with(Subject::Status.as_str());
    match relation {
        Relation::Includes if is_plural => "include".to_owned(),
        _ if is_plural => relation.to_string().replacen("is", "are", 1),
        _ => relation.to_string(),
    }
}

/// Only the server can have made an object that has both of these.
fn is_a_copy(object: &Value) -> bool {
    ["uid", "resourceVersion"].iter().all(|field| object["metadata"][field].is_string())
}

/// Whether a reader who has just seen the reply would learn nothing from this expectation.
pub fn restates_the_reply(expectation: &Expectation) -> bool {
    use Subject::{ExitCode, NextEvent, Refusal, Status, WebhookCalls};
    matches!(
        (&expectation.subject, expectation.relation),
        (Status | Refusal | NextEvent | ExitCode | WebhookCalls, Relation::Is)
            | (Status, Relation::Within)
    ) || only_finds_a_key(expectation)
}

/// Whether this is the expectation that comes with every read from etcd.
pub fn only_finds_a_key(expectation: &Expectation) -> bool {
    expectation.subject == Subject::EtcdRevision && expectation.relation == Relation::Present
}
