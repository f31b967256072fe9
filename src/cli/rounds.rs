//! Doing a job: round after round, for as long as its cluster lives.

use std::sync::Arc;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::job::Job;
use super::progress::Progress;
use super::rerun;
use crate::cluster::releases::Wanted;
use crate::cluster::{Blueprint, Booted, Target};
use crate::report::{Results, Rounds, counted};
use crate::run::Run;
use crate::system::scratch::Scratch;
use crate::system::terminal;

/// Nothing tidies a cluster that will be thrown away, so each round slows the next. After this many
/// checks, a new cluster is cheaper.
const CHECKS_PER_CLUSTER: usize = 1000;

/// What came of a job.
pub struct Finish {
    pub results: Results,
    /// Why the cluster died, if it did.
    pub death: Option<anyhow::Error>,
}

/// Where the next round runs.
struct Stage {
    target: Arc<Target>,
    cluster: Option<Booted>,
    /// How many checks have run here.
    served: usize,
    _folder: Option<Scratch>,
}

impl Job {
    /// Runs the checks, and then takes down the cluster if it was `booted` for them.
    ///
    /// `one_of_many` is the release, if the command line named several.
    pub async fn run(
        &self,
        target: Target,
        booted: Option<(Booted, Blueprint)>,
        one_of_many: Option<&Wanted>,
        interrupted: &CancellationToken,
    ) -> Finish {
        let (cluster, blueprint) = booted.unzip();
        let mut stage = self.stage(target, cluster, None);
        let Finish { results, mut death } = self.round(&mut stage, one_of_many, interrupted).await;
        let mut rounds = Rounds::new(results);
        while rounds.count() < self.rounds && rounds.are_complete() {
            if let Some(blueprint) =
                blueprint.as_ref().filter(|_| stage.served >= CHECKS_PER_CLUSTER)
            {
                drop(stage);
                stage = match interrupted.run_until_cancelled(self.new_stage(blueprint)).await {
                    Some(Ok(stage)) => stage,
                    failure => {
                        death = failure.and_then(Result::err);
                        break;
                    }
                };
            }
            let finish = self.round(&mut stage, one_of_many, interrupted).await;
            rounds.add(finish.results);
            death = finish.death;
        }

        let is_cut_short = rounds.count() < self.rounds;
        let mut results = rounds.finish();
        results.complete &= !is_cut_short;
        self.choice.judge(&mut results);
        for check in results.checks.iter_mut().filter(|check| check.outcome.needs_attention()) {
            check.rerun = Some(rerun::command(&check.id, one_of_many));
        }
        Finish { results, death }
    }

    fn stage(&self, mut target: Target, cluster: Option<Booted>, folder: Option<Scratch>) -> Stage {
        target.client.limit(self.qps);
        Stage { target: Arc::new(target), cluster, served: 0, _folder: folder }
    }

    async fn new_stage(&self, blueprint: &Blueprint) -> Result<Stage> {
        let folder = crate::cluster::workspace()?;
        let (cluster, target) = blueprint.boot_for_one_run(folder.path()).await?;
        Ok(self.stage(target, Some(cluster), Some(folder)))
    }

    async fn round(
        &self,
        stage: &mut Stage,
        one_of_many: Option<&Wanted>,
        interrupted: &CancellationToken,
    ) -> Finish {
        let (checks, target) = (&self.choice.checks, Arc::clone(&stage.target));
        stage.served += checks.len();
        let count = counted(checks.len(), "check");
        terminal::status("Running", format!("{count} against {}", target.info.title()));
        let progress = Progress::new(checks.len(), one_of_many);
        let release = target.release.clone();
        let on_result =
            |result: &_| progress.finished(&self.choice.as_judged(result, release.as_ref()));
        let stop = interrupted.child_token();
        let run = Run::new(target, &self.settings, &stop, &on_result).for_reports();
        // A baseline must see the same checks go wrong on every run.
        let run = if self.choice.has_a_baseline() { run.patient() } else { run };
        let mut run = Box::pin(run.all(checks));

        // What checks would see of a dying cluster says nothing about their rules.
        let death = async {
            match &mut stage.cluster {
                Some(cluster) => cluster.death().await,
                None => std::future::pending().await,
            }
        };
        let mut finish = tokio::select! {
            results = &mut run => Finish { results, death: None },
            death = death => {
                stop.cancel();
                Finish { results: run.await, death: Some(death) }
            }
        };
        self.choice.excuse(&mut finish.results);
        finish
    }
}
