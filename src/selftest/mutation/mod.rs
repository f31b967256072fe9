//! Each expectation of a check, shown to reject a change to the value that it reads.
//!
//! The check is played back from its tape with one answer altered. Its other expectations are made
//! to rule as they did before, so that none of them speaks for the one on trial.

mod changes;
mod search;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::search::Search;
use crate::harness::tape::Ruling;
use crate::model::{Action, Expectation, Outcome, Phase, Step};
use crate::report::Normaliser;
use crate::report::selftest::Mutations;
use crate::run::Playback;

/// `outcome` is how the check ended when it was recorded.
pub async fn mutate(playback: &Playback, outcome: Outcome) -> Mutations {
    let (result, rulings) = match playback.play(None).await {
        Ok((result, rulings)) if result.outcome == outcome => (result, Arc::<[_]>::from(rulings)),
        Ok((result, _)) => {
            let why = result.message.or(result.missed.map(|missed| describe(&missed)));
            return unplayable(&format!("{}: {}", result.outcome, why.unwrap_or_default()));
        }
        Err(panic) => return unplayable(&panic.to_string()),
    };

    let (mut mutations, steps) = (Mutations::default(), result.evidence.steps());
    let polls = polls(&steps, &rulings);
    for (on_trial, ruling) in rulings.iter().enumerate() {
        let Some(real) = expectation_at(&steps, ruling) else { continue };
        let search =
            Search { playback, rulings: &rulings, polls: &polls, on_trial, real, spent: 0 };
        if search.finds_an_objection().await {
            mutations.objected += 1;
        } else {
            let cue = playback.takes.get(ruling.place.take).map_or("", |take| &take.cue);
            let source = cue.split('?').next().unwrap_or_default();
            let number = mutations.objected + mutations.silent.len() + 1;
            let silent = format!("expectation {number}, of `{source}`: {}", describe(real));
            mutations.silent.push(Normaliser::scope_names(result.scope.as_ref(), &silent));
        }
    }
    mutations
}

fn unplayable(ending: &str) -> Mutations {
    let silent = format!("all of them, since its tape alone makes it end otherwise ({ending})");
    Mutations { objected: 0, silent: vec![silent] }
}

/// The recorded answers that only unsuccessful polls read.
fn polls(steps: &[Step], rulings: &[Ruling]) -> BTreeSet<usize> {
    let is_early = |it: &&Ruling| steps.get(it.step).is_some_and(|it| it.phase == Phase::Polling);
    let take = |ruling: &Ruling| ruling.place.take;
    let counted: BTreeSet<_> = rulings.iter().filter(|it| !is_early(it)).map(take).collect();
    rulings.iter().map(take).filter(|take| !counted.contains(take)).collect()
}

/// The expectation behind `ruling`, unless it belongs to set-up or to an unsuccessful poll.
fn expectation_at<'a>(steps: &'a [Step], ruling: &Ruling) -> Option<&'a Expectation> {
    let step = steps.get(ruling.step).filter(|step| step.phase == Phase::Experiment)?;
    match &step.action {
        Action::Expectation(expectation) => Some(expectation),
        _ => None,
    }
}

fn describe(expectation: &Expectation) -> String {
    let Expectation { subject, relation, expected, .. } = expectation;
    let operand = if expected.is_null() { String::new() } else { expected.to_string() };
    format!("{subject} {relation} {operand:.120}").trim().to_owned()
}
