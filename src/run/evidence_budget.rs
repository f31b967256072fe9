//! How much evidence a run keeps, so that its results can be read back.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::model::{Action, CheckResult, Evidence, Phase, Step};
use crate::report;
use crate::system::json::weight;
use crate::system::spool::Spool;

/// In bytes of a results file. A full run on a sound server takes about a third.
const FOR_A_RUN: usize = 128 << 20;

/// A check may use 1/`PARTS` of what is left, so the budget never runs out.
const PARTS: usize = 128;

pub struct EvidenceBudget {
    /// What is left for the checks that are still to finish.
    left: AtomicUsize,
    spool: Spool,
}

impl Default for EvidenceBudget {
    fn default() -> Self {
        Self { left: FOR_A_RUN.into(), spool: Spool::default() }
    }
}

impl EvidenceBudget {
    /// Packs a result, with as much of its evidence as its share has room for.
    pub fn pack(&self, mut check: CheckResult) -> CheckResult {
        let share = self.left.load(Ordering::Relaxed) / PARTS;
        let mut taken = size(&check);
        for cut in [keep_what_decided, keep_no_step] {
            if taken > share {
                cut(&mut check);
                taken = size(&check);
            }
        }
        self.left.update(Ordering::Relaxed, Ordering::Relaxed, |left| left.saturating_sub(taken));
        report::pack(check, &self.spool)
    }
}

/// The size of the parts of a result that the server controls. Only the steps are packed, so the
/// rest is measured with its indentation.
fn size(check: &CheckResult) -> usize {
    let steps = serde_json::to_vec(&check.evidence).expect("steps are plain data");
    let answers = json!([[[check.missed, check.observations, check.message]]]);
    steps.len() + format!("{answers:#}").len().max(weight(&answers))
}

/// Drops the bodies of all steps but the one that was missed.
fn keep_what_decided(check: &mut CheckResult) {
    let mut steps = check.evidence.steps().into_owned();
    let decisive = check.missed.as_ref().map(|missed| missed.about);
    let others = steps.iter_mut().enumerate().filter(|(index, _)| Some(*index) != decisive);
    others.for_each(|(_, step)| step.action.parts().lighten());
    check.evidence = Evidence::Steps(steps);
}

fn keep_no_step(check: &mut CheckResult) {
    let count = check.evidence.steps().len();
    let text = format!("Its {count} steps are not recorded: there was too much evidence.");
    let note = Step { at_ms: 0, phase: Phase::Experiment, action: Action::Note { text } };
    check.evidence = Evidence::Steps(vec![note]);
    if let Some(missed) = &mut check.missed {
        missed.about = 0;
    }
    check.parts().lighten();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Outcome, Results};

    #[test]
    fn no_number_of_checks_outgrows_the_allowance() {
        let event = json!(vec!["x".repeat(1000); 10]);
        let step = json!({"atMs": 0, "phase": "experiment", "type": "watch-event", "watch": 0, "event": event});
        let mut check = Results::of_one("gc::a", Outcome::Pass).checks.remove(0);
        check.evidence = serde_json::from_value(json!([step])).unwrap();
        let evidence_budget =
            EvidenceBudget { left: (PARTS * 11_000).into(), ..Default::default() };

        let kept: Vec<_> = (0..300)
            .map(|_| json!(evidence_budget.pack(check.clone()).evidence).to_string())
            .collect();

        assert_eq!(kept[0].len(), json!([step]).to_string().len());
        assert!(kept[299].contains("too much evidence"), "{}", kept[299]);
        assert!(kept.concat().len() < PARTS * 11_000);
    }
}
