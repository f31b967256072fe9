//! What has been compared so far.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Trial;
use super::shape::Request;
use crate::model::{Action, Outcome};
use crate::scenario::format::Step;

/// A kind is given up on if this many of its scenarios, and all so far, could not be compared.
const STRIKES: usize = 10;

#[derive(Default)]
pub struct Coverage {
    pub kinds: BTreeMap<String, KindCoverage>,
    /// Those that the target got, set-up and clean-up included.
    pub requests: usize,
    /// Whether a scenario that the reference answered was blocked or in error on the target.
    pub has_a_gap: bool,
    /// For each kind and sort of request, how often it was sent.
    cells: HashMap<(String, Request), usize>,
    /// Each of those with each status that the reference gave.
    answers: HashSet<(String, Request, u16)>,
}

#[derive(Default)]
pub struct KindCoverage {
    pub compared: usize,
    pub not_compared: usize,
    /// Why the last of those was not.
    pub obstacle: String,
}

impl Coverage {
    /// Returns the place of the last step that got a new answer.
    pub(super) fn add(&mut self, trial: &Trial) -> Option<usize> {
        let Trial { scenario, reference, target } = trial;
        let steps = target.result.evidence.steps();
        self.requests += steps.iter().filter(|it| matches!(it.action, Action::Http { .. })).count();
        let name = trial.kind().to_owned();
        let kind = self.kinds.entry(name.clone()).or_default();
        if !trial.is_comparable() {
            let side = if target.result.outcome == Outcome::Pass { reference } else { target };
            kind.obstacle = side.result.message.clone().unwrap_or_default();
            kind.not_compared += 1;
            // Stock Kubernetes hangs up on a few requests too.
            self.has_a_gap |= reference.result.outcome == Outcome::Pass
                && matches!(target.result.outcome, Outcome::Blocked | Outcome::Error);
            return None;
        }
        kind.compared += 1;

        let mut news = None;
        for (place, (step, answer)) in scenario.steps.iter().zip(&reference.answers).enumerate() {
            *self.cells.entry((name.clone(), Request::of(step))).or_default() += 1;
            if self.answers.insert((name.clone(), Request::of(step), answer.code)) {
                news = Some(place);
            }
        }
        news
    }

    pub(super) fn may_try(&self, kind: &str) -> bool {
        self.kinds.get(kind).is_none_or(|it| it.compared > 0 || it.not_compared < STRIKES)
    }

    pub(super) fn tries(&self, kind: &str, step: &Step) -> usize {
        self.cells.get(&(kind.to_owned(), Request::of(step))).copied().unwrap_or_default()
    }

    pub fn compared(&self) -> usize {
        self.kinds.values().map(|kind| kind.compared).sum()
    }

    /// How many combinations of kind, verb and options were sent, and how many answers they got.
    pub fn cells_and_answers(&self) -> (usize, usize) {
        (self.cells.len(), self.answers.len())
    }
}
