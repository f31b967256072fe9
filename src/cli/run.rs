//! `kubesem run`: target, run, results, reports.

use std::path::PathBuf;

use anyhow::Result;

use super::out::{self, Outputs};
use super::summary::Summary;
use super::{Exit, Suites, cluster, interrupt, job, plan, print, progress, report_error, target};
use crate::report;
use crate::run::FinishedJob;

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

pub async fn run(mut arguments: Arguments, suites: &Suites) -> Result<Exit> {
    arguments.target.new.may_compact_store = arguments.job.disruptive;
    if arguments.plan {
        return plan::show(&arguments.job.job(suites)?, &arguments.target, suites).await;
    }
    let out = &arguments.job.claim(arguments.out.as_deref(), Outputs::of_run)?;
    let (job, strictness) = (arguments.job.job(suites)?, &arguments.job.strictness);
    let is_verbose = arguments.job.verbose;
    out::prepare(out)?;

    let interrupted = interrupt::listen()?;
    let source = arguments.target.source(job.components.clone(), suites, out);
    let Some(source) = interrupted.run_until_cancelled(source).await.transpose()? else {
        return Ok(Exit::Interrupted);
    };
    let Some(FinishedJob { mut results, death, kept }) =
        progress::show(&job, &source, None, is_verbose, &interrupted).await?
    else {
        return Ok(Exit::Interrupted);
    };
    let updated = arguments.job.update_baseline(&job, std::slice::from_mut(&mut results), true);
    let written = report::write_all(&mut results, out);
    if let Some(kept) = &kept {
        print(&cluster::directions(kept)?)?;
    }
    print(
        &Summary { results: &results, strictness, is_verbose, page: written.as_deref().ok() }
            .to_string(),
    )?;
    death.iter().for_each(report_error);
    written.and(updated)?;
    Ok(if interrupted.is_cancelled() {
        Exit::Interrupted
    } else {
        Exit::for_results(&results, strictness)
    })
}
