//! An object as the server returned it.

use std::ops::Deref;

use serde::Serialize;
use serde_json::{Value, json};

use crate::harness::Seen;
use crate::model::{Manifest, Ref};

/// It dereferences to its JSON.
#[derive(Clone)]
pub struct Object {
    /// Where the check asked for it, whatever the server says of its name.
    pub address: Ref,
    pub(super) seen: Seen,
}

impl Object {
    /// Its `resourceVersion`.
    pub fn version(&self) -> String {
        self.text("/metadata/resourceVersion")
    }

    pub fn uid(&self) -> String {
        self.text("/metadata/uid")
    }

    /// The object as something to send back, `resourceVersion` and all.
    pub fn manifest(&self) -> Manifest {
        Manifest { address: self.address.clone(), json: self.json().clone() }
    }

    /// Its manifest, with `value` at `path`.
    pub fn with(&self, path: &str, value: impl Serialize) -> Manifest {
        self.manifest().with(path, value)
    }

    /// Its manifest, without the field at `path`.
    pub fn without(&self, path: &str) -> Manifest {
        self.manifest().without(path)
    }

    /// The same object, through another version of its API.
    pub fn through(&self, version: &'static str) -> Ref {
        self.address.through(version)
    }

    /// An entry for a dependent's `ownerReferences`.
    pub fn as_owner(&self) -> Value {
        let Ref { resource, name, .. } = &self.address;
        json!({"apiVersion": resource.api_version(), "kind": resource.kind, "name": name, "uid": self.uid()})
    }
}

impl Deref for Object {
    type Target = Seen;

    fn deref(&self) -> &Seen {
        &self.seen
    }
}

impl From<&Object> for Ref {
    fn from(object: &Object) -> Self {
        object.address.clone()
    }
}
