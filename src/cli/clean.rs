//! `kubesem clean`: removes what killed runs left in a cluster of the user's.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use anyhow::{Result, bail};
use futures::future::try_join_all;

use super::connection::Connection;
use super::{Exit, interrupt, print};
use crate::sweep::{Listing, Liveness, RunObject, Sweep, heartbeat};
use crate::system::terminal::{self, printable};
use crate::system::usage::usage;
use crate::system::words::counted;
use crate::wire::Client;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Only list what would be removed
    #[arg(long, visible_alias = "plan", alias = "dry-run")]
    list: bool,
    /// Remove what this run made, even if it is still going; may be repeated
    #[arg(long = "run", value_name = "ID", value_delimiter = ',')]
    runs: Vec<String>,
    /// Send at most this many requests a second
    #[arg(long, value_name = "N")]
    qps: Option<NonZeroU32>,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: &Arguments) -> Result<Exit> {
    let interrupted = interrupt::listen()?;
    interrupted.run_until_cancelled(clean(arguments)).await.unwrap_or(Ok(Exit::Interrupted))
}

async fn clean(arguments: &Arguments) -> Result<Exit> {
    let Some(destination) = arguments.connection.destination()? else {
        return Err(usage!("name the cluster with --kubeconfig or --server"));
    };
    let workspace = crate::cluster::workspace()?;
    let mut client = destination.connect(workspace.path()).await?.server.client;
    client.limit(arguments.qps);
    let sweep = Sweep::new(&client, destination.namespace.as_deref()).await?;
    let listing = sweep.list_all().await?;
    warn_of_blind_spots(&listing, destination.namespace.is_some())?;

    let (runs, is_in_doubt) = match &arguments.runs[..] {
        [] => dead_runs(&listing, &client, arguments.list).await?,
        named => (named.iter().cloned().collect(), false),
    };
    let done = if is_in_doubt && !arguments.list { Exit::Unexpected } else { Exit::Success };
    let found: Vec<_> = listing.objects.iter().filter(|it| runs.contains(&it.run)).collect();
    for object in &found {
        print(&printable(&format!("{}  {object}\n", object.run)))?;
    }
    let makers: BTreeSet<_> = found.iter().map(|object| &object.run).collect();
    let tally = format!("{} of {}", counted(found.len(), "object"), counted(makers.len(), "run"));
    if found.is_empty() {
        let nothing = if is_in_doubt { "Nothing was removed.\n" } else { "Nothing to remove.\n" };
        return print(nothing).map(|()| done);
    }
    if arguments.list {
        return print(&format!("Would remove {tally}.\n")).map(|()| done);
    }

    terminal::status("Removing", &tally);
    let is_named = |object: &RunObject| arguments.runs.contains(&object.run);
    for heartbeat in found.iter().filter(|it| it.is_a_heartbeat() && is_named(it)) {
        heartbeat::mark(heartbeat, &client).await?;
    }
    let mut left = sweep.remove(&runs).await?;
    // The others keep their heartbeats, so that the next `clean` can show them dead too.
    let unfinished = left.iter().map(|object| object.run.clone()).collect();
    left.extend(sweep.remove_heartbeats(&(&runs - &unfinished)).await?);
    for object in &left {
        let state =
            if object.will_disappear() { "still being deleted" } else { "could not remove" };
        print(&printable(&format!("{state}: {}\n", object.with_finalizers())))?;
    }
    if !left.is_empty() {
        return Ok(Exit::Unexpected);
    }
    print(&format!("Removed {tally}.\n")).map(|()| done)
}

fn warn_of_blind_spots(listing: &Listing, is_confined: bool) -> Result<()> {
    let decisive = if is_confined { "configmaps" } else { "namespaces" };
    if listing.unlistable.contains(decisive) {
        let hint =
            if is_confined { "" } else { "; after a run with --namespace, give that here too" };
        bail!("the server refuses to list {decisive}{hint}");
    }
    if !listing.unlistable.is_empty() {
        let unlistable = Vec::from_iter(listing.unlistable.iter().map(String::as_str)).join(", ");
        terminal::warn(format!("the server refuses to list {unlistable}"));
    }
    for object in &listing.label_only {
        terminal::status("Leaving", format!("{object}: it has a run's label, but not its name"));
    }
    Ok(())
}

/// The runs that can be shown dead, and whether any is left that cannot be shown alive either.
async fn dead_runs(
    listing: &Listing,
    client: &Client,
    only_reads: bool,
) -> Result<(BTreeSet<String>, bool)> {
    let runs = listing.runs();
    if !runs.is_empty() {
        terminal::status("Watching", format!("{} for signs of life", counted(runs.len(), "run")));
    }
    let states = try_join_all(runs.iter().map(|run| listing.liveness_of(run, client, only_reads)));
    let (mut dead, mut is_in_doubt) = (BTreeSet::new(), false);
    for (run, liveness) in runs.iter().zip(states.await?) {
        match liveness {
            Liveness::Dead => drop(dead.insert(run.clone())),
            Liveness::Alive => terminal::status("Leaving", format!("run {run}: it is still going")),
            // A run that ends in order may stop waiting before its namespaces have gone.
            Liveness::Unknown(_) if listing.is_all_terminating(run) => {
                terminal::status("Leaving", format!("run {run}: all of it is being deleted"));
            }
            Liveness::Unknown(why) => {
                is_in_doubt = true;
                let advice = format!("If it is over, give `--run {run}`");
                terminal::status("Leaving", format!("run {run}: {why}. {advice}"));
            }
        }
    }
    Ok((dead, is_in_doubt))
}
