//! The pages of documentation that the suites set out to cover, section by section.

use serde::Deserialize;

use super::CheckId;

/// A page, and all its sections in order.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Outline {
    pub title: String,
    pub url: String,
    pub sections: Vec<DocSection>,
}

/// A section of a page. If no check links to it, it has `tested_by`, `no_rule` or `not_covered`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DocSection {
    pub anchor: String,
    pub title: String,
    /// Prefixes of the checks that test it, though they link elsewhere.
    #[serde(default)]
    pub tested_by: Vec<String>,
    /// Why it states nothing that a server does.
    pub no_rule: Option<String>,
    /// Why what it states has no check.
    pub not_covered: Option<String>,
    /// What its checks do not test.
    pub left_out: Option<String>,
}

impl Outline {
    /// Reads a list of `[[page]]` tables.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, toml::de::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct File {
            page: Vec<Outline>,
        }
        toml::from_str::<File>(text).map(|file| file.page)
    }

    /// The source of a check that rests on `section`.
    pub fn link_to(&self, section: &DocSection) -> String {
        format!("{}#{}", self.url, section.anchor)
    }

    /// Whether `source` is a link to some part of this page.
    pub fn holds(&self, source: &str) -> bool {
        page_of(source) == self.url
    }
}

impl DocSection {
    /// Whether `tested_by` selects the check.
    pub fn names(&self, id: &CheckId) -> bool {
        id.prefixes().any(|prefix| self.tested_by.iter().any(|named| named == prefix))
    }
}

/// A link without its anchor.
pub fn page_of(source: &str) -> &str {
    source.split_once('#').map_or(source, |(page, _)| page)
}
