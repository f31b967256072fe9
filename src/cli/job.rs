//! What to run and how: the flags that `run` and `matrix` share.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::choice::{self, Choice};
use super::new_cluster::whole_demand;
use super::out::{self, Outputs};
use super::strictness::Strictness;
use crate::cluster::Demand;
use crate::run::{DEFAULT_JOBS, Settings};
use crate::system::{files, open_files};
use crate::usage::usage;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    choice: choice::Arguments,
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
    /// How many checks run at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_JOBS)]
    jobs: NonZeroUsize,
    /// Send at most this many requests a second, and run fewer checks at once to suit
    #[arg(long, value_name = "N")]
    qps: Option<NonZeroU32>,
    /// Run the checks this many times, report the worst of each, and name those that vary
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::MIN)]
    repeat: NonZeroUsize,
}

impl Arguments {
    /// The folder to write to, with what the command wrote there last time set aside.
    pub fn claim(&self, out: Option<&Path>, outputs: fn(&Path) -> Outputs) -> Result<PathBuf> {
        let latest = Path::new(out::DEFAULT);
        let folder = match (out, &self.choice.rerun_failed) {
            (Some(given), _) => given.to_owned(),
            // The few that are run again must not take the place of the whole run.
            (None, Some(earlier)) if outputs(latest).include(earlier) => {
                files::folder_of(earlier).join(out::RERUN)
            }
            (None, _) => latest.to_owned(),
        };
        outputs(&folder).set_aside(self.choice.inputs())?;
        Ok(folder)
    }
}

/// A selection of checks, ready for any target.
pub struct Job {
    pub choice: Choice,
    pub settings: Settings,
    pub qps: Option<NonZeroU32>,
    pub rounds: usize,
}

impl Job {
    pub fn new(arguments: &Arguments) -> Result<Self> {
        let Strictness { require, without, .. } = &arguments.strictness;
        if let Some(both) = without.iter().find(|it| require.contains(it)) {
            return Err(usage!("`{both}` is in both --require and --without; leave it out of one"));
        }
        let choice = Choice::new(&arguments.choice)?;
        open_files::ensure_room(arguments.jobs.get().min(choice.checks.len()), "--jobs")?;
        let settings = Settings {
            slow: arguments.slow || choice.is_a_rerun,
            disruptive: arguments.disruptive,
            allows_samples: arguments.allow_samples || arguments.disruptive,
            waived: without.iter().copied().collect(),
            jobs: arguments.jobs,
        };
        Ok(Self { choice, settings, qps: arguments.qps, rounds: arguments.repeat.get() })
    }

    pub fn demand(&self) -> Demand {
        // A controller may have had a hand in the failure of a check that needs none.
        if self.choice.is_a_rerun {
            return whole_demand();
        }
        Demand::of(&self.choice.checks, &self.settings.waived)
    }
}
