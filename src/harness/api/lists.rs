//! Lists as a check reads them: their pages, their items, and the order of their versions.

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::{Call, Object, Reply};
use crate::harness::{Seen, Verdict};
use crate::model::pattern::{absent, any_order, one_of, within};

/// More than any check's objects fill, so that a server whose pages never end is found out.
const MOST_PAGES: usize = 20;

const TOKEN: &str = "/metadata/continue";

impl<Answer> Call<'_, Answer> {
    /// Narrows a list or a watch by fields.
    pub fn with_fields(self, selector: &str) -> Self {
        self.query("fieldSelector", selector)
    }
}

impl Call<'_, Reply> {
    /// Asks for a page of at most `limit` items.
    pub fn limit(self, limit: usize) -> Self {
        self.query("limit", limit)
    }

    /// Asks for what follows `page`.
    pub fn after(self, page: &Seen) -> Self {
        self.query("continue", page.text(TOKEN))
    }
}

/// The pages of one list.
pub struct Pages(pub Vec<Seen>);

impl Pages {
    /// Follows the tokens from `first` to the last page. `list` makes the request, less the token.
    pub async fn from<'a>(first: Seen, list: impl Fn() -> Call<'a>) -> Verdict<Self> {
        let mut pages = vec![first];
        while let Some(last) = pages.last().filter(|page| !page.text(TOKEN).is_empty()) {
            if pages.len() == MOST_PAGES {
                last.expect_no_more()?;
                break;
            }
            let next = list().after(last).await?.expect_body()?;
            pages.push(next);
        }
        Ok(Self(pages))
    }

    /// Reads every page of `list`.
    pub async fn of<'a>(list: impl Fn() -> Call<'a>) -> Verdict<Self> {
        let first = list().await?.expect_body()?;
        Self::from(first, list).await
    }

    /// Expects no page to hold more than `limit` items.
    pub fn expect_at_most(&self, limit: usize) -> Verdict {
        self.0.iter().try_for_each(|page| page.count("/items").is(within(0, limit)))
    }

    /// One list of the items of all the pages.
    pub fn joined(&self) -> Seen {
        let all: Vec<_> = self.0.iter().flat_map(|page| items(page.json())).collect();
        // The last page may be empty, and then it has no part in what is expected of the items.
        let last = self.0.iter().rfind(|page| !items(page.json()).is_empty());
        last.unwrap_or(&self.0[0]).derive("the joined pages'", |_| json!({"items": all}))
    }
}

impl Seen {
    /// The `resourceVersion` of a list, of an object, or of the object in an event.
    pub fn version(&self) -> String {
        version(self.json()).to_owned()
    }

    /// The name and version of each item of a list, in the order of their names.
    pub fn stamps(&self) -> Seen {
        self.derive("the items", |list| sorted(items(list).iter().map(stamp)))
    }

    /// Expects a list to hold just these objects, each at the version that it has here.
    pub fn expect_items(&self, objects: &[&Object]) -> Verdict {
        self.stamps().is(stamps_of(objects))
    }

    /// Expects a list to hold just the objects of these names, in any order.
    pub fn expect_names(&self, names: &[&str]) -> Verdict {
        self.expect("/items/*/metadata/name", any_order(names))
    }

    /// Expects a page to be the last of its list.
    pub fn expect_no_more(&self) -> Verdict {
        // Upstream leaves the token out for built-in kinds, and gives an empty one for custom ones.
        match self.at(TOKEN) {
            Value::String(_) => self.expect(TOKEN, ""),
            _ => self.expect(TOKEN, absent()),
        }
    }

    /// Expects this to have a later version than `earlier`, which a reader knows as `what`.
    pub fn expect_newer_than(&self, what: &str, earlier: &Seen) -> Verdict {
        self.age_against(what, earlier).is("newer")
    }

    /// Expects this to have the version of `earlier`, or a later one.
    pub fn expect_as_new_as(&self, what: &str, earlier: &Seen) -> Verdict {
        self.age_against(what, earlier).is(one_of(["the same", "newer"]))
    }

    fn age_against(&self, what: &str, other: &Seen) -> Seen {
        self.derive(&format!("its version, beside that of {what},"), |this| match compare_versions(
            version(this),
            version(other.json()),
        ) {
            Some(Ordering::Less) => "older",
            Some(Ordering::Equal) => "the same",
            Some(Ordering::Greater) => "newer",
            None => "not comparable",
        })
    }
}

/// What [`Seen::stamps`] gives for a list of these objects.
pub fn stamps_of(objects: &[&Object]) -> Vec<String> {
    sorted(objects.iter().map(|object| stamp(object.json())))
}

/// Compares versions as decimal numbers of any length, if both are.
pub fn compare_versions(a: &str, b: &str) -> Option<Ordering> {
    let is_number = |text: &str| {
        text.starts_with(|first| first != '0') && text.bytes().all(|byte| byte.is_ascii_digit())
    };
    (is_number(a) && is_number(b)).then(|| (a.len(), a).cmp(&(b.len(), b)))
}

fn stamp(object: &Value) -> String {
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    format!("{name} at version {}", version(object))
}

fn sorted(stamps: impl Iterator<Item = String>) -> Vec<String> {
    let mut stamps: Vec<_> = stamps.collect();
    stamps.sort();
    stamps
}

fn items(list: &Value) -> &[Value] {
    list["items"].as_array().map_or(&[], Vec::as_slice)
}

fn version(holder: &Value) -> &str {
    let metadata = holder.get("metadata").unwrap_or(&holder["object"]["metadata"]);
    metadata["resourceVersion"].as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_numbers_of_any_length() {
        let huge = "9".repeat(40);
        assert_eq!(compare_versions("99", "100"), Some(Ordering::Less));
        assert_eq!(compare_versions(&huge, "234"), Some(Ordering::Greater));
        assert_eq!(compare_versions(&huge, &huge), Some(Ordering::Equal));
        for no_number in ["", "0", "012", "-1", "1a"] {
            assert_eq!(compare_versions(no_number, "1"), None, "{no_number}");
            assert_eq!(compare_versions("1", no_number), None, "{no_number}");
        }
    }
}
