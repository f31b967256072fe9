//! A check's steps, in a form that thousands of checks can keep.

use std::borrow::Cow;
use std::io::{self, Write as _};
use std::sync::OnceLock;

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::json;
use serde_json::value::RawValue;

use crate::model::{CheckResult, Step};

/// The steps of one check. Either form is a list of steps in a results file.
#[derive(Clone, Debug)]
pub enum Evidence {
    Steps(Vec<Step>),
    /// Compressed, to save memory.
    Packed {
        json: Deflated,
        /// Kept for the reports, so that they need not each unpack the steps.
        transcript: OnceLock<Vec<String>>,
    },
}

/// Compressed text.
#[derive(Clone, Debug)]
pub struct Deflated {
    bytes: Box<[u8]>,
    text_length: usize,
}

impl Deflated {
    fn new(text: &[u8]) -> Self {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        let deflated = encoder.write_all(text).and_then(|()| encoder.finish());
        Self { bytes: deflated.expect("it writes to memory").into(), text_length: text.len() }
    }

    fn text(&self) -> String {
        io::read_to_string(DeflateDecoder::new(&*self.bytes)).expect("it was made from text")
    }
}

impl Evidence {
    /// The bytes that it takes in a results file.
    pub fn size(&self) -> usize {
        match self {
            Self::Steps(steps) => json!(steps).to_string().len(),
            Self::Packed { json, .. } => json.text_length,
        }
    }

    pub fn steps(&self) -> Cow<'_, [Step]> {
        match self {
            Self::Steps(steps) => Cow::Borrowed(steps),
            Self::Packed { json, .. } => {
                serde_json::from_str(&json.text()).expect("it was made from steps")
            }
        }
    }
}

impl CheckResult {
    pub fn packed(self) -> Self {
        let json = serde_json::to_vec(&self.evidence).expect("steps are plain data");
        let evidence = Evidence::Packed { json: Deflated::new(&json), transcript: OnceLock::new() };
        Self { evidence, ..self }
    }
}

impl Serialize for Evidence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Steps(steps) => steps.serialize(serializer),
            Self::Packed { json, .. } => {
                RawValue::from_string(json.text()).map_err(S::Error::custom)?.serialize(serializer)
            }
        }
    }
}

impl<'de> Deserialize<'de> for Evidence {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::Steps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Outcome, Results};

    #[test]
    fn packing_changes_nothing_that_is_read_or_written() {
        let steps = json!([{"atMs": 7, "phase": "experiment", "type": "note", "text": "é \"\n"}]);
        let mut check = Results::of_one("gc::a", Outcome::Pass).checks.remove(0);
        check.evidence = serde_json::from_value(steps.clone()).unwrap();

        let packed = check.clone().packed();

        assert!(matches!(packed.evidence, Evidence::Packed { .. }));
        assert_eq!(json!(packed.evidence.steps()), steps);
        assert_eq!(serde_json::to_string(&packed).unwrap(), serde_json::to_string(&check).unwrap());
    }
}
