//! Requests and replies, taken apart so that a fault can change them.

use anyhow::Result;
use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode, header};
use kube::client::Body;
use serde_json::{Value, json};

use crate::model::{Route, Verb};
use crate::wire::read_body;

/// A request on its way to the server.
#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub path: String,
    pub query: Vec<(String, String)>,
    pub headers: HeaderMap,
    /// `null` unless it is JSON.
    pub body: Value,
    raw: Bytes,
}

/// A reply on its way to the check.
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// `null` unless it is JSON, and for a watch.
    pub body: Value,
    raw: Bytes,
    /// The events of a watch.
    pub(super) stream: Option<Body>,
}

impl Request {
    pub(super) fn new(head: http::request::Parts, path: String, raw: Bytes) -> Self {
        let query = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        let (query, body) = (query.into_owned().collect(), json_of(&raw));
        Self { method: head.method, path, query, headers: head.headers, body, raw }
    }

    /// A GET of the same path.
    pub fn as_get(&self) -> Self {
        let (query, headers, body, raw) = Default::default();
        Self { method: Method::GET, path: self.path.clone(), query, headers, body, raw }
    }

    /// Another request to the same path. A patch is a merge patch.
    pub fn instead(&self, method: Method, body: Value) -> Self {
        let media = if method == Method::PATCH {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let mut request = Self { method, body, ..self.as_get() };
        request.set_header("content-type", media);
        request
    }

    pub fn route(&self) -> Route {
        Route::new(self.method.as_str(), &self.uri(), self.header("content-type"))
    }

    /// [`Verb::Other`] for a request that is for no resource, such as discovery.
    pub fn verb(&self) -> Verb {
        Some(self.route()).filter(Route::is_resource).map_or(Verb::Other, |route| route.verb)
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn remove_parameter(&mut self, name: &str) {
        self.query.retain(|(key, _)| key != name);
    }

    pub fn set_parameter(&mut self, name: &str, value: &str) {
        match self.query.iter_mut().find(|(key, _)| key == name) {
            Some((_, existing)) => value.clone_into(existing),
            None => self.query.push((name.to_owned(), value.to_owned())),
        }
    }

    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn set_header(&mut self, name: &'static str, value: &'static str) {
        self.headers.insert(name, http::HeaderValue::from_static(value));
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.method, &self.path, &self.query, &self.headers, &self.body)
            == (&other.method, &other.path, &other.query, &other.headers, &other.body)
    }

    pub(super) fn uri(&self) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        format!("{}?{}", self.path, query.extend_pairs(&self.query).finish())
    }

    pub(super) fn into_http(self) -> Result<http::Request<Vec<u8>>> {
        let request = http::Request::builder().method(&self.method).uri(self.uri());
        let mut request = request.body(bytes_of(&self.body, self.raw).into())?;
        *request.headers_mut() = without_framing(self.headers);
        Ok(request)
    }
}

impl Reply {
    pub fn new(status: u16, body: Value) -> Self {
        let json = (header::CONTENT_TYPE, http::HeaderValue::from_static("application/json"));
        Self {
            status,
            headers: HeaderMap::from_iter([json]),
            body,
            raw: Bytes::new(),
            stream: None,
        }
    }

    /// A refusal in the server's own form.
    pub fn refusal(status: u16, reason: &str) -> Self {
        let mut body = json!({"apiVersion": "v1", "kind": "Status", "status": "Failure"});
        (body["code"], body["reason"]) = (json!(status), json!(reason));
        Self::new(status, body)
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(super) async fn read(response: http::Response<Body>, is_watch: bool) -> Result<Self> {
        let (head, body) = response.into_parts();
        let (raw, stream) = if is_watch && head.status == StatusCode::OK {
            (Bytes::new(), Some(body))
        } else {
            (read_body(body).await?, None)
        };
        let (status, body) = (head.status.as_u16(), json_of(&raw));
        Ok(Self { status, headers: without_framing(head.headers), body, raw, stream })
    }

    pub(super) fn bytes(&self) -> Bytes {
        bytes_of(&self.body, self.raw.clone())
    }
}

fn json_of(raw: &[u8]) -> Value {
    serde_json::from_slice(raw).unwrap_or_default()
}

/// What has not been changed goes on byte for byte, duplicate keys and all.
fn bytes_of(body: &Value, raw: Bytes) -> Bytes {
    if *body == json_of(&raw) { raw } else { body.to_string().into() }
}

fn without_framing(mut headers: HeaderMap) -> HeaderMap {
    for name in [header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING] {
        headers.remove(name);
    }
    headers
}
