//! `kubesem matrix`: the same checks on several releases.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use futures::{StreamExt as _, stream};
use tokio_util::sync::CancellationToken;

use super::new_cluster::NewCluster;
use super::out::Outputs;
use super::summary::{Summary, shortened};
use super::{Exit, Suites, interrupt, job, new_cluster, out, print, progress, report_error};
use crate::model::Results;
use crate::report;
use crate::run::{FinishedJob, Job, Source};
use crate::target::releases::{self, Wanted};

/// A control plane keeps about this many processors busy while it is being tested.
const CPUS_PER_CLUSTER: usize = 2;
/// More would take more memory than many machines with that many processors have to spare.
const MOST_CLUSTERS: usize = 6;
/// On the console. Those that work on all come last.
const MOST_VERDICTS: usize = 100;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The folder for the matrix, and for a folder of results for each release [default: reports/latest]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many clusters are up at once [default: one for every two processors]
    #[arg(long, value_name = "N")]
    parallel: Option<NonZeroUsize>,
    #[command(flatten)]
    job: job::Arguments,
    /// The releases to boot [default: each that kubesem has been verified on]
    #[arg(long, value_name = "V,V,...", value_delimiter = ',', help_heading = new_cluster::HEADING)]
    kubernetes: Vec<Wanted>,
    #[command(flatten)]
    cluster: NewCluster,
}

pub async fn run(mut arguments: Arguments, suites: &Suites) -> Result<Exit> {
    arguments.cluster.may_compact_store = arguments.job.disruptive;
    let out = &arguments.job.claim(arguments.out.as_deref(), Outputs::of_matrix)?;
    let job = arguments.job.job(suites)?;
    out::prepare(out)?;
    let interrupted = interrupt::listen()?;
    let releases = arguments.releases();

    let attempts = releases
        .iter()
        .map(async |release| (release, arguments.test(release, &job, out, &interrupted).await));
    let mut attempts = stream::iter(attempts).buffer_unordered(arguments.clusters_at_once());
    let (mut runs, mut folders) = (Vec::new(), Vec::new());
    let (mut not_run, mut exit) = (Vec::new(), Exit::Success);
    while let Some((release, attempt)) = attempts.next().await {
        let version = release.version().to_string();
        match attempt {
            Ok(Some((results, folder))) => {
                runs.push(results);
                folders.push(folder);
            }
            Ok(None) => not_run.push((version, "The matrix was interrupted.".to_owned())),
            Err(error) => {
                exit = exit.max(Exit::for_error(&error));
                not_run.push((version.clone(), format!("{error:#}")));
                report_error(&error.context(format!("Kubernetes {version} was not tested")));
            }
        }
    }

    let updated = arguments.job.update_baseline(&job, &mut runs, not_run.is_empty());
    for (results, folder) in runs.iter_mut().zip(&folders) {
        if arguments.job.update_baseline {
            arguments.publish(results, folder)?;
        }
        exit = exit.max(Exit::for_results(results, &arguments.job.strictness));
    }

    not_run.sort();
    let page = report::write_matrix(&runs, &not_run, out)?;
    print(&format!(
        "\nTested {} of {} releases. Matrix: {}\n",
        runs.len(),
        releases.len(),
        page.display()
    ))?;
    let verdicts = report::file_verdicts(&runs, &not_run);
    for line in shortened(verdicts, MOST_VERDICTS, " files, which matrix.html names") {
        print(&format!("{line}\n"))?;
    }
    updated?;
    Ok(if interrupted.is_cancelled() { Exit::Interrupted } else { exit })
}

impl Arguments {
    fn releases(&self) -> Vec<Wanted> {
        let mut wanted =
            if self.kubernetes.is_empty() { releases::verified() } else { self.kubernetes.clone() };
        wanted.sort_by(|a, b| a.version().cmp(b.version()));
        wanted.dedup_by(|a, b| a.version() == b.version());
        wanted
    }

    fn clusters_at_once(&self) -> usize {
        let cpus = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.parallel.map_or((cpus / CPUS_PER_CLUSTER).clamp(1, MOST_CLUSTERS), NonZeroUsize::get)
    }

    /// Boots one release, tests it, and writes its reports to a folder. `None` if interrupted first.
    async fn test(
        &self,
        release: &Wanted,
        job: &Job,
        out: &Path,
        interrupted: &CancellationToken,
    ) -> Result<Option<(Results, PathBuf)>> {
        let folder_of = |version: &dyn std::fmt::Display| out.join(format!("v{version}"));
        let logs = folder_of(release.version());
        let spec = self.cluster.spec(Some(release), &logs, job.components.clone());
        let Some(spec) = interrupted.run_until_cancelled(spec).await.transpose()? else {
            return Ok(None);
        };
        let finished = progress::show(
            job,
            &Source::Throwaway(spec),
            Some(release),
            self.job.verbose,
            interrupted,
        )
        .await?;
        let Some(FinishedJob { mut results, death, .. }) = finished else { return Ok(None) };
        // A node image may hold another patch release than the local cluster runs.
        let folder = results.target.release().map_or(logs, |release| folder_of(&release));
        if self.job.update_baseline {
            // The verdict waits for the other releases.
            report::write_all(&mut results, &folder)?;
        } else {
            self.publish(&mut results, &folder)?;
        }
        death.iter().for_each(report_error);
        Ok(Some((results, folder)))
    }

    fn publish(&self, results: &mut Results, folder: &Path) -> Result<()> {
        let written = report::write_all(results, folder);
        let (strictness, page) = (&self.job.strictness, written.as_deref().ok());
        print(&Summary { results, strictness, is_verbose: self.job.verbose, page }.to_string())?;
        written.map(drop)
    }
}
