//! A run in one sentence.

use crate::model::{CheckResult, Outcome, Results};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Verdict {
    #[strum(to_string = "The server behaved as expected")]
    AsExpected,
    #[strum(to_string = "The server behaved as documented, but not always as upstream does")]
    AsDocumented,
    #[strum(to_string = "The server did not behave as expected")]
    NotAsExpected,
    #[strum(to_string = "The run is inconclusive, since {0}")]
    Inconclusive(&'static str),
}

impl Verdict {
    /// What went wrong stays wrong however the rest of the run went, so that is looked for first.
    pub fn of(results: &Results) -> Self {
        let has = |outcome| results.with_outcome(outcome).next().is_some();
        if has(Outcome::Fail) || has(Outcome::Blocked) || !results.stale_entries.is_empty() {
            Self::NotAsExpected
        } else if !results.complete {
            Self::Inconclusive("it ended early")
        } else if has(Outcome::Error) {
            Self::Inconclusive("a check was in error")
        } else if !results.checks.iter().any(CheckResult::was_judged) {
            Self::Inconclusive("nothing was judged")
        } else if has(Outcome::Differs) {
            Self::AsDocumented
        } else {
            Self::AsExpected
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_run_that_judged_something_is_as_expected() {
        for (outcome, is_complete, verdict) in [
            (Outcome::Pass, true, Verdict::AsExpected),
            (Outcome::Known, true, Verdict::AsExpected),
            (Outcome::Differs, true, Verdict::AsDocumented),
            (Outcome::Blocked, true, Verdict::NotAsExpected),
            (Outcome::Fail, false, Verdict::NotAsExpected),
            (Outcome::Pass, false, Verdict::Inconclusive("it ended early")),
            (Outcome::Error, true, Verdict::Inconclusive("a check was in error")),
            (Outcome::Skipped, true, Verdict::Inconclusive("nothing was judged")),
        ] {
            let results = Results { complete: is_complete, ..Results::of_one("gc::a", outcome) };
            assert_eq!(Verdict::of(&results), verdict, "{outcome}");
        }
    }
}
