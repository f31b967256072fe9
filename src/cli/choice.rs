//! The flags that say which checks to run, and which of them are expected to go wrong.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use semver::Version;

use super::summary::{IN_RESULTS, MOST_ITEMS, shortened};
use crate::check::{Check, Prefix};
use crate::report::{self, CheckResult, Results};
use crate::run::{Baseline, Catalogue};
use crate::sample::Samples;
use crate::system::terminal;
use crate::usage::usage;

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
    /// Run only what went wrong in an earlier results.json
    #[arg(long, value_name = "RESULTS")]
    pub rerun_failed: Option<PathBuf>,
    /// A file that lists the checks that are expected to go wrong
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the baseline, or bring it up to date, keeping its comments
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct SampleFlag {
    /// A file or folder of your own objects and CRDs, which @samples selects; may be repeated
    #[arg(long, value_name = "PATH")]
    sample: Vec<PathBuf>,
}

impl SampleFlag {
    pub fn read(&self) -> Result<Samples> {
        Samples::read(&self.sample)
    }
}

/// What those flags come to.
pub struct Choice {
    pub checks: Vec<Check>,
    /// Whether the checks have run before, so that the slow ones among them are wanted.
    pub is_a_rerun: bool,
    baseline: Option<Baseline>,
    updates_baseline: bool,
    /// What is not tested of the samples.
    notices: Vec<String>,
}

impl Choice {
    pub fn new(arguments: &Arguments) -> Result<Self> {
        let Arguments { prefixes, skip, samples, rerun_failed, baseline, update_baseline } =
            arguments;
        let samples = samples.read()?;
        let catalogue = Arc::new(Catalogue::new(&samples));
        let mut checks = catalogue.select(prefixes, skip)?;
        if let Some(earlier) = rerun_failed {
            checks = arguments.those_that_failed(checks, earlier, &catalogue)?;
        }
        let read = if *update_baseline { Baseline::read_to_update } else { Baseline::read };
        Ok(Self {
            notices: if checks.iter().any(Check::is_on_a_sample) {
                samples.notices
            } else {
                vec![]
            },
            checks,
            is_a_rerun: rerun_failed.is_some(),
            baseline: baseline.as_deref().map(|path| read(path, catalogue)).transpose()?,
            updates_baseline: *update_baseline,
        })
    }

    /// A result that has just come in, as [`Self::judge`] will leave it.
    pub fn as_judged<'a>(
        &self,
        check: &'a CheckResult,
        release: Option<&Version>,
    ) -> Cow<'a, CheckResult> {
        let mut check = Cow::Borrowed(check);
        if let Some(baseline) = self.baseline.as_ref().filter(|_| check.outcome.needs_attention()) {
            baseline.excuse(check.to_mut(), release);
        }
        check
    }

    /// Excuses one round, so that an answer that is expected hides no other round's that is not.
    pub fn excuse(&self, round: &mut Results) {
        let Some(baseline) = &self.baseline else { return };
        let release = round.target.release();
        round.checks.iter_mut().for_each(|check| baseline.excuse(check, release.as_ref()));
    }

    pub fn has_a_baseline(&self) -> bool {
        self.baseline.is_some()
    }

    /// Holds a run against the baseline, if there is one, and adds what there is to say of samples.
    pub fn judge(&self, results: &mut Results) {
        results.notices.extend_from_slice(&self.notices);
        self.baseline.iter().for_each(|baseline| baseline.judge(results));
    }

    pub fn updates_baseline(&self) -> bool {
        self.updates_baseline
    }

    /// Makes the baseline true of `runs`, if that was asked for, and judges them by it again.
    ///
    /// `are_all_there` is false if some run that was asked for gave no results.
    pub fn update_baseline(&self, runs: &mut [Results], are_all_there: bool) -> Result<()> {
        let Some(baseline) = self.baseline.as_ref().filter(|_| self.updates_baseline) else {
            return Ok(());
        };
        if !are_all_there || runs.iter().any(|run| !run.complete) {
            terminal::warn("the baseline is left as it was, since not all was run");
            return Ok(());
        }

        let changes = baseline.update(runs)?;
        for (verb, entries) in changes.by_sort() {
            for line in shortened(entries, MOST_ITEMS, IN_RESULTS) {
                terminal::status(verb, line);
            }
            if entries.len() > MOST_ITEMS {
                let rest = entries[MOST_ITEMS..].join("; ");
                let notice = format!("The update of the baseline also {verb} {rest}");
                runs.iter_mut().for_each(|run| run.notices.push(notice.clone()));
            }
        }
        let tally = changes.by_sort().map(|(verb, entries)| format!("{} {verb}", entries.len()));
        terminal::status("Updated", format!("{}: {}", baseline.path().display(), tally.join(", ")));
        Ok(())
    }
}

impl Arguments {
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.rerun_failed.iter().chain(&self.baseline).chain(&self.samples.sample)
    }

    fn those_that_failed(
        &self,
        mut checks: Vec<Check>,
        path: &Path,
        catalogue: &Catalogue,
    ) -> Result<Vec<Check>> {
        let (earlier, name) = (report::read(path)?, path.display());
        let failed = earlier.checks.iter().filter(|check| check.outcome.needs_attention());
        let failed: BTreeSet<_> = failed.map(|check| &check.id).collect();
        if failed.is_empty() {
            return Err(usage!("nothing went wrong in {name}, so there is nothing to run again"));
        }
        // Passing over it would make a run green that has not tried what was red.
        let is_wanted =
            |id| self.prefixes.is_empty() || self.prefixes.iter().any(|it| it.matches(id));
        if let Some(unknown) = failed.iter().find(|id| is_wanted(id) && !catalogue.has(id)) {
            return Err(usage!(
                "`{unknown}` went wrong in {name}, and there is no such check. Give the `--sample` \
                 of that run, or name the suites to run again"
            ));
        }
        if !earlier.complete {
            terminal::warn(format!("{name} is of a run that ended early; the rest is not run"));
        }

        checks.retain(|check| failed.contains(&check.id));
        if checks.is_empty() {
            return Err(usage!("none of the selected checks went wrong in {name}"));
        }
        Ok(checks)
    }
}
