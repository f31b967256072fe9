//! A pool of connections to one server. kube's own stack is not used: it resends on 429, 503 and
//! 504, which are answers under test, and leaves Nagle's algorithm on, which costs 40 ms.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::FutureExt as _;
use futures::future::BoxFuture;
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt as _;
use rustls::sign::SingleCertAndKey;
use tokio::time::timeout;
use tower::{BoxError, ServiceBuilder, ServiceExt as _, service_fn};

use super::proxy::Stream;
use super::{Endpoint, Identity, Trust};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);
const KEEPALIVE: Duration = Duration::from_secs(2);

pub(super) fn build(endpoint: &Endpoint, identity: Option<&Identity>) -> Result<kube::Client> {
    let mut config = kube::Config::new(endpoint.url.clone());
    (config.root_cert, config.accept_invalid_certs) = match &endpoint.trust {
        Trust::System => (None, false),
        Trust::Authorities(authorities) => (Some(authorities.clone()), false),
        Trust::Anyone => (Some(Vec::new()), true),
    };
    let tls = config.rustls_client_config();
    let mut tls = tls.map_err(|error| anyhow!("cannot set up TLS: {error}"))?;
    if let Some(Identity(identity)) = identity {
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(Arc::clone(identity)));
    }
    let https = || HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_or_http();

    let (proxy, to_proxy) = (endpoint.proxy.clone(), https().enable_http1().wrap_connector(tcp()));
    let connect = service_fn(move |server| -> BoxFuture<'static, Result<Stream, BoxError>> {
        let Some(proxy) = proxy.clone() else {
            return tcp().oneshot(server).map(|stream| Ok(stream?.into())).boxed();
        };
        let opening = timeout(CONNECT_TIMEOUT, proxy.open(to_proxy.clone(), server));
        opening.map(|stream| stream.map_err(|_| "the proxy does not answer")?).boxed()
    });
    let to_server = match endpoint.server_name.clone() {
        Some(name) => https().with_server_name_resolver(FixedServerNameResolver::new(name)),
        None => https(),
    };
    let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build(to_server.enable_http1().wrap_connector(connect));
    let service =
        ServiceBuilder::new().layer(config.base_uri_layer()).map_err(BoxError::from).service(http);
    Ok(kube::Client::new(service, config.default_namespace))
}

fn tcp() -> HttpConnector {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    // A watch sends nothing, so it would never learn that the server's machine has been reset.
    tcp.set_keepalive(Some(KEEPALIVE));
    tcp.set_keepalive_interval(Some(KEEPALIVE));
    tcp.set_keepalive_retries(Some(15));
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp
}
