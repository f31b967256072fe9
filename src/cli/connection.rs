//! The flags that say how to reach a cluster of the user's, which `run` and `clean` share.

use std::path::PathBuf;

use anyhow::Result;
use url::Url;

use crate::cluster::existing::{Address, Destination};
use crate::system::is_dns_label;
use crate::system::usage::usage;

#[derive(clap::Args)]
#[command(next_help_heading = "On a cluster of yours")]
#[command(group = clap::ArgGroup::new("address").args(["kubeconfig", "server"]))]
#[group(requires = "address")]
pub struct Connection {
    /// The cluster of this kubeconfig
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context to use instead of its current one
    #[arg(long, value_name = "NAME", conflicts_with = "server")]
    context: Option<String>,
    /// A server that asks for no credentials
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Stay inside this namespace, which must exist and may be in use
    #[arg(long, short, value_name = "NAME", value_parser = namespace)]
    namespace: Option<String>,
}

impl Connection {
    /// `None` if no cluster is named.
    pub fn destination(&self) -> Result<Option<Destination>> {
        let address = match (&self.kubeconfig, &self.server) {
            (Some(path), _) => {
                Address::Kubeconfig { path: path.clone(), context: self.context.clone() }
            }
            (None, Some(url)) => Address::Server(web_address("--server", url)?),
            (None, None) => return Ok(None),
        };
        Ok(Some(Destination { address, namespace: self.namespace.clone() }))
    }
}

/// Not left to clap, which would quote a password back.
pub fn web_address(flag: &str, text: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.ok_or_else(|| usage!("{flag}: expected a URL that starts with http:// or https://"))?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        return Err(usage!(
            "{flag}: the URL may hold no credentials and no query, since reports quote it"
        ));
    }
    Ok(url)
}

fn namespace(text: &str) -> Result<String, &'static str> {
    is_dns_label(text, 63)
        .then(|| text.to_owned())
        .ok_or("expected up to 63 lower-case letters, digits and hyphens")
}
