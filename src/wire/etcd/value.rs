//! A stored value as JSON.

use serde::Serialize;
use serde_json::Value;

use crate::wire::protobuf::{PROTOBUF_MAGIC, from_protobuf};

const ENCRYPTED_MAGIC: &[u8] = b"k8s:enc:";
const LONGEST_KEY_NAME: usize = 64;

/// A stored value.
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "encoding", rename_all = "lowercase")]
pub enum Decoded {
    Json {
        object: Value,
        /// Whether the bytes are compact JSON with sorted keys and a final newline.
        canonical: bool,
    },
    Protobuf {
        object: Value,
    },
    Encrypted {
        provider: String,
        /// The name of the key, never the key.
        key: String,
        /// Whether an object shows through what claims to be ciphertext.
        legible: bool,
    },
    Opaque {
        bytes: usize,
    },
}

impl Decoded {
    pub fn object(&self) -> Option<&Value> {
        match self {
            Self::Json { object, .. } | Self::Protobuf { object } => Some(object),
            Self::Encrypted { .. } | Self::Opaque { .. } => None,
        }
    }
}

pub fn decode(bytes: &[u8]) -> Decoded {
    if let Some(rest) = bytes.strip_prefix(ENCRYPTED_MAGIC) {
        let mut header = rest.split(|byte| *byte == b':').map(String::from_utf8_lossy);
        let holds = |part: &[u8]| rest.windows(part.len()).any(|window| window == part);
        return Decoded::Encrypted {
            provider: header.next().unwrap_or_default().into_owned(),
            key: header.nth(1).unwrap_or_default().chars().take(LONGEST_KEY_NAME).collect(),
            legible: holds(PROTOBUF_MAGIC) || holds(b"apiVersion"),
        };
    }
    let decoded = match bytes.strip_prefix(PROTOBUF_MAGIC) {
        Some(envelope) => from_protobuf(envelope).ok().map(|object| Decoded::Protobuf { object }),
        None => serde_json::from_slice::<Value>(bytes).ok().map(|object| Decoded::Json {
            canonical: format!("{object}\n").as_bytes() == bytes,
            object,
        }),
    };
    decoded.unwrap_or(Decoded::Opaque { bytes: bytes.len() })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const CONFIG_MAP: &[u8] = b"k8s\0\
        \x0a\x0f\x0a\x02v1\x12\x09ConfigMap\
        \x12\x13\x0a\x09\x0a\x01a\x32\x00\x42\x02\x08\x3c\x12\x06\x0a\x01k\x12\x011";

    #[test]
    fn reads_the_envelope_metadata_and_data() {
        let Decoded::Protobuf { object } = decode(CONFIG_MAP) else { panic!("not protobuf") };
        assert_eq!((&object["apiVersion"], &object["kind"]), (&json!("v1"), &json!("ConfigMap")));
        assert_eq!(object["data"], json!({"k": "1"}));
        assert_eq!(object["metadata"]["creationTimestamp"], "1970-01-01T00:01:00Z");
        assert_eq!(object["metadata"]["resourceVersion"], "");
        assert_eq!(object["metadata"]["uid"], Value::Null);
    }

    #[test]
    fn tells_canonical_json_from_other_json() {
        let object = json!({"a": 1, "b": 2});
        for (bytes, canonical) in [
            ("{\"a\":1,\"b\":2}\n", true),
            ("{\"b\":2,\"a\":1}\n", false),
            ("{\"a\":1,\"b\":2}", false),
        ] {
            assert_eq!(
                decode(bytes.as_bytes()),
                Decoded::Json { object: object.clone(), canonical }
            );
        }
    }

    #[test]
    fn ciphertext_names_its_provider_and_key() {
        for (payload, legible) in [(&b"\xff:\x00"[..], false), (CONFIG_MAP, true)] {
            assert_eq!(
                decode(&[b"k8s:enc:aescbc:v1:one:", payload].concat()),
                Decoded::Encrypted { provider: "aescbc".into(), key: "one".into(), legible }
            );
        }
    }

    #[test]
    fn cut_and_empty_values_are_opaque() {
        for bytes in [&CONFIG_MAP[..CONFIG_MAP.len() - 1], b""] {
            assert_eq!(decode(bytes), Decoded::Opaque { bytes: bytes.len() });
        }
    }
}
