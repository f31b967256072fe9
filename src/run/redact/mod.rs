//! Removes secrets from a result, as the last step before anyone sees it.
//!
//! Secrets are recognised by the field that holds them, and then hidden by value wherever else they
//! appear. The console and every report are made from what this returns.

mod private;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use self::private::Private;
use crate::harness::Check;
use crate::harness::sample::SampleKind;
use crate::model::{CHECK_LABEL, CheckResult, FATE, Results, Scope};
use crate::system::secrets::{self, Secrets, WITHHELD};

#[derive(Default)]
pub struct Redactor {
    /// What the user's manifests hold, by the name of their kind.
    of_samples: Mutex<HashMap<String, Arc<Private>>>,
}

impl Redactor {
    pub fn redact(&self, check: &Check, mut result: CheckResult) -> CheckResult {
        let sample = check.sample_kind();
        let scope = result.scope.clone();
        // This observation lists only field names, which must not be hidden for matching one of the
        // user's values.
        let fate = result.observations.remove_entry(FATE);

        let mut parts = result.parts();
        if let Some(scope) = &scope {
            parts.received.iter_mut().for_each(|value| withhold_other_checks(value, scope));
        }
        let authored = check.authored.as_deref();
        let ours = parts.sent.iter().map(|it| &**it).chain(authored.map(|it| &it.values));
        let ours = private::SentValues::new(ours, parts.words.iter().map(|it| it.as_str()));
        let added = Private::added(parts.received.iter().map(|it| &**it), &ours, sample);
        let written = match (sample, authored) {
            (Some(kind), _) => self.written_in(kind),
            (_, Some(authored)) => Arc::new(Private::in_secrets(&authored.secrets)),
            _ => Arc::default(),
        };
        let filter = SecretFilter { added: &added, written: &written };

        parts.sent.into_iter().chain(parts.received).for_each(|it| filter.hide("", it));
        parts.texts.into_iter().for_each(|text| hide(&filter.secrets(), text));
        parts.words.into_iter().for_each(|text| hide(&[], text));
        if let Some((name, Value::String(mut fate))) = fate {
            hide(&[&written.odd_keys], &mut fate);
            result.observations.insert(name, fate.into());
        }
        result
    }

    fn written_in(&self, kind: &SampleKind) -> Arc<Private> {
        let mut known = self.of_samples.lock();
        let find = || Arc::new(Private::written_in(kind));
        Arc::clone(known.entry(kind.name.clone()).or_insert_with(find))
    }
}

/// Takes credentials out of what the target has told the run as a whole.
pub fn redact_run(mut results: Results) -> Results {
    let of_checks = results
        .checks
        .iter_mut()
        .flat_map(|check| check.message.iter_mut().chain(&mut check.leftovers));
    let of_target = results.target.components.values_mut().chain(&mut results.target.flags);
    of_checks.chain(of_target).chain(&mut results.notices).for_each(|text| hide(&[], text));
    results
}

struct SecretFilter<'a> {
    added: &'a Private,
    written: &'a Private,
}

impl SecretFilter<'_> {
    fn secrets(&self) -> [&Secrets; 3] {
        [&self.added.in_text, &self.written.in_text, &self.written.odd_keys]
    }

    fn shown_key<'k>(&self, key: &'k str) -> Cow<'k, str> {
        // In `managedFields`, these name an item of a list by its content.
        if key.starts_with("v:") || key.starts_with("k:") {
            secrets::hide_with(&self.secrets(), key)
        } else {
            secrets::hide_with(&[&self.written.odd_keys], key)
        }
    }

    /// `key` is that of the nearest field around `value`.
    fn hide(&self, key: &str, value: &mut Value) {
        match value {
            Value::Object(fields) => {
                if fields.keys().any(|key| matches!(self.shown_key(key), Cow::Owned(_))) {
                    let rename = |(key, it): (String, _)| (self.shown_key(&key).into_owned(), it);
                    *fields = std::mem::take(fields).into_iter().map(rename).collect();
                }
                fields.iter_mut().for_each(|(key, field)| self.hide(key, field));
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide(key, item)),
            _ if self.added.has_field(key, value) || self.written.has_field(key, value) => {
                *value = WITHHELD.into();
            }
            Value::String(text) => hide(&self.secrets(), text),
            _ => {}
        }
    }
}

fn hide(more: &[&Secrets], text: &mut String) {
    if let Cow::Owned(hidden) = secrets::hide_with(more, text) {
        *text = hidden;
    }
}

/// A server that ignores a selector shows one check the objects of another, which may be samples.
fn withhold_other_checks(value: &mut Value, scope: &Scope) {
    let metadata = &value["metadata"];
    let owner = metadata["namespace"].as_str().or(metadata["labels"][CHECK_LABEL].as_str());
    let is_anothers = owner.is_some_and(|owner| scope.is_of_another_check(owner));
    match value {
        Value::Object(object) if is_anothers => {
            let metadata = &object["metadata"];
            let identity = ["name", "namespace", "uid", "resourceVersion"]
                .into_iter()
                .filter_map(|key| Some((key, metadata.get(key)?.clone())));
            *value = json!({"metadata": identity.collect::<Value>(), "content": WITHHELD});
        }
        Value::Object(fields) => {
            let inside = fields.iter_mut().filter(|(key, _)| *key == "items" || *key == "object");
            inside.for_each(|(_, field)| withhold_other_checks(field, scope));
        }
        Value::Array(items) => items.iter_mut().for_each(|it| withhold_other_checks(it, scope)),
        _ => {}
    }
}
