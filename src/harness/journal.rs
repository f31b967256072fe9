//! The record that one check keeps as it runs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::Value;

use super::foreign_admission::Additions;
use super::tape::{Place, Ruling, Tape};
use super::{Stop, Verdict};
use crate::model::pattern::Pattern;
use crate::model::{Action, Expectation, Phase, ProxyFault, Step, Subject, abridged, path};
use crate::system::words::millis;

/// The memory that one check's steps may take. Beyond it, some lose their bodies.
const HEAVIEST: usize = 16 << 20;

tokio::task_local! {
    static PHASE: Phase;
}

/// A check's evidence and observations. Clones write to the same record.
#[derive(Clone)]
pub struct Journal {
    started: Instant,
    draft: Arc<Mutex<Draft>>,
    pub tape: Tape,
    overlooked: Option<Arc<Additions>>,
}

#[derive(Default)]
pub struct Record {
    pub steps: Vec<Step>,
    /// The question and the answer, by name.
    pub observations: BTreeMap<String, (String, Value)>,
    pub diagnosis: Option<ProxyFault>,
    /// The last place in a file of the user's that the check came to, or the kinds that went wrong.
    pub location: Option<String>,
}

/// A record that is being written.
#[derive(Default)]
struct Draft {
    record: Record,
    /// The weight of each step that is still whole, in the order that they would lose their bodies.
    weights: BTreeMap<(Worth, usize), usize>,
    total_weight: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    /// Part of an attempt that came too early.
    Superseded,
    Current,
}

impl Draft {
    /// Returns the index of the step.
    fn push(&mut self, mut step: Step) -> usize {
        let (steps, weight) = (&mut self.record.steps, step.action.weight());
        steps.push(step);
        self.weights.insert((Worth::Current, steps.len() - 1), weight);
        self.total_weight += weight;
        while self.total_weight > HEAVIEST
            && let Some(((_, index), weight)) = self.weights.pop_first()
        {
            steps[index].action.parts().lighten();
            self.total_weight -= weight;
        }
        steps.len() - 1
    }

    fn supersede(&mut self, position: usize) {
        for (index, step) in self.record.steps.iter_mut().enumerate().skip(position) {
            step.phase = Phase::Polling;
            if let Some(weight) = self.weights.remove(&(Worth::Current, index)) {
                self.weights.insert((Worth::Superseded, index), weight);
            }
        }
    }
}

/// A step of a journal, as the place that some value came from.
#[derive(Clone)]
pub struct Origin {
    journal: Journal,
    pub step: usize,
    /// Where the value is on the tape.
    place: Place,
    /// Whether the value was worked out from what is there, so that its paths are not the tape's.
    is_derived: bool,
}

impl Default for Journal {
    fn default() -> Self {
        Self::on(Tape::default())
    }
}

impl Journal {
    pub fn on(tape: Tape) -> Self {
        Self { started: Instant::now(), draft: Arc::default(), tape, overlooked: None }
    }

    pub(super) fn overlooking(self, additions: Option<&Arc<Additions>>) -> Self {
        Self { overlooked: additions.filter(|it| !it.is_empty()).cloned(), ..self }
    }

    /// The same record, for steps whose answers are not to be taped.
    pub fn off_tape(&self) -> Self {
        Self { tape: Tape::default(), ..self.clone() }
    }

    /// Files everything that `work` records under `phase`.
    pub async fn during<T>(phase: Phase, work: impl Future<Output = T>) -> T {
        PHASE.scope(phase, work).await
    }

    /// The phase that a step would be filed under now.
    pub fn phase() -> Phase {
        PHASE.try_with(|phase| *phase).unwrap_or(Phase::Experiment)
    }

    /// Adds a step. What it shows is taken to be the tape's latest answer.
    pub fn record(&self, action: Action) -> Origin {
        let (at_ms, phase) = (millis(self.started.elapsed()), Self::phase());
        let step = self.draft.lock().push(Step { at_ms, phase, action });
        let place = Place { take: self.tape.latest(), path: String::new() };
        Origin { journal: self.clone(), step, place, is_derived: false }
    }

    pub fn observe(&self, name: &str, question: &str, answer: Value) {
        let observation = (question.to_owned(), abridged(&answer));
        self.draft.lock().record.observations.insert(name.to_owned(), observation);
    }

    pub fn diagnose(&self, fault: ProxyFault) {
        self.draft.lock().record.diagnosis = Some(fault);
    }

    pub fn locate(&self, location: String) {
        self.draft.lock().record.location = Some(location);
    }

    /// The index that the next step will have.
    pub fn position(&self) -> usize {
        self.draft.lock().record.steps.len()
    }

    /// Files the steps from `position` on as an attempt that came too early.
    pub fn supersede(&self, position: usize) {
        self.draft.lock().supersede(position);
    }

    /// Copies a miss from another record into this one, with the step that it is about.
    pub(super) fn adopt(&self, missed: Expectation, from: &Self) -> Expectation {
        let action = from.draft.lock().record.steps[missed.about].action.clone();
        let missed = Expectation { about: self.record(action).step, ..missed };
        self.record(Action::Expectation(missed.clone()));
        missed
    }

    /// Whether an expectation of the experiment has been missed, and not polled past.
    pub fn has_a_miss(&self) -> bool {
        self.draft.lock().record.steps.iter().any(|step| {
            step.phase == Phase::Experiment
                && matches!(&step.action, Action::Expectation(it) if !it.held)
        })
    }

    pub(super) fn action(&self, step: usize) -> Option<Action> {
        self.draft.lock().record.steps.get(step).map(|step| step.action.clone())
    }

    pub fn steps(&self) -> Vec<Step> {
        self.draft.lock().record.steps.clone()
    }

    pub fn take(&self) -> Record {
        std::mem::take(&mut *self.draft.lock()).record
    }
}

impl Origin {
    /// The origin of the part of the value that is at `path`.
    pub fn within(&self, path: &str) -> Self {
        let mut origin = self.clone();
        origin.place.path.push_str(if self.is_derived { "" } else { path });
        origin
    }

    /// The origin of something that is worked out from the value.
    pub fn derived(&self) -> Self {
        Self { is_derived: true, ..self.clone() }
    }

    /// The origin of `result`, which was worked out from `source`, and may simply be a part of it.
    pub(super) fn of_derived(&self, source: &Value, result: &Value) -> Self {
        // Only a playback has any use for the place.
        let is_worth_finding = result.is_object() && self.journal.tape.is_playing();
        let found = is_worth_finding.then(|| path::only_place(source, result)).flatten();
        found.map_or_else(|| self.derived(), |path| self.within(&path))
    }

    /// Holds a value from this step against a pattern. Every expectation ends up here.
    pub fn judge(&self, subject: Subject, actual: Option<Value>, pattern: Pattern) -> Verdict {
        let (step, place) = (self.journal.position(), self.place.clone());
        let is_explained = |it: &Arc<Additions>| it.explain(&subject, actual.as_ref(), &pattern);
        let held =
            pattern.accepts(actual.as_ref()) || self.journal.overlooked.iter().any(is_explained);
        let ruling = Ruling { step, place, held };
        let expectation = Expectation {
            about: self.step,
            subject,
            held: self.journal.tape.rule(ruling),
            relation: pattern.relation,
            expected: pattern.operand,
            actual,
            waited_ms: None,
        }
        .abridged();
        self.journal.record(Action::Expectation(expectation.clone()));
        if expectation.held { Ok(()) } else { Err(Stop::Missed(Box::new(expectation))) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_flood_of_steps_keeps_the_latest_whole() {
        let journal = Journal::default();
        let event = json!(vec!["x".repeat(1000); 60]);
        (0..1000).for_each(|_| {
            _ = journal.record(Action::WatchEvent { watch: 0, event: event.clone() })
        });

        let mut steps = journal.take().steps;

        assert_eq!(json!(steps[0])["event"], "(not recorded: too much evidence)");
        assert_eq!(json!(steps[999])["event"], event);
        assert!(steps.iter_mut().map(|step| step.action.weight()).sum::<usize>() < 17 << 20);
    }

    #[test]
    fn long_polling_does_not_crowd_out_the_steps_before_it() {
        let journal = Journal::default();
        let event = json!(vec!["x".repeat(1000); 60]);
        let record = || journal.record(Action::WatchEvent { watch: 0, event: event.clone() }).step;
        record();
        (0..1000).for_each(|_| journal.supersede(record()));

        let steps = journal.take().steps;

        assert_eq!(json!(steps[0])["event"], event);
        assert_ne!(json!(steps[1])["event"], event);
    }
}
