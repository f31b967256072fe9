//! A check's steps, in a form that thousands of checks can keep.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::model::{CheckResult, Step};
use crate::system::spool::{Spool, Spooled};

/// The steps of one check. Either form is a list of steps in a results file.
#[derive(Clone, Debug)]
pub enum Evidence {
    Steps(Vec<Step>),
    /// On disk, to save memory.
    Packed(Packed),
}

#[derive(Clone, Debug)]
pub struct Packed {
    spool: Spool,
    steps: Spooled,
    transcript: OnceLock<Spooled>,
}

impl Packed {
    /// The lines that `render` gave when it was first asked. Each of the reports needs them.
    pub fn transcript(&self, render: impl FnOnce() -> Vec<String>) -> Vec<String> {
        unpack(self.transcript.get_or_init(|| pack(&render(), &self.spool)))
    }
}

impl Evidence {
    pub fn steps(&self) -> Cow<'_, [Step]> {
        match self {
            Self::Steps(steps) => Cow::Borrowed(steps),
            Self::Packed(packed) => unpack(&packed.steps),
        }
    }
}

impl CheckResult {
    pub fn packed(self, spool: &Spool) -> Self {
        let steps = pack(&self.evidence, spool);
        let packed = Packed { spool: spool.clone(), steps, transcript: OnceLock::new() };
        Self { evidence: Evidence::Packed(packed), ..self }
    }
}

fn pack(data: &impl Serialize, spool: &Spool) -> Spooled {
    spool.put(serde_json::to_string(data).expect("it is plain data"))
}

fn unpack<T: DeserializeOwned>(json: &Spooled) -> T {
    serde_json::from_str(&json.text()).expect("it was packed from this type")
}

impl Serialize for Evidence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Steps(steps) => steps.serialize(serializer),
            Self::Packed(Packed { steps, .. }) => {
                RawValue::from_string(steps.text()).map_err(S::Error::custom)?.serialize(serializer)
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
    use crate::model::{Outcome, Results};

    #[test]
    fn packing_changes_nothing_that_is_read_or_written() {
        let steps = json!([{"atMs": 7, "phase": "experiment", "type": "note", "text": "é \"\n"}]);
        let mut check = Results::of_one("gc::a", Outcome::Pass).checks.remove(0);
        check.evidence = serde_json::from_value(steps.clone()).unwrap();

        let packed = check.clone().packed(&Spool::default());

        assert!(matches!(packed.evidence, Evidence::Packed(_)));
        assert_eq!(json!(packed.evidence.steps()), steps);
        assert_eq!(serde_json::to_string(&packed).unwrap(), serde_json::to_string(&check).unwrap());
    }
}
