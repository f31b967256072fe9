//! A check that has run, to be run again from its tape.

use anyhow::Result;

use super::conclude::conclude;
use super::execute::experiment;
use crate::harness::tape::{Alteration, Recording, Ruling, Tape};
use crate::harness::{Check, Context, Journal};
use crate::model::{CheckResult, Scope};

/// It needs no cluster, and waits for nothing.
#[derive(Clone)]
pub struct Playback {
    pub check: Check,
    pub takes: Recording,
    /// The context of the run, and the check's names in it.
    pub(super) run: Context,
    pub(super) scope: Scope,
}

impl Playback {
    /// How the check ends, and each expectation that it met on the way. An error is a panic.
    pub async fn play(&self, alteration: Option<Alteration>) -> Result<(CheckResult, Vec<Ruling>)> {
        let tape = Tape::playing(Recording::clone(&self.takes), alteration);
        let cx = self.run.for_check(&self.check, self.scope.clone(), Journal::on(tape.clone()));
        let verdict = tokio::spawn(experiment(self.check.clone(), cx.clone())).await?;
        let release = cx.target.release.as_ref();
        Ok((conclude(&self.check, verdict, cx.journal.take(), &cx.scope, release), tape.rulings()))
    }
}
