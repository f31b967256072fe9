//! Check ids, and the prefixes that select them.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The suite of the checks that `--scenario` adds.
pub const SCENARIO_SUITE: &str = "scenario";

/// `suite::topic::rule` or `suite::rule`, with `@resource` on a rule that is repeated over kinds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CheckId(String);

impl CheckId {
    pub fn new(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    pub fn with_rule(&self, rule: &str) -> Self {
        Self(format!("{}::{rule}", self.topic()))
    }

    pub fn with_topic(&self, topic: &str) -> Self {
        Self(format!("{}::{topic}{}", self.suite(), &self.0[self.topic().len()..]))
    }

    pub fn on(&self, resource: &str) -> Self {
        Self(format!("{self}@{resource}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn suite(&self) -> &str {
        self.0.split_once("::").map_or(&self.0, |(suite, _)| suite)
    }

    /// Whether it is about a manifest or a scenario of the user's, and not about a rule of the API.
    pub fn is_the_users(&self) -> bool {
        ["sample", SCENARIO_SUITE].contains(&self.suite())
    }

    /// Everything before the rule: `suite::topic`, or `suite`.
    pub fn topic(&self) -> &str {
        self.0.rsplit_once("::").map_or(&self.0, |(topic, _)| topic)
    }

    /// Everything before the `@resource`.
    pub fn rule(&self) -> &str {
        self.0.split_once('@').map_or(&self.0, |(rule, _)| rule)
    }

    /// The resource after the `@`.
    pub fn kind(&self) -> Option<&str> {
        Some(self.0.split_once('@')?.1)
    }

    /// Every prefix that selects this check, from the suite to the whole id.
    pub fn prefixes(&self) -> impl Iterator<Item = &str> {
        let boundaries = self.0.match_indices("::").chain(self.0.match_indices('@'));
        boundaries.map(|(end, _)| &self.0[..end]).chain([self.as_str()])
    }
}

impl fmt::Display for CheckId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The first whole segments of some ids, an `@resource`, or both: `watch@leases`.
#[derive(Clone, Debug)]
pub struct Prefix(String);

impl Prefix {
    pub fn matches(&self, id: &CheckId) -> bool {
        match self.0.split_once('@') {
            Some((start, resource)) => {
                id.0.split_once('@').is_some_and(|(_, its)| its == resource)
                    && (start.is_empty() || id.prefixes().any(|prefix| prefix == start))
            }
            None => id.prefixes().any(|prefix| prefix == self.0),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Prefix {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.trim().trim_end_matches("::").to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_matches_whole_segments() {
        let id = CheckId::new("storage::keys::has-no-group").on("leases");
        let matches = |prefix: &str| prefix.parse::<Prefix>().unwrap().matches(&id);

        for whole in ["storage", "storage::", "storage::keys", "storage::keys::has-no-group"] {
            assert!(matches(whole), "{whole}");
        }
        assert!(matches("storage::keys::has-no-group@leases"));
        assert!(matches("@leases") && matches("storage@leases"));
        assert!(!matches("@") && !matches("@lease") && !matches("watch@leases"));
        for partial in ["", "stor", "keys", "storage::key", "storage::keys::has-no-group@lease"] {
            assert!(!matches(partial), "{partial}");
        }
    }
}
