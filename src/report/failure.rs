//! What went wrong in a check, for someone who has never seen the check.

use diffy::Line;
use serde_json::Value;

use super::transcript::claim;
use crate::model::pattern::Relation;
use crate::model::{Action, CheckResult, Expectation, Step};
use crate::system::words::seconds;

/// The most of one body that is quoted. `results.json` has the rest.
const BODY_WIDTH: usize = 1200;

/// The most lines of a message, of a diff and of an exchange that are shown.
const MOST_LINES: usize = 60;

/// Lines in the manner of a diff: `-` marks what was expected, and `+` what came.
pub fn explain_failure(check: &CheckResult) -> Vec<String> {
    explain_briefly(check, usize::MAX)
}

/// The same in about `room` lines, which the diff and the exchange share.
pub fn explain_briefly(check: &CheckResult, room: usize) -> Vec<String> {
    let cut = |lines| cut(lines, MOST_LINES.min(room / 2));
    let Some(missed) = &check.missed else {
        return cut(check.message.iter().flat_map(|it| it.lines()).map(String::from).collect());
    };
    let waited = missed.waited_ms.map(|waited| format!(", still after {}", seconds(waited)));
    let reason = check.reason().map(|it| format!("Reason: {}", brief(it, BODY_WIDTH)));
    let mut lines = Vec::from_iter(reason);
    lines.push(format!(
        "@@ {}{} (- expected, + actual)",
        missed.subject,
        waited.unwrap_or_default()
    ));
    // A file may have come from anywhere, and a diff takes quadratic time.
    lines.extend(cut(diff(&missed.clone().abridged())));
    lines.push(String::new());
    lines.extend(cut(quote(&check.evidence.steps(), missed.about)));
    lines
}

/// A server's words on one line of at most `width` columns.
pub fn brief(text: &str, width: usize) -> String {
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    console::truncate_str(&words, width, "…").into_owned()
}

fn cut(lines: Vec<String>, most: usize) -> Vec<String> {
    let more = lines.len().saturating_sub(most);
    let more = (more > 0).then(|| format!("  … {more} more lines are cut here. See results.json."));
    let narrow = |line: &String| console::truncate_str(line, BODY_WIDTH + 2, "…").into_owned();
    lines.iter().take(most).map(narrow).chain(more).collect()
}

fn diff(missed: &Expectation) -> Vec<String> {
    let actual =
        missed.actual.as_ref().map_or("(absent)".to_owned(), |actual| format!("{actual:#}"));
    if missed.relation != Relation::Is {
        let expected = format!("- {}", claim(missed));
        let actual = actual.lines().map(|line| format!("+ {line}"));
        return [expected].into_iter().chain(actual).collect();
    }

    let (expected, actual) = (format!("{:#}\n", missed.expected), format!("{actual}\n"));
    if expected == actual {
        return vec!["  They differ only in what is withheld or not recorded.".to_owned()];
    }
    let line = |line: &Line<str>| match line {
        Line::Delete(text) => format!("- {}", text.trim_end()),
        Line::Insert(text) => format!("+ {}", text.trim_end()),
        Line::Context(text) => format!("  {}", text.trim_end()),
    };
    let patch = diffy::create_patch(&expected, &actual);
    let hunks = patch.hunks().iter().map(|hunk| Vec::from_iter(hunk.lines().iter().map(line)));
    hunks.collect::<Vec<_>>().join(&"  …".to_owned())
}

/// The step that a value came from, in full.
fn quote(evidence: &[Step], index: usize) -> Vec<String> {
    let body = |mark: &str, body: &Value| format!("{mark} {}", fit(body));
    match evidence.get(index).map(|step| &step.action) {
        Some(Action::Http { request, response }) => {
            let mut lines = vec![format!("> {} {}", request.method, request.uri)];
            lines.extend(request.content_type.iter().map(|kind| format!("> Content-Type: {kind}")));
            lines.extend(request.body.iter().map(|sent| body(">", sent)));
            let Some(response) = response else {
                return [lines, vec!["< no whole reply".into()]].concat();
            };
            lines.push(format!("< {}", response.status));
            lines.extend(response.warnings().map(|warning| format!("< Warning: {}", warning.text)));
            lines.extend((!response.body.is_null()).then(|| body("<", &response.body)));
            lines
        }
        Some(Action::WatchEvent { watch, event }) => {
            let request = if *watch < index { quote(evidence, *watch) } else { Vec::new() };
            [request, vec![body("<", event)]].concat()
        }
        Some(Action::Etcd { operation, result }) => {
            vec![format!("> etcd {operation}"), body("<", result)]
        }
        Some(Action::Command { command, input, result }) => {
            let input = input.iter().map(|input| body(">", input));
            [format!("> {command}")].into_iter().chain(input).chain([body("<", result)]).collect()
        }
        _ => Vec::new(),
    }
}

/// A body as JSON. If that is too long, `managedFields` goes first: it is often most of it.
fn fit(body: &Value) -> String {
    fn without_managed_fields(value: &Value) -> Value {
        let field = |(key, value): (&String, &Value)| match key.as_str() {
            "managedFields" => (key.clone(), "…".into()),
            _ => (key.clone(), without_managed_fields(value)),
        };
        match value {
            Value::Object(fields) => fields.iter().map(field).collect(),
            Value::Array(items) => items.iter().map(without_managed_fields).collect(),
            scalar => scalar.clone(),
        }
    }
    match body.to_string() {
        whole if whole.len() <= BODY_WIDTH => whole,
        _ => without_managed_fields(body).to_string(),
    }
}
