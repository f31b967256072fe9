//! Holds a reply against what its step expects.

use serde_json::{Value, json};

use super::owners::owners;
use super::{Answer, Answers, Player, Turn};
use crate::harness::api::Reply;
use crate::harness::{Seen, Stop, Verdict};
use crate::model::pattern::{absent, any_order, including, not, within};
use crate::scenario::format::{Expect, Fields, Subject};

const NOT_DECODED: &str = "Looks into a value that is stored in Protobuf, of which kubesem reads \
    only the name, the uid, the finalizers and a ConfigMap's data.";

impl<'a> Player<'a> {
    pub(super) async fn judge(&self, turn: Turn<'a>, reply: &Reply) -> Verdict {
        let success = Expect::default();
        let expect = turn.step.expect.as_ref().unwrap_or(&success);
        let at = |key| self.point_at(turn, key);

        if let Some(answers) = self.answers {
            return self.write_down(turn, reply, answers).await;
        }
        at("code");
        match expect.code {
            Some(code) => reply.status().is(code)?,
            None if expect.is_a_refusal() => reply.status().is(within(400, 599))?,
            None => reply.status().is(within(200, 299))?,
        }
        if let Some(part) = &expect.message {
            at("message");
            reply.expect("/message", including(part))?;
        }
        if let Some(field) = &expect.field {
            at("field");
            reply.expect("/details/causes/*/field", including(field))?;
        }
        if let Some(part) = &expect.warning {
            at("warning");
            reply.warnings().derive("the warnings", joined).is(including(part))?;
        }
        if let Some(whole) = &expect.equals {
            at("equals");
            expect_whole(reply, self.resolved(whole)?)?;
        }
        if let Some(part) = &expect.has {
            at("has");
            expect_part(reply, "the same part of the reply", self.resolved(part)?)?;
        }
        at("is");
        for (path, value) in expect.is.iter().flatten() {
            reply.expect(path, self.resolved(value)?)?;
        }
        at("isNot");
        for (path, value) in expect.is_not.iter().flatten() {
            reply.expect(path, not(self.resolved(value)?))?;
        }
        at("present");
        for path in expect.present.iter().flatten() {
            let is_there = |body: &Value| body.pointer(path).is_some();
            reply.derive(&format!("whether {path} is there"), is_there).is(true)?;
        }
        at("absent");
        expect.absent.iter().flatten().try_for_each(|path| reply.expect(path, absent()))?;
        at("owners");
        for (path, managers) in expect.owners.iter().flatten() {
            let name = format!("the owners of {path}");
            reply.derive(&name, |object| owners(object, path)).is(any_order(managers))?;
        }
        if let Some(types) = &expect.events {
            at("events");
            self.events.of(&self.stage, turn.subject).await?.is(types)?;
        }
        if let Some(part) = &expect.stored {
            at("stored");
            self.expect_stored(turn.subject, part).await?;
        }
        Ok(())
    }

    /// In the place of judging, for a script whose answers are to be compared with another server's.
    async fn write_down(&self, turn: Turn<'a>, reply: &Reply, answers: &Answers) -> Verdict {
        let events = match turn.step.expect.iter().any(|it| it.events.is_some()) {
            true => Some(self.events.of(&self.stage, turn.subject).await?.json().clone()),
            false => None,
        };
        let (code, body, warnings) =
            (reply.code(), reply.json().clone(), reply.warnings().json().clone());
        answers.lock().push(Answer { code, body, warnings, events });
        reply.status().is(within(200, 599))
    }

    async fn expect_stored(&self, subject: Subject<'a>, part: &Fields) -> Verdict {
        let key = self.cx.find_key(self.stage.address(subject)).await?;
        let entry = self.cx.stored_at(&key).await?.translated(|value| self.stage.inward(value));
        if entry.at("/encoding") == "protobuf" && !is_decoded(subject, part) {
            return Err(Stop::NotApplicable(NOT_DECODED));
        }
        let stored = entry.derive("the object", |entry| entry["object"].clone());
        expect_part(&stored, "the same part of what is stored", self.resolved(part)?)
    }
}

fn joined(lines: &Value) -> String {
    Vec::from_iter(lines.as_array().into_iter().flatten().filter_map(Value::as_str)).join("\n")
}

fn is_decoded(subject: Subject, part: &Fields) -> bool {
    part.iter().all(|(key, value)| match key.as_str() {
        "apiVersion" | "kind" => true,
        "data" => subject.kind == "ConfigMap",
        "metadata" => value.as_object().is_some_and(|metadata| {
            metadata.keys().all(|key| ["name", "uid", "finalizers"].contains(&key.as_str()))
        }),
        _ => false,
    })
}

/// A pasted manifest may have a type and a name. Any other metadata that it has must be there.
fn expect_whole(reply: &Seen, mut expected: Value) -> Verdict {
    let content = |object: &Value| {
        let fields = object.as_object().into_iter().flatten();
        let fields = fields.filter(|it| !["apiVersion", "kind", "metadata"].contains(&&**it.0));
        fields.map(|(key, field)| (key.clone(), field.clone())).collect::<Fields>()
    };
    reply.derive("the reply, less its metadata,", content).is(content(&expected))?;

    let Some(Value::Object(metadata)) = expected.get_mut("metadata") else { return Ok(()) };
    metadata.retain(|key, _| !["name", "namespace"].contains(&key.as_str()));
    if metadata.is_empty() {
        return Ok(());
    }
    expect_part(reply, "the same part of the reply", json!({"metadata": metadata}))
}

fn expect_part(whole: &Seen, name: &str, part: Value) -> Verdict {
    whole.derive(name, |whole| counterpart(whole, &part)).is(&part)
}

/// What `whole` has in the places that `part` names. That is `part` itself if it is all there, and
/// otherwise shows just what is not.
fn counterpart(whole: &Value, part: &Value) -> Value {
    match (whole, part) {
        (Value::Object(_) | Value::Null, Value::Object(fields)) if !fields.is_empty() => {
            fields.iter().map(|(key, part)| (key.clone(), counterpart(&whole[key], part))).collect()
        }
        (Value::Array(items), Value::Array(wanted)) if !wanted.is_empty() => {
            let is_there = |part: &Value| items.iter().any(|it| counterpart(it, part) == *part);
            if wanted.iter().all(is_there) {
                return part.clone();
            }
            items.iter().map(|item| counterpart(item, &wanted[0])).collect()
        }
        _ => whole.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_is_found_only_where_all_of_it_is() {
        let whole = json!({"a": {"b": 1, "c": [{"d": 1, "e": 2}, {"d": 2}]}, "f": "x", "g": []});
        let has = |part: &Value| counterpart(&whole, part) == *part;
        let there = json!([
            {"a": {"b": 1}}, {"a": {"c": [{"d": 2}, {"e": 2}]}}, {"a": {"z": null}}, {"z": {"y": null}},
            {"g": []},
        ]);
        let not_there = json!([
            {"a": {"b": "1"}}, {"a": {"c": [{"d": 2, "e": 2}]}}, {"a": {"b": null}}, {"a": {"c": []}},
            {"a": {}}, {"z": {}}, {"z": []}, {"f": {"y": null}}, {"g": [null]}, {"f": ["x"]},
        ]);

        there.as_array().unwrap().iter().for_each(|part| assert!(has(part), "{part}"));
        not_there.as_array().unwrap().iter().for_each(|part| assert!(!has(part), "{part}"));
    }
}
