//! What fails a run besides `fail`, `blocked` and `error`.

use std::collections::BTreeSet;

use crate::model::{Capability, CheckResult, Outcome, Results, SkipReason, TargetInfo, Waiver};
use crate::system::words::counted;

/// Each takes a profile of its own, so no one target has them all.
const OF_A_PROFILE: [Capability; 5] = [
    Capability::WatchCache,
    Capability::NoWatchCache,
    Capability::Encryption,
    Capability::ShortLivedEvents,
    Capability::FrequentCompaction,
];

#[derive(clap::Args)]
pub struct Strictness {
    /// Fail on a difference from observed behaviour too
    #[arg(long)]
    pub strict: bool,
    /// Fail unless the checks that need one of these are judged
    #[arg(long, value_name = "CAP,...", value_delimiter = ',')]
    pub require: Vec<Capability>,
    /// Skip the checks that need one of these: a capability, a kind (pods), a group (apps, core),
    /// or built-in for every kind but CRDs
    #[arg(long, value_name = "WHAT,...", value_delimiter = ',')]
    pub without: Vec<Waiver>,
}

impl Strictness {
    pub fn waived_capabilities(&self) -> BTreeSet<Capability> {
        self.without.iter().filter_map(Waiver::capability).collect()
    }

    /// A sentence for each capability that was required, and not tested as it could have been.
    pub fn unmet(&self, results: &Results) -> Vec<String> {
        let why_unmet = |capability: &Capability| {
            let needing = || results.checks.iter().filter(|it| it.needs.contains(capability));
            match needing().filter(|check| self.misses(check, &results.target)).count() {
                0 if needing().any(CheckResult::was_judged) => None,
                0 => Some(format!("No check that needs `{capability}` was judged.")),
                count => Some(format!(
                    "Of those that need `{capability}`, {} went unjudged.",
                    counted(count, "check")
                )),
            }
        };
        self.require.iter().filter_map(why_unmet).collect()
    }

    /// Whether `--require` asks for the verdict of a check that gave none, and is not red for it.
    pub fn misses(&self, check: &CheckResult, target: &TargetInfo) -> bool {
        let is_required = |capability| self.require.contains(capability);
        if check.was_judged() || !check.needs.iter().any(is_required) {
            return false;
        }
        let is_forgone =
            |it: &_| self.without.contains(&Waiver::Capability(*it)) || OF_A_PROFILE.contains(it);
        match (check.outcome, check.skip_reason) {
            (Outcome::Blocked | Outcome::Error, _) => false,
            (_, Some(SkipReason::Slow | SkipReason::Disruptive | SkipReason::Waived)) => false,
            (_, Some(SkipReason::Version)) => target.release().is_none(),
            _ => check.missing.iter().any(is_required) || !check.missing.iter().any(is_forgone),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Whether `--require gc` is met by a check that passed, beside one that has these fields.
    fn is_met(release: Option<&str>, fields: &Value) -> bool {
        let mut results = Results::of_one("gc::a", Outcome::Pass);
        results.target.kubernetes = release.map(String::from);
        results.checks[0].needs = vec![Capability::Gc];
        let mut other = json!(results.checks[0]);
        json_patch::merge(&mut other, fields);
        results.checks.push(serde_json::from_value(other).unwrap());
        let strictness =
            Strictness { strict: false, require: vec![Capability::Gc], without: vec![] };
        strictness.unmet(&results).is_empty()
    }

    #[test]
    fn only_a_skip_that_was_chosen_or_is_of_another_release_meets_a_requirement() {
        let skipped = |reason| json!({"outcome": "skipped", "skipReason": reason});
        for reason in ["slow", "disruptive", "waived", "version"] {
            assert!(is_met(Some("1.34.3"), &skipped(reason)), "{reason}");
        }
        for reason in ["permission", "not-applicable", "capability", "version"] {
            assert!(!is_met(None, &skipped(reason)), "{reason}");
        }
    }

    #[test]
    fn a_baseline_does_not_make_a_blocked_check_judged() {
        let listed = |was| {
            let listed = json!({"entry": "gc", "was": was, "flaky": false});
            json!({"outcome": "known", "known": {"summary": "", "baseline": listed}})
        };
        assert!(is_met(None, &listed("fail")) && !is_met(None, &listed("blocked")));
    }
}
