//! Keeps other people's objects from checks, and so from reports.

use serde_json::{Value, json};

use super::tenancy::Tenancy;
use crate::harness::Context;
use crate::model::{RUN_LABEL, Route, Verb};
use crate::system::secrets::WITHHELD;

/// What stands between a check and the answers to one request.
#[derive(Clone)]
pub(super) enum ReplyFilter {
    /// All that can come is the run's own, or part of a cluster that kubesem booted.
    Open,
    /// Objects that are not of this run keep only their identity. A selector should have left them
    /// out, but the server under test may ignore it.
    AllBut {
        run: String,
    },
    Shared(Tenancy),
}

impl ReplyFilter {
    pub fn new(cx: &Context, route: &Route) -> Self {
        let run = &cx.scope.run;
        // Namespaces are the only objects of others' that a check asks for by name.
        let may_be_foreign =
            route.is_for_many() || (route.verb == Verb::Get && route.resource == "namespaces");
        let may_be_foreign = may_be_foreign && !route.group.contains(run);
        match Tenancy::of(cx) {
            Some(tenancy) if route.is_resource() => Self::Shared(tenancy),
            None if !cx.target.is_ours() && may_be_foreign => Self::AllBut { run: run.clone() },
            _ => Self::Open,
        }
    }

    pub fn reply(&self, mut body: Value) -> Value {
        match self {
            Self::Open => body,
            Self::Shared(tenancy) => tenancy.inward(body),
            Self::AllBut { run } => {
                for item in array(&mut body, "items") {
                    withhold_if_foreign(item, run);
                }
                for row in array(&mut body, "rows") {
                    if is_foreign_row(row, run) {
                        *row = json!({"cells": [WITHHELD]});
                    }
                }
                withhold_if_foreign(&mut body, run);
                body
            }
        }
    }

    /// `None` for an event that the check would not have got in a namespace of its own.
    pub fn event(&self, mut event: Value) -> Option<Value> {
        let Some(object) = event.get_mut("object") else { return Some(self.reply(event)) };
        if matches!(self, Self::Shared(tenancy) if tenancy.is_neighbours(object)) {
            return None;
        }
        *object = self.reply(object.take());
        Some(event)
    }
}

fn array<'a>(body: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    body.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

fn withhold_if_foreign(object: &mut Value, run: &str) {
    let metadata = &object["metadata"];
    let is_named = metadata["name"].as_str().is_some_and(|name| !name.is_empty());
    let marks = [&metadata["name"], &metadata["namespace"], &metadata["labels"][RUN_LABEL]];
    if is_named && !marks.iter().any(|mark| mark.as_str().is_some_and(|it| it.contains(run))) {
        withhold(object);
    }
}

/// Whether a row of a Table is about an object, and lacks `mark`. That of a bookmark is about none.
pub(super) fn is_foreign_row(row: &Value, mark: &str) -> bool {
    let metadata = &row["object"]["metadata"];
    let is_a_bookmark = metadata.is_object() && metadata["name"].as_str().is_none_or(str::is_empty);
    !is_a_bookmark && !row.to_string().contains(mark)
}

/// Leaves of an object only what identifies it.
pub(super) fn withhold(object: &mut Value) {
    let keep = |value: &mut Value, kept: &[&str]| {
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|key, _| kept.contains(&key.as_str()));
        }
    };
    keep(object, &["apiVersion", "kind", "metadata"]);
    keep(&mut object["metadata"], &["name", "namespace", "uid", "resourceVersion"]);
    object["content"] = WITHHELD.into();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn foreign_objects_keep_only_their_identity() {
        let filter = ReplyFilter::AllBut { run: "bcdfgh".to_owned() };
        let ours =
            json!({"metadata": {"name": "a", "namespace": "kubesem-bcdfgh-0001"}, "data": 1});
        let theirs = json!({"metadata": {"name": "b", "annotations": {"k": "v"}}, "data": 2});
        let stub = json!({"metadata": {"name": "b"}, "content": WITHHELD});

        let list = filter.reply(json!({"items": [ours, theirs], "metadata": {"continue": "x"}}));
        assert_eq!(list, json!({"items": [ours, stub], "metadata": {"continue": "x"}}));
        let event = filter.event(json!({"type": "ADDED", "object": theirs}));
        assert_eq!(event, Some(json!({"type": "ADDED", "object": stub})));
        assert_eq!(filter.reply(json!("text")), "text");
    }
}
