//! `kubesem baseline`, and the update that `--update-baseline` asks for.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::job::{SampleFlag, ScenarioFlag};
use super::summary::{MOST_ITEMS, shortened};
use super::{Exit, Suites};
use crate::model::{Results, results};
use crate::run::Baseline;
use crate::system::terminal;
use crate::system::usage::usage;
use crate::system::words::counted;

#[derive(clap::Args)]
pub struct Arguments {
    /// The baseline to write, or to bring up to date, keeping its comments
    #[arg(value_name = "FILE")]
    baseline: PathBuf,

    /// The results.json of one run, or of one on each release
    #[arg(value_name = "RESULTS", required = true)]
    results: Vec<PathBuf>,

    #[command(flatten)]
    samples: SampleFlag,
    #[command(flatten)]
    scenarios: ScenarioFlag,
}

pub fn run(arguments: &Arguments, suites: &Suites) -> Result<Exit> {
    let read = |path: &PathBuf| match results::read(path)? {
        results if results.complete => Ok(results),
        _ => Err(usage!("{} is of a run that ended early; repeat the run", path.display())),
    };
    let mut runs = arguments.results.iter().map(read).collect::<Result<Vec<_>>>()?;
    let (samples, scenarios) = (arguments.samples.read()?, arguments.scenarios.read()?);
    let catalogue = Arc::new(suites.catalogue(&samples, scenarios));
    update(&Baseline::read_to_update(&arguments.baseline, catalogue)?, &mut runs, true)?;

    let checks = runs.iter().flat_map(|run| &run.checks);
    if let left @ 1.. = checks.filter(|check| check.outcome.needs_attention()).count() {
        let left = counted(left, "check");
        terminal::warn(format!("left out {left} that ended in error or ran out of time"));
    }
    Ok(Exit::Success)
}

/// Makes the baseline true of `runs`, judges them by it again, and says what changed.
pub fn update(baseline: &Baseline, runs: &mut [Results], are_all_there: bool) -> Result<()> {
    if !are_all_there || runs.iter().any(|run| !run.complete) {
        terminal::warn("the baseline is left as it was, since not all was run");
        return Ok(());
    }

    let changes = baseline.update(runs)?;
    for (verb, entries) in changes.by_sort() {
        for line in shortened(entries, MOST_ITEMS, "") {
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
