//! Shows a run's progress: a bar on a terminal, and a line for each check anywhere else.

use anyhow::Result;
use console::Style;
use indicatif::ProgressBar;
use tokio_util::sync::CancellationToken;

use super::rerun;
use crate::model::{CheckResult, Outcome};
use crate::run::{FinishedJob, Job, Source};
use crate::system::terminal;
use crate::system::words::{counted, seconds};
use crate::target::Target;
use crate::target::releases::Wanted;

struct Progress {
    bar: ProgressBar,
    /// Set when several releases are being tested.
    release: Option<String>,
}

/// Runs a job, shows its progress, and adds a rerun command to each check that went wrong.
///
/// `one_of_many` is the release, if the command line named several.
pub async fn show(
    job: &Job,
    source: &Source,
    one_of_many: Option<&Wanted>,
    interrupted: &CancellationToken,
) -> Result<Option<FinishedJob>> {
    let on_round = |target: &Target| {
        let count = counted(job.checks.len(), "check");
        terminal::status("Running", format!("{count} against {}", target.info.title()));
        let progress = Progress::new(job.checks.len(), one_of_many);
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
    fn new(checks: usize, one_of_many: Option<&Wanted>) -> Self {
        let release = one_of_many.map(|wanted| wanted.version().to_string());
        let template = "{prefix:>10.cyan.bold} [{bar:30}] {pos}/{len} {elapsed} {wide_msg:.dim}";
        let label = release.clone().unwrap_or("Checking".to_owned());
        Self { bar: terminal::bar(template, Some(checks as u64)).with_prefix(label), release }
    }

    fn finished(&self, check: &CheckResult) {
        self.bar.inc(1);
        self.bar.set_message(check.id.to_string());
        // On a terminal, only what went wrong stays on the screen.
        if !terminal::is_live() || check.outcome.needs_attention() {
            let time = check.was_started().then(|| format!(" ({})", seconds(check.duration_ms)));
            let release = self.release.as_ref().map(|release| format!("{release} "));
            let message =
                format!("{}{}{}", release.unwrap_or_default(), check.id, time.unwrap_or_default());
            terminal::line(&style_of(check.outcome), &check.outcome.to_string(), message);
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
