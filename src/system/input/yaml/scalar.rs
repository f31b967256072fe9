//! What a scalar means to kubectl, whose types are nearly those of YAML 1.1.

use std::borrow::Cow;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Number, Value};
use serde_saphyr::granit_parser::{ScalarStyle, Tag};

/// The error is the cause.
pub fn value(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, &'static str> {
    let Some(tag) = tag else {
        return if style == ScalarStyle::Plain { plain(text) } else { Ok(text.into()) };
    };
    let value = match standard_name(tag).as_deref() {
        Some("null") => Some(plain(text)?).filter(Value::is_null),
        Some("bool") => Some(plain(text)?).filter(Value::is_boolean),
        Some("int") => Some(plain(text)?).filter(|it| it.is_i64() || it.is_u64()),
        Some("float") => plain(text)?.as_f64().map(Value::from),
        Some("binary") => {
            let bytes = BASE64_STANDARD.decode(text.replace('\n', "")).ok();
            let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
            Some(text.ok_or("`!!binary` takes UTF-8 text in base64")?.into())
        }
        _ => Some(text.into()),
    };
    value.ok_or("this value is not what its tag says")
}

/// `int`, for `!!int`.
pub fn standard_name(tag: &Tag) -> Option<Cow<'_, str>> {
    tag.suffix_in_namespace("tag:yaml.org,2002:")
}

/// A key has a type as any scalar does, and is then written out, so `on` becomes `"true"`.
pub fn key(key: Value) -> Result<String, &'static str> {
    match key {
        Value::String(text) => Ok(text),
        Value::Bool(_) => Ok(key.to_string()),
        Value::Number(number) if number.is_i64() => Ok(number.to_string()),
        Value::Number(number) => float_key(&number).ok_or("this key is too large; quote it"),
        Value::Null => Err("a key cannot be null; quote it"),
        _ => Err("a key cannot be a map or a list; is this a template that was not rendered?"),
    }
}

/// Makes each number what the server receives. kubectl sends `1.0` as `1`, and takes an integer
/// beyond 63 bits for a float.
pub fn settle_numbers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(settle_numbers),
        Value::Object(fields) => fields.values_mut().for_each(settle_numbers),
        _ if value.is_i64() => {}
        _ => {
            if let Some(float) = value.as_f64() {
                *value = float.to_string().parse::<i64>().map_or(float.into(), Value::from);
            }
        }
    }
}

fn plain(text: &str) -> Result<Value, &'static str> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            true.into()
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            false.into()
        }
        _ if matches!(text, ".nan" | ".NaN" | ".NAN")
            || matches!(unsigned(text), ".inf" | ".Inf" | ".INF") =>
        {
            return Err("JSON has no infinity and no NaN; quote this");
        }
        _ => number(text).map_or_else(|| text.into(), Value::Number),
    })
}

fn number(text: &str) -> Option<Number> {
    let is_digit = |it: char| it.is_ascii_digit();
    let may_be_one = match text.chars().next()? {
        // Only here must an underscore stand between two digits.
        '.' => text
            .match_indices('_')
            .all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit)),
        first => is_digit(first) || matches!(first, '+' | '-'),
    };
    let text = may_be_one.then(|| text.replace('_', "").to_ascii_lowercase())?;
    integer(&text).or_else(|| Number::from_f64(text.parse().ok()?))
}

fn integer(text: &str) -> Option<Number> {
    let (sign, digits) = text.split_at(text.len() - unsigned(text).len());
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0o", rest)) => (8, rest),
        Some(("0b", rest)) => (2, rest),
        _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    // kubectl takes `0b-1` for -1, and `0x-1` for text.
    if radix != 2 && unsigned(digits) != digits {
        return None;
    }
    let text = format!("{sign}{digits}");
    let large = || u64::from_str_radix(&text, radix).ok().filter(|_| sign.is_empty());
    i64::from_str_radix(&text, radix).ok().map(Number::from).or_else(|| large().map(Number::from))
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// As Go's `%g` writes a float of 32 bits.
fn float_key(number: &Number) -> Option<String> {
    let float = number.as_f64().filter(|_| number.is_f64())? as f32;
    let scientific = format!("{float:e}");
    let (digits, exponent) = scientific.split_once('e')?;
    Some(match exponent.parse::<i32>().ok()? {
        -4..6 => float.to_string(),
        exponent => format!("{digits}e{exponent:+03}"),
    })
}
