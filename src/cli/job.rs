//! What to run and how: the flags that `run` and `matrix` share.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::out::{self, Outputs};
use super::strictness::Strictness;
use super::{Suites, namespace_metadata};
use crate::harness::Check;
use crate::harness::sample::Samples;
use crate::model::{Prefix, Results};
use crate::run::{Baseline, DEFAULT_JOBS, HouseRules, Job, Settings, components_for};
use crate::scenario;
use crate::system::usage::usage;
use crate::system::{files, open_files};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Suites, topics, ids or an @resource to run; all if none is given
    #[arg(value_name = "PREFIX", value_delimiter = ',')]
    prefixes: Vec<Prefix>,
    /// Leave out a suite, topic, id or @resource; may be repeated
    #[arg(long, value_name = "PREFIX", value_delimiter = ',')]
    skip: Vec<Prefix>,
    #[command(flatten)]
    samples: SampleFlag,
    #[command(flatten)]
    scenarios: ScenarioFlag,
    /// Run only what went wrong in an earlier results.json
    #[arg(long, value_name = "RESULTS")]
    rerun_failed: Option<PathBuf>,
    /// A file that lists the checks that are expected to go wrong
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the baseline, or bring it up to date, keeping its comments
    #[arg(long, requires = "baseline")]
    pub update_baseline: bool,
    /// Also run the checks that wait for more than about ten seconds
    #[arg(long)]
    slow: bool,
    /// Make copies of the samples even on a cluster of yours, whose operators may act on them
    #[arg(long)]
    allow_samples: bool,
    /// Run the checks that disturb the whole cluster even on a cluster or a store of yours; implies
    /// --allow-samples
    #[arg(long)]
    pub disruptive: bool,
    #[command(flatten)]
    pub strictness: Strictness,
    /// Print a line for each check as it ends, and every finding in full
    #[arg(long, short)]
    pub verbose: bool,

    /// How many checks run at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_JOBS)]
    jobs: NonZeroUsize,
    /// Start the checks in a random order, which is the same for the same seed
    #[arg(long, value_name = "SEED")]
    shuffle: Option<u64>,
    /// Send at most this many requests a second, and run fewer checks at once to suit
    #[arg(long, value_name = "N")]
    qps: Option<NonZeroU32>,
    #[command(flatten)]
    namespace_metadata: namespace_metadata::Arguments,
    /// Run the checks this many times, report the worst of each, and name those that vary
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::MIN)]
    repeat: NonZeroUsize,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct SampleFlag {
    /// A file or folder of your own objects and CRDs, which @samples selects; may be repeated
    #[arg(long, value_name = "PATH")]
    sample: Vec<PathBuf>,
    /// Like --sample, for objects that the server must refuse
    #[arg(long, value_name = "PATH")]
    refused_sample: Vec<PathBuf>,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct ScenarioFlag {
    /// A file or folder of your own experiments, which are then the default selection; may be
    /// repeated
    #[arg(long, value_name = "PATH")]
    pub scenario: Vec<PathBuf>,
}

impl ScenarioFlag {
    pub fn read(&self) -> Result<Vec<Check>> {
        scenario::checks(&self.scenario)
    }
}

impl SampleFlag {
    pub fn read(&self) -> Result<Samples> {
        Samples::read(&self.sample, &self.refused_sample)
    }
}

impl Arguments {
    /// The folder to write to, with what the command wrote there last time set aside.
    pub fn claim(&self, out: Option<&Path>, outputs: fn(&Path) -> Outputs) -> Result<PathBuf> {
        let latest = Path::new(out::DEFAULT);
        let folder = match (out, &self.rerun_failed) {
            (Some(given), _) => given.to_owned(),
            // The few that are run again must not take the place of the whole run.
            (None, Some(earlier)) if outputs(latest).include(earlier) => {
                files::folder_of(earlier).join(out::RERUN)
            }
            (None, _) => latest.to_owned(),
        };
        let inputs = self.rerun_failed.iter().chain(&self.baseline).chain(&self.samples.sample);
        let inputs = inputs.chain(&self.samples.refused_sample).chain(&self.scenarios.scenario);
        outputs(&folder).set_aside(inputs)?;
        Ok(folder)
    }

    pub fn job(&self, suites: &Suites) -> Result<Job> {
        let waived = self.strictness.waived_capabilities();
        if let Some(both) = waived.iter().find(|it| self.strictness.require.contains(it)) {
            return Err(usage!("`{both}` is in both --require and --without; leave it out of one"));
        }
        let samples = self.samples.read()?;
        let catalogue = Arc::new(suites.catalogue(&samples, self.scenarios.read()?));
        let prefixes = match self.rerun_failed {
            Some(_) => self.prefixes.clone(),
            None => catalogue.or_the_users(&self.prefixes),
        };
        let mut checks = catalogue.select(&prefixes, &self.skip)?;
        if let Some(earlier) = &self.rerun_failed {
            checks = catalogue.those_that_failed(checks, earlier, &self.prefixes)?;
        }
        let read = if self.update_baseline { Baseline::read_to_update } else { Baseline::read };
        let baseline =
            self.baseline.as_deref().map(|path| read(path, Arc::clone(&catalogue))).transpose()?;
        open_files::ensure_room(self.jobs.get().min(checks.len()), "--jobs")?;

        let settings = Settings {
            slow: self.slow || self.rerun_failed.is_some(),
            disruptive: self.disruptive,
            allows_samples: self.allow_samples || self.disruptive,
            waived,
            jobs: self.jobs,
            shuffle: self.shuffle,
        };
        let components = match self.rerun_failed {
            // A controller may have had a hand in the failure of a check that needs none.
            Some(_) => components_for(catalogue.checks(), &settings.waived),
            None => components_for(&checks, &settings.waived),
        };
        let notices =
            if checks.iter().any(Check::is_on_a_sample) { samples.notices } else { vec![] };
        let house_rules = HouseRules {
            qps: self.qps,
            namespace_metadata: self.namespace_metadata.read(),
            waived_apis: self.strictness.without.iter().collect(),
        };
        let rounds = self.repeat.get();
        Ok(Job { catalogue, checks, baseline, notices, components, settings, house_rules, rounds })
    }

    /// Makes the baseline true of `runs`, if that was asked for, and judges them by it again.
    ///
    /// `are_all_there` is false if some run that was asked for gave no results.
    pub fn update_baseline(
        &self,
        job: &Job,
        runs: &mut [Results],
        are_all_there: bool,
    ) -> Result<()> {
        let Some(baseline) = job.baseline.as_ref().filter(|_| self.update_baseline) else {
            return Ok(());
        };
        super::baseline::update(baseline, runs, are_all_there)
    }
}
