//! A run whose checks are not known beforehand, since each depends on how the last ones ended.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::gate::Gate;
use super::{Catalogue, Run, admission};
use crate::harness::{Check, Context};
use crate::model::{Capability, CheckResult, Results};

/// The numbers above this are for checks that start again.
const MOST_CHECKS: usize = 900_000;

/// Runs one check after another, or several at once, with all that [`Run::all`] gives a check.
pub struct Runner<'a> {
    run: &'a Run<'a>,
    gate: Gate<'a>,
    started: AtomicUsize,
}

impl Run<'_> {
    /// `driver` returns the checks that the results are to have. Of the canaries, only that of CRDs
    /// runs.
    pub async fn driven_by(
        self,
        catalogue: &Catalogue,
        driver: impl AsyncFnOnce(&Runner) -> Vec<CheckResult>,
    ) -> Results {
        let cx = self.lease.cx.clone();
        let _pulse = cx.take_pulse(&self.stop).await;
        admission::survey(&cx, MOST_CHECKS, &self.stop).await;
        let mut gate = Gate::new(&cx.target, self.settings);
        gate.namespace_obstacle =
            cx.shared.admission.get().and_then(|it| it.obstacle("namespaces"));
        for canary in catalogue.checks().iter().filter(|it| it.proves == Some(Capability::Crds)) {
            let result = self.one(&gate, 1, canary, MOST_CHECKS + 1).await;
            result.iter().for_each(|result| gate.note_canary(canary, result));
        }

        let checks = driver(&Runner { run: &self, gate: gate.clone(), started: 2.into() }).await;
        self.finish(&gate, checks).await
    }
}

impl Runner<'_> {
    /// `None` once the run has been stopped, or has used up its names.
    pub async fn run(&self, check: &Check) -> Option<CheckResult> {
        let number =
            Some(self.started.fetch_add(1, Ordering::Relaxed)).filter(|it| *it < MOST_CHECKS)?;
        self.run.one(&self.gate, number, check, MOST_CHECKS + 1).await
    }

    /// The run's own context.
    pub fn cx(&self) -> &Context {
        &self.run.lease.cx
    }

    /// How many checks may usefully run at once.
    pub fn width(&self) -> usize {
        self.run.settings.jobs.get().min(self.run.most_at_once())
    }
}
