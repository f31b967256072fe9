//! `kubesem cluster`.

use anyhow::Result;

use super::new_cluster::NewCluster;
use super::{Exit, Suites, interrupt, new_cluster, print};
use crate::cluster::kept::{Kept, Name};
use crate::system::process::command_line;
use crate::system::terminal::{self, printable};
use crate::target::releases::Wanted;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Boot a cluster, for `kubesem run --use NAME`
    Up {
        #[arg(default_value = "dev")]
        name: Name,
        /// The release to boot, as 1.34 or 1.34.3 [default: 1.34]
        #[arg(long, value_name = "VERSION", help_heading = new_cluster::HEADING)]
        kubernetes: Option<Wanted>,
        #[command(flatten)]
        cluster: Box<NewCluster>,
    },
    /// List the clusters
    List,
    /// Take a cluster down, and remove its files
    Down {
        #[arg(default_value = "dev")]
        name: Name,
    },
}

pub async fn run(command: Command, suites: &Suites) -> Result<Exit> {
    match command {
        Command::Up { name, kubernetes, cluster } => {
            let components = suites.built_in().all_components();
            let spec = cluster.spec(kubernetes.as_ref(), super::out::DEFAULT.as_ref(), components);
            let up = async { Kept::up(name, &spec.await?).await };
            let Some(kept) = interrupt::listen()?.run_until_cancelled(up).await else {
                return Ok(Exit::Interrupted);
            };
            print(&directions(&kept?)?)?;
        }
        Command::List => {
            print(&format!("{:30} {:8} {}\n", "NAME", "PROVIDER", "VERSION"))?;
            for kept in Kept::all()? {
                let provider =
                    kept.access().map_or("-".to_owned(), |access| access.provider.to_string());
                let version = kept.live_version().await.unwrap_or("(not answering)".to_owned());
                print(&format!("{:30} {provider:8} {}\n", kept.name, printable(&version)))?;
            }
        }
        Command::Down { name } => {
            Kept::find(&name)?.down()?;
            terminal::status("Removed", format!("the cluster `{name}`"));
        }
    }
    Ok(Exit::Success)
}

/// How to reach a kept cluster, and how to be rid of it.
pub fn directions(kept: &Kept) -> Result<String> {
    let (name, access) = (&kept.name, kept.access()?);
    let kubectl = access.kubectl.as_ref().map_or("kubectl".into(), |path| path.to_string_lossy());
    let kubectl = command_line([&*kubectl, "--kubeconfig", &access.kubeconfig.to_string_lossy()]);
    Ok(format!(
        "The cluster `{name}` stays up.\n  \
         test it:    kubesem run --use {name}\n  \
         look at it: {kubectl} get namespaces\n  \
         remove it:  kubesem cluster down {name}\n"
    ))
}
