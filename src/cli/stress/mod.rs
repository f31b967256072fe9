//! `kubesem stress`: target, workload and faults, history, findings.

mod flags;
mod progress;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use tokio_util::sync::CancellationToken;

use self::flags::Faults;
use super::out::{self, Outputs};
use super::target::{self, Provision};
use super::{Exit, cluster, interrupt, print, report_error, summary};
use crate::check::{Context, Stop};
use crate::cluster::local::Rig;
use crate::cluster::{Booted, Demand, Target};
use crate::history::{
    self, Collection, Findings, Nemesis, Saboteur, Settings, Summary, Victim, Workload,
};
use crate::report::counted;
use crate::run::Stay;
use crate::system::{self, open_files, terminal};
use crate::usage::usage;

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
    /// Use ConfigMaps alone, for a server without custom resources
    #[arg(long, value_name = "CAP", value_parser = ["crds"])]
    without: Option<String>,
    /// The folder for the history and the report
    #[arg(long, value_name = "DIR", default_value = "reports/latest/stress")]
    out: PathBuf,
    /// Check a saved history instead, with no cluster
    #[arg(long, value_name = "FILE", conflicts_with_all = NEED_A_CLUSTER)]
    check: Option<PathBuf>,
    #[command(flatten)]
    target: target::Arguments,
}

const NEED_A_CLUSTER: [&str; 13] = [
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
    "NewCluster",
    "Connection",
    "Existing",
];

pub async fn run(arguments: &Arguments) -> Result<Exit> {
    let out = &arguments.out;
    if let Some(saved) = &arguments.check {
        Outputs::new(out, Findings::FILES).set_aside([saved])?;
        let findings = Findings::of(&history::read(saved)?);
        out::prepare(out)?;
        return conclude(&findings, out);
    }
    Outputs::new(out, Findings::FILES.into_iter().chain([HISTORY, out::KIND_LOGS])).set_aside([])?;
    open_files::ensure_room(arguments.clients.into(), "--clients")?;
    out::prepare(out)?;

    let interrupted = interrupt::listen()?;
    let workspace = crate::cluster::workspace()?;
    let prepare = prepare(arguments, workspace.path());
    let Some(prepared) = interrupted.run_until_cancelled(prepare).await else {
        return Ok(Exit::Interrupted);
    };
    let (target, mut nemesis) = prepared?;

    let cx = Context::of_run(Arc::new(target), &system::random_id());
    let mut stay = Stay::begin(&cx).await;
    let ending = stress(arguments, &cx, &mut nemesis, &interrupted).await;
    let leftovers = cx.clean_up(cx.target.is_throwaway()).await;
    let has_leftovers = !leftovers.is_empty();
    let leftovers = stay.end(&cx, &interrupted, has_leftovers).await.unwrap_or(leftovers);
    for leftover in summary::shortened(leftovers, summary::MOST_LEFTOVERS, "") {
        terminal::warn(format!("could not remove {leftover}"));
    }
    stay.notices.iter().for_each(terminal::warn);
    drop(nemesis);

    let mut exit = Exit::Success;
    if let Some(Recorded { ending }) = ending? {
        let history = out.join(HISTORY);
        terminal::status("Checking", history.display());
        let judged = history::read(&history).and_then(|it| conclude(&Findings::of(&it), out));
        ending.iter().for_each(report_error);
        exit = judged?.max(if ending.is_some() { Exit::CouldNotRun } else { exit });
    }
    Ok(if interrupted.is_cancelled() { Exit::Interrupted } else { exit })
}

/// A workload that started, and so left a history.
struct Recorded {
    /// Why it stopped early, if not for Ctrl-C.
    ending: Option<anyhow::Error>,
}

async fn prepare(arguments: &Arguments, workspace: &Path) -> Result<(Target, Nemesis)> {
    let seed = arguments.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let (command, promptness) = (arguments.fault_command.clone(), arguments.promptness);
    let nemesis = |victim, faults| Nemesis { victim, faults, command, seed, promptness };
    if arguments.faults.is_none() {
        let Provision { target, booted, kept } =
            arguments.target.provide(Demand::default(), workspace, &arguments.out).await?;
        if let Some(kept) = &kept {
            print(&cluster::directions(kept)?)?;
        }
        return Ok((
            target,
            nemesis(Victim::Untouched(booted.map(|(cluster, _)| cluster)), Vec::new()),
        ));
    }

    let blueprint = arguments.target.breakable_blueprint()?.ok_or_else(|| {
        usage!(
            "--faults needs a local cluster that is booted for this run. \
             On any other, make your own with --fault-command"
        )
    })?;
    let (Booted::Local(plane), target) = blueprint.boot_for_one_run(workspace).await? else {
        return Err(anyhow!("the cluster that was booted is not a local one"));
    };
    let rig = Rig::new(plane, workspace).await?;
    let faults = arguments.faults.on_cluster(rig.has_etcd())?;
    let saboteur = Saboteur::new(rig, &faults).await?;
    Ok((target, nemesis(Victim::Rigged(saboteur.into()), faults)))
}

/// `None` if it was interrupted before the workload started.
async fn stress(
    arguments: &Arguments,
    cx: &Context,
    nemesis: &mut Nemesis,
    interrupted: &CancellationToken,
) -> Result<Option<Recorded>> {
    let Arguments { duration, clients, promptness, .. } = *arguments;
    let set_up = Collection::set_up(cx, arguments.without.is_none());
    let Some(collections) = interrupted.run_until_cancelled(set_up).await else { return Ok(None) };
    let collections = collections.map_err(explain).context("cannot set up the workload")?;

    let (target, seed) = (&cx.target, nemesis.seed);
    let (servers, settings) = (nemesis.servers(target)?, Settings { seed, clients, promptness });
    let path = arguments.out.join(HISTORY);
    let workload = Workload::new(Arc::clone(target), servers, collections, settings, &path)?;
    terminal::status("Using", format!("the namespace {}", cx.on_the_wire().0));
    let (title, clients) = (target.info.title(), counted(clients.into(), "client"));
    terminal::status(
        "Stressing",
        format!("{title} for {} s with {clients}, seed {seed}", duration.as_secs()),
    );

    let (recorder, abort) = (workload.recorder(), interrupted.child_token());
    let mut run = Box::pin(workload.run(nemesis.run(duration, target, recorder, &abort), &abort));
    let ending = tokio::select! {
        ending = &mut run => ending,
        _unwritable = progress::follow(recorder, duration) => {
            abort.cancel();
            run.await
        }
    };
    Ok(Some(Recorded { ending: ending.err() }))
}

fn explain(stop: Stop) -> anyhow::Error {
    match stop {
        Stop::Blocked { step, missed } => {
            let (subject, actual) = (missed.subject, missed.actual.unwrap_or_default());
            let hint = if step.starts_with("define") { "; try --without crds" } else { "" };
            anyhow!("the server would not {step}: {subject} was {actual}{hint}")
        }
        Stop::Error(error) => error,
        other => anyhow!("{other:?}"),
    }
}

fn conclude(findings: &Findings, folder: &Path) -> Result<Exit> {
    let written = findings.write(folder);
    print(&Summary { findings, page: written.as_deref().ok() }.to_string())?;
    written?;
    Ok(match findings {
        Findings { violations: 1.., .. } => Exit::Unexpected,
        Findings { doubts, complete, .. } if !doubts.is_empty() || !complete => Exit::CouldNotRun,
        _ => Exit::Success,
    })
}
