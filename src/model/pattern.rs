//! What an expectation can ask of a value.
//!
//! Patterns are data, not closures, so that a report can show them. Any serializable value is the
//! pattern "exactly this". Only [`absent`] accepts a value that is not there.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A relation and its right-hand side.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub relation: Relation,
    pub operand: Value,
}

/// How a value must relate to the operand. The names read as the verb of a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    #[strum(to_string = "is")]
    Is,
    #[strum(to_string = "is not")]
    IsNot,
    #[strum(to_string = "is absent")]
    Absent,
    #[strum(to_string = "is present")]
    Present,
    #[strum(to_string = "is one of")]
    OneOf,
    #[strum(to_string = "is, in any order,")]
    AnyOrder,
    #[strum(to_string = "includes")]
    Includes,
    #[strum(to_string = "is at least")]
    AtLeast,
    #[strum(to_string = "is within")]
    Within,
}

impl<T: Serialize> From<T> for Pattern {
    fn from(value: T) -> Self {
        Self::new(Relation::Is, value)
    }
}

/// Anything but `value`.
pub fn not(value: impl Serialize) -> Pattern {
    Pattern::new(Relation::IsNot, value)
}

/// No such field. `null` is a value, and does not match.
pub fn absent() -> Pattern {
    Pattern::new(Relation::Absent, ())
}

/// Anything but `null` or an empty string.
pub fn present() -> Pattern {
    Pattern::new(Relation::Present, ())
}

/// Any of several legal answers.
pub fn one_of<T: Serialize>(answers: impl IntoIterator<Item = T>) -> Pattern {
    Pattern::new(Relation::OneOf, Vec::from_iter(answers))
}

/// An array of exactly these items.
pub fn any_order<T: Serialize>(items: impl IntoIterator<Item = T>) -> Pattern {
    Pattern::new(Relation::AnyOrder, Vec::from_iter(items))
}

/// A string that contains `part`, an object with at least its fields, or an array with such an
/// item.
pub fn including(part: impl Serialize) -> Pattern {
    Pattern::new(Relation::Includes, part)
}

/// A number no less than `low`.
pub fn at_least(low: impl Serialize) -> Pattern {
    Pattern::new(Relation::AtLeast, low)
}

/// A number from `low` to `high`.
pub fn within<T: Serialize>(low: T, high: T) -> Pattern {
    Pattern::new(Relation::Within, [low, high])
}

impl Pattern {
    fn new(relation: Relation, operand: impl Serialize) -> Self {
        Self { relation, operand: json!(operand) }
    }

    pub fn accepts(&self, actual: Option<&Value>) -> bool {
        let Some(actual) = actual else { return self.relation == Relation::Absent };
        let operand = &self.operand;
        match self.relation {
            Relation::Is => actual == operand,
            Relation::IsNot => actual != operand && same_type(actual, operand),
            Relation::Absent => false,
            Relation::Present => !actual.is_null() && actual != "",
            Relation::OneOf => operand.as_array().is_some_and(|answers| answers.contains(actual)),
            Relation::AnyOrder => {
                sorted(actual).is_some_and(|items| Some(items) == sorted(operand))
            }
            Relation::Includes => includes(actual, operand),
            Relation::AtLeast => in_order(operand, actual),
            Relation::Within => in_order(&operand[0], actual) && in_order(actual, &operand[1]),
        }
    }
}

fn same_type(a: &Value, b: &Value) -> bool {
    std::mem::discriminant(a) == std::mem::discriminant(b)
}

fn in_order(low: &Value, high: &Value) -> bool {
    low.as_f64().zip(high.as_f64()).is_some_and(|(low, high)| low <= high)
}

fn sorted(array: &Value) -> Option<Vec<String>> {
    let mut items: Vec<_> = array.as_array()?.iter().map(Value::to_string).collect();
    items.sort();
    Some(items)
}

fn includes(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::String(whole), Value::String(part)) => whole.contains(part),
        (Value::Array(items), _) => items.iter().any(|item| has_fields(item, part)),
        (Value::Object(_), Value::Object(_)) => has_fields(whole, part),
        _ => false,
    }
}

fn has_fields(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => part
            .iter()
            .all(|(key, part)| whole.get(key).is_some_and(|whole| has_fields(whole, part))),
        _ => whole == part,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_splits(pattern: impl Into<Pattern>, accepted: Value, rejected: Value) {
        let pattern = pattern.into();
        for value in accepted.as_array().unwrap() {
            assert!(pattern.accepts(Some(value)), "{pattern:?} should accept {value}");
        }
        for value in rejected.as_array().unwrap() {
            assert!(!pattern.accepts(Some(value)), "{pattern:?} should reject {value}");
        }
        assert_eq!(pattern.accepts(None), pattern.relation == Relation::Absent);
    }

    #[test]
    fn equality() {
        assert_splits(3, json!([3]), json!([4, "3", null, [3]]));
        assert_splits(not("7"), json!(["8"]), json!(["7", 7, null]));
        assert_splits(one_of([200, 202]), json!([200, 202]), json!([201, [200, 202]]));
    }

    #[test]
    fn presence() {
        assert_splits(absent(), json!([]), json!([null, "", 0, {}]));
        assert_splits(present(), json!(["x", 0, false]), json!([null, ""]));
    }

    #[test]
    fn any_order_counts_repeats() {
        assert_splits(
            any_order([1, 2]),
            json!([[1, 2], [2, 1]]),
            json!([[1], [1, 2, 2], [1, 3], 1]),
        );
    }

    #[test]
    fn inclusion() {
        assert_splits(including("b"), json!(["abc", ["a", "b"]]), json!(["ac", ["abc"], [], 1]));
        assert_splits(
            including(json!({"a": {"b": 1}})),
            json!([{"a": {"b": 1, "c": 2}, "d": 3}, [{}, {"a": {"b": 1}}]]),
            json!([{"a": {"b": 2}}, {"a": {}}, {}, [{}], "a"]),
        );
    }

    #[test]
    fn ranges() {
        assert_splits(at_least(2), json!([2, 2.5]), json!([1, "2", null]));
        assert_splits(within(2, 4), json!([2, 4]), json!([1.9, 5, "3"]));
    }
}
