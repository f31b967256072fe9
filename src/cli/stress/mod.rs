//! `kubesem stress`: target, workload and faults, history, findings.

mod flags;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

pub use self::flags::duration;
use super::out::{self, Outputs};
use super::{Exit, Suites, cluster, interrupt, print, report_error, summary, target};
use crate::cluster::RequiredComponents;
use crate::history::{self, Settings, StressResults};
use crate::model::Waiver;
use crate::report::{self, StressSummary};
use crate::run::{HouseRules, Session, Source};
use crate::stress::{Faults, FinishedStress, Recorded, Stress};
use crate::system::usage::usage;
use crate::system::{open_files, terminal};

const HISTORY: &str = "history.jsonl";

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// How long the clients keep going
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = flags::duration)]
    duration: Duration,
    /// Decides what each client does, and the faults [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many clients read and write at once, beside the watchers
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=256))]
    clients: u16,
    /// On a new local cluster: all, none, or some of kill-apiserver, kill-etcd, pause-apiserver,
    /// pause-etcd, compact, cut and two-apiservers
    #[arg(long, value_name = "LIST", default_value = "none", value_parser = flags::faults)]
    faults: Faults,
    /// A shell command that breaks the cluster and mends it, to run every few seconds
    #[arg(long, value_name = "COMMAND", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    fault_command: Option<String>,
    /// How long an event may take to arrive
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = flags::duration)]
    promptness: Duration,
    /// What the server lacks: with crds only ConfigMaps are used, and with core only custom resources
    #[arg(long, value_name = "WHAT,...", value_delimiter = ',')]
    without: Vec<Waiver>,
    /// The folder for the history and the report
    #[arg(long, value_name = "DIR", default_value = "reports/latest/stress")]
    out: PathBuf,
    /// Check a saved history instead, with no cluster
    #[arg(long, value_name = "FILE", conflicts_with_all = NEED_A_CLUSTER)]
    check: Option<PathBuf>,
    #[command(flatten)]
    namespace_metadata: super::namespace_metadata::Arguments,
    #[command(flatten)]
    target: target::Arguments,
}

const NEED_A_CLUSTER: [&str; 14] = [
    "duration",
    "seed",
    "clients",
    "faults",
    "fault_command",
    "promptness",
    "without",
    "kubernetes",
    "keep",
    "kept",
    "NamespaceMetadata",
    "NewCluster",
    "Connection",
    "Existing",
];

pub async fn run(arguments: &Arguments, suites: &Suites) -> Result<Exit> {
    let out = &arguments.out;
    if let Some(saved) = &arguments.check {
        Outputs::new(out, report::STRESS_FILES).set_aside([saved])?;
        let findings = StressResults::of(&history::read(saved)?);
        out::prepare(out)?;
        return conclude(&findings, out);
    }
    Outputs::new(out, report::STRESS_FILES.into_iter().chain([HISTORY, out::KIND_LOGS]))
        .set_aside([])?;
    open_files::ensure_room(arguments.clients.into(), "--clients")?;
    out::prepare(out)?;

    let interrupted = interrupt::listen()?;
    let rules = HouseRules {
        qps: None,
        namespace_metadata: arguments.namespace_metadata.read(),
        waived_apis: arguments.without.iter().collect(),
    };
    let open = async { Session::open(&arguments.source(suites).await?, &rules).await };
    let Some(session) = interrupted.run_until_cancelled(open).await.transpose()? else {
        return Ok(Exit::Interrupted);
    };
    if let Some(kept) = &session.kept {
        print(&cluster::directions(kept)?)?;
    }

    let stress = arguments.stress();
    let FinishedStress { recorded, leftovers, notices } = stress.run(session, &interrupted).await;
    for leftover in summary::shortened(leftovers, summary::MOST_LEFTOVERS, "") {
        terminal::warn(format!("could not remove {leftover}"));
    }
    notices.iter().for_each(terminal::warn);

    let mut exit = Exit::Success;
    if let Some(Recorded { ending }) = recorded? {
        terminal::status("Checking", stress.history.display());
        let judged =
            history::read(&stress.history).and_then(|it| conclude(&StressResults::of(&it), out));
        ending.iter().for_each(report_error);
        exit = judged?.max(if ending.is_some() { Exit::CouldNotRun } else { exit });
    }
    Ok(if interrupted.is_cancelled() { Exit::Interrupted } else { exit })
}

impl Arguments {
    fn stress(&self) -> Stress {
        let Self { duration, clients, promptness, .. } = *self;
        let seed = self.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
        Stress {
            settings: Settings { seed, clients, promptness },
            duration,
            faults: self.faults.clone(),
            command: self.fault_command.clone(),
            history: self.out.join(HISTORY),
        }
    }

    async fn source(&self, suites: &Suites) -> Result<Source> {
        if self.faults.is_none() {
            return self.target.source(RequiredComponents::default(), suites, &self.out).await;
        }
        self.target.breakable_spec()?.map(Source::Throwaway).ok_or_else(|| {
            usage!(
                "--faults needs a local cluster that is booted for this run. \
                 On any other, make your own with --fault-command"
            )
        })
    }
}

fn conclude(findings: &StressResults, folder: &Path) -> Result<Exit> {
    let written = report::write_stress(findings, folder);
    print(&StressSummary { results: findings, page: written.as_deref().ok() }.to_string())?;
    written?;
    Ok(match findings {
        StressResults { violations: 1.., .. } => Exit::Unexpected,
        StressResults { doubts, complete, .. } if !doubts.is_empty() || !complete => {
            Exit::CouldNotRun
        }
        _ => Exit::Success,
    })
}
