//! The names and labels in an object or a patch, on their way to a shared namespace.

use serde_json::Value;

use super::{Tenancy, cannot_judge};
use crate::harness::Unsent;
use crate::model::{RUN_LABEL, Route};

/// The fields whose `name` is that of another object in the namespace.
const REFERENCES: &[&str] = &[
    "boundObjectRef",
    "configMap",
    "configMapKeyRef",
    "configMapRef",
    "imagePullSecrets",
    "involvedObject",
    "ownerReferences",
    "regarding",
    "related",
    "scaleTargetRef",
    "secretKeyRef",
    "secretRef",
    "secrets",
    "service",
    "targetRef",
];

/// The fields, labels and annotations that are themselves such a name.
const NAMES: &[&str] = &[
    "claimName",
    "kubernetes.io/service-account.name",
    "kubernetes.io/service-name",
    "secretName",
    "serviceName",
];

/// A server cuts a longer `generateName` short.
const LONGEST_STEM: usize = 58;

impl Tenancy {
    pub(super) fn body(&self, bytes: Vec<u8>, route: &Route) -> Result<Vec<u8>, Unsent> {
        if bytes.is_empty() {
            return Ok(bytes);
        }
        // What would not be written the same way again is about its very bytes.
        let body = serde_json::from_slice::<Value>(&bytes).ok();
        let body = body.filter(|body| body.to_string().as_bytes() == bytes);
        let body = body.ok_or_else(|| cannot_judge("Sends bytes that cannot be translated"))?;

        let translated = match body {
            Value::Array(operations) => {
                operations.into_iter().map(|it| self.operation(it, route)).collect()
            }
            object => self.translated(&[], object, route),
        };
        Ok(translated?.to_string().into_bytes())
    }

    /// One operation of a JSON patch.
    fn operation(&self, mut operation: Value, route: &Route) -> Result<Value, Unsent> {
        let path = operation["path"].as_str().unwrap_or_default().to_owned();
        let is_index = |segment: &&str| *segment == "-" || segment.parse::<usize>().is_ok();
        let trail: Vec<_> = path.split('/').skip(1).filter(|it| !is_index(it)).collect();
        let trail: Vec<_> = trail.iter().map(|segment| segment.replace("~1", "/")).collect();
        let trail: Vec<_> = trail.iter().map(String::as_str).collect();
        if matches!(trail[..], ["spec", "selector", ..]) && operation["op"] != "test" {
            return Err(could_select_neighbours());
        }

        if let Some(value) = operation.get_mut("value") {
            *value = self.translated(&trail, value.take(), route)?;
        }
        for key in ["path", "from"] {
            if let Some(Value::String(pointer)) = operation.get_mut(key)
                && let Some((parent, label)) = pointer.rsplit_once('/')
                && !label.contains("~1")
                && holds_labels(&Vec::from_iter(parent.split('/').skip(1)), route)
            {
                *pointer = format!("{parent}/{}", self.label_key(label));
            }
        }
        Ok(operation)
    }

    /// `value`, which the fields in `trail` lead to.
    fn translated(&self, trail: &[&str], value: Value, route: &Route) -> Result<Value, Unsent> {
        let translated = match value {
            Value::String(text) => self.text(trail, text, route)?.into(),
            Value::Array(items) => {
                let items = items.into_iter().map(|item| self.translated(trail, item, route));
                items.collect::<Result<_, _>>()?
            }
            Value::Object(fields) => {
                let field = |(key, value): (String, Value)| {
                    let value = self.translated(&[trail, &[&key]].concat(), value, route)?;
                    Ok((self.key(trail, key, route), value))
                };
                fields.into_iter().map(field).collect::<Result<_, _>>()?
            }
            other => other,
        };
        match trail {
            ["spec", "selector"] if !self.selects_only_ours(&translated, route) => {
                Err(could_select_neighbours())
            }
            ["spec", "volumeClaimTemplates"] => {
                Err(cannot_judge("Has a controller name its claims, and names carry a prefix"))
            }
            _ => Ok(translated),
        }
    }

    fn key(&self, trail: &[&str], key: String, route: &Route) -> String {
        match (trail, key.strip_prefix("f:")) {
            // An object that is sent back has its `managedFields`.
            ([.., "f:labels" | "f:matchLabels"], Some(label)) => {
                format!("f:{}", self.label_key(label))
            }
            _ if holds_labels(trail, route) => self.label_key(&key),
            _ => key,
        }
    }

    fn text(&self, trail: &[&str], text: String, route: &Route) -> Result<String, Unsent> {
        Ok(match trail {
            _ if text.is_empty() => text,
            ["metadata", "generateName"] if self.prefix.len() + text.len() > LONGEST_STEM => {
                return Err(cannot_judge("Is about the form of a name, and names carry a prefix"));
            }
            ["metadata", "name" | "generateName"] => self.name(&text, route)?,
            [.., "namespace"] => self.namespace(&text),
            [.., RUN_LABEL] if text == self.run => self.tag.clone(),
            [.., "selector" | "labelSelector", "matchExpressions", "key"] => self.label_key(&text),
            [.., "serviceAccountName" | "serviceAccount"] if text != "default" => {
                self.reference(&text)
            }
            [.., holder, "name"] if REFERENCES.contains(holder) => self.reference(&text),
            [.., field] if NAMES.contains(field) => self.reference(&text),
            _ => text,
        })
    }

    /// A controller adopts what its selector matches, and then deletes what it has too many of.
    fn selects_only_ours(&self, selector: &Value, route: &Route) -> bool {
        let labels = if has_flat_selector(route) { selector } else { &selector["matchLabels"] };
        let mut labels = labels.as_object().into_iter().flatten().peekable();
        let selects_nothing = route.resource == "services" && labels.peek().is_none();
        let mut expressions = selector["matchExpressions"].as_array().into_iter().flatten();
        let requires_ours = |expression: &Value| {
            expression["key"].as_str().is_some_and(|key| key.starts_with(&self.prefix))
                && (expression["operator"] == "In" || expression["operator"] == "Exists")
        };
        selects_nothing
            || labels.any(|(key, value)| key.starts_with(&self.prefix) && value.is_string())
            || expressions.any(requires_ours)
    }
}

fn holds_labels(trail: &[&str], route: &Route) -> bool {
    match trail {
        [.., "metadata", "labels"] | [.., "matchLabels"] => true,
        ["spec", "selector"] => has_flat_selector(route),
        _ => false,
    }
}

fn has_flat_selector(route: &Route) -> bool {
    matches!(route.resource.as_str(), "services" | "replicationcontrollers")
}

fn could_select_neighbours() -> Unsent {
    cannot_judge("Has a selector that could match other objects")
}
