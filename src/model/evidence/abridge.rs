//! How much of a value is recorded. Whatever is left out says so, in its place.

use serde_json::{Map, Value, json};

use super::Expectation;
use crate::model::pattern::Relation;

const LONGEST_STRING: usize = 4 << 10;
const LARGEST_BODY: usize = 64 << 10;

/// A results file nests its values some levels deeper, and is read down to 128.
const DEEPEST: usize = 64;

/// The room for each side of an expectation, in bytes of text and [`COST_OF_A_VALUE`].
const ROOM: usize = 32 << 10;
const COST_OF_A_VALUE: usize = 32;

/// A body as it is recorded: whole, unless a part of it is too large to be worth reading.
pub fn abridged(value: &Value) -> Value {
    let shorter = excerpt(value, &mut { usize::MAX }, DEEPEST);
    match shorter.to_string().len() {
        size if size > LARGEST_BODY => omitted(size),
        _ => shorter,
    }
}

impl Expectation {
    /// The expectation with no more of its values than someone would read.
    pub fn abridged(mut self) -> Self {
        if fits(&self.expected) && self.actual.as_ref().is_none_or(fits) {
            return self;
        }
        // The start of two long lists would not show where they differ.
        if let (Relation::Is, false, Some(actual)) = (self.relation, self.held, &mut self.actual) {
            drop_common_parts(&mut self.expected, actual);
        }
        for value in [&mut self.expected].into_iter().chain(&mut self.actual) {
            *value = excerpt(value, &mut { ROOM }, DEEPEST);
        }
        self
    }
}

fn fits(value: &Value) -> bool {
    fn take(value: &Value, room: usize, depth: usize) -> Option<usize> {
        let (room, depth) = (room.checked_sub(COST_OF_A_VALUE)?, depth.checked_sub(1)?);
        match value {
            Value::String(text) if text.len() > LONGEST_STRING => None,
            Value::String(text) => room.checked_sub(text.len()),
            Value::Array(items) => items.iter().try_fold(room, |room, it| take(it, room, depth)),
            Value::Object(fields) => fields
                .iter()
                .try_fold(room, |room, (key, it)| take(it, room.checked_sub(key.len())?, depth)),
            _ => Some(room),
        }
    }
    take(value, ROOM, DEEPEST).is_some()
}

/// The start of `value`, for as long as there is `room`. A string is kept whole or not at all, since
/// half of a secret would not be known for one.
fn excerpt(value: &Value, room: &mut usize, depth: usize) -> Value {
    *room = room.saturating_sub(COST_OF_A_VALUE);
    let more = |count: usize| format!("({count} more, not recorded)");
    match value {
        Value::String(text) if text.len() > LONGEST_STRING => omitted(text.len()),
        Value::String(text) => {
            *room = room.saturating_sub(text.len());
            value.clone()
        }
        Value::Array(_) | Value::Object(_) if depth == 0 => json!("(nested too deeply to record)"),
        Value::Array(items) => {
            let next = |item| (*room > 0).then(|| excerpt(item, room, depth - 1));
            let mut kept: Vec<_> = items.iter().map_while(next).collect();
            kept.extend((kept.len() < items.len()).then(|| more(items.len() - kept.len()).into()));
            kept.into()
        }
        Value::Object(fields) => {
            let next = |(key, field): (&String, _)| {
                *room = room.checked_sub(key.len())?;
                Some((key.clone(), excerpt(field, room, depth - 1)))
            };
            let mut kept: Map<_, _> = fields.iter().map_while(next).collect();
            if kept.len() < fields.len() {
                kept.insert("…".to_owned(), more(fields.len() - kept.len()).into());
            }
            kept.into()
        }
        other => other.clone(),
    }
}

fn omitted(bytes: usize) -> Value {
    json!(format!("({} KiB, not recorded)", bytes >> 10))
}

/// Removes from both values the parts that are the same in each.
fn drop_common_parts(a: &mut Value, b: &mut Value) {
    let alike = |count: usize| json!(format!("({count} alike, not recorded)"));
    match (a, b) {
        (Value::Object(a), Value::Object(b)) => {
            let before = a.len();
            a.retain(|key, value| b.get(key) != Some(value) || b.remove(key).is_none());
            for (key, value) in a.iter_mut() {
                b.get_mut(key).into_iter().for_each(|other| drop_common_parts(value, other));
            }
            let common = before - a.len();
            for fields in [a, b].into_iter().filter(|_| common > 0) {
                fields.insert("(the rest)".to_owned(), alike(common));
            }
        }
        (Value::Array(a), Value::Array(b)) => {
            let common = a.iter().zip(&*b).take_while(|(a, b)| a == b).count();
            if let (Some(a), Some(b)) = (a.get_mut(common), b.get_mut(common)) {
                drop_common_parts(a, b);
            }
            for items in [a, b].into_iter().filter(|_| common > 0) {
                items.splice(..common, [alike(common)]);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn missed(expected: Value, actual: Value) -> (Value, Value) {
        let (subject, relation, actual) = (String::new().into(), Relation::Is, Some(actual));
        let whole = Expectation {
            about: 0,
            subject,
            relation,
            expected,
            actual,
            held: false,
            waited_ms: None,
        };
        let Expectation { expected, actual, .. } = whole.abridged();
        (expected, actual.unwrap())
    }

    #[test]
    fn only_what_is_large_is_left_out() {
        let object = json!({"name": "a", "data": ["x".repeat(10 << 10)]});
        assert_eq!(abridged(&object), json!({"name": "a", "data": ["(10 KiB, not recorded)"]}));
        assert_eq!(abridged(&json!(vec![1; 40 << 10])), "(80 KiB, not recorded)");
    }

    #[test]
    fn what_is_recorded_can_be_read_back() {
        let deep = (0..127).fold(json!(1), |inner, _| json!([inner]));
        let in_a_file = json!({"checks": [{"evidence": [{"body": abridged(&deep)}]}]}).to_string();
        assert!(serde_json::from_str::<Value>(&in_a_file).is_ok());
    }

    #[test]
    fn a_small_miss_is_whole_and_a_large_one_shows_the_difference() {
        let list = |length: u32, last: &str| {
            let items = (0..length).map(Value::from).chain([json!({"a": 1, "b": last})]);
            json!({"kind": "List", "items": items.collect::<Vec<_>>()})
        };
        assert_eq!(missed(list(3, "x"), list(3, "y")), (list(3, "x"), list(3, "y")));

        let rest = "(1 alike, not recorded)";
        let told = |last| {
            let item = json!({"b": last, "(the rest)": rest});
            json!({"items": ["(5000 alike, not recorded)", item], "(the rest)": rest})
        };
        assert_eq!(missed(list(5000, "x"), list(5000, "y")), (told("x"), told("y")));
    }

    #[test]
    fn a_long_list_says_how_much_is_missing() {
        let (_, actual) = missed(json!([]), json!(vec![7; 5000]));
        assert_eq!(
            (&actual[1022], &actual[1023]),
            (&json!(7), &json!("(3977 more, not recorded)"))
        );
    }
}
