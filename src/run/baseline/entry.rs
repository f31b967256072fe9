//! One entry of a baseline, as it is read from the file.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexSet;
use serde::Deserialize;
use toml::Spanned;

use crate::model::Prefix;
use crate::model::Range;
use crate::system::input::fault;

/// Some checks that are expected to go wrong, and why.
pub struct Entry {
    pub check: Prefix,
    pub reason: String,
    /// The wrong answers that it excuses. If there are none, it excuses any.
    pub answers: IndexSet<String>,
    pub link: Option<String>,
    pub releases: Range,
    /// Whether its checks may also pass.
    pub flaky: bool,
    pub line: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    known: Vec<Written>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an entry under a [[known]] heading")]
struct Written {
    check: Spanned<String>,
    reason: Spanned<String>,
    answer: Option<Spanned<toml::Value>>,
    link: Option<Spanned<String>>,
    kubernetes: Option<Spanned<toml::Value>>,
    #[serde(default)]
    flaky: bool,
}

impl Entry {
    /// The entries in `text`, which was read from `path`.
    pub fn all_in(path: &Path, text: &str) -> Result<Vec<Self>> {
        let breaks: Vec<_> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line_at = |offset: usize| 1 + breaks.partition_point(|it| *it < offset);
        let at = |offset: usize, cause: &str| fault(path, line_at(offset), cause);
        let file: File = toml::from_str(text).map_err(|error| {
            let cause = error.message().trim().replace('\n', "; ");
            let form = "a baseline is TOML, with a `check` and a `reason` under each [[known]]";
            at(error.span().map_or(0, |span| span.start), &format!("{cause} ({form})"))
        })?;

        let entry = |Written { check, reason, answer, link, kubernetes, flaky }| {
            if reason.get_ref().trim().is_empty() {
                return Err(at(
                    reason.span().start,
                    "the reason is empty; say why this is expected",
                ));
            }
            let is_a_link = |link: &str| url::Url::parse(link).is_ok_and(|url| url.has_host());
            if let Some(link) = link.as_ref().filter(|link| !is_a_link(link.get_ref().trim())) {
                return Err(at(link.span().start, "the link must be a URL, such as https://..."));
            }
            let releases = kubernetes.map(|written| {
                // As a number, 1.30 would be 1.3.
                let quoted = written.get_ref().as_str();
                let range =
                    quoted.ok_or_else(|| r#"put the releases in quotes, as in "1.30""#.into());
                range.and_then(str::parse).map_err(|cause: String| at(written.span().start, &cause))
            });
            let answers = answer.map(|written| {
                let cause =
                    r#"the answer must be a string or a list of some, as in "the status was 400""#;
                strings(written.get_ref()).ok_or_else(|| at(written.span().start, cause))
            });
            let Ok(prefix) = check.get_ref().parse();
            Ok(Self {
                check: prefix,
                reason: reason.get_ref().split_whitespace().collect::<Vec<_>>().join(" "),
                answers: answers.transpose()?.unwrap_or_default(),
                link: link.map(|link| link.get_ref().trim().to_owned()),
                releases: releases.transpose()?.unwrap_or_else(Range::all),
                flaky,
                line: line_at(check.span().start),
            })
        };
        file.known.into_iter().map(entry).collect()
    }

    /// Whether it covers whichever samples or scenarios are given, and so perhaps some that a run did not have.
    pub fn is_about_any_sample(&self) -> bool {
        matches!(
            self.check.as_str(),
            "scenario" | "sample" | "sample::objects" | "sample::definitions" | "@samples"
        )
    }

    /// A check that gave no answer contradicts no entry.
    pub fn expects(&self, answer: Option<&str>) -> bool {
        self.answers.is_empty() || answer.is_none_or(|answer| self.answers.contains(answer))
    }
}

/// One string or several, none of them empty.
fn strings(value: &toml::Value) -> Option<IndexSet<String>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let string = |item: &toml::Value| Some(item.as_str()?.to_owned()).filter(|it| !it.is_empty());
    items.iter().map(string).collect::<Option<IndexSet<_>>>().filter(|it| !it.is_empty())
}
