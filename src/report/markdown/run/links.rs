//! Links to the transcripts, from `report.md` or from a page in its folder.

use std::collections::HashMap;

use super::bounded::{anchor, name};
use crate::model::CheckResult;
use crate::report::overview::Repeats;

/// The page on which each suite starts, and each check.
#[derive(Default)]
pub struct Places<'a> {
    pub suites: HashMap<&'a str, String>,
    pub checks: HashMap<&'a str, String>,
}

#[derive(Clone, Copy)]
pub struct Links<'a> {
    pub places: &'a Places<'a>,
    /// The way to the folder of pages.
    pub folder: &'a str,
}

impl Links<'_> {
    /// The same links, for a page that is in the folder.
    pub fn inside(self) -> Self {
        Self { folder: ".", ..self }
    }

    pub fn page(self, label: &str, page: &str) -> String {
        format!("[{}]({}/{page})", name(label), self.folder)
    }

    pub fn suite(self, suite: &str) -> String {
        self.page(suite, &self.places.suites[suite])
    }

    pub fn check(self, check: &CheckResult) -> String {
        self.labelled(check.id.as_str(), check)
    }

    /// `a::b on pods, leases`.
    pub fn repeats(self, repeats: &Repeats) -> String {
        if let Some(check) = repeats.only() {
            return self.check(check);
        }
        let kinds = repeats
            .checks
            .iter()
            .map(|check| self.labelled(check.id.kind().unwrap_or(check.id.as_str()), check));
        format!("{} on {}", name(repeats.first.id.rule()), Vec::from_iter(kinds).join(", "))
    }

    fn labelled(self, label: &str, check: &CheckResult) -> String {
        let id = check.id.as_str();
        self.page(label, &format!("{}#{}", self.places.checks[id], anchor(id)))
    }
}
