//! A proxy in front of a real API server, which breaks one rule.

mod events;
mod message;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::{Context as _, Result};
use bytes::Bytes;
use http::{Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt as _, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::{Mutex, MutexGuard};
use regex::Regex;
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

pub use self::events::Stream;
pub use self::message::{Reply, Request};
use super::fault::Fault;
use crate::model::Scope;
pub use crate::model::Verb;
use crate::system::ports::LOOPBACK;
use crate::system::random_id;
use crate::wire::{Client, read_body};

type Outgoing = UnsyncBoxBody<Bytes, anyhow::Error>;

/// It stops when it is dropped.
pub struct FaultProxy {
    pub url: String,
    shared: Arc<ProxyState>,
    _serving: JoinSet<()>,
}

struct ProxyState {
    upstream: Client,
    fault: Fault,
    /// A random first segment of every path. It authenticates callers, since the proxy adds its own
    /// credentials.
    secret: String,
    is_armed: AtomicBool,
    memory: Mutex<Value>,
    /// The requests that the fault fired on.
    fired_on: Mutex<BTreeSet<String>>,
}

/// The real server, as a fault sees it while it handles one request.
#[derive(Clone)]
pub struct Server {
    shared: Arc<ProxyState>,
    request: Arc<Request>,
}

impl FaultProxy {
    pub async fn start(upstream: Client, fault: Fault) -> Result<Self> {
        let listener = TcpListener::bind(SocketAddr::new(LOOPBACK, 0)).await;
        let listener = listener.context("the proxy cannot listen")?;
        let secret = format!("/{}{}{}", random_id(), random_id(), random_id());
        let url = format!("http://{}{secret}", listener.local_addr()?);
        let (is_armed, memory, fired_on) = Default::default();
        let shared = Arc::new(ProxyState { upstream, fault, secret, is_armed, memory, fired_on });
        let serving = JoinSet::from_iter([Arc::clone(&shared).serve(listener)]);
        Ok(Self { url, shared, _serving: serving })
    }

    /// Until this, the proxy has no fault.
    pub fn arm(&self) {
        self.shared.is_armed.store(true, Ordering::Release);
    }

    pub fn has_fired(&self) -> bool {
        !self.shared.fired_on.lock().is_empty()
    }

    /// Whether the fault fired on a request of this check, or on one that names no check, such
    /// as the creation of a shared CRD.
    pub fn has_fired_for(&self, scope: &Scope) -> bool {
        self.shared.fired_on.lock().iter().any(|request| may_be_for(scope, request))
    }
}

impl ProxyState {
    async fn serve(self: Arc<Self>, listener: TcpListener) {
        let mut connections = JoinSet::new();
        loop {
            if let Ok((stream, _)) = listener.accept().await {
                connections.spawn(Arc::clone(&self).serve_connection(stream));
            }
        }
    }

    /// A connection that fails makes its check an `error`, which catches nothing.
    async fn serve_connection(self: Arc<Self>, stream: TcpStream) -> Result<()> {
        stream.set_nodelay(true)?;
        let service = service_fn(|request| Arc::clone(&self).answer(request));
        let connection = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
        Ok(connection.with_upgrades().await?)
    }

    async fn answer(
        self: Arc<Self>,
        mut incoming: http::Request<Incoming>,
    ) -> Result<Response<Outgoing>> {
        let Some(path) = incoming.uri().path().strip_prefix(&self.secret).map(String::from) else {
            return Ok(Response::builder().status(StatusCode::NOT_FOUND).body(whole("".into()))?);
        };
        let upgrade = hyper::upgrade::on(&mut incoming);
        let (head, body) = incoming.into_parts();
        let request = Request::new(head, path, read_body(body).await?);
        if request.headers.contains_key(http::header::UPGRADE) {
            return self.tunnel(request, upgrade).await;
        }

        let server = Server { shared: Arc::clone(&self), request: Arc::new(request.clone()) };
        let mut reply = if self.is_armed.load(Ordering::Acquire) {
            self.fault.handle(request, &server).await?
        } else {
            server.send(request).await?
        };
        let body = match reply.stream.take() {
            Some(stream) => events::relay(stream, &reply.headers, server),
            None => whole(reply.bytes()),
        };
        let mut response = Response::builder().status(reply.status).body(body)?;
        *response.headers_mut() = reply.headers;
        Ok(response)
    }

    /// For `kubectl exec`, which no fault touches.
    async fn tunnel(
        &self,
        request: Request,
        near: hyper::upgrade::OnUpgrade,
    ) -> Result<Response<Outgoing>> {
        let mut response = self.upstream.send(request.into_http()?).await?;
        let far = hyper::upgrade::on(&mut response);
        tokio::spawn(async move {
            let (mut near, mut far) = (TokioIo::new(near.await?), TokioIo::new(far.await?));
            anyhow::Ok(tokio::io::copy_bidirectional(&mut near, &mut far).await?)
        });
        Ok(response.map(|body| body.map_err(anyhow::Error::from).boxed_unsync()))
    }
}

impl Server {
    pub async fn send(&self, request: Request) -> Result<Reply> {
        let is_watch = request.verb() == Verb::Watch;
        Reply::read(self.shared.upstream.send(request.into_http()?).await?, is_watch).await
    }

    /// Notes that the fault has made a difference to this request.
    pub fn fire(&self) {
        let request = format!("{} {}", self.request.uri(), self.request.body["metadata"]["name"]);
        self.shared.fired_on.lock().insert(request);
    }

    /// What the fault keeps between requests. It starts as `null`.
    pub fn memory(&self) -> MutexGuard<'_, Value> {
        self.shared.memory.lock()
    }
}

fn may_be_for(scope: &Scope, request: &str) -> bool {
    static OF_A_CHECK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b[a-z0-9]{6}-(?:\d{4}|9\d{6})\b").expect("it is a literal"));
    let mut named = OF_A_CHECK.find_iter(request).map(|found| found.as_str()).peekable();
    named.peek().is_none()
        || named.any(|name| scope.namespace.ends_with(name) || scope.prefix.ends_with(name))
}

fn whole(bytes: Bytes) -> Outgoing {
    Full::new(bytes).map_err(|never: Infallible| match never {}).boxed_unsync()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_for_the_check_that_it_names_or_else_for_all() {
        let scope = Scope::new("bcdfgh", 7);
        assert!(may_be_for(&scope, "/api/v1/namespaces/kubesem-bcdfgh-0007/pods"));
        assert!(may_be_for(&scope, "widgets.bcdfgh-0007.kubesem.test"));
        assert!(may_be_for(&scope, "widgets.bcdfgh-00081234.kubesem.test"));
        assert!(!may_be_for(&scope, "/api/v1/namespaces/kubesem-bcdfgh-0008/pods"));
        assert!(!may_be_for(&scope, "widgets.bcdfgh-0008.kubesem.test"));
    }
}
