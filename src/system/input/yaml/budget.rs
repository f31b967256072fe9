//! How much may be built from a text. A tiny map takes a hundred times the memory of its text, and
//! aliases can stand for far more than that.

use serde_json::Value;

use super::Refusal;

const MOST_LEVELS: usize = 100;

/// How large a value is, with all that is in it.
#[derive(Clone, Copy, Default)]
pub struct Weight {
    /// Maps, lists and scalars. Keys do not count.
    pub values: usize,
    /// The length of its strings and keys.
    pub bytes: usize,
    /// How deep its maps and lists go.
    pub levels: usize,
}

impl Weight {
    pub fn of(value: &Value) -> Self {
        let holder = Self { values: 1, bytes: 0, levels: 1 };
        let add = |sum: Self, key: &str, inner: Self| Self {
            values: sum.values + inner.values,
            bytes: sum.bytes + key.len() + inner.bytes,
            levels: sum.levels.max(1 + inner.levels),
        };
        match value {
            Value::Array(items) => items.iter().fold(holder, |sum, it| add(sum, "", Self::of(it))),
            Value::Object(fields) => {
                fields.iter().fold(holder, |sum, (key, it)| add(sum, key, Self::of(it)))
            }
            scalar => Self { values: 1, bytes: scalar.as_str().map_or(0, str::len), levels: 0 },
        }
    }
}

/// What has been built so far, from one file or from several.
pub struct SizeBudget {
    values: usize,
    bytes: usize,
    most_values: usize,
    most_mebibytes: usize,
}

impl Default for SizeBudget {
    fn default() -> Self {
        Self::new(500_000, 32)
    }
}

impl SizeBudget {
    pub fn new(most_values: usize, most_mebibytes: usize) -> Self {
        Self { values: 0, bytes: 0, most_values, most_mebibytes }
    }

    /// Charges a value that is about to be built inside `depth` maps and lists.
    pub(super) fn spend(
        &mut self,
        weight: Weight,
        depth: usize,
        line: usize,
    ) -> Result<(), Refusal> {
        self.values += weight.values;
        self.bytes += weight.bytes;
        if depth + weight.levels > MOST_LEVELS {
            return Err(Refusal::too_deep(line));
        }
        let Self { values, bytes, most_values, most_mebibytes } = *self;
        if values > most_values || bytes > most_mebibytes << 20 {
            let cause = format!(
                "with this, and any aliases written out, the input is beyond the limit of \
                 {most_values} values or {most_mebibytes} MiB"
            );
            return Err(Refusal { line, cause, is_limit: true });
        }
        Ok(())
    }
}

impl Refusal {
    pub(super) fn too_deep(line: usize) -> Self {
        let cause = format!("this is nested beyond the limit of {MOST_LEVELS} levels");
        Self { line, cause, is_limit: true }
    }
}
