//! Where a scenario's objects really are.
//!
//! A CRD is installed as a copy in an API group of the run's, and any other cluster-scoped object
//! gets the check's prefix. Requests are translated on their way out and replies on their way in, so
//! a scenario sees only the names that it gave.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::harness::api::{Call, WatchReply};
use crate::harness::{Context, Stop, Verdict};
use crate::model::{CHECK_LABEL, Manifest, RUN_LABEL, Ref, Resource};
use crate::scenario::format::Subject;
use crate::scenario::kinds::Reach;
use crate::scenario::{Definition, Script};

const WORKLOADS: &str = "Writes a kind that could start a Pod, claim a volume or take an address. \
    Run it on a cluster that kubesem boots.";
const NEEDS_CONVERSION: &str = "Uses another version than the storage version of a CRD, which would take its conversion webhook.";

/// What Kubernetes puts in each namespace, sooner or later.
const FURNITURE: [(&str, &str); 2] =
    [("ConfigMapList", "kube-root-ca.crt"), ("ServiceAccountList", "default")];

pub struct Stage<'a> {
    pub cx: &'a Context,
    /// By subjects that have no name.
    kinds: BTreeMap<Subject<'a>, StagedKind>,
    /// The names that the server has generated, by subjects that have no version.
    generated: BTreeMap<Subject<'a>, String>,
}

#[derive(Serialize, Deserialize)]
pub struct StagedKind {
    pub resource: Resource,
    /// Whether its objects are among those of other checks, and so need a prefix.
    is_shared: bool,
}

impl<'a> Stage<'a> {
    /// Set-up: gets each kind of the script served.
    pub async fn set(cx: &'a Context, script: &'a Script) -> Verdict<Self> {
        let is_unsafe = script.reaches(Reach::Workloads) || script.reaches(Reach::OtherChecks);
        if is_unsafe && !cx.target.is_ours() {
            return Err(Stop::NotApplicable(WORKLOADS));
        }
        let mut copies = Vec::new();
        for definition in &script.crds {
            let is_it = |other: &&Arc<Definition>| other.crd.name == definition.crd.name;
            let first = script.first_crd().filter(is_it);
            let changes = script.changes.values().filter(is_it).count() > first.iter().len();
            let definition = first.unwrap_or(definition);
            let copy = cx.borrow_copy(&definition.crd, &definition.fingerprint, changes).await?;
            copies.push((definition, copy));
        }

        let mut kinds = BTreeMap::new();
        for (.., subject) in script.scenario.requests() {
            if kinds.contains_key(&kind_of(subject)) {
                continue;
            }
            let kind = match copies.iter().find(|(it, _)| it.defines(&subject)) {
                Some((it, copy)) if it.crd.has_webhook() && copy.version != subject.version => {
                    return Err(Stop::NotApplicable(NEEDS_CONVERSION));
                }
                Some((_, copy)) => {
                    StagedKind { resource: copy.at(subject.version), is_shared: false }
                }
                None => StagedKind::find(cx, subject, script.reaches(Reach::Operators)).await?,
            };
            kinds.insert(kind_of(subject), kind);
        }
        Ok(Self { cx, kinds, generated: BTreeMap::new() })
    }

    pub fn kind(&self, subject: Subject<'a>) -> &StagedKind {
        &self.kinds[&kind_of(subject)]
    }

    /// What the scenario is to see as the object's name.
    pub fn name(&self, subject: Subject<'a>) -> &str {
        self.generated.get(&object_of(subject)).map_or(subject.name, String::as_str)
    }

    pub fn note_name(&mut self, subject: Subject<'a>, name: &str) {
        if !matches!(name, "" | "." | "..") {
            self.generated.insert(object_of(subject), name.to_owned());
        }
    }

    pub fn address(&self, subject: Subject<'a>) -> Ref {
        self.address_of(subject, self.name(subject))
    }

    /// That of another object of the subject's kind.
    pub fn address_of(&self, subject: Subject<'a>, name: &str) -> Ref {
        let kind = self.kind(subject);
        kind.resource.named(&if kind.is_shared { self.cx.unique(name) } else { name.to_owned() })
    }

    pub fn list(&self, subject: Subject<'a>) -> Call<'a> {
        let resource = &self.kind(subject).resource;
        if self.is_marked(subject) { self.cx.list(resource) } else { self.cx.list_all(resource) }
    }

    pub fn watch(&self, subject: Subject<'a>) -> Call<'a, WatchReply> {
        let resource = &self.kind(subject).resource;
        if self.is_marked(subject) { self.cx.watch(resource) } else { self.cx.watch_all(resource) }
    }

    /// A whole manifest as the server is to see it. It has the run's labels only if nothing else
    /// tells whose it is.
    pub fn manifest(&self, subject: Subject<'a>, json: Value) -> Manifest {
        let mut manifest = Manifest { address: self.address(subject), json };
        self.outward(&mut manifest.json);
        for path in ["/metadata/name", "/metadata/generateName"] {
            if let Some(Value::String(name)) = manifest.json.pointer_mut(path) {
                *name = self.address_of(subject, name).name;
            }
        }
        manifest = manifest.without("/metadata/namespace");
        if self.is_marked(subject) {
            manifest.json = self.cx.body_of(&manifest);
        }
        manifest
    }

    /// Translates the type of a body, and each owner reference in it.
    pub fn outward(&self, body: &mut Value) {
        self.retype(body);
        let mut values = vec![body];
        while let Some(value) = values.pop() {
            if value["uid"].is_string()
                && let Some(subject) = self.retype(value)
                && let Some(Value::String(name)) = value.get_mut("name")
            {
                *name = self.address_of(subject, name).name;
            }
            match value {
                Value::Array(items) => values.extend(items),
                Value::Object(fields) => values.extend(fields.values_mut()),
                _ => {}
            }
        }
    }

    /// Gives something that names one of the scenario's kinds the group that it is served in.
    fn retype(&self, value: &mut Value) -> Option<Subject<'a>> {
        let api_version = value["apiVersion"].as_str()?;
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let mut kinds = self.kinds.iter();
        let (subject, kind) =
            kinds.find(|(it, _)| it.group == group && value["kind"] == it.kind)?;
        value["apiVersion"] = kind.resource.at(version).api_version().into();
        Some(*subject)
    }

    /// Makes an answer what it would be if the scenario's names were the real ones.
    pub fn inward(&self, value: &mut Value) {
        if let Some((_, name)) = FURNITURE.iter().find(|(list, _)| value["kind"] == *list)
            && let Some(Value::Array(items)) = value.get_mut("items")
        {
            items.retain(|item| item["metadata"]["name"] != *name);
        }
        match value {
            Value::String(text) => {
                for (subject, StagedKind { resource, is_shared }) in &self.kinds {
                    if resource.group != subject.group {
                        *text = text.replace(&*resource.group, subject.group);
                    } else if *is_shared {
                        *text = text.replace(&self.cx.unique(""), "");
                    }
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.inward(item)),
            Value::Object(fields) => {
                if let Some(Value::Object(labels)) = fields.get_mut("labels")
                    && [RUN_LABEL, CHECK_LABEL].map(|it| labels.remove(it)) != [None, None]
                    && labels.is_empty()
                {
                    fields.remove("labels");
                }
                fields.values_mut().for_each(|field| self.inward(field));
            }
            _ => {}
        }
    }

    fn is_marked(&self, subject: Subject<'a>) -> bool {
        self.kind(subject).is_shared || self.cx.target.isolation.is_shared()
    }
}

impl StagedKind {
    /// Set-up: a kind that the cluster has already.
    async fn find(cx: &Context, subject: Subject<'_>, wakes_operators: bool) -> Verdict<Self> {
        let Subject { group, version, kind, .. } = subject;
        let live = async {
            let cx = cx.off_tape();
            let served = cx.discover(group, version, kind).await?;
            if wakes_operators {
                cx.guard_against_operators(cx.namespace(), &served).await?;
            }
            Ok(Self { is_shared: !served.resource.namespaced, resource: served.resource })
        };
        let found = cx.journal.tape.take(|| format!("the kind {kind}"), live);
        cx.set_up(&format!("find {kind} {version} in discovery"), found).await
    }
}

fn kind_of(subject: Subject) -> Subject {
    Subject { name: "", ..subject }
}

/// The same for one object, through whichever version.
pub fn object_of(subject: Subject) -> Subject {
    Subject { version: "", ..subject }
}
