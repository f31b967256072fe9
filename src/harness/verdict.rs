//! How an experiment ends.

use std::fmt;

use futures::future::BoxFuture;

use super::sample::Absence;
use crate::model::{ApiPart, Expectation, Feature, SkipReason};
use crate::wire::{ClientFailure, CredentialsLapsed};

/// The result of an experiment, or of one step in it.
pub type Verdict<T = ()> = Result<T, Stop>;

/// A step that has yet to be awaited. It is boxed, so that its code is compiled once, and not into
/// each check that takes it.
pub type Pending<'a, T = ()> = BoxFuture<'a, Verdict<T>>;

/// Why an experiment did not reach its end. Only a miss is ever polled past or taken for an answer.
#[derive(Debug)]
pub enum Stop {
    /// The server broke the rule.
    Missed(Box<Expectation>),
    /// The server refused something that is not the subject, so the rule was not tested.
    Blocked {
        step: String,
        missed: Box<Expectation>,
    },
    /// The rule cannot be judged on a target that is set up like this one.
    NotApplicable(&'static str),
    Unsent(Unsent),
    /// The server refused credentials that have since been renewed, so the check can start again.
    CredentialsLapsed,
    /// The run cannot go on.
    ClientFailed(ClientFailure),
    /// kubesem is at fault, or the target was lost.
    Error(anyhow::Error),
}

/// Why a request was kept back.
#[derive(Debug)]
pub enum Unsent {
    /// This run may not do that, or could not judge the answer.
    OutOfBounds(SkipReason, String),
    /// The server has left too many like it unanswered.
    Hopeless(Feature),
    /// It needs a watch, and a probe has found those to be buffered.
    Buffered,
    /// It is for a kind of the user's that the server does not have.
    Unserved(Box<Absence>),
    /// The run has used up its budget for waiting in vain.
    OutOfTime,
}

impl Unsent {
    pub const UNKNOWN_RELEASE: &str =
        "Depends on the release, which the server does not give. State it with `--server-version`.";
}

impl fmt::Display for Unsent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfBounds(_, why) => f.write_str(why),
            Self::Hopeless(feature) => write!(
                f,
                "The rule was not tested, because earlier requests to {feature} came to nothing."
            ),
            Self::Buffered => f.write_str("The rule was not tested, because watches are buffered."),
            Self::Unserved(absence) => absence.fmt(f),
            Self::OutOfTime => f.write_str(
                "So many checks waited in vain for the server that these were given up on. \
                 Give `--slow` to wait for them all.",
            ),
        }
    }
}

impl Stop {
    /// What this means if it happened while trying to `step`, which is not the subject.
    pub fn in_set_up(self, step: &str) -> Self {
        match self {
            Self::Missed(missed) => Self::Blocked { step: step.to_owned(), missed },
            other => other,
        }
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        // An unrecorded request gives a lapse as a plain error.
        if error.is::<CredentialsLapsed>() { Self::CredentialsLapsed } else { Self::Error(error) }
    }
}

impl From<&ApiPart> for Stop {
    fn from(waived: &ApiPart) -> Self {
        Unsent::OutOfBounds(SkipReason::Waived, waived.excuse()).into()
    }
}

impl From<Unsent> for Stop {
    fn from(why: Unsent) -> Self {
        Self::Unsent(why)
    }
}

impl From<CredentialsLapsed> for Stop {
    fn from(_: CredentialsLapsed) -> Self {
        Self::CredentialsLapsed
    }
}

impl From<ClientFailure> for Stop {
    fn from(failure: ClientFailure) -> Self {
        Self::ClientFailed(failure)
    }
}

/// Marks an expectation in a documented check as a detail that the source does not promise.
///
/// If it is missed, the check goes on, and ends as `differs` unless something worse happens.
pub fn unpromised(expectation: Verdict) -> Verdict {
    match expectation {
        Err(Stop::Missed(_)) => Ok(()),
        other => other,
    }
}
