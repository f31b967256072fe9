//! Places where upstream breaks its own documented rule.

use semver::Version;
use serde_json::Value;

use super::Check;
use crate::model::{Expectation, Releases};

/// One wrong answer that upstream is known to give.
///
/// The check keeps the rule. This pins the answer, so that any other wrong answer still fails.
pub struct KnownBug {
    /// An id, or that of a generic rule without its `@resource`.
    pub check: &'static str,
    pub releases: Releases,
    /// The subject of the expectation that upstream misses.
    pub subject: &'static str,
    /// What upstream gives there, if anything.
    pub answer: Option<Value>,
    pub summary: &'static str,
    pub link: Option<&'static str>,
}

impl KnownBug {
    /// Whether `missed` is this bug's answer.
    pub fn is_answer(&self, check: &Check, missed: &Expectation) -> bool {
        self.is_about(check)
            && self.subject == missed.subject.as_str()
            && self.answer == missed.actual
    }

    /// A user's kind has the bugs of the standard kinds whose code in the server it shares.
    pub fn is_about(&self, check: &Check) -> bool {
        let users = check.sample_kind();
        match (users, self.check.split_once('@')) {
            (Some(users), Some((rule, resource))) => {
                rule == check.id.rule() && users.is_served_like(resource)
            }
            _ => check.id.prefixes().any(|prefix| prefix == self.check),
        }
    }

    /// Whether `release` has the bug. One that is not known has it only if all do.
    pub fn affects(&self, release: Option<&Version>) -> bool {
        release.map_or(self.releases == Releases::ALL, |release| self.releases.contains(release))
    }
}
