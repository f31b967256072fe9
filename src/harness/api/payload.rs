//! The body of a request.

use serde_json::{Value, json};

use super::Call;
use crate::wire::protobuf;

pub(super) struct Payload {
    /// Empty for no such header.
    pub content_type: String,
    pub bytes: Vec<u8>,
    /// What the evidence shows.
    pub shown: Value,
}

impl Call<'_> {
    /// Sends `body` as JSON text, under any content type.
    pub fn body(self, content_type: &str, body: Value) -> Self {
        self.encoded(content_type, body.to_string().into_bytes(), body)
    }

    /// Sends just these bytes instead, which need not be well-formed.
    pub fn raw(self, content_type: &str, bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        let shown = json!(String::from_utf8_lossy(&bytes));
        self.encoded(content_type, bytes, shown)
    }

    /// Sends the same bytes under another content type, or under none if it is empty.
    pub fn content_type(mut self, content_type: &str) -> Self {
        if let Some(body) = &mut self.body {
            content_type.clone_into(&mut body.content_type);
        }
        self
    }

    /// Sends the same body in block-style YAML. An apply keeps its content type.
    pub fn in_yaml(mut self) -> Self {
        let Some(Payload { content_type, shown, .. }) = self.body.take() else { return self };
        let yaml = serde_saphyr::to_string(&shown).expect("any JSON is YAML");
        self.encoded(&content_type.replace("/json", "/yaml"), yaml.into_bytes(), shown)
    }

    /// Sends a ConfigMap in protobuf.
    pub fn in_protobuf(mut self) -> Self {
        let Some(Payload { shown, .. }) = self.body.take() else { return self };
        self.encoded(protobuf::MEDIA_TYPE, protobuf::encode(&shown), shown)
    }

    fn encoded(mut self, content_type: &str, bytes: Vec<u8>, shown: Value) -> Self {
        self.body = Some(Payload { content_type: content_type.to_owned(), bytes, shown });
        self
    }
}
