//! The documents of a YAML or JSON file, read as kubectl reads them.
//!
//! No message quotes the file, which may hold a secret anywhere.

mod budget;
mod events;
mod json;
mod lines;
mod scalar;
mod tree;

use std::cmp;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

pub use self::budget::{SizeBudget, Weight};
pub use self::lines::Lines;
use self::tree::Builder;
use super::{fault, line_at};

/// A document that is not empty.
pub struct Document {
    pub line: usize,
    pub value: Value,
}

/// Why a text is refused.
struct Refusal {
    line: usize,
    cause: String,
    is_limit: bool,
}

impl Refusal {
    fn new(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into(), is_limit: false }
    }
}

/// The documents in `text`, which was read from `path`.
pub fn documents(path: &Path, text: &str) -> Result<Vec<Document>> {
    documents_within(path, text, &mut SizeBudget::default())
}

/// Like [`documents`], for one of several files that share the limits.
pub fn documents_within(path: &Path, text: &str, budget: &mut SizeBudget) -> Result<Vec<Document>> {
    let mut documents = parse(text, budget).map_err(|it| fault(path, it.line, it.cause))?;
    documents.retain(|document| !document.value.is_null());
    documents.iter_mut().for_each(|document| scalar::settle_numbers(&mut document.value));
    Ok(documents)
}

/// The first document, unless it is empty. That is all that kubectl reads of a kubeconfig.
pub fn first_document(path: &Path, text: &str) -> Result<Option<Value>> {
    let mut budget = SizeBudget::default();
    let first = Builder::new(text, &mut budget).and_then(|mut it| it.next_document());
    let first = first.map_err(|it| fault(path, it.line, it.cause))?;
    Ok(first.map(|document| document.value).filter(|value| !value.is_null()))
}

fn parse(text: &str, budget: &mut SizeBudget) -> Result<Vec<Document>, Refusal> {
    // JSON values may follow one another, as jq prints them, and in YAML they may not.
    match text.trim_start().starts_with(['{', '[']).then(|| json::check(text)) {
        None => yaml(text, budget),
        Some(Ok(())) => json::documents(text, budget),
        // If both parsers fail, report the one that got further, which is the likelier format.
        Some(Err(in_json)) => yaml(text, budget)
            .map_err(|in_yaml| cmp::max_by_key(in_yaml, in_json, |it| (it.is_limit, it.line))),
    }
}

/// kubectl cuts a file at each line that starts with `---`, and only then parses the parts.
fn yaml(text: &str, budget: &mut SizeBudget) -> Result<Vec<Document>, Refusal> {
    let text = text.replace("\r\n", "\n");
    let (mut documents, mut start, mut end, mut lines_before) = (Vec::new(), 0, 0, 0);
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let rest = line.strip_prefix("---").map(str::trim);
        if rest.is_some_and(|rest| !rest.is_empty() && !rest.starts_with('#')) {
            return Err(Refusal::new(number, "kubectl allows only a comment after `---`"));
        }
        // A separator that ends no part belongs to the next one.
        if rest.is_some() && start < end {
            documents.extend(part(&text[start..end], lines_before, budget)?);
            (start, lines_before) = (end + line.len(), number);
        }
        end += line.len();
    }
    documents.extend(part(&text[start..], lines_before, budget)?);
    Ok(documents)
}

fn part(
    text: &str,
    lines_before: usize,
    budget: &mut SizeBudget,
) -> Result<Option<Document>, Refusal> {
    const IGNORED: &str =
        "kubectl ignores this document; it needs `---` before it, and lines that end in LF or CRLF";
    let only_document = |mut builder: Builder<'_>| {
        let first = builder.next_document()?;
        builder.next_document()?.map_or(Ok(first), |second| Err(Refusal::new(second.line, IGNORED)))
    };
    match Builder::new(text, budget).and_then(only_document) {
        Ok(document) => Ok(document.map(|it| Document { line: lines_before + it.line, ..it })),
        Err(fault) => Err(Refusal { line: lines_before + fault.line, ..fault }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> Result<Vec<(usize, Value)>, String> {
        let documents = documents("f".as_ref(), text).map_err(|error| error.to_string())?;
        Ok(documents.into_iter().map(|it| (it.line, it.value)).collect())
    }

    #[test]
    fn documents_come_with_their_lines_and_without_the_empty_ones() {
        let expected = Ok(vec![(3, json!({"a": 1})), (7, json!({"b": 2}))]);
        assert_eq!(read("# c\r\n---\r\na: 1\r\n---\r\n# none\r\n---\r\nb: 2\r\n---\r\n"), expected);
        assert_eq!(read("\n\n{\n\t\"a\": 1\n}\n\n{\"b\": 2}"), expected);
    }

    #[test]
    fn the_first_document_is_read_whatever_follows_it() {
        for text in ["%YAML 1.1\n--- {a: [1]}\n---\nb: [", "{\n\t\"a\": [\n\t\t1\n\t]\n}\n"] {
            assert_eq!(first_document("f".as_ref(), text).unwrap(), Some(json!({"a": [1]})));
        }
    }

    #[test]
    fn a_fault_has_its_line_and_quotes_no_value() {
        for (text, start) in [
            ("a: 1\n---\ntoken: [sesame\n", "f:3: unclosed bracket"),
            ("{\n\"a\": \"sesame\"\n\"b\": 2}", "f:3: expected `,`"),
            ("{\"a\": 1}\n---\na: sesame\nb: c: d", "f:4: mapping values are not allowed"),
            ("{}\n{\"a\":\n 1e999}", "f:3: number out of range"),
            ("a: 1\nb: *sesame", "f:2: while parsing node, found unknown anchor"),
            ("a: 1\nb: !!int sesame", "f:2: this value is not what its tag says"),
            ("a: 1\nb: @sesame", "f:2: a value that starts with this character needs quotes"),
            ("a: 1\n--- sesame", "f:2: kubectl allows only a comment"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.starts_with(start) && !error.contains("sesame"), "{error}");
        }
    }
}
