//! One check's way through a run: past the gate, through its attempts, and into a result.

use super::execute::{self, Attempt};
use super::gate::Gate;
use super::restarts::Cut;
use super::{Playback, Run, admission, symptom};
use crate::harness::tape::Tape;
use crate::harness::{Check, Journal};
use crate::model::{CheckResult, Outcome, Scope};

impl Run<'_> {
    /// Runs one check. `None` if the run was stopped first. Restarts take their numbers from
    /// `planned` up.
    pub(super) async fn one(
        &self,
        gate: &Gate<'_>,
        number: usize,
        check: &Check,
        planned: usize,
    ) -> Option<CheckResult> {
        if self.stop.is_cancelled() {
            return None;
        }
        if let Some(rejected) =
            gate.reject(check).or_else(|| self.wait_budget.as_ref()?.reject(check))
        {
            return Some(rejected);
        }
        let (result, tape, scope) = self.until_uncut(check, number, planned).await?;
        if self.lease.is_cut_short(result.outcome.needs_attention()).await {
            self.stop.cancel();
            return None;
        }
        let result = self.rights.excuse(result, &self.lease.cx.target).await;
        let result = match check.wakes_operators() {
            true => result,
            false => admission::account_for(result, &self.lease.cx),
        };
        self.wait_budget.iter().for_each(|wait_budget| wait_budget.note(check, &result));
        symptom::remember(&result, &self.lease.cx.shared.health);
        if let Some(on_playback) = self.on_playback {
            let (check, run) = (check.clone(), self.lease.cx.clone());
            on_playback(Playback { check, takes: tape.eject(), run, scope });
        }
        let result = self.redactor.redact(check, result);
        Some(match &self.evidence_budget {
            Some(evidence_budget) => evidence_budget.pack(result),
            None => result,
        })
    }

    /// Runs a check, and again for as long as something cuts it short, within limits.
    async fn until_uncut(
        &self,
        check: &Check,
        mut number: usize,
        planned: usize,
    ) -> Option<(CheckResult, Tape, Scope)> {
        let (run, mut cuts, mut leftovers) = (&self.lease.cx, Vec::<Cut>::new(), Vec::new());
        loop {
            let start = async {
                let running =
                    if check.slow { None } else { Some(self.pacer.start(run, number).await) };
                run.shared.pulse.until_up().await;
                running
            };
            let _running = self.stop.run_until_cancelled(start).await?;
            let tape = if self.on_playback.is_some() { Tape::recording() } else { Tape::default() };
            let scope = run.lend(check, number);
            let cx = run.for_check(check, scope.clone(), Journal::on(tape.clone()));
            cuts.iter().for_each(|cut| cx.note(cut.note()));
            let Attempt { mut result, cut } =
                execute::execute(check, cx, &self.stop, self.wait_budget.clone()).await?;
            leftovers.append(&mut result.leftovers);

            let may_restart =
                |cut: &Cut| cuts.iter().filter(|it| *it == cut).count() < cut.most_restarts();
            let Some(cut) = cut.filter(may_restart) else {
                if cut == Some(Cut::Interruption) {
                    result.outcome = Outcome::Error;
                    result.message = Some("The server was interrupted on each try.".to_owned());
                }
                return Some((CheckResult { leftovers, ..result }, tape, scope));
            };
            if let (Cut::Throttling, Some(budget)) = (cut, &self.wait_budget) {
                budget.note(check, &result);
            }
            cuts.push(cut);
            // A new number gives it new names, since what had the old ones may still be there.
            number = planned + self.restarts.add(cut);
        }
    }
}
