//! JSON values that follow one another.

use serde::de::IgnoredAny;
use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::{Document, Refusal, SizeBudget, Weight, line_at};

/// Whether `text` is JSON. Passing over a value takes no memory.
pub fn check(text: &str) -> Result<(), Refusal> {
    let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.try_for_each(|value| value.map(drop)).map_err(|error| fault(&error, 1))
}

pub fn documents(text: &str, budget: &mut SizeBudget) -> Result<Vec<Document>, Refusal> {
    let mut values = Deserializer::from_str(text).into_iter::<&RawValue>();
    let (mut documents, mut line, mut counted_to) = (Vec::new(), 1, 0);
    while let Some(json) = values.next() {
        let json = json.map_err(|error| fault(&error, 1))?.get();
        let start = values.byte_offset() - json.len();
        (line, counted_to) = (line - 1 + line_at(&text[counted_to..], start - counted_to), start);
        budget.spend(weigh(json), 0, line)?;
        let value = serde_json::from_str(json).map_err(|error| fault(&error, line))?;
        documents.push(Document { line, value });
    }
    Ok(documents)
}

/// What [`Weight::of`] would say of valid JSON, before it is built.
fn weigh(json: &str) -> Weight {
    let mut weight = Weight { values: 1, ..Weight::default() };
    let (mut depth, mut previous, mut is_quoted, mut is_escaped) = (0, b' ', false, false);
    for byte in json.bytes() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => (weight.bytes, is_escaped) = (weight.bytes + 1, byte == b'\\'),
            b' ' | b'\t' | b'\r' | b'\n' => continue,
            b',' => weight.values += 1,
            b'{' | b'[' => (depth, weight.levels) = (depth + 1, weight.levels.max(depth + 1)),
            b'}' | b']' => {
                // No comma follows the last value, if there is one.
                weight.values += usize::from(!matches!(previous, b'{' | b'['));
                depth -= 1;
            }
            _ => {}
        }
        previous = byte;
    }
    weight
}

/// The fault for an error in a text that starts at `first_line`.
fn fault(error: &serde_json::Error, first_line: usize) -> Refusal {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    Refusal::new(first_line - 1 + error.line(), cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_weighs_what_its_value_does() {
        let parts = |it: Weight| (it.values, it.bytes, it.levels);
        for json in ["7", "[ ]", r#"["[", "a,\"}\\"]"#, r#"{"a": [{}, [[1]], null], "": {"b": 2}}"#]
        {
            let built = Weight::of(&serde_json::from_str(json).unwrap());
            assert_eq!(parts(weigh(json)), parts(built), "{json}");
        }
    }
}
