//! Installs CRDs before the controller manager starts, so that its garbage collector knows them at
//! once.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use http::{Request, header};
use tokio::time::{sleep, timeout};

use super::POLL_INTERVAL;
use crate::model::Manifest;
use crate::system::terminal;
use crate::wire::{Client, read_body};

const TIMEOUT: Duration = Duration::from_secs(20);

/// The forms of discovery that a controller manager asks for, newest first.
const DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

/// Returns the names of those that were installed. A server that refuses them is still worth
/// testing, and its checks will say what is wrong with it.
pub async fn install(client: &Client, crds: &[Manifest]) -> BTreeSet<String> {
    let attempt = timeout(TIMEOUT, try_to_install(client, crds)).await;
    let attempt = attempt.unwrap_or_else(|_| Err(anyhow!("discovery does not list them")));
    attempt.unwrap_or_else(|error| {
        terminal::warn(format!("cannot install the CRDs for the collector's checks: {error:#}"));
        BTreeSet::new()
    })
}

async fn try_to_install(client: &Client, crds: &[Manifest]) -> Result<BTreeSet<String>> {
    let (mut names, mut groups) = (BTreeSet::new(), Vec::new());
    for manifest in crds {
        if names.insert(manifest.address.name.clone()) {
            let create = Request::post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions")
                .header(header::CONTENT_TYPE, "application/json")
                .body(manifest.json.to_string().into_bytes())?;
            let status = client.send(create).await?.status();
            // A store that outlives its API servers has them from an earlier boot.
            ensure!(status.is_success() || status == 409, "the server answers {status}");
            groups.extend(manifest.json["spec"]["group"].as_str());
        }
    }
    while !groups.is_empty() {
        sleep(POLL_INTERVAL).await;
        let ask = Request::get("/apis").header(header::ACCEPT, DISCOVERY).body(Vec::new())?;
        let listing = read_body(client.send(ask).await?.into_body()).await?;
        let listing = String::from_utf8_lossy(&listing);
        groups.retain(|group| !listing.contains(group));
    }
    Ok(names)
}
