//! One object of the user's, as it was written.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::files::Place;
use crate::model::path::{annotation, remove};
use crate::model::{Manifest, Resource};

/// The annotation by which a user says what is to become of an object.
pub const EXPECT: &str = "kubesem.test/expect";

/// What the server is to do with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Fate {
    Accepted,
    /// Accepted, less some of its fields.
    Pruned,
    Refused,
}

/// An object from a sample file.
#[derive(Clone)]
pub struct SampleObject {
    pub place: Place,
    pub group: String,
    // A `Resource` takes these as literals. They are read once, and needed until the end.
    pub version: String,
    pub kind: String,
    pub name: String,
    pub expected: Fate,
    pub json: Value,
}

impl SampleObject {
    pub fn new(place: Place, mut json: Value) -> Result<Self> {
        static API_VERSION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:([a-z0-9][a-z0-9.-]*)/)?([a-z][a-z0-9-]*)$").expect("it is a literal")
        });
        let text = |path| json.pointer(path).and_then(Value::as_str).filter(|it| !it.is_empty());
        let (Some(api_version), Some(kind)) = (text("/apiVersion"), text("/kind")) else {
            return Err(
                place.fault("this is no Kubernetes object: it needs `apiVersion` and `kind`")
            );
        };
        let Some(parts) = API_VERSION.captures(api_version) else {
            return Err(place.fault(format!("`{api_version}` is no apiVersion, such as `apps/v1`")));
        };
        if !kind.chars().all(|it| it.is_ascii_alphanumeric() || it == '-') {
            return Err(place.fault(format!("`{kind}` is no kind, such as `Deployment`")));
        }
        let generated = || text("/metadata/generateName").map(|start| format!("{start}a"));
        let Some(name) = text("/metadata/name").map(String::from).or_else(generated) else {
            return Err(place.fault(format!("this {kind} needs a `metadata.name` that is text")));
        };
        let expected = match json.pointer(&annotation(EXPECT)) {
            None => Some(Fate::Accepted),
            Some(word) => word.as_str().and_then(|word| word.trim().parse().ok()),
        };
        let expected = expected.ok_or_else(|| {
            place.fault(format!("`{EXPECT}` must be `accepted`, `pruned` or `refused`"))
        })?;
        let group = parts.get(1).map_or("", |group| group.as_str()).to_owned();
        let (version, kind) = (parts[2].to_owned(), kind.to_owned());

        remove(&mut json, &annotation(EXPECT));
        if json["metadata"]["annotations"].as_object().is_some_and(|it| it.is_empty()) {
            remove(&mut json, "/metadata/annotations");
        }
        Ok(Self { place, group, version, kind, name, expected, json })
    }

    /// What `kubectl create` would send, were the object one of `resource` in the check's namespace.
    pub fn as_written(&self, resource: &Resource) -> Manifest {
        let manifest = Manifest { json: self.json.clone(), address: resource.named(&self.name) };
        let manifest = manifest.with("/apiVersion", resource.api_version());
        let manifest = manifest.without("/metadata/namespace");
        // kubectl clears a version, unless it is no string, which the server then refuses.
        match manifest.json["metadata"]["resourceVersion"] {
            Value::String(_) => manifest.without("/metadata/resourceVersion"),
            _ => manifest,
        }
    }

    /// Like [`Self::as_written`], less what ties it to the cluster that it may have come from.
    pub fn detached(&self, resource: &Resource) -> Manifest {
        let mut copy = self.as_written(resource).renamed(&self.name).without("/status");
        if let Some(metadata) = copy.json["metadata"].as_object_mut() {
            metadata.retain(|key, _| matches!(key.as_str(), "name" | "labels" | "annotations"));
        }
        copy.without(&annotation("kubectl.kubernetes.io/last-applied-configuration"))
    }

    /// Whether the server would take the name of its namespace, which is never sent.
    pub fn has_a_valid_namespace(&self) -> bool {
        static LABEL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)?$").expect("it is a literal")
        });
        let namespace = &self.json["metadata"]["namespace"];
        namespace.is_null() || namespace.as_str().is_some_and(|name| LABEL.is_match(name))
    }

    /// Whether it came out of a cluster, as through `kubectl get`.
    pub fn is_an_export(&self) -> bool {
        self.json["metadata"]["uid"].is_string()
    }

    pub fn has_a_status(&self) -> bool {
        self.json.get("status").is_some_and(|it| it.as_object().is_none_or(|it| !it.is_empty()))
    }
}
