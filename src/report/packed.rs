//! A check's steps, in a form that thousands of checks can keep.

use std::borrow::Cow;
use std::io::{self, Write as _};

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::transcript::transcript;
use super::{CheckResult, Step};

/// The steps of one check. Either form is a list of steps in a results file.
#[derive(Clone, Debug)]
pub enum Evidence {
    Steps(Vec<Step>),
    /// In a small part of the memory, and with what every report wants of them.
    Packed {
        json: Deflated,
        transcript: Vec<String>,
    },
}

/// Compressed text.
#[derive(Clone, Debug)]
pub struct Deflated(Box<[u8]>);

impl Deflated {
    fn json_of(steps: &[Step]) -> io::Result<Self> {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&serde_json::to_vec(steps)?)?;
        Ok(Self(encoder.finish()?.into()))
    }

    fn text(&self) -> String {
        io::read_to_string(DeflateDecoder::new(&*self.0)).expect("it was made from text")
    }
}

impl Evidence {
    pub fn steps(&self) -> Cow<'_, [Step]> {
        match self {
            Self::Steps(steps) => Cow::Borrowed(steps),
            // Only what is nested too deeply for a results file fails to read back.
            Self::Packed { json, .. } => serde_json::from_str(&json.text()).unwrap_or_default(),
        }
    }
}

impl CheckResult {
    /// Packs the evidence, unless the check missed something: then it is going to be read.
    pub fn packed(self) -> Self {
        if self.missed.is_some() {
            return self;
        }
        let Ok(json) = Deflated::json_of(&self.evidence.steps()) else { return self };
        Self { evidence: Evidence::Packed { json, transcript: transcript(&self) }, ..self }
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
    use serde_json::json;

    use super::*;
    use crate::report::{Outcome, Results};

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
