//! The custom resource that each check may define: `Widget`, in the check's own API group.

use serde_json::{Value, json};

use crate::harness::Context;
use crate::harness::webhook::Webhook;
use crate::model::resources::CRDS;
use crate::model::{Manifest, Resource, path};

const REVIEW_VERSIONS: &str = "/conversion/webhook/conversionReviewVersions";

/// One version of the Widget API.
#[derive(Clone, Debug)]
pub struct CrdVersion {
    name: &'static str,
    json: Value,
}

impl CrdVersion {
    /// A version whose `spec` has these `properties`.
    pub fn new(name: &'static str, properties: Value) -> Self {
        let spec = json!({"type": "object", "properties": properties});
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
        Self {
            name,
            json: json!({"name": name, "served": true, "storage": false, "schema": schema}),
        }
    }

    /// Sets a field of the version's entry, such as `/deprecated`.
    pub fn with(mut self, path: &str, value: impl serde::Serialize) -> Self {
        path::set(&mut self.json, path, json!(value));
        self
    }

    /// Sets a field of the schema, such as `/properties/spec/required`.
    pub fn with_schema(self, path: &str, value: impl serde::Serialize) -> Self {
        self.with(&format!("/schema/openAPIV3Schema{path}"), value)
    }
}

/// The definition of Widget.
#[derive(Clone, Debug)]
pub struct Crd {
    /// The first is the storage version.
    versions: Vec<CrdVersion>,
    /// The rest of the CRD's `spec`.
    settings: Value,
    namespaced: bool,
    /// The one field of a Widget's `spec` that transcripts show, if not all.
    focus: Option<&'static str>,
}

impl Crd {
    /// A definition with one version, `v1`, whose `spec` has these `properties`.
    pub fn with_spec(properties: Value) -> Self {
        Self::stored_as(CrdVersion::new("v1", properties))
    }

    /// A definition whose `spec` has one integer, `size`.
    pub fn sized() -> Self {
        Self::with_spec(json!({"size": {"type": "integer"}}))
    }

    /// The definition behind `@widgets`: `spec.size`, and `status.phase` in a subresource.
    pub fn widgets() -> Self {
        let status = json!({"type": "object", "properties": {"phase": {"type": "string"}}});
        let version = CrdVersion::new("v1", json!({"size": {"type": "integer"}}))
            .with_schema("/properties/status", status)
            .with("/subresources/status", json!({}));
        Self::stored_as(version)
    }

    pub fn stored_as(version: CrdVersion) -> Self {
        let versions = vec![version.with("/storage", true)];
        Self { versions, settings: json!({}), namespaced: true, focus: None }
    }

    pub fn also_served_as(mut self, version: CrdVersion) -> Self {
        self.versions.push(version);
        self
    }

    /// Makes it ClusterWidget, whose objects are in no namespace.
    pub fn cluster_wide(self) -> Self {
        Self { namespaced: false, ..self }
    }

    pub fn converted_by(self, webhook: &Webhook) -> Self {
        let mut crd = self.with("/conversion/webhook/clientConfig", webhook.client_config());
        if crd.settings.pointer(REVIEW_VERSIONS).is_none() {
            crd = crd.with(REVIEW_VERSIONS, ["v1"]);
        }
        crd.with("/conversion/strategy", "Webhook")
    }

    /// Sets a field of the CRD's `spec`, such as `/names/shortNames`.
    pub fn with(mut self, path: &str, value: impl serde::Serialize) -> Self {
        path::set(&mut self.settings, path, json!(value));
        self
    }

    /// Keeps the other fields of `spec` out of the transcript, where they belong to other checks.
    pub fn showing_only(self, field: &'static str) -> Self {
        Self { focus: Some(field), ..self }
    }

    /// The entries of `spec.versions`.
    pub fn versions(&self) -> Value {
        self.versions.iter().map(|version| version.json.clone()).collect()
    }

    /// The same for any two that the server could not tell apart.
    pub(super) fn identity(&self) -> String {
        json!([self.versions(), self.settings, self.namespaced]).to_string()
    }

    pub(super) fn served_versions(&self) -> impl Iterator<Item = &'static str> {
        let served = self.versions.iter().filter(|version| version.json["served"] == true);
        served.map(|version| version.name)
    }

    /// The same, with one more boolean at the root of each schema.
    pub(super) fn with_flag(&self, name: &str) -> Self {
        let add = |version: &CrdVersion| {
            version.clone().with_schema(&format!("/properties/{name}"), json!({"type": "boolean"}))
        };
        Self { versions: self.versions.iter().map(add).collect(), ..self.clone() }
    }

    /// Its manifest in `group`, and the resource that it would define.
    pub(super) fn in_group(&self, group: String) -> (Manifest, Resource) {
        let resource = Resource {
            group: group.into(),
            version: self.versions[0].name.into(),
            plural: self.plural().into(),
            kind: self.kind().into(),
            namespaced: self.namespaced,
        };
        let mut spec = json!({
            "group": resource.group,
            "scope": if self.namespaced { "Namespaced" } else { "Cluster" },
            "names": {"plural": resource.plural, "kind": resource.kind},
            "versions": self.versions(),
        });
        json_patch::merge(&mut spec, &self.settings);
        let name = format!("{}.{}", resource.plural, resource.group);
        (CRDS.manifest(&name).with("/spec", spec), resource)
    }

    pub(crate) fn plural(&self) -> &'static str {
        if self.namespaced { "widgets" } else { "clusterwidgets" }
    }

    fn kind(&self) -> &'static str {
        if self.namespaced { "Widget" } else { "ClusterWidget" }
    }

    pub(super) fn heading(&self) -> String {
        let has_webhook = self.settings["conversion"]["strategy"] == "Webhook";
        let how = if has_webhook { ", converted by a webhook" } else { "" };
        format!("define {}{how}", self.kind())
    }

    /// What a reader needs of the definition, without its boilerplate.
    pub(super) fn outline(&self) -> Value {
        let outline = |version: &CrdVersion| {
            let mut entry = version.json.clone();
            entry["schema"] = entry["schema"]["openAPIV3Schema"]["properties"].take();
            for boilerplate in ["/name", "/schema/spec/type"] {
                path::remove(&mut entry, boilerplate);
            }
            if entry["served"] == true {
                path::remove(&mut entry, "/served");
            }
            if let Some(focus) = self.focus
                && let Some(Value::Object(fields)) = entry.pointer_mut("/schema/spec/properties")
            {
                fields.retain(|name, _| name == focus);
            }
            if self.versions.len() == 1 || entry["storage"] == false {
                path::remove(&mut entry, "/storage");
            }
            (version.name.to_owned(), entry)
        };
        Value::Object(self.versions.iter().map(outline).collect())
    }
}

impl Context {
    /// The manifest of `crd`, and the resource that it would define.
    pub fn crd_manifest(&self, crd: &Crd) -> (Manifest, Resource) {
        crd.in_group(self.scope.group.clone())
    }
}
