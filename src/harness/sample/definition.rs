//! A CRD of the user's. Only ever a copy is installed, in an API group of the run's, so no CRD that
//! is there is touched, and no operator acts on what is made of it.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use regex::Regex;
use serde_json::{Value, json};

use super::inert::NEVER_CALLED;
use super::{Fate, SampleObject};
use crate::model::resources::CRDS;
use crate::model::{Manifest, Resource};

/// It dereferences to the CRD as an object.
#[derive(Clone)]
pub struct SampleCrd {
    object: SampleObject,
    /// What it defines, at the storage version and in the group that the user gave.
    pub resource: Resource,
    /// The earlier CRDs among the samples that have one of its names.
    pub rivals: Vec<Arc<Self>>,
}

/// Which CRD has each name in each API group. As on a server, the first to ask for it does.
#[derive(Default)]
pub(super) struct Names(HashMap<(String, String), Arc<SampleCrd>>);

impl Names {
    /// Returns the CRD with its rivals.
    pub fn take_for(&mut self, mut crd: SampleCrd) -> SampleCrd {
        if !crd.is_meant_to_install() {
            return crd;
        }
        let asker = Arc::new(crd.clone());
        for name in asker.names() {
            let key = (asker.resource.group.to_string(), name);
            let holder = self.0.entry(key).or_insert_with(|| Arc::clone(&asker));
            if holder.name != crd.name && crd.rivals.iter().all(|it| it.name != holder.name) {
                crd.rivals.push(Arc::clone(holder));
            }
        }
        crd
    }
}

impl SampleCrd {
    pub fn is_one(object: &SampleObject) -> bool {
        object.group == CRDS.group && object.kind == CRDS.kind
    }

    /// The ids of checks are made from its names, before there is a server to judge them.
    pub fn new(object: SampleObject) -> Result<Self> {
        static GROUP: LazyLock<Regex> = LazyLock::new(|| {
            let label = "[a-z0-9]([a-z0-9-]*[a-z0-9])?";
            Regex::new(&format!(r"^{label}(\.{label})+$")).expect("it is a literal")
        });
        let fault = |cause: String| object.place.fault(cause);
        if object.version != CRDS.version {
            let version = &object.version;
            return Err(fault(format!("no release since 1.21 serves a CRD of {version}; use v1")));
        }
        let [group, plural, kind] = ["group", "names/plural", "names/kind"].map(|path| {
            let text = object.json["spec"].pointer(&format!("/{path}")).and_then(Value::as_str);
            text.ok_or_else(|| fault(format!("this CRD lacks `spec.{}`", path.replace('/', "."))))
        });
        let (group, plural, kind) = (group?, plural?, kind?);
        if !GROUP.is_match(group) {
            return Err(fault(format!("`{group}` is no API group, such as `example.com`")));
        }
        if object.name != format!("{plural}.{group}") {
            return Err(fault(format!("this CRD must be named `{plural}.{group}`")));
        }

        let stored = versions(&object.json).find(|version| version["storage"] == true);
        let resource = Resource {
            group: group.to_owned().into(),
            version: stored.and_then(|it| it["name"].as_str()).unwrap_or("v1").to_owned().into(),
            plural: plural.to_owned().into(),
            kind: kind.to_owned().into(),
            namespaced: object.json["spec"]["scope"] != "Cluster",
        };
        Ok(Self { object, resource, rivals: Vec::new() })
    }

    pub fn is_meant_to_install(&self) -> bool {
        self.expected != Fate::Refused
    }

    pub fn has_webhook(&self) -> bool {
        self.json["spec"]["conversion"]["strategy"] == "Webhook"
    }

    /// Whether its schema has a say in what its objects are called.
    pub fn constrains_names(&self) -> bool {
        versions(&self.json).any(|version| {
            let schema = &version["schema"]["openAPIV3Schema"];
            let metadata = &schema["properties"]["metadata"];
            let of_name = metadata["properties"]["name"].as_object();
            of_name.is_some_and(|name| name.keys().any(|key| key != "type" && key != "description"))
                || schema["x-kubernetes-validations"].to_string().contains("metadata.name")
        })
    }

    /// All that it goes by, with the defaults that a server fills in.
    fn names(&self) -> Vec<String> {
        let (given, Resource { plural, kind, .. }) = (&self.json["spec"]["names"], &self.resource);
        let or = |key: &str, default| given[key].as_str().map_or(default, String::from);
        let short = given["shortNames"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let derived = [or("singular", kind.to_lowercase()), or("listKind", format!("{kind}List"))];
        short.chain([&**plural, &**kind]).map(String::from).chain(derived).collect()
    }

    /// The entries of `spec.versions`.
    pub fn versions(&self) -> impl Iterator<Item = &Value> {
        versions(&self.json)
    }

    /// The entry of `spec.versions` for a version that is served.
    pub fn served(&self, name: &str) -> Option<&Value> {
        versions(&self.json).find(|version| version["name"] == name && version["served"] == true)
    }

    /// A copy in `group` that is to have no objects, and so never calls its webhook.
    pub fn to_install(&self, group: &str) -> Manifest {
        let name = format!("{}.{group}", self.resource.plural);
        let copy = self.detached(&CRDS).renamed(&name).with("/spec/group", group);
        match copy.json.pointer("/spec/conversion/webhook/clientConfig") {
            // The `caBundle` stays, since some releases will not serve a CRD whose own is a dummy.
            Some(config) if config["service"].is_object() => copy
                .without("/spec/conversion/webhook/clientConfig/service")
                .with("/spec/conversion/webhook/clientConfig/url", NEVER_CALLED),
            _ => copy,
        }
    }

    /// A copy in `group` to make objects of. It has no webhook, and none of the other names.
    pub fn to_use(&self, group: &str) -> Manifest {
        // With these, `kubectl get all` or a short name would find the copy.
        let copy = self.to_install(group).without("/spec/names/categories");
        copy.without("/spec/names/shortNames").with("/spec/conversion", json!({"strategy": "None"}))
    }
}

impl Deref for SampleCrd {
    type Target = SampleObject;

    fn deref(&self) -> &SampleObject {
        &self.object
    }
}

pub(super) fn versions(crd: &Value) -> impl Iterator<Item = &Value> {
    crd["spec"]["versions"].as_array().into_iter().flatten()
}

pub(super) fn served_versions(crd: &Value) -> impl Iterator<Item = &str> {
    versions(crd).filter(|it| it["served"] == true).filter_map(|it| it["name"].as_str())
}
