//! Kubernetes' protobuf encoding: a `Status`, a list, or an object.

mod objects;

use prost::Message;
use serde::Serialize;
use serde_json::{Value, json};

pub use self::objects::from_protobuf;
use self::objects::{Envelope, ObjectMeta, TypeMeta, WithData};

pub const PROTOBUF_MAGIC: &[u8] = b"k8s\0";
pub const MEDIA_TYPE: &str = "application/vnd.kubernetes.protobuf";

/// An empty item is two bytes on the wire, and a thousand times that once decoded.
const MOST_ITEMS: usize = 10_000;

pub fn decode(bytes: &[u8]) -> Option<Value> {
    let envelope = bytes.strip_prefix(PROTOBUF_MAGIC)?;
    let Envelope { type_meta, raw } = Envelope::decode(envelope).ok()?;
    let TypeMeta { api_version, kind } = type_meta?;
    let mut decoded = match kind.strip_suffix("List") {
        Some(item_kind) => {
            let List { metadata, items } =
                List::decode(&*raw).ok().filter(|list| list.items.len() <= MOST_ITEMS)?;
            let item = |raw| from_protobuf(&wrap(&api_version, item_kind, raw)).ok();
            let items: Option<Vec<_>> = items.into_iter().map(item).collect();
            json!({"metadata": metadata, "items": items?})
        }
        None if kind == "Status" => json!(Status::decode(&*raw).ok()?),
        None => from_protobuf(envelope).ok()?,
    };
    (decoded["apiVersion"], decoded["kind"]) = (json!(api_version), json!(kind));
    Some(decoded)
}

/// An object's name, version, labels and `data`, in an envelope.
pub fn encode(object: &Value) -> Vec<u8> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let map = |value: &Value| {
        let entries = value.as_object().into_iter().flatten();
        entries.map(|(key, value)| (key.clone(), text(value))).collect::<Vec<_>>().into_iter()
    };
    let mut metadata = ObjectMeta::default();
    metadata.name = object["metadata"]["name"].as_str().map(String::from);
    metadata.resource_version = object["metadata"]["resourceVersion"].as_str().map(String::from);
    metadata.labels = map(&object["metadata"]["labels"]).collect();
    let data = map(&object["data"]).map(|(key, text)| (key, text.into_bytes())).collect();
    let raw = WithData { metadata: Some(metadata), data }.encode_to_vec();
    [PROTOBUF_MAGIC, &wrap(&text(&object["apiVersion"]), &text(&object["kind"]), raw)].concat()
}

fn wrap(api_version: &str, kind: &str, raw: Vec<u8>) -> Vec<u8> {
    let type_meta = TypeMeta { api_version: api_version.to_owned(), kind: kind.to_owned() };
    Envelope { type_meta: Some(type_meta), raw }.encode_to_vec()
}

#[derive(Message)]
struct List {
    #[prost(message, tag = "1")]
    metadata: Option<ListMeta>,
    #[prost(bytes, repeated, tag = "2")]
    items: Vec<Vec<u8>>,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
struct ListMeta {
    #[prost(string, tag = "2")]
    resource_version: String,
    #[prost(string, tag = "3")]
    #[serde(rename = "continue", skip_serializing_if = "String::is_empty")]
    token: String,
}

#[derive(Message, Serialize)]
struct Status {
    #[prost(string, tag = "2")]
    status: String,
    #[prost(string, tag = "3")]
    message: String,
    #[prost(string, tag = "4")]
    reason: String,
    #[prost(int32, tag = "6")]
    code: i32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_encoded_is_decoded() {
        let metadata = json!({"name": "a", "resourceVersion": "7"});
        let sent = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"k": "1"}});
        let read = decode(&encode(&sent)).unwrap();
        for path in ["/apiVersion", "/kind", "/metadata/name", "/metadata/resourceVersion", "/data"]
        {
            assert_eq!(read.pointer(path), sent.pointer(path));
        }
    }

    #[test]
    fn a_list_with_a_broken_item_is_not_read_as_a_shorter_one() {
        let list = |item: &[u8]| {
            let raw = List { metadata: None, items: vec![item.to_vec()] }.encode_to_vec();
            decode(&[PROTOBUF_MAGIC, &wrap("v1", "PodList", raw)].concat())
        };
        assert_eq!(list(b"\x0a\x03\x0a\x01a").unwrap()["items"][0]["metadata"]["name"], "a");
        assert_eq!(list(b"\x0a\x03\x0a"), None);
    }
}
