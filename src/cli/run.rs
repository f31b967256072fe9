//! `kubesem run`: target, run, results, reports.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::job::{self, Job};
use super::out::{self, Outputs};
use super::rounds::Finish;
use super::summary::Summary;
use super::target::{self, Provision};
use super::{Exit, cluster, interrupt, plan, print, report_error};
use crate::report;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The folder for results.json and the reports [default: reports/latest]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Say what the run would create, and change nothing
    #[arg(long)]
    plan: bool,
    #[command(flatten)]
    job: job::Arguments,
    #[command(flatten)]
    target: target::Arguments,
}

pub async fn run(mut arguments: Arguments) -> Result<Exit> {
    arguments.target.new.may_compact_store = arguments.job.disruptive;
    if arguments.plan {
        return plan::show(&Job::new(&arguments.job)?, &arguments.target, Path::new(out::DEFAULT))
            .await;
    }
    let out = &arguments.job.claim(arguments.out.as_deref(), Outputs::of_run)?;
    let (job, strictness) = (Job::new(&arguments.job)?, &arguments.job.strictness);
    out::prepare(out)?;

    let interrupted = interrupt::listen()?;
    let workspace = crate::cluster::workspace()?;
    let provide = arguments.target.provide(job.demand(), workspace.path(), out);
    let Some(provision) = interrupted.run_until_cancelled(provide).await else {
        return Ok(Exit::Interrupted);
    };
    let Provision { target, booted, kept } = provision?;

    let Finish { mut results, death } = job.run(target, booted, None, &interrupted).await;

    let updated = job.choice.update_baseline(std::slice::from_mut(&mut results), true);
    let written = report::write_all(&results, out);
    if let Some(kept) = &kept {
        print(&cluster::directions(kept)?)?;
    }
    print(&Summary { results: &results, strictness, page: written.as_deref().ok() }.to_string())?;
    death.iter().for_each(report_error);
    written.and(updated)?;
    Ok(if interrupted.is_cancelled() {
        Exit::Interrupted
    } else {
        Exit::for_results(&results, strictness)
    })
}
