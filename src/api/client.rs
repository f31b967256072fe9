//! The connection to an API server: kube's authentication and TLS, and none of its helpfulness.

use std::io;
use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use bytes::Bytes;
use http::{Request, Response, StatusCode};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{AuthError, Body, ConfigExt as _};
use tower::{BoxError, ServiceBuilder};

use super::pace::Pace;
use super::{credentials, read_body};
use crate::system::secrets;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);
const KEEPALIVE: Duration = Duration::from_secs(2);

/// Longer than connecting may take, so that a server that is not there is told from one that hangs.
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

/// Sends each request exactly once, and returns the reply untouched.
#[derive(Clone)]
pub struct Client {
    inner: kube::Client,
    pace: Option<Pace>,
}

impl Client {
    /// This runs the credential plugin, if there is one, and blocks until that ends.
    pub fn new(config: kube::Config) -> Result<Self> {
        credentials::spelled_out(&config.auth_info).iter().for_each(|it| secrets::register(it));
        Ok(Self { inner: Self::build(config).map_err(|error| plain(&error))?, pace: None })
    }

    /// Makes [`Self::take_turn`] let through so many requests a second.
    pub fn limit(&mut self, per_second: Option<NonZeroU32>) {
        self.pace = per_second.map(Pace::new);
    }

    pub fn per_second(&self) -> Option<NonZeroU32> {
        self.pace.as_ref().map(|pace| pace.per_second)
    }

    /// The same connection, for the rare request that must not queue behind others.
    pub fn ahead_of_the_queue(&self) -> Self {
        Self { pace: self.pace.as_ref().map(Pace::ahead_of_the_queue), ..self.clone() }
    }

    /// Waits until the rate allows one more request. That is no part of the server's time.
    pub async fn take_turn(&self) {
        if let Some(pace) = &self.pace {
            pace.take_turn().await;
        }
    }

    fn build(mut config: kube::Config) -> Result<kube::Client> {
        // kube would otherwise resend on 429, 503 and 504, which are answers under test.
        config.default_retry = false;
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        if config.proxy_url.is_some() {
            return Ok(kube::Client::try_from(config)?);
        }

        // kube's own stack leaves Nagle's algorithm on, which costs 40 ms on each new connection.
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        // A watch sends nothing, so it would never learn that the server's machine has been reset.
        tcp.set_keepalive(Some(KEEPALIVE));
        tcp.set_keepalive_interval(Some(KEEPALIVE));
        tcp.set_keepalive_retries(Some(15));
        tcp.set_connect_timeout(config.connect_timeout);
        let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .build(config.rustls_https_connector_with_connector(tcp)?);
        let service = ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .option_layer(config.auth_layer()?)
            .layer(config.extra_headers_layer()?)
            .map_err(BoxError::from)
            .service(http);
        Ok(kube::Client::new(service, config.default_namespace))
    }

    /// Sends a request, and returns as soon as the reply's headers are in.
    pub async fn send(&self, mut request: Request<Vec<u8>>) -> Result<Response<Body>> {
        // The server names the field manager of a write after this, unless the write names one.
        let agent = concat!("kubesem/", env!("CARGO_PKG_VERSION"));
        let agent = http::HeaderValue::from_static(agent);
        request.headers_mut().entry(http::header::USER_AGENT).or_insert(agent);
        self.inner.send(request.map(Body::from)).await.map_err(|error| plain(&error.into()))
    }

    /// A GET that belongs to no check, and so is not recorded.
    pub async fn probe(&self, path: &str) -> Result<(StatusCode, Bytes)> {
        let exchange = async {
            let response = self.send(Request::get(path).body(Vec::new())?).await?;
            Ok((response.status(), read_body(response.into_body()).await?))
        };
        self.take_turn().await;
        let reply = tokio::time::timeout(PROBE_TIMEOUT, exchange).await;
        reply.with_context(|| format!("no answer within {} s", PROBE_TIMEOUT.as_secs()))?
    }
}

/// The cause of one of kube's errors, without what a credential plugin printed: that may be a
/// token.
fn plain(error: &anyhow::Error) -> anyhow::Error {
    let about_credentials = error.chain().find_map(|cause| match cause.downcast_ref() {
        Some(kube::Error::Auth(cause)) => Some(cause),
        _ => cause.downcast_ref(),
    });
    let transport = error.root_cause().downcast_ref::<io::Error>().map(io::Error::kind);
    match (about_credentials, transport) {
        (Some(AuthError::AuthExecRun { cmd, out }), _) => {
            anyhow!("the credential plugin {cmd} failed ({})", out.status)
        }
        (Some(AuthError::AuthExecParse(_)), _) => {
            anyhow!("the credential plugin printed no ExecCredential")
        }
        (Some(other), _) => anyhow!("{other}"),
        (None, Some(io::ErrorKind::UnexpectedEof)) => anyhow!("the server closed the connection"),
        // The outer layers only repeat "client error".
        (None, _) => anyhow!("{}", error.root_cause()),
    }
}
