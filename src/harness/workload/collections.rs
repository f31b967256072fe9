//! The workload's objects. A context claims them, and so removes them afterwards.

use anyhow::Result;
use serde_json::json;

use crate::harness::api::{Crd, CrdVersion};
use crate::harness::{Context, Verdict};
use crate::history::workload::{Collection, last_key};
use crate::model::resources::CONFIG_MAPS;
use crate::model::{RUN_LABEL, Resource};

impl Collection {
    pub fn of_config_maps(cx: &Context) -> Result<Self> {
        Self::claim(cx, &CONFIG_MAPS, "data")
    }

    /// Defines a custom resource for the purpose.
    pub async fn of_widgets(cx: &Context) -> Verdict<Self> {
        let strings = json!({"type": "object", "additionalProperties": {"type": "string"}});
        let version = CrdVersion::new("v1", json!({})).with_schema("/properties/spec", strings);
        let widgets = cx.define(Crd::stored_as(version)).await?;
        Ok(Self::claim(cx, &widgets, "spec")?)
    }

    fn claim(cx: &Context, resource: &Resource, field: &'static str) -> Result<Self> {
        for key in 0..=last_key(None) {
            cx.claim(&resource.named(&format!("k{key}")))?;
        }
        cx.retire_namespaces();
        let (namespace, prefix, run) = cx.on_the_wire();
        Ok(Self {
            plural: resource.plural.to_string(),
            path: format!("/{}", resource.path(&namespace).join("/")),
            api_version: resource.api_version(),
            kind: resource.kind.to_string(),
            field,
            name_prefix: format!("{prefix}k"),
            labels: [(RUN_LABEL, run)].into(),
            etcd_folder: cx.key_of(&resource.named("")),
        })
    }
}
