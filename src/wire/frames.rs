//! The body of a watch, cut into events: lines of JSON or frames of protobuf, compressed or not.

use std::future::ready;
use std::io;

use async_compression::tokio::bufread::GzipDecoder;
use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt as _, TryStreamExt as _};
use http_body_util::BodyExt as _;
use kube::client::Body;
use prost::Message;
use serde_json::{Value, json};
use tokio_util::codec::{
    AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead, LengthDelimitedCodec,
};
use tokio_util::io::{ReaderStream, StreamReader};

use super::body::{Size, TooLarge};
use super::decode::parse_body;
use super::protobuf;
use crate::system::json::weight;

pub type Events = BoxStream<'static, io::Result<Value>>;
pub type Chunks = BoxStream<'static, io::Result<Bytes>>;

const SIZE: Size = Size::OBJECTS;

const MOST_EVENTS: usize = 20_000;

/// The memory that all the events of a watch may take, since a check may keep them.
const HEAVIEST: usize = 64 << 20;

/// The bytes of a body, as they come.
pub fn chunks(body: Body) -> Chunks {
    body.into_data_stream().map_err(io::Error::other).boxed()
}

/// Reads a body as what its headers say that it is.
pub fn events(content_type: &str, encoding: &str, mut body: Chunks) -> Events {
    if encoding == "gzip" {
        let mut decoder = GzipDecoder::new(StreamReader::new(body));
        // A server may start a new member at each flush.
        decoder.multiple_members(true);
        body = ReaderStream::new(decoder).boxed();
    }
    if content_type.starts_with(protobuf::MEDIA_TYPE) {
        let mut codec = LengthDelimitedCodec::builder();
        let frames = codec.max_frame_length(SIZE.bytes()).new_read(StreamReader::new(body));
        return frames.map_ok(|frame| from_protobuf(&frame)).boxed();
    }
    lines(body).and_then(|line| ready(parse_body(&line, SIZE).map_err(io::Error::other))).boxed()
}

/// The events of a watch in JSON, unparsed.
pub fn lines(body: Chunks) -> Chunks {
    let lines = AnyDelimiterCodec::new_with_max_length(vec![b'\n'], Vec::new(), SIZE.bytes());
    let explain = |error| match error {
        AnyDelimiterCodecError::MaxChunkLengthExceeded => io::Error::other(TooLarge(SIZE)),
        AnyDelimiterCodecError::Io(error) => error,
    };
    FramedRead::new(StreamReader::new(body), lines).map_err(explain).boxed()
}

/// Breaks off a stream that has brought more than any check could have caused.
pub fn bounded(events: Events) -> Events {
    let mut total = 0;
    let admit = move |(count, event): (usize, io::Result<Value>)| {
        total += event.as_ref().map_or(0, weight);
        let flood = match () {
            () if count >= MOST_EVENTS => format!("more than {MOST_EVENTS} events"),
            () if total > HEAVIEST => format!("more than {} MiB of events", HEAVIEST >> 20),
            () => return event,
        };
        Err(io::Error::other(flood))
    };
    events.enumerate().map(admit).boxed()
}

/// A frame that is no event becomes text.
fn from_protobuf(frame: &[u8]) -> Value {
    let event = WatchEvent::decode(frame).ok().and_then(|WatchEvent { kind, object }| {
        Some(json!({"type": kind, "object": protobuf::decode(&object?.raw)?}))
    });
    event.unwrap_or_else(|| json!(String::from_utf8_lossy(frame)))
}

#[derive(Message)]
struct WatchEvent {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(message, tag = "2")]
    object: Option<RawExtension>,
}

#[derive(Message)]
struct RawExtension {
    #[prost(bytes, tag = "1")]
    raw: Vec<u8>,
}

#[cfg(test)]
mod tests {
    use std::io::Write as _;

    use flate2::Compression;
    use flate2::write::GzEncoder;
    use futures::stream;

    use super::*;

    /// A body that stays open after `bytes`, which come one at a time.
    fn open_body(bytes: &[u8]) -> Chunks {
        let chunks: Vec<_> = bytes.iter().map(|byte| Ok(Bytes::from(vec![*byte]))).collect();
        stream::iter(chunks).chain(stream::pending()).boxed()
    }

    #[tokio::test]
    async fn compressed_events_are_read_before_the_stream_ends() {
        let mut first = GzEncoder::new(Vec::new(), Compression::fast());
        first.write_all(b"{\"n\": 1}\n").unwrap();
        let mut second = GzEncoder::new(first.finish().unwrap(), Compression::fast());
        second.write_all(b"{\"n\": 2}\n").unwrap();
        second.flush().unwrap();

        let read = events("application/json", "gzip", open_body(second.get_ref())).take(2);

        let read: Vec<_> = read.try_collect().await.unwrap();
        assert_eq!(read, [json!({"n": 1}), json!({"n": 2})]);
    }

    #[tokio::test]
    async fn a_stream_that_never_ends_is_broken_off() {
        let refusal = async |piece: Vec<u8>| {
            let body = stream::repeat(Bytes::from(piece)).map(Ok).boxed();
            let read =
                bounded(events("application/json", "", body)).try_for_each(|_| ready(Ok(())));
            read.await.unwrap_err().to_string()
        };
        assert!(refusal(vec![b'x'; 1 << 20]).await.starts_with("more than 8 MiB"));
        assert_eq!(refusal(b"{}\n".to_vec()).await, "more than 20000 events");
    }

    #[tokio::test]
    async fn a_body_that_is_not_what_it_claims_gives_no_event() {
        let json = || open_body(b"{\"type\": \"ADDED\"}\n");
        assert!(events("application/json", "gzip", json()).try_next().await.is_err());
        assert!(events(protobuf::MEDIA_TYPE, "", json()).try_next().await.is_err());

        let mut garbled = events(protobuf::MEDIA_TYPE, "", open_body(b"\0\0\0\x02{}"));
        assert_eq!(garbled.try_next().await.unwrap(), Some(json!("{}")));
    }
}
