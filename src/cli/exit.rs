//! Exit statuses.

use std::process::ExitCode;

use super::strictness::Strictness;
use crate::model::{CheckResult, Outcome, Results};
use crate::system::usage::UsageError;

pub const HELP: &str = "\
Exit status, the first that applies:
  130  interrupted
    2  wrong usage or input file
    3  could not run, judged nothing, or a check was in error
    1  the target is not as expected
    0  it is";

/// How a command ended. Where several apply, the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success,
    Unexpected,
    CouldNotRun,
    Usage,
    Interrupted,
}

impl Exit {
    pub fn for_error(error: &anyhow::Error) -> Self {
        if error.is::<UsageError>() { Self::Usage } else { Self::CouldNotRun }
    }

    pub fn for_results(results: &Results, strictness: &Strictness) -> Self {
        if !results.complete || judged_nothing(results) {
            return Self::CouldNotRun;
        }
        let is_as_asked = results.stale_entries.is_empty() && strictness.unmet(results).is_empty();
        let least = if is_as_asked { Self::Success } else { Self::Unexpected };
        let weigh = |check: &CheckResult| match check.outcome {
            Outcome::Error => Self::CouldNotRun,
            Outcome::Fail | Outcome::Blocked => Self::Unexpected,
            Outcome::Differs if strictness.strict => Self::Unexpected,
            Outcome::Pass | Outcome::Known | Outcome::Differs | Outcome::Skipped => Self::Success,
        };
        results.checks.iter().map(weigh).fold(least, Self::max)
    }

    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Unexpected => 1,
            Self::Usage => 2,
            Self::CouldNotRun => 3,
            Self::Interrupted => 130,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        exit.code().into()
    }
}

/// Whether there is no verdict, and nothing red to say why.
pub fn judged_nothing(results: &Results) -> bool {
    results.checks.iter().all(|check| !check.was_judged() && !check.outcome.needs_attention())
}
