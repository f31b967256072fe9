//! Changing the text of a baseline, and losing none of its comments.

use std::collections::BTreeSet;
use std::mem;
use std::path::Path;

use anyhow::Result;
use indexmap::IndexSet;
use toml_edit::{Array, ArrayOfTables, Decor, DocumentMut, Item, RawString, Table, Value, value};

use crate::model::Range;
use crate::system::usage::usage;

const HEADING: &str = "\
# The checks that this server is expected to get wrong, for `kubesem run --baseline`.
# Each entry has a `check` and a `reason`, and may have `answer`, `link`, `kubernetes` and `flaky`.
";

/// A baseline that is being edited. Entries are known by their place in it.
pub struct Draft {
    entries: Vec<Table>,
    removed: BTreeSet<usize>,
    added: Vec<Table>,
    /// The comments and blank lines after the last entry.
    tail: String,
    has_crlf: bool,
}

/// An entry to add.
pub struct New {
    pub reason: String,
    pub answers: IndexSet<String>,
    pub releases: Range,
    /// It passed in some rounds of `--repeat`.
    pub is_flaky: bool,
}

impl Draft {
    pub fn new(path: &Path, text: &str) -> Result<Self> {
        let source = if text.trim().is_empty() { HEADING } else { &text.replace("\r\n", "\n") };
        let name = path.display();
        let mut document: DocumentMut =
            source.parse().map_err(|error| usage!("{name}: {error}"))?;
        let entries = match document.remove("known") {
            None => Vec::new(),
            Some(Item::ArrayOfTables(entries)) => entries.into_iter().collect(),
            Some(_) => {
                return Err(usage!("to have {name} updated, give each entry a [[known]] heading"));
            }
        };
        let tail = document.trailing().as_str().unwrap_or_default().to_owned();
        let has_crlf = text.contains("\r\n");
        Ok(Self { entries, removed: BTreeSet::new(), added: Vec::new(), tail, has_crlf })
    }

    /// Removes an entry. Its comments stay where it was: they may be about more than that one.
    pub fn remove(&mut self, place: usize) {
        self.removed.insert(place);
    }

    /// Gives a key of an entry a new value, and keeps the comments beside and in the old one.
    pub fn set(&mut self, place: usize, key: &str, new: impl Into<Value>) {
        let (entry, mut new) = (&mut self.entries[place], new.into());
        if let Some(old) = entry.get(key).and_then(Item::as_value) {
            *new.decor_mut() = old.decor().clone();
            let inside = lines(comments_inside(old));
            if let Some(mut key) = entry.key_mut(key).filter(|_| !inside.is_empty()) {
                let above = raw(key.leaf_decor().prefix()).to_owned();
                key.leaf_decor_mut().set_prefix(above + &inside);
            }
        }
        entry[key] = value(new);
    }

    pub fn pin(&mut self, place: usize, answers: &IndexSet<String>) {
        self.set(place, "answer", one_or_several(answers));
    }

    pub fn add(&mut self, check: &str, New { reason, answers, releases, is_flaky }: &New) {
        let mut entry = Table::from_iter([("check", check), ("reason", reason)]);
        if !answers.is_empty() {
            entry["answer"] = value(one_or_several(answers));
        }
        if *releases != Range::all() {
            entry["kubernetes"] = value(releases.to_string());
        }
        if *is_flaky {
            entry["flaky"] = value(true);
        }
        self.added.push(entry);
    }

    pub fn finish(self) -> String {
        let Self { entries, removed, added, mut tail, has_crlf } = self;
        // The comments of removed entries, on their way to whatever comes next.
        let (mut kept, mut orphans) = (ArrayOfTables::new(), String::new());
        for (place, mut entry) in entries.into_iter().enumerate() {
            if removed.contains(&place) {
                let comments = comments(&entry);
                orphans.extend((!comments.is_empty()).then(|| format!("\n{comments}")));
                continue;
            }
            if !orphans.is_empty() {
                let own = raw(entry.decor().prefix()).trim_start();
                let above = format!("{}\n{own}", mem::take(&mut orphans));
                entry.decor_mut().set_prefix(above);
            }
            kept.push(entry);
        }
        if !orphans.is_empty() {
            tail = format!("{orphans}\n{}", tail.trim_start()).trim_end().to_owned() + "\n";
        }
        for mut entry in added {
            let above = mem::take(&mut tail);
            let gap = if above.trim().is_empty() { "\n" } else { "\n\n" };
            entry.decor_mut().set_prefix(above.trim_end().to_owned() + gap);
            kept.push(entry);
        }

        let mut document = DocumentMut::new();
        document.insert("known", Item::ArrayOfTables(kept));
        document.set_trailing(tail);
        let text = document.to_string();
        text.trim_start_matches('\n').replace('\n', if has_crlf { "\r\n" } else { "\n" })
    }
}

/// A string, or a list with one on each line.
fn one_or_several(answers: &IndexSet<String>) -> Value {
    if answers.len() == 1 {
        return Value::from(&answers[0]);
    }
    let mut list =
        Array::from_iter(answers.iter().map(|it| Value::from(it).decorated("\n    ", "")));
    list.set_trailing_comma(true);
    list.set_trailing("\n");
    list.into()
}

/// The comments above, in and beside an entry, each on a line of its own.
fn comments(entry: &Table) -> String {
    let mut texts = Vec::from(around(entry.decor()));
    for (keys, value) in entry.get_values() {
        texts.extend(keys.into_iter().flat_map(|key| around(key.leaf_decor())));
        texts.extend(comments_inside(value));
        texts.extend(around(value.decor()));
    }
    lines(texts)
}

/// What stands between the items of a list.
fn comments_inside(value: &Value) -> Vec<&str> {
    let Some(list) = value.as_array() else { return Vec::new() };
    list.iter().flat_map(|item| around(item.decor())).chain([raw(Some(list.trailing()))]).collect()
}

fn around(decor: &Decor) -> [&str; 2] {
    [raw(decor.prefix()), raw(decor.suffix())]
}

fn lines(texts: Vec<&str>) -> String {
    let texts = texts.into_iter().map(str::trim).filter(|it| !it.is_empty());
    texts.map(|it| format!("{it}\n")).collect()
}

fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "\
# 1 ours

# 2
[[known]] # 3
check   = 'a' # 4
# 5
reason  = \"\"\"
# is no comment\"\"\"
answer = [ # 6
    'x', # 7
]

[[known]]
check = \"b\"
reason = \"why\"
# 8
kubernetes = \"<1.32\" # 9

# 10
";

    fn edited(text: &str, edit: impl FnOnce(&mut Draft)) -> String {
        let mut draft = Draft::new("f".as_ref(), text).unwrap();
        edit(&mut draft);
        draft.finish()
    }

    #[test]
    fn what_is_not_edited_stays_to_the_byte() {
        for text in [FILE, &FILE.replace('\n', "\r\n")] {
            let narrowed = edited(text, |draft| draft.set(1, "kubernetes", "1.29"));
            assert_eq!(narrowed, text.replace("<1.32", "1.29"));
        }
    }

    #[test]
    fn comments_outlive_their_entries_in_order() {
        let (reason, answers) = ("a \"quote\"\n# 11".to_owned(), IndexSet::from(["y".to_owned()]));
        let new = New { reason, answers, releases: Range::all(), is_flaky: false };
        for removed in [&[][..], &[0], &[1], &[1, 0]] {
            let text = edited(FILE, |draft| {
                if removed.is_empty() {
                    draft.pin(0, &new.answers);
                }
                removed.iter().for_each(|place| draft.remove(*place));
                draft.add("c", &new);
            });
            let number =
                |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
            let numbers: Vec<u8> = text.split("# ").filter_map(number).collect();
            assert_eq!(numbers, Vec::from_iter(1..=11), "{text}");
            let table: toml::Table = text.parse().unwrap();
            assert_eq!(table["known"].as_array().unwrap().len(), 3 - removed.len(), "{text}");
        }
    }
}
