//! One object of the user's, as it was written.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::absence;
use super::expected::{self, Fate, Grounds};
use super::files::Place;
use crate::model::path::annotation;
use crate::model::resources::api_version;
use crate::model::{Manifest, Resource};

/// The most that the annotations of an object may hold.
const ROOM_IN_ANNOTATIONS: usize = 256 << 10;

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
    pub grounds: Grounds,
    pub json: Value,
}

impl SampleObject {
    pub fn new(place: Place, json: Value) -> Result<Self> {
        Self::expecting(Fate::Accepted, place, json)
    }

    /// An object that is to meet `fate`, unless it is marked with another.
    pub(super) fn expecting(fate: Fate, place: Place, mut json: Value) -> Result<Self> {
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
        let group = parts.get(1).map_or("", |group| group.as_str()).to_owned();
        let (version, kind) = (parts[2].to_owned(), kind.to_owned());

        let (expected, grounds) = expected::take(&mut json, fate).map_err(|it| place.fault(it))?;
        Ok(Self { place, group, version, kind, name, expected, grounds, json })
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

    /// Whether some release has removed its kind from its version.
    pub fn is_of_a_removed_api(&self) -> bool {
        absence::is_removed_somewhere(&api_version(&self.group, &self.version), &self.kind)
    }

    /// Client-side `kubectl apply` keeps a copy of the whole object in an annotation.
    pub fn is_too_large_to_apply(&self) -> bool {
        self.expected != Fate::Refused && self.json.to_string().len() > ROOM_IN_ANNOTATIONS
    }

    pub fn has_a_status(&self) -> bool {
        self.json.get("status").is_some_and(|it| it.as_object().is_none_or(|it| !it.is_empty()))
    }
}
