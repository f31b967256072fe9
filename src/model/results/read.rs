//! Opening a results file, which may be cut short, from a later kubesem, or something else
//! entirely.

use std::fmt;
use std::fs::File;
use std::io::{BufReader, Seek as _};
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
use crate::system::spool::Spool;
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

/// Reads a results file, and leaves its evidence on disk. Every error says how to fix it.
pub fn read(path: &Path) -> Result<Results> {
    let name = path.display();
    if path.is_dir() {
        return Err(usage!("{name} is a folder; name the results.json that is in it"));
    }
    let file = input::copy(path, LIMIT)?;
    let problem = match parse::<Results>(&file) {
        Ok(results) if results.schema_version <= SCHEMA_VERSION => return Ok(results),
        Ok(results) => too_new(results.schema_version.into()),
        Err(error) => diagnose(&file, &error)?,
    };
    Err(usage!("{name} {problem}"))
}

fn parse<T: DeserializeOwned>(mut file: &File) -> serde_json::Result<T> {
    file.rewind().map_err(serde_json::Error::io)?;
    serde_json::from_reader(BufReader::new(file))
}

/// What is most wrong with a file. `first_error` may be only a sign of that.
fn diagnose(file: &File, first_error: &serde_json::Error) -> Result<String> {
    let no_results = |why: &str| {
        format!("is not a results file ({why}); give the results.json that `kubesem run` writes")
    };
    Ok(match parse::<IgnoredAny>(file) {
        Err(error) if error.is_eof() => {
            let length = file.metadata()?.len();
            format!("is cut short after {length} bytes; copy it again, or repeat the run")
        }
        Err(error) => no_results(&format!("it is not JSON: {error}")),
        Ok(_) => match parse::<Header>(file).map(|header| header.schema_version) {
            Err(_) => no_results("it has no schemaVersion"),
            Ok(version) if version > SCHEMA_VERSION.into() => too_new(version),
            Ok(_) => no_results(
                &first_error.to_string().replace("recursion limit", "the limit of 128 levels is"),
            ),
        },
    })
}

fn too_new(version: u64) -> String {
    format!(
        "has schemaVersion {version}, and this kubesem reads up to {SCHEMA_VERSION}; \
         use a newer kubesem"
    )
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
        let (spool, mut checks, mut total_weight) = (Spool::default(), Vec::new(), 0);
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
            checks.push(check.packed(&spool));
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
        let again = serde_json::to_value(serde_json::from_str::<Results>(stored).unwrap()).unwrap();
        let changes = json_patch::diff(&serde_json::from_str(stored).unwrap(), &again).0;
        let losses: Vec<_> =
            changes.iter().filter(|it| !matches!(it, json_patch::PatchOperation::Add(_))).collect();
        assert!(losses.is_empty(), "{losses:?}");
    }
}
