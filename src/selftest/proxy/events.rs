//! The events of a watch, on their way to the check.

use std::sync::Arc;

use bytes::Bytes;
use futures::{StreamExt as _, stream};
use http::{HeaderMap, header};
use http_body_util::{BodyExt as _, StreamBody};
use hyper::body::Frame;
use kube::client::Body;
use serde_json::Value;

use super::{Outgoing, Request, Server};
use crate::wire::frames;

/// One watch, as a fault sees it.
pub struct Stream {
    pub request: Arc<Request>,
    /// How many events the server has sent, the present one included.
    pub count: usize,
    /// For the fault to keep events in.
    pub held: Vec<Value>,
    /// Set by the fault to end the watch after what it now sends.
    pub is_closed: bool,
}

pub fn relay(body: Body, headers: &HeaderMap, server: Server) -> Outgoing {
    let is_json = |media: &http::HeaderValue| media.as_bytes().starts_with(b"application/json");
    if !headers.get(header::CONTENT_TYPE).is_some_and(is_json)
        || headers.contains_key(header::CONTENT_ENCODING)
    {
        return body.map_err(anyhow::Error::from).boxed_unsync();
    }

    let request = Arc::clone(&server.request);
    let watch = Stream { request, count: 0, held: Vec::new(), is_closed: false };
    let start = (frames::lines(frames::chunks(body)), watch, server);
    let chunks = stream::try_unfold(start, async |(mut lines, mut watch, server)| {
        let line = if watch.is_closed { None } else { lines.next().await.transpose()? };
        let Some(line) = line else { return anyhow::Ok(None) };
        watch.count += 1;
        let event = serde_json::from_slice(&line)?;
        let events = server.shared.fault.handle_event(event, &mut watch, &server);
        let chunk: String = events.iter().map(|event| format!("{event}\n")).collect();
        Ok(Some((Frame::data(Bytes::from(chunk)), (lines, watch, server))))
    });
    StreamBody::new(chunks).boxed_unsync()
}
