//! The way from inside a node to a webhook in this process.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::Result;
use tokio::net::TcpListener;
use tokio::time::timeout;

use crate::system::engine::Engine;
use crate::system::ports::{self, LOOPBACK};
use crate::target::kind_cluster::HOST_NAMES;
use crate::target::{KindCluster, WebhookRoute};

/// The first route over which the node really gets through, if there is one.
///
/// With a native engine, this machine is the gateway of the cluster's network. Where the engine
/// runs in a virtual machine, a well-known name leads to this machine's loopback instead.
pub async fn find(cluster: &KindCluster) -> Result<Option<WebhookRoute>> {
    let format = "--format={{range .NetworkSettings.Networks}}{{.Gateway}} {{end}}";
    let gateways = cluster.engine.run(&["inspect", format, &cluster.control_plane()]).await?;
    let gateways = gateways.split_whitespace().filter_map(|gateway| gateway.parse::<IpAddr>().ok());
    let names = match cluster.engine {
        Engine::Docker => &HOST_NAMES[1..],
        Engine::Podman => &HOST_NAMES,
    };
    let by_name =
        names.iter().map(|name| WebhookRoute { listen: LOOPBACK, host: (*name).to_owned() });

    for route in gateways.map(WebhookRoute::direct).chain(by_name) {
        if try_out(cluster, &route).await.is_ok() {
            return Ok(Some(route));
        }
    }
    Ok(None)
}

async fn try_out(cluster: &KindCluster, route: &WebhookRoute) -> Result<()> {
    let port = ports::free_port(route.listen)?;
    let listener = TcpListener::bind((route.listen, port)).await?;
    let (node, address) = (cluster.control_plane(), format!("/dev/tcp/{}/{port}", route.host));
    cluster
        .engine
        .run(&["exec", &node, "timeout", "5", "bash", "-c", r#": > "$0""#, &address])
        .await?;
    // Something else may answer at that address.
    timeout(Duration::from_secs(1), listener.accept()).await??;
    Ok(())
}
