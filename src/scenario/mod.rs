//! `--scenario`: the user's own experiments, as checks. `docs/scenarios.md` has the format.

mod check;
pub mod format;
mod kinds;
mod play;
mod read;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use self::format::{Scenario, Subject};
pub use self::play::{Answer, Answers, owners};
use self::read::Available;
use crate::harness::Check;
use crate::harness::sample::SampleCrd;

/// A check for each scenario in some files and folders.
pub fn checks(paths: &[PathBuf]) -> Result<Vec<Check>> {
    check::all(read::all(paths)?)
}

/// The CRDs that generated scenarios may use.
pub struct Crds(Available);

impl Crds {
    pub fn read(file: &Path) -> Result<Self> {
        read::crds_in(file).map(Self)
    }

    pub fn all(&self) -> impl Iterator<Item = &SampleCrd> {
        self.0.all().map(|definition| &definition.crd)
    }

    /// A check that takes the steps of `scenario` and judges none, but adds what each gets to
    /// `answers`. `None` if a file with that scenario would be refused.
    pub fn observing(&self, scenario: Scenario, answers: Arc<Answers>) -> Option<Check> {
        Some(check::observing(read::generated(scenario, &self.0)?, answers))
    }
}

/// A scenario, with the CRDs that it names.
struct Script {
    scenario: Scenario,
    /// Those of its objects.
    crds: Vec<Arc<Definition>>,
    /// What each `crd` step installs, by its place among the steps.
    changes: BTreeMap<usize, Arc<Definition>>,
    source: Source,
}

/// A CRD of the user's.
struct Definition {
    crd: SampleCrd,
    /// The same for any two that are alike, so that scenarios in several files share a copy.
    fingerprint: String,
}

/// Where a scenario was written.
#[derive(Default)]
struct Source {
    file: PathBuf,
    line: usize,
    text: String,
    /// For each step, its line and that of each key in its `expect`.
    steps: Vec<(usize, BTreeMap<String, usize>)>,
}

impl Script {
    /// The CRD to install in the place of the file's, if the first step is only there to say so.
    fn first_crd(&self) -> Option<&Arc<Definition>> {
        let first = self.scenario.steps.first().filter(|_| self.scenario.steps.len() > 1)?;
        self.changes.get(&0).filter(|_| first.expect.is_none() && first.kubernetes.is_none())
    }

    /// Each form that the subject's CRD has at some step.
    fn forms_of(&self, subject: &Subject) -> impl Iterator<Item = &Arc<Definition>> {
        self.crds.iter().chain(self.changes.values()).filter(|it| it.defines(subject))
    }

    fn crd_of(&self, subject: &Subject) -> Option<&Arc<Definition>> {
        self.crds.iter().find(|it| it.defines(subject))
    }
}

impl Definition {
    fn defines(&self, subject: &Subject) -> bool {
        self.crd.resource.group == subject.group && self.crd.resource.kind == subject.kind
    }
}

impl Source {
    /// The line of a step, or of one of its expectations.
    fn line_of(&self, step: usize, expectation: &str) -> usize {
        let of_step = self.steps.get(step);
        of_step.map_or(self.line, |(line, keys)| *keys.get(expectation).unwrap_or(line))
    }
}
