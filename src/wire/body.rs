//! How much of an answer is read. Parsed JSON can take a hundred times the memory of its text, so
//! its values are counted too.

use std::fmt;

use anyhow::{Result, anyhow};
use bytes::Bytes;
use http_body_util::{BodyExt as _, LengthLimitError, Limited};
use tower::BoxError;

use crate::model::Route;
use crate::system::json;

/// The most that one reply or one watch event may hold.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    mebibytes: usize,
    values: usize,
}

/// A reply or a watch event is beyond its [`Size`].
#[derive(Debug, thiserror::Error)]
#[error("more than {0} in one piece, which is not read")]
pub struct TooLarge(pub Size);

impl Size {
    /// Several times what etcd stores as one object, and far more than any check's objects fill.
    pub const OBJECTS: Self = Self { mebibytes: 8, values: 50_000 };
    /// Their schemas are denser than any other object.
    const CRDS: Self = Self { values: 100_000, ..Self::OBJECTS };
    /// OpenAPI, discovery and metrics grow with the cluster, and few checks read them.
    pub const DOCUMENT: Self = Self { mebibytes: 32, values: 1_000_000 };

    pub fn of_reply_to(route: &Route) -> Self {
        match route.resource.as_str() {
            "" => Self::DOCUMENT,
            "customresourcedefinitions" => Self::CRDS,
            _ => Self::OBJECTS,
        }
    }

    pub const fn bytes(self) -> usize {
        self.mebibytes << 20
    }

    /// Refuses JSON with too many values, before any of them is built.
    pub fn admit(self, json: &[u8]) -> Result<(), TooLarge> {
        let is_json = matches!(json.trim_ascii_start().first(), Some(b'{' | b'['));
        let is_too_large = json.len() > self.bytes() || json::has_more_values(json, self.values);
        if is_json && is_too_large { Err(TooLarge(self)) } else { Ok(()) }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} MiB and {} values", self.mebibytes, self.values)
    }
}

/// Reads a body to its end, in bounded memory.
pub async fn read_body<B>(body: B) -> Result<Bytes>
where
    B: hyper::body::Body<Error: Into<BoxError>>,
{
    read_up_to(body, Size::DOCUMENT).await
}

pub async fn read_up_to<B>(body: B, size: Size) -> Result<Bytes>
where
    B: hyper::body::Body<Error: Into<BoxError>>,
{
    match Limited::new(body, size.bytes()).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(TooLarge(size).into()),
        Err(error) => Err(anyhow!("cannot read the body: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_counted_and_the_text_in_them_is_not() {
        let admits = |json: &str| Size { mebibytes: 1, values: 4 }.admit(json.as_bytes()).is_ok();
        assert!(admits(r#"{"a": [1, 2, "[,,\",{,,\\"]}"#) && admits("a, b, c, d, e, f"));
        assert!(!admits(r#"{"a": [1, 2, "\\", 4]}"#));
    }
}
