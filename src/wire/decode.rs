//! A reply as JSON, whatever it came as, so that expectations can read it.

use std::collections::BTreeMap;
use std::io::Read as _;

use flate2::read::GzDecoder;
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use serde_json::{Value, json};

use super::body::{Size, TooLarge};
use super::protobuf;
use crate::model::Response;
use crate::system::secrets::WITHHELD;

/// Reads a body as what its headers say that it is. One that is not becomes text.
pub fn body(headers: &HeaderMap, bytes: &[u8], size: Size) -> Result<Value, TooLarge> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let text = || json!(String::from_utf8_lossy(bytes));
    let mut inflated = Vec::new();
    let plain = match header(CONTENT_ENCODING) {
        "gzip" => {
            match GzDecoder::new(bytes).take(size.bytes() as u64).read_to_end(&mut inflated) {
                Ok(length) if length == size.bytes() => return Err(TooLarge(size)),
                Ok(_) => &inflated,
                Err(_) => return Ok(text()),
            }
        }
        _ => bytes,
    };
    Ok(match header(CONTENT_TYPE).split(';').next().unwrap_or_default().trim() {
        "application/yaml" => serde_saphyr::from_slice(plain).unwrap_or_else(|_| text()),
        protobuf::MEDIA_TYPE => protobuf::decode(plain).unwrap_or_else(text),
        _ => parse_body(plain, size)?,
    })
}

/// JSON as JSON, and anything else as text.
pub fn parse_body(body: &[u8], size: Size) -> Result<Value, TooLarge> {
    size.admit(body)?;
    Ok(serde_json::from_slice(body).unwrap_or_else(|error| {
        if error.to_string().starts_with("recursion limit exceeded") {
            json!("(JSON that is nested 128 levels deep or more, which is not read)")
        } else {
            json!(String::from_utf8_lossy(body))
        }
    }))
}

pub fn response(head: &http::response::Parts, body: Value) -> Response {
    Response { status: head.status.as_u16(), headers: shareable_headers(&head.headers), body }
}

/// The headers of a reply, less those in which a proxy may hand out a credential.
fn shareable_headers(headers: &HeaderMap) -> BTreeMap<String, Vec<String>> {
    let mut shareable = BTreeMap::<_, Vec<_>>::new();
    for (name, value) in headers {
        let is_secret =
            ["cookie", "auth", "token", "key"].iter().any(|word| name.as_str().contains(word));
        let value =
            if is_secret { WITHHELD.into() } else { String::from_utf8_lossy(value.as_bytes()) };
        shareable.entry(name.to_string()).or_default().push(value.into_owned());
    }
    shareable
}

#[cfg(test)]
mod tests {
    use std::io::Write as _;

    use flate2::Compression;
    use flate2::write::GzEncoder;
    use http::HeaderValue;

    use super::*;

    fn read(content_type: &'static str, encoding: &'static str, bytes: &[u8]) -> Value {
        let headers = [(CONTENT_TYPE, content_type), (CONTENT_ENCODING, encoding)];
        let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
        body(&HeaderMap::from_iter(headers), bytes, Size::OBJECTS).unwrap_or(json!("too large"))
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn compressed_yaml_is_read() {
        assert_eq!(read("application/yaml", "gzip", &gzip(b"k: '1'")), json!({"k": "1"}));
    }

    #[test]
    fn a_body_that_is_not_what_it_claims_stays_text() {
        assert_eq!(read("application/json", "gzip", b"{}"), "{}");
        assert_eq!(read(protobuf::MEDIA_TYPE, "", b"{}"), "{}");
        assert_eq!(read("application/json", "", b"k: 1"), "k: 1");
    }

    #[test]
    fn inflation_is_bounded() {
        let bomb = gzip(&vec![0; Size::OBJECTS.bytes() + 1]);
        assert_eq!(read("application/json", "gzip", &bomb), "too large");
    }
}
