//! Opening a results file, which may be cut short, from a later kubesem, or something else
//! entirely.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use serde::de::{DeserializeOwned, Error as _, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::model::{CheckResult, Results, SCHEMA_VERSION};
use crate::system::input;
use crate::system::input::Limit;
use crate::system::json::{has_more_values, weight};
use crate::system::usage::usage;

const LIMIT: Limit = Limit { of: "a results file", mebibytes: 256 };
const MOST_VALUES_OF_A_CHECK: usize = 1_000_000;
/// The memory that all the answers may take. Unlike evidence, they are not packed.
const MEMORY_FOR_ANSWERS: usize = 256 << 20;

/// What every version of the format has.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    schema_version: u64,
}

/// Reads a results file. Every error is the user's to fix, and says how.
pub fn read(path: &Path) -> Result<Results> {
    let name = path.display();
    if path.is_dir() {
        return Err(usage!("{name} is a folder; name the results.json that is in it"));
    }
    parse(&input::text(path, LIMIT)?).map_err(|problem| usage!("{name} {problem}"))
}

fn parse(json: &str) -> Result<Results, String> {
    let no_results = |why: &str| {
        format!("is not a results file ({why}); give the results.json that `kubesem run` writes")
    };
    // Check the syntax first. That takes no memory, however large the file is.
    serde_json::from_str::<IgnoredAny>(json).map_err(|error| {
        if error.is_eof() {
            format!("is cut short after {} bytes; copy it again, or repeat the run", json.len())
        } else {
            no_results(&format!("it is not JSON: {error}"))
        }
    })?;
    match serde_json::from_str::<Header>(json).map(|header| header.schema_version) {
        Err(_) => Err(no_results("it has no schemaVersion")),
        Ok(version) if version > SCHEMA_VERSION.into() => Err(format!(
            "has schemaVersion {version}, and this kubesem reads up to {SCHEMA_VERSION}; \
             use a newer kubesem"
        )),
        Ok(_) => serde_json::from_str(json).map_err(|error| {
            no_results(&error.to_string().replace("recursion limit", "the limit of 128 levels is"))
        }),
    }
}

/// Reads checks one at a time, and packs each before the next is built.
pub fn checks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<CheckResult>, D::Error> {
    deserializer.deserialize_seq(Checks)
}

struct Checks;

impl<'de> Visitor<'de> for Checks {
    type Value = Vec<CheckResult>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of checks")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let (mut checks, mut total_weight) = (Vec::new(), 0);
        while let Some(text) = list.next_element::<Box<RawValue>>()? {
            if has_more_values(text.get().as_bytes(), MOST_VALUES_OF_A_CHECK) {
                let limit = format!("the limit of {MOST_VALUES_OF_A_CHECK} values");
                return Err(A::Error::custom(format!("a check is beyond {limit}")));
            }
            let check: CheckResult = serde_json::from_str(text.get()).map_err(A::Error::custom)?;
            total_weight += weight(&json!([check.missed, check.observations]));
            if total_weight > MEMORY_FOR_ANSWERS {
                let limit = format!("the limit of {} MiB of memory", MEMORY_FOR_ANSWERS >> 20);
                return Err(A::Error::custom(format!("its answers are beyond {limit}")));
            }
            checks.push(check.packed());
        }
        Ok(checks)
    }
}

/// Reads a name, or `None` if it is one that only a later kubesem knows.
pub fn if_known<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(deserializer)?).ok())
}

/// Reads a list of names, less those that only a later kubesem knows.
pub fn those_known<'de, D, T, C>(deserializer: D) -> Result<C, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
    C: FromIterator<T> + IntoIterator<Item = T>,
{
    let names = Vec::<Value>::deserialize(deserializer)?;
    Ok(names.into_iter().filter_map(|name| serde_json::from_value(name).ok()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_a_file_of_version_1_is_passed_over() {
        let stored = include_str!("../../../tests/stored/results-1.json");
        let again = serde_json::to_value(parse(stored).unwrap()).unwrap();
        let changes = json_patch::diff(&serde_json::from_str(stored).unwrap(), &again).0;
        let losses: Vec<_> =
            changes.iter().filter(|it| !matches!(it, json_patch::PatchOperation::Add(_))).collect();
        assert!(losses.is_empty(), "{losses:?}");
    }
}
