//! A row of the table of built-in resources.

use std::sync::Arc;

use crate::prelude::*;

#[derive(Clone)]
pub struct Layout {
    pub resource: Resource,
    pub sample: Arc<dyn Fn(&Context) -> Manifest + Send + Sync>,
    /// What its keys start with.
    pub folder: String,
    pub encoding: &'static str,
    /// The releases that serve it, if not all.
    pub releases: Option<&'static [&'static str]>,
    /// Whether the whole cluster would notice the sample.
    pub disruptive: bool,
}

impl Layout {
    pub fn made(
        resource: Resource,
        sample: impl Fn(&Context) -> Manifest + Send + Sync + 'static,
    ) -> Self {
        let (folder, sample) = (resource.plural.to_string(), Arc::new(sample));
        Self { resource, sample, folder, encoding: "protobuf", releases: None, disruptive: false }
    }

    pub fn of(sample: Manifest) -> Self {
        let resource = sample.address.resource.clone();
        let is_namespaced = resource.namespaced;
        Self::made(resource, move |cx| {
            if is_namespaced { sample.clone() } else { sample.renamed(&cx.unique("a")) }
        })
    }

    /// For a sample that has these `fields` besides its name.
    pub fn with(resource: Resource, fields: Value) -> Self {
        let mut sample = resource.manifest("a");
        json_patch::merge(&mut sample.json, &fields);
        Self::of(sample)
    }

    pub fn bare(resource: Resource) -> Self {
        Self::with(resource, json!({}))
    }

    pub fn under(self, folder: &str) -> Self {
        Self { folder: folder.to_owned(), ..self }
    }

    pub fn in_json(self) -> Self {
        Self { encoding: "json", ..self }
    }

    pub fn on(self, releases: &'static [&'static str]) -> Self {
        Self { releases: Some(releases), ..self }
    }

    pub fn disruptive(self) -> Self {
        Self { disruptive: true, ..self }
    }
}
