//! The command line. Progress goes to standard error, and results to standard output.

mod baseline;
mod catalogue;
mod clean;
mod cluster;
mod completions;
mod connection;
mod diff;
mod examples;
mod exit;
mod findings;
mod fuzz;
mod interrupt;
mod job;
mod matrix;
mod namespace_metadata;
mod new_cluster;
mod out;
mod plan;
mod progress;
mod rbac;
mod report;
mod rerun;
mod run;
mod search;
mod selftest;
mod store;
mod stress;
mod strictness;
mod summary;
mod target;

use std::io::{self, Write as _};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::{Parser, Subcommand};

use self::exit::Exit;
use crate::harness::sample::Samples;
use crate::harness::{Check, Kind};
use crate::model::Outline;
use crate::run::{Catalogue, Describe};
use crate::selftest::Fault;
use crate::system::terminal::printable;
use crate::system::{open_files, pki, secrets};

/// Does this server behave like the Kubernetes API?
#[derive(Parser)]
#[command(name = "kubesem", version, after_help = format!("{}\n\n{}", examples::KUBESEM, exit::HELP))]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run checks against a cluster, and write a report
    #[command(after_help = examples::RUN)]
    Run(Box<run::Arguments>),
    /// Run checks on several releases, and compare them
    #[command(after_help = examples::MATRIX)]
    Matrix(Box<matrix::Arguments>),
    /// Check the API's guarantees under concurrency and faults
    #[command(after_help = examples::STRESS)]
    Stress(Box<stress::Arguments>),
    /// Send generated requests to a server and to stock Kubernetes, and save what differs
    #[command(after_help = examples::FUZZ)]
    Fuzz(Box<fuzz::Arguments>),
    /// List the checks
    #[command(after_help = examples::LIST)]
    List(catalogue::ListArguments),
    /// Find the rules that answer a question
    #[command(after_help = examples::SEARCH)]
    Search(search::Arguments),
    /// Show one rule, its source, what each release does, and its code
    #[command(after_help = examples::EXPLAIN)]
    Explain(catalogue::ExplainArguments),
    /// Write the reports of a results file, or the matrix of several
    #[command(after_help = examples::REPORT)]
    Report(report::Arguments),
    /// Show what differs between two runs, or between a run and a release
    #[command(after_help = examples::DIFF)]
    Diff(diff::Arguments),
    /// Write or update a baseline from results at hand
    #[command(after_help = examples::BASELINE)]
    Baseline(baseline::Arguments),
    /// Show that every check can fail
    #[command(after_help = examples::SELFTEST)]
    Selftest(Box<selftest::Arguments>),
    /// Remove what killed runs left in a cluster of yours
    #[command(after_help = examples::CLEAN)]
    Clean(clean::Arguments),
    /// Print the roles that a run needs
    #[command(after_help = examples::RBAC)]
    Rbac(rbac::Arguments),
    /// Manage clusters that stay up between runs
    #[command(subcommand, after_help = examples::CLUSTER)]
    Cluster(cluster::Command),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Arguments),
}

/// What the `kubesem` command tests. The binary hands it to [`main`].
pub struct Suites {
    /// Every check, with the generic ones repeated over these kinds of the user's too.
    pub checks: fn(Vec<Arc<dyn Kind>>) -> Vec<Check>,
    /// What a suite or a topic is about.
    pub introduce: Describe,
    /// What a broken rule there would break for a client.
    pub impact: Describe,
    /// The pages of documentation that the checks set out to cover.
    pub outlines: fn() -> Vec<Outline>,
    pub faults: fn() -> Vec<Fault>,
}

impl Suites {
    fn catalogue(&self, samples: &Samples, mut scenarios: Vec<Check>) -> Catalogue {
        let kinds = samples.kinds.iter().map(|kind| Arc::clone(kind) as _);
        scenarios.extend((self.checks)(kinds.collect()));
        Catalogue::new(scenarios, self.introduce, self.impact)
    }

    fn built_in(&self) -> Catalogue {
        self.catalogue(&Samples::default(), Vec::new())
    }
}

/// Runs the `kubesem` command.
pub fn main(suites: &Suites) -> ExitCode {
    let exit = block_on(dispatch(Arguments::parse().command, suites)).unwrap_or_else(|error| {
        report_error(&error);
        Exit::for_error(&error)
    });
    exit.into()
}

fn block_on(command: impl Future<Output = Result<Exit>>) -> Result<Exit> {
    let runtime = tokio::runtime::Runtime::new()?;
    let exit = runtime.block_on(command);
    // Dropping it would wait for a blocking task that hangs, such as the look-up of a name.
    runtime.shutdown_timeout(std::time::Duration::from_secs(10));
    exit
}

async fn dispatch(command: Command, suites: &Suites) -> Result<Exit> {
    open_files::raise_limit();
    _ = pki::tls_provider().install_default();
    match command {
        Command::Run(arguments) => run::run(*arguments, suites).await,
        Command::Matrix(arguments) => matrix::run(*arguments, suites).await,
        Command::Stress(arguments) => stress::run(&arguments, suites).await,
        Command::Fuzz(arguments) => fuzz::run(&arguments, suites).await,
        Command::List(arguments) => catalogue::list(&arguments, suites),
        Command::Search(arguments) => search::run(&arguments, suites),
        Command::Explain(arguments) => catalogue::explain(&arguments, suites),
        Command::Report(arguments) => report::run(&arguments, suites),
        Command::Diff(arguments) => diff::run(&arguments, suites),
        Command::Baseline(arguments) => baseline::run(&arguments, suites),
        Command::Selftest(arguments) => selftest::run(&arguments, suites).await,
        Command::Clean(arguments) => clean::run(&arguments).await,
        Command::Rbac(arguments) => rbac::run(&arguments),
        Command::Cluster(command) => cluster::run(command, suites).await,
        Command::Completions(arguments) => completions::run(&arguments),
    }
}

fn report_error(error: &anyhow::Error) {
    let label = console::style("error:").red().bold().for_stderr();
    _ = writeln!(io::stderr(), "{label} {}", printable(&secrets::hide(&format!("{error:#}"))));
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(secrets::hide(text).as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flags_are_consistent() {
        <super::Arguments as clap::CommandFactory>::command().debug_assert();
    }
}
