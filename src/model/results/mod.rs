//! `results.json`. Its fields are an interface: add to them, but never rename or remove one.

mod baseline;
mod cause;
mod fate;
mod packed;
mod read;
#[cfg(test)]
pub mod schema;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::IntoEnumIterator as _;

pub use self::baseline::{Listed, StaleEntry};
pub use self::cause::Cause;
pub use self::fate::{FATE, REASON, SampleFate};
pub use self::packed::Evidence;
pub use self::read::read;
use self::read::{if_known, those_known};
use super::{Capability, CheckId, Expectation, ProxyFault, Scope, parse_release};

/// Goes up when an older kubesem would misread the file.
pub const SCHEMA_VERSION: u32 = 1;

/// The observation that every check makes of the Warning headers that it gets, if it gets any.
pub const WARNINGS: &str = "warnings";

/// One run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Results {
    pub schema_version: u32,
    pub tool_version: String,
    /// The id in the labels and names of what the run created.
    pub run_id: String,
    pub started_at: jiff::Timestamp,
    pub duration_ms: u64,
    /// False if the run ended early, in which case `checks` holds those that had finished.
    pub complete: bool,
    pub target: TargetInfo,
    /// What a reader should know of how the run was made, and of what it leaves out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// The entries of the baseline that are out of date. Any fails the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale_entries: Vec<StaleEntry>,
    /// What each suite and topic is about, by prefix.
    pub sections: BTreeMap<String, String>,
    /// What a broken rule of each suite and topic would break for a client, by prefix.
    #[serde(default)]
    pub impacts: BTreeMap<String, String>,
    /// What is wrong, the most telling first. Reports work it out again from the checks.
    #[serde(default, deserialize_with = "those_known")]
    pub findings: Vec<Cause>,
    #[serde(deserialize_with = "read::checks")]
    pub checks: Vec<CheckResult>,
}

/// What was tested.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct TargetInfo {
    pub provider: Provider,
    /// The upstream release that the server was judged as, if it is known.
    pub kubernetes: Option<String>,
    /// False on a release that kubesem's own expectations have not yet been confirmed on.
    pub verified: bool,
    /// The version that each component gave for itself.
    pub components: BTreeMap<String, String>,
    /// How many API servers answered, if it was more than one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub apiservers: Option<usize>,
    pub profile: String,
    /// The extra flags that the API server was booted with.
    pub flags: Vec<String>,
    /// The one namespace that the run stayed in, if it made none of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// What the target has, less what was waived or shown by a canary to be missing.
    #[serde(deserialize_with = "those_known")]
    pub capabilities: BTreeSet<Capability>,
}

/// Where the cluster came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    Kind,
    Local,
    Existing,
}

/// One check's part of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct CheckResult {
    pub id: CheckId,
    pub outcome: Outcome,
    pub basis: Basis,
    pub statement: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    /// The file of the user's that the check was made from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The link to what promises the rule, if it is documented.
    pub source: Option<String>,
    pub duration_ms: u64,
    /// Why the outcome is not `pass`, and what to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(default, deserialize_with = "if_known", skip_serializing_if = "Option::is_none")]
    pub skip_reason: Option<SkipReason>,
    /// The capabilities that the check relies on, or is the canary of.
    #[serde(default, deserialize_with = "those_known", skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Capability>,
    /// The missing capabilities that caused the check to be skipped or blocked.
    #[serde(default, deserialize_with = "those_known", skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<Capability>,
    /// The title of the finding that explains it, if it went wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// The fault of a proxy that the check has seen the signs of, or was stopped by.
    #[serde(default, deserialize_with = "if_known", skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<ProxyFault>,
    /// The expectation that did not hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed: Option<Expectation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known: Option<Known>,
    /// The command that runs this check alone, if it went wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
    /// Answers that are the same on every run against the same server, by name.
    pub observations: BTreeMap<String, Value>,
    /// What each observation is the answer to.
    pub questions: BTreeMap<String, String>,
    /// The names that were this check's alone, if it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// Under `--repeat`, how many rounds ended in each outcome. The rest is of the worst round.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rounds: BTreeMap<Outcome, usize>,
    /// What clean-up could not remove.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub leftovers: Vec<String>,
    #[cfg_attr(test, schemars(with = "Vec<super::Step>"))]
    pub evidence: Evidence,
}

/// Why a server should follow a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Basis {
    /// The documentation, a KEP or an RFC promises it.
    Documented,
    /// Upstream does it and clients lean on it, but nothing promises it.
    Observed,
}

/// How a check ended.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    /// The rule held.
    Pass,
    /// A documented rule was broken.
    Fail,
    /// An observed behaviour was not matched.
    Differs,
    /// The rule was broken in just the way that was expected.
    Known,
    /// The target refused a set-up step.
    Blocked,
    /// The rule was not judged.
    Skipped,
    /// kubesem was at fault, or the target was lost. This says nothing about the server.
    Error,
}

/// Why a check was not judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum SkipReason {
    Capability,
    Waived,
    Permission,
    Version,
    Slow,
    Disruptive,
    NotApplicable,
}

/// Why a broken rule was expected.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Known {
    pub summary: String,
    pub link: Option<String>,
    /// Absent if it is a known bug in upstream Kubernetes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Listed>,
}

impl Outcome {
    /// Whether someone should look into it.
    pub fn needs_attention(self) -> bool {
        matches!(self, Self::Fail | Self::Differs | Self::Blocked | Self::Error)
    }

    pub fn past_tense(self) -> &'static str {
        match self {
            Self::Pass => "passed",
            Self::Fail => "failed",
            Self::Differs => "differed",
            Self::Known => "known",
            Self::Blocked => "blocked",
            Self::Skipped => "skipped",
            Self::Error => "in error",
        }
    }
}

impl Results {
    pub fn with_outcome(&self, outcome: Outcome) -> impl Iterator<Item = &CheckResult> {
        self.checks.iter().filter(move |check| check.outcome == outcome)
    }

    /// `120 passed, 0 failed, 2 skipped`.
    pub fn tally(&self) -> String {
        let part = |outcome: Outcome| {
            let count = self.with_outcome(outcome).count();
            let is_shown = count > 0 || matches!(outcome, Outcome::Pass | Outcome::Fail);
            is_shown.then(|| format!("{count} {}", outcome.past_tense()))
        };
        let stale = self.stale_entries.len();
        let stale = (stale > 0).then(|| format!("{stale} stale in the baseline"));
        Outcome::iter().filter_map(part).chain(stale).collect::<Vec<_>>().join(", ")
    }

    /// The checks that were skipped, by their reason. The commonest comes first.
    pub fn skips(&self) -> Vec<(&str, Vec<&CheckResult>)> {
        let mut reasons = BTreeMap::<_, Vec<_>>::new();
        for check in self.with_outcome(Outcome::Skipped) {
            let reason = check.message.as_deref().unwrap_or("No reason was given.");
            reasons.entry(reason).or_default().push(check);
        }
        let mut reasons = Vec::from_iter(reasons);
        reasons.sort_by_key(|(_, checks)| Reverse(checks.len()));
        reasons
    }
}

/// `3 failed, 20 blocked`: the outcomes that some of `checks` have.
pub fn tally<'a>(checks: impl Iterator<Item = &'a CheckResult>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    checks.for_each(|check| *counts.entry(check.outcome).or_default() += 1);
    Vec::from_iter(counts.iter().map(|(it, count)| format!("{count} {}", it.past_tense())))
        .join(", ")
}

impl CheckResult {
    pub fn was_started(&self) -> bool {
        self.scope.is_some()
    }

    /// The result of a check that ran, and turns out to say nothing of its rule.
    pub fn into_skip(self, reason: SkipReason, message: String) -> Self {
        Self {
            outcome: Outcome::Skipped,
            skip_reason: Some(reason),
            message: Some(message),
            diagnosis: None,
            missed: None,
            known: None,
            scope: None,
            observations: BTreeMap::new(),
            questions: BTreeMap::new(),
            ..self
        }
    }

    /// Each observation, as its question and its answer.
    pub fn answers(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.observations.iter().map(|(name, it)| (self.questions.get(name).unwrap_or(name), it))
    }

    /// Whether the rule was put to the test. A baseline does not change that.
    pub fn was_judged(&self) -> bool {
        !matches!(self.own_outcome(), Outcome::Blocked | Outcome::Skipped | Outcome::Error)
    }

    /// The outcome that it has without a baseline.
    pub fn own_outcome(&self) -> Outcome {
        self.listed().map_or(self.outcome, |listed| listed.was)
    }

    /// The entry of the baseline that made it `known`, if one did.
    pub fn listed(&self) -> Option<&Listed> {
        self.known.as_ref()?.baseline.as_ref()
    }
}

impl TargetInfo {
    pub fn release(&self) -> Option<Version> {
        self.kubernetes.as_deref().and_then(parse_release)
    }

    /// Whether kubesem booted the API server on a store that is the user's.
    pub fn is_on_own_store(&self) -> bool {
        self.flags.iter().any(|flag| flag.starts_with("--etcd-servers="))
    }

    /// `Kubernetes 1.34.3 (local)`, with the profile and the number of API servers unless they are
    /// the usual ones.
    pub fn title(&self) -> String {
        let mut how = vec![self.provider.to_string()];
        how.extend((self.profile != "default").then(|| self.profile.clone()));
        how.extend(self.apiservers.map(|count| format!("{count} API servers")));
        let how = how.join(", ");
        match &self.kubernetes {
            Some(release) => format!("Kubernetes {release} ({how})"),
            None => format!("a server of unknown release ({how})"),
        }
    }
}

#[cfg(test)]
impl Results {
    /// A run of one check, which took no step.
    pub fn of_one(id: &str, outcome: Outcome) -> Self {
        let results = serde_json::json!({
            "schemaVersion": 1, "toolVersion": "", "runId": "", "startedAt": "2026-01-01T00:00:00Z",
            "durationMs": 10, "complete": true, "sections": {},
            "target": {
                "provider": "local", "components": {}, "verified": true, "profile": "", "flags": [], "capabilities": [],
            },
            "checks": [{
                "id": id, "outcome": outcome, "basis": "observed", "statement": "", "durationMs": 1,
                "observations": {}, "questions": {}, "evidence": [],
            }],
        });
        serde_json::from_value(results).unwrap()
    }
}
