//! Shows a run's progress: a bar on a terminal, and a line now and then anywhere else.

use std::time::Duration;

use anyhow::Result;
use console::Style;
use indicatif::ProgressBar;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::rerun;
use crate::model::{CheckResult, Outcome};
use crate::run::{FinishedJob, Job, Source};
use crate::system::terminal;
use crate::system::words::{counted, seconds};
use crate::target::Target;
use crate::target::releases::Wanted;

/// The shortest time between two lines. It grows with the run, so that a long one has few more.
const PAUSE: Duration = Duration::from_secs(15);

struct Progress {
    bar: ProgressBar,
    /// Empty unless several releases are being tested.
    release: String,
    is_verbose: bool,
    count: Mutex<Count>,
}

#[derive(Default)]
struct Count {
    wrong: usize,
    told_at: Duration,
}

/// Runs a job, shows its progress, and adds a rerun command to each check that went wrong.
///
/// `one_of_many` is the release, if the command line named several.
pub async fn show(
    job: &Job,
    source: &Source,
    one_of_many: Option<&Wanted>,
    is_verbose: bool,
    interrupted: &CancellationToken,
) -> Result<Option<FinishedJob>> {
    let on_round = |target: &Target| {
        let count = counted(job.checks.len(), "check");
        terminal::status("Running", format!("{count} against {}", target.info.title()));
        let progress = Progress::new(job.checks.len(), one_of_many, is_verbose);
        move |check: &CheckResult| progress.finished(check)
    };
    let mut finished = job.run(source, on_round, interrupted).await?;
    let checks = finished.iter_mut().flat_map(|finished| &mut finished.results.checks);
    for check in checks.filter(|check| check.outcome.needs_attention()) {
        check.rerun = Some(rerun::command(&check.id, one_of_many));
    }
    Ok(finished)
}

impl Progress {
    fn new(checks: usize, one_of_many: Option<&Wanted>, is_verbose: bool) -> Self {
        let release = one_of_many.map(|wanted| wanted.version().to_string());
        let template = "{prefix:>10.cyan.bold} [{bar:30}] {pos}/{len} {elapsed} {wide_msg:.dim}";
        let label = release.clone().unwrap_or("Checking".to_owned());
        let bar = terminal::bar(template, Some(checks as u64)).with_prefix(label);
        let release = release.map(|release| format!("{release} ")).unwrap_or_default();
        Self { bar, release, is_verbose, count: Mutex::default() }
    }

    fn finished(&self, check: &CheckResult) {
        let mut count = self.count.lock();
        count.wrong += usize::from(check.outcome.needs_attention());
        let wrong = format!("{} gone wrong", count.wrong);
        self.bar.inc(1);
        self.bar.set_message(format!("{wrong}; {}", check.id));

        let (release, elapsed) = (&self.release, self.bar.elapsed());
        if self.is_verbose {
            let time = check.was_started().then(|| format!(" ({})", seconds(check.duration_ms)));
            let message = format!("{release}{}{}", check.id, time.unwrap_or_default());
            terminal::line(&style_of(check.outcome), &check.outcome.to_string(), message);
        } else if !terminal::is_live() && elapsed >= count.told_at + PAUSE.max(count.told_at / 3) {
            count.told_at = elapsed;
            let (done, all) = (self.bar.position(), self.bar.length().unwrap_or_default());
            let time = elapsed.as_secs();
            terminal::status("Checked", format!("{release}{done} of {all} in {time} s, {wrong}"));
        }
    }
}

pub fn style_of(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Pass => Style::new().green(),
        Outcome::Fail | Outcome::Blocked | Outcome::Error => Style::new().red(),
        Outcome::Differs | Outcome::Known => Style::new().yellow(),
        Outcome::Skipped => Style::new().dim(),
    }
}
