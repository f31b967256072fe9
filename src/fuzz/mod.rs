//! `kubesem fuzz`: the same generated scenarios on the target and on stock Kubernetes, and what the
//! two answer otherwise. `docs/fuzz.md` has the method.

mod compare;
mod confirm;
mod coverage;
mod generate;
mod kinds;
mod shape;
mod shrink;
#[cfg(test)]
mod tests;
mod values;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::StreamExt as _;
use futures::stream::FuturesOrdered;
use tokio_util::sync::CancellationToken;

use self::compare::{Difference, Side};
pub use self::confirm::is_saved_by_us;
pub use self::coverage::Coverage;
use self::generate::Generator;
use self::shape::Shape;
use crate::harness::Check;
use crate::model::{CheckResult, Outcome};
use crate::run::Runner;
use crate::scenario::format::Scenario;
use crate::scenario::{Answers, Crds};
use crate::system::files;

const CRD_FILE: &str = "kinds.crd.yaml";

/// A server with more than this has enough to mend.
const MOST_DIFFERENCES: usize = 100;

/// After this many that did not hold up, one more like them is passed over.
const MOST_DOUBTS: usize = 2;

pub struct Fuzz {
    pub seed: u64,
    pub duration: Duration,
    /// Where the scenarios go.
    pub folder: PathBuf,
    /// Ends it as if its time were up.
    pub interrupted: CancellationToken,
}

/// A difference that has been confirmed.
pub struct Found {
    pub file: PathBuf,
    pub check: Check,
    /// What the saved scenario does on the target.
    pub result: CheckResult,
    pub steps: usize,
    /// How long it took to find.
    pub after: Duration,
    /// All that it has been seen on.
    pub kinds: BTreeSet<String>,
    shape: Shape,
}

#[derive(Default)]
pub struct Harvest {
    pub found: Vec<Found>,
    pub coverage: Coverage,
    /// How often a difference of each kind and shape could not be confirmed.
    doubts: HashMap<(String, Shape), usize>,
    /// Whether a scenario could not be started, so that it ended before its time.
    pub was_cut_short: bool,
}

/// The two servers.
struct Pair<'a> {
    reference: &'a Runner<'a>,
    target: &'a Runner<'a>,
    crds: Crds,
    fuzz: &'a Fuzz,
    started: Instant,
}

/// One scenario, as both servers answered it.
struct Trial {
    scenario: Scenario,
    reference: Side,
    target: Side,
}

impl Fuzz {
    /// `on_progress` is called after each scenario.
    pub async fn run(
        &self,
        reference: &Runner<'_>,
        target: &Runner<'_>,
        harvest: &mut Harvest,
        on_progress: impl Fn(&Harvest),
    ) -> Result<()> {
        let crd_file = self.folder.join(CRD_FILE);
        files::create_folder(&self.folder)?;
        files::write(&crd_file, include_str!("kinds.crd.yaml"))?;
        let crds = Crds::read(&crd_file)?;
        let mut generator = Generator::new(self.seed, kinds::all(reference.cx(), &crds).await?);
        let pair = Pair { reference, target, crds, fuzz: self, started: Instant::now() };

        // In order, so that the same seed and the same answers give the same scenarios.
        let mut trials = FuturesOrdered::new();
        loop {
            let is_open = !harvest.was_cut_short
                && pair.has_time(Duration::ZERO)
                && harvest.found.len() < MOST_DIFFERENCES;
            while is_open
                && trials.len() < target.width()
                && let Some(scenario) = generator.next(&harvest.coverage)
            {
                trials.push_back(pair.try_out(scenario));
            }
            let Some(first) = trials.next().await else { return Ok(()) };
            let mut ended = vec![first];
            // No check may be left waiting, with its time running, while a difference is looked into.
            if ended.iter().flatten().any(|trial| harvest.news_in(trial).is_some()) {
                ended.extend(trials.by_ref().collect::<Vec<_>>().await);
            }
            for trial in ended {
                let Some(trial) = trial else {
                    harvest.was_cut_short = true;
                    continue;
                };
                generator.learn(&trial.scenario, harvest.coverage.add(&trial));
                harvest.take_in(&pair, trial).await?;
            }
            on_progress(harvest);
        }
    }
}

impl Pair<'_> {
    fn has_time(&self, overtime: Duration) -> bool {
        self.started.elapsed() < self.fuzz.duration + overtime
            && !self.fuzz.interrupted.is_cancelled()
    }

    /// `None` if a run has been stopped, or the scenario is not a valid one.
    async fn try_out(&self, scenario: Scenario) -> Option<Trial> {
        let on = async |runner: &Runner| {
            let answers = Arc::<Answers>::default();
            let check = self.crds.observing(scenario.clone(), Arc::clone(&answers))?;
            let result = runner.run(&check).await?;
            Some(Side { result, answers: std::mem::take(&mut *answers.lock()) })
        };
        let (reference, target) = tokio::join!(on(self.reference), on(self.target));
        Some(Trial { reference: reference?, target: target?, scenario })
    }
}

impl Trial {
    fn kind(&self) -> &str {
        self.scenario.object.kind.as_deref().unwrap_or_default()
    }

    /// Whether each server got to answer, and nothing but the server had a say.
    fn is_comparable(&self) -> bool {
        let took_part = |side: &Side| matches!(side.result.outcome, Outcome::Pass | Outcome::Fail);
        took_part(&self.reference) && took_part(&self.target)
    }

    fn differences(&self) -> impl Iterator<Item = (Shape, Difference)> {
        let all = if self.is_comparable() { compare::differences(self) } else { Vec::new() };
        all.into_iter().map(|difference| (Shape::of(&self.scenario, &difference), difference))
    }
}

impl Harvest {
    /// The first difference of a trial, which may be the cause of all that follow.
    fn first_in(&self, trial: &Trial) -> Option<(Shape, Difference)> {
        let is_noise = |shape: &Shape| {
            let mut doubts = self.doubts.iter().filter(|(_, count)| **count >= MOST_DOUBTS);
            doubts.any(|((kind, doubted), _)| kind == trial.kind() && doubted.covers(shape))
        };
        // It would hide all else about its kind.
        let is_old = |shape: &Shape| {
            let mut of_the_kind = self.found.iter().filter(|it| it.kinds.contains(trial.kind()));
            of_the_kind.any(|it| it.shape.is_always_there_in(shape))
        };
        trial.differences().find(|(shape, _)| !is_noise(shape) && !is_old(shape))
    }

    fn news_in(&self, trial: &Trial) -> Option<(Shape, Difference)> {
        self.first_in(trial)
            .filter(|(shape, _)| !self.found.iter().any(|it| it.shape.covers(shape)))
    }

    async fn take_in(&mut self, pair: &Pair<'_>, mut trial: Trial) -> Result<()> {
        let kind = trial.kind().to_owned();
        let Some((mut shape, mut difference)) = self.first_in(&trial) else { return Ok(()) };
        if self.news_in(&trial).is_some() {
            (trial, difference) = pair.shrink(trial, difference).await;
            shape = Shape::of(&trial.scenario, &difference);
        }
        if let Some(known) = self.found.iter_mut().find(|it| it.shape.covers(&shape)) {
            known.kinds.insert(kind);
            return Ok(());
        }
        match pair.confirm(&trial, &difference, &shape).await? {
            Some((file, check, result)) => {
                let (steps, after) = (difference.step + 1, pair.started.elapsed());
                self.found.push(Found {
                    file,
                    check,
                    result,
                    steps,
                    after,
                    kinds: [kind].into(),
                    shape,
                });
            }
            None => *self.doubts.entry((kind, shape)).or_default() += 1,
        }
        Ok(())
    }

    /// What differed once, but not each time, or only by the cluster's own admission.
    pub fn unconfirmed(&self) -> BTreeSet<String> {
        self.doubts.keys().map(|(kind, shape)| format!("on {kind}, {shape}")).collect()
    }
}
