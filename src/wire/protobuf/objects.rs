//! Objects are decoded only as far as checks look: the envelope, the metadata of any kind, and a
//! few fields of a few kinds. The field numbers are those of Kubernetes' `generated.proto` files.

use std::collections::BTreeMap;

use prost::Message;
use serde::Serialize;
use serde_json::{Value, json};

pub fn from_protobuf(envelope: &[u8]) -> Result<Value, prost::DecodeError> {
    let Envelope { type_meta, raw } = Envelope::decode(envelope)?;
    let TypeMeta { api_version, kind } = type_meta.unwrap_or_default();
    let metadata = AnyObject::decode(&*raw)?.metadata;
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});

    match (api_version.as_str(), kind.as_str()) {
        ("v1", "ConfigMap" | "Secret") => {
            let data = WithData::decode(&*raw)?.data;
            let as_text = data.iter().map(|(key, bytes)| (key, String::from_utf8_lossy(bytes)));
            object["data"] = json!(as_text.collect::<BTreeMap<_, _>>());
        }
        ("autoscaling/v2", "HorizontalPodAutoscaler") => {
            object["spec"] = json!(Hpa::decode(&*raw)?.spec)
        }
        _ => {}
    }
    Ok(object)
}

/// `runtime.Unknown`.
#[derive(Message)]
pub struct Envelope {
    #[prost(message, tag = "1")]
    pub type_meta: Option<TypeMeta>,
    #[prost(bytes, tag = "2")]
    pub raw: Vec<u8>,
}

#[derive(Message)]
pub struct TypeMeta {
    #[prost(string, tag = "1")]
    pub api_version: String,
    #[prost(string, tag = "2")]
    pub kind: String,
}

#[derive(Message)]
struct AnyObject {
    #[prost(message, tag = "1")]
    metadata: Option<ObjectMeta>,
}

/// Strings are optional, so that an empty field can be told from a missing one.
#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectMeta {
    #[prost(string, optional, tag = "1")]
    pub name: Option<String>,
    #[prost(string, optional, tag = "3")]
    namespace: Option<String>,
    #[prost(string, optional, tag = "4")]
    self_link: Option<String>,
    #[prost(string, optional, tag = "5")]
    uid: Option<String>,
    #[prost(string, optional, tag = "6")]
    pub resource_version: Option<String>,
    #[prost(message, tag = "8")]
    creation_timestamp: Option<Time>,
    #[prost(message, tag = "9")]
    #[serde(skip_serializing_if = "Option::is_none")]
    deletion_timestamp: Option<Time>,
    #[prost(btree_map = "string, string", tag = "11")]
    #[serde(skip)]
    pub labels: BTreeMap<String, String>,
    #[prost(string, repeated, tag = "14")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    finalizers: Vec<String>,
    #[prost(message, repeated, tag = "17")]
    managed_fields: Vec<ManagedFields>,
}

#[derive(Message)]
struct Time {
    #[prost(int64, tag = "1")]
    seconds: i64,
}

impl Serialize for Time {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        jiff::Timestamp::from_second(self.seconds).ok().serialize(serializer)
    }
}

#[derive(Message, Serialize)]
struct ManagedFields {
    #[prost(string, tag = "1")]
    manager: String,
    #[prost(string, tag = "2")]
    operation: String,
}

/// A ConfigMap or a Secret.
#[derive(Message)]
pub struct WithData {
    #[prost(message, tag = "1")]
    pub metadata: Option<ObjectMeta>,
    #[prost(btree_map = "string, bytes", tag = "2")]
    pub data: BTreeMap<String, Vec<u8>>,
}

#[derive(Message)]
struct Hpa {
    #[prost(message, tag = "2")]
    spec: Option<HpaSpec>,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
struct HpaSpec {
    #[prost(int32, tag = "3")]
    max_replicas: i32,
    #[prost(message, repeated, tag = "4")]
    metrics: Vec<HpaMetric>,
}

#[derive(Message, Serialize)]
struct HpaMetric {
    #[prost(message, tag = "4")]
    resource: Option<ResourceMetric>,
}

#[derive(Message, Serialize)]
struct ResourceMetric {
    #[prost(string, tag = "1")]
    name: String,
}
