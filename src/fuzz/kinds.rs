//! The kinds that are written to. No controller writes to their objects, and nothing outside their
//! namespace is affected by them, even on a server that gets every request wrong.

use anyhow::{Context as _, Result, ensure};
use http::Method;
use serde_json::{Value, json};

use crate::harness::Context;
use crate::harness::fixtures::{pod, pod_spec};
use crate::harness::sample::SampleCrd;
use crate::model::resources::{
    CONFIG_MAPS, LEASES, NETWORK_POLICIES, PODS, ROLES, SECRETS, discovery_path,
};
use crate::model::{Manifest, Resource};
use crate::scenario::Crds;
use crate::scenario::format::Fields;

/// Below this, the fields of built-in kinds are too many to meet twice.
const DEEPEST: usize = 5;

pub struct FuzzedKind {
    pub resource: Resource,
    /// A valid object, less its type and its metadata.
    pub specimen: Fields,
    /// That of the fields that may be given any value. It has no references.
    pub schema: Value,
    /// Those to ask for, of which a custom kind may lack some.
    pub subresources: Vec<&'static str>,
}

pub async fn all(reference: &Context, crds: &Crds) -> Result<Vec<FuzzedKind>> {
    let templates = Resource { plural: "podtemplates".into(), kind: "PodTemplate".into(), ..PODS };
    // Each with the fields to leave alone. A Pod's keep it off the nodes, and a Secret's type could
    // have a controller put a token into it.
    let built_in: [(Manifest, &[&str]); 7] = [
        (CONFIG_MAPS.manifest("").with("/data/a", "a"), &[]),
        (SECRETS.manifest("").with("/data/a", "YQ=="), &["type"]),
        (LEASES.manifest("").with("/spec/holderIdentity", "a"), &[]),
        (ROLES.manifest(""), &["rules"]),
        (NETWORK_POLICIES.manifest("").with("/spec/podSelector", json!({})), &[]),
        (templates.manifest("").with("/template/spec", pod_spec()), &[]),
        (pod(""), &["spec"]),
    ];
    let mut kinds = Vec::new();
    for (Manifest { address, json }, untouched) in built_in {
        let mut schema = published_schema(reference, &address.resource).await?;
        if let Some(fields) = schema["properties"].as_object_mut() {
            fields.retain(|key, _| is_content(key) && !untouched.contains(&key.as_str()));
        }
        let mut specimen = json.as_object().cloned().unwrap_or_default();
        specimen.retain(|key, _| is_content(key));
        let subresources = Vec::from_iter((address.resource == PODS).then_some("status"));
        kinds.push(FuzzedKind { resource: address.resource, specimen, schema, subresources });
    }
    kinds.extend(custom(crds));
    Ok(kinds)
}

pub fn custom(crds: &Crds) -> Vec<FuzzedKind> {
    let kind = |crd: &SampleCrd| FuzzedKind {
        resource: crd.resource.clone(),
        specimen: Fields::from_iter([("spec".to_owned(), json!({"size": 1}))]),
        schema: crd.json["spec"]["versions"][0]["schema"]["openAPIV3Schema"].clone(),
        subresources: vec!["status", "status", "scale"],
    };
    crds.all().map(kind).collect()
}

fn is_content(key: &str) -> bool {
    !matches!(key, "apiVersion" | "kind" | "metadata")
}

async fn published_schema(reference: &Context, resource: &Resource) -> Result<Value> {
    let uri = format!("/openapi/v3{}", discovery_path(&resource.api_version()));
    let (status, document) = reference.target.client.ask(Method::GET, &uri, &Value::Null).await?;
    ensure!(status.is_success(), "the reference answered {status} for {uri}");

    let all = &document["components"]["schemas"];
    let mut schemas = all.as_object().into_iter().flat_map(|all| all.values());
    let own = schemas.find(|it| it["x-kubernetes-group-version-kind"][0]["kind"] == *resource.kind);
    Ok(inlined(own.with_context(|| format!("{uri} lacks {}", resource.kind))?, all, DEEPEST))
}

fn inlined(schema: &Value, all: &Value, levels: usize) -> Value {
    let reference = schema["allOf"][0]["$ref"].as_str().or(schema["$ref"].as_str());
    if let Some((_, name)) = reference.and_then(|it| it.rsplit_once('/')) {
        return inlined(&all[name], all, levels);
    }
    let mut plain =
        json!({"type": schema["type"], "format": schema["format"], "enum": schema["enum"]});
    let Some(deeper) = levels.checked_sub(1) else { return plain };
    plain["required"] = schema["required"].clone();
    for key in ["items", "additionalProperties"].into_iter().filter(|it| schema[it].is_object()) {
        plain[key] = inlined(&schema[key], all, deeper);
    }
    if let Some(fields) = schema["properties"].as_object() {
        // These would have the scenario wait for a garbage collector.
        let fields = fields.iter().filter(|(key, _)| *key != "ownerReferences");
        plain["properties"] = fields.map(|(key, it)| (key, inlined(it, all, deeper))).collect();
    }
    plain
}
