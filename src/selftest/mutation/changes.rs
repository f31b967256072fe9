//! Small ways in which a value could have been different.

use serde_json::{Value, json};

/// Codes that real servers give, so that "any code at all" is seen to reject nothing.
const STATUSES: [u16; 7] = [500, 200, 201, 404, 409, 422, 400];

/// The most lines of a text that are tried one by one.
const LINES: usize = 64;

pub fn statuses() -> Vec<Value> {
    STATUSES.into_iter().map(Value::from).collect()
}

/// Other values of the same type.
pub fn variants(value: &Value) -> Vec<Value> {
    let mut variants = vec![scrambled(value, Direction::Up), scrambled(value, Direction::Down)];
    match value {
        Value::Null => variants.extend([json!("altered"), json!({})]),
        Value::Bool(_) => {}
        Value::Number(_) => {
            let number = value.as_f64().unwrap_or_default() as i64;
            variants.extend([0, number.saturating_mul(1000).max(1000)].map(Value::from));
        }
        Value::String(text) => variants.extend(of_text(text).into_iter().map(Value::from)),
        Value::Array(items) => variants.extend(of_items(items).into_iter().map(Value::from)),
        Value::Object(fields) => {
            let more = fields.clone().into_iter().chain([("altered".to_owned(), json!("altered"))]);
            variants.extend([more.collect(), json!({})]);
        }
    }
    variants.retain(|variant| variant != value);
    variants.dedup();
    variants
}

fn of_text(text: &str) -> Vec<String> {
    let opposite = match text {
        "True" => "False",
        "False" => "True",
        _ => "",
    };
    let mut variants = vec![opposite.to_owned(), "altered".to_owned(), format!("{text}{text}")];
    let lines: Vec<_> = text.lines().collect();
    if (2..=LINES).contains(&lines.len()) {
        variants.extend(of_items(&lines).into_iter().map(|lines| lines.join("\n")));
        variants.extend((0..lines.len()).flat_map(|at| {
            [Direction::Up, Direction::Down].map(|direction| {
                let line = direction.text(lines[at]);
                [&lines[..at], &[line.as_str()], &lines[at + 1..]].concat().join("\n")
            })
        }));
    }
    variants
}

/// With an item lost, repeated or out of its place.
fn of_items<'a, T: Clone + From<&'a str>>(items: &[T]) -> Vec<Vec<T>> {
    let (Some((first, tail)), Some((last, head))) = (items.split_first(), items.split_last())
    else {
        return vec![vec!["altered".into()], vec!["altered".into(); 3]];
    };
    let with = |item: &T| items.iter().chain([item]).cloned().collect();
    let reversed = items.iter().rev().cloned().collect();
    let thrice = [items; 3].concat();
    vec![head.to_vec(), tail.to_vec(), with(last), with(first), reversed, Vec::new(), thrice]
}

#[derive(Clone, Copy)]
enum Direction {
    Up,
    Down,
}

/// The same shape, with every leaf changed.
fn scrambled(value: &Value, direction: Direction) -> Value {
    match value {
        Value::Null => Value::Null,
        Value::Bool(truth) => json!(!truth),
        Value::Number(number) => match (number.as_i64(), direction) {
            (Some(whole), Direction::Up) => json!(whole.saturating_add(1)),
            (Some(whole), Direction::Down) => json!(whole.saturating_sub(1)),
            (None, Direction::Up) => json!(number.as_f64().map(|real| real * 2.0 + 1.0)),
            (None, Direction::Down) => json!(number.as_f64().map(|real| real / 2.0)),
        },
        Value::String(text) => json!(direction.text(text)),
        Value::Array(items) => items.iter().map(|item| scrambled(item, direction)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key.clone(), scrambled(field, direction))).collect()
        }
    }
}

impl Direction {
    /// A time stays a time, and a version a number, so that what parses it still can.
    fn text(self, text: &str) -> String {
        let hour = jiff::SignedDuration::from_hours(if matches!(self, Self::Up) { 1 } else { -1 });
        if let Ok(Ok(time)) = text.parse::<jiff::Timestamp>().map(|time| time.checked_add(hour)) {
            return time.to_string();
        }
        let digit = if matches!(self, Self::Up) { "9" } else { "1" };
        match text.replace(|c: char| c.is_ascii_digit(), digit) {
            changed if changed != text => changed,
            _ if matches!(self, Self::Up) => format!("{text}9"),
            _ => format!("0{text}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::mem::discriminant;

    use super::*;

    #[test]
    fn every_value_has_other_values_of_its_type() {
        let values = json!([true, 0, 1.5, "", "9", "a\nb", [], [1], {}, {"a": null}]);
        for value in values.as_array().unwrap() {
            let variants = variants(value);
            assert!(!variants.is_empty() && !variants.contains(value), "{value}");
            assert!(variants.iter().all(|it| discriminant(it) == discriminant(value)), "{value}");
        }
    }

    #[test]
    fn times_and_versions_keep_their_form() {
        let object = json!({"at": "2020-01-01T00:00:00Z", "version": "42"});
        assert_eq!(
            scrambled(&object, Direction::Down),
            json!({"at": "2019-12-31T23:00:00Z", "version": "11"})
        );
    }
}
