//! An HTTPS server for JSON reviews, which can stop and start again on the same port.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use bytes::Bytes;
use http::{Request, Response, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, oneshot};
use tokio::task::{JoinHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

use crate::system::pki::{Authority, tls_provider};
use crate::system::{ports, random_id};
use crate::target::WebhookRoute;
use crate::wire::read_body;

/// What the server does about one review.
#[derive(Clone)]
pub enum Answer {
    /// 200, and this body.
    Json(Value),
    /// This status, and no body.
    Status(u16),
    /// Nothing, for as long as the caller waits.
    Silence,
}

/// Gets the rest of the path, as it was given to [`Server::client_config`], and the review.
type Handler = dyn Fn(&str, Value) -> Answer + Send + Sync;

pub struct Server {
    address: SocketAddr,
    url: String,
    ca_bundle: String,
    responder: Arc<Responder>,
    running: Mutex<Option<Running>>,
}

struct Responder {
    tls: TlsAcceptor,
    path: String,
    handler: Box<Handler>,
}

struct Running {
    /// The server runs until this is dropped.
    alive: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl Server {
    /// A server with a port and a certificate authority of its own. It is not yet listening.
    pub fn new(
        route: &WebhookRoute,
        handler: impl Fn(&str, Value) -> Answer + Send + Sync + 'static,
    ) -> Result<Self> {
        let address = SocketAddr::new(route.listen, ports::free_port(route.listen)?);
        // The path is the caller's credential: only the registration holds it.
        let path = format!("/{}{}", random_id(), random_id());
        let url = route.url(address.port()) + &path;

        let authority = Authority::new("kubesem-webhook")?;
        let identity = authority.server(&route.host)?;
        let certificate = CertificateDer::from_pem_slice(identity.certificate.as_bytes())?;
        let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes())?;
        let tls = ServerConfig::builder_with_provider(tls_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key)?;
        let responder = Responder { tls: Arc::new(tls).into(), path, handler: Box::new(handler) };
        let ca_bundle = BASE64_STANDARD.encode(authority.certificate());
        let responder = Arc::new(responder);
        Ok(Self { address, url, ca_bundle, responder, running: Mutex::default() })
    }

    /// The `clientConfig` that leads to this server. `rest` is empty, or more segments of the path.
    pub fn client_config(&self, rest: &str) -> Value {
        json!({"url": format!("{}{rest}", self.url), "caBundle": self.ca_bundle})
    }

    /// Starts listening. Returns false if it already was.
    pub async fn start(&self) -> Result<bool> {
        let mut running = self.running.lock().await;
        if running.is_some() {
            return Ok(false);
        }
        let listener = TcpListener::bind(self.address).await;
        let listener =
            listener.with_context(|| format!("the webhook cannot listen on {}", self.address))?;
        let (alive, dropped) = oneshot::channel();
        let task = tokio::spawn(Arc::clone(&self.responder).serve(listener, dropped));
        *running = Some(Running { alive, task });
        Ok(true)
    }

    /// Returns once the port and every connection are closed.
    pub async fn stop(&self) {
        if let Some(Running { alive, task }) = self.running.lock().await.take() {
            drop(alive);
            _ = task.await;
        }
    }
}

impl Responder {
    async fn serve(self: Arc<Self>, listener: TcpListener, mut dropped: oneshot::Receiver<()>) {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                _ = &mut dropped => break,
                accepted = listener.accept() => if let Ok((stream, _)) = accepted {
                    connections.spawn(Arc::clone(&self).serve_connection(stream));
                },
            }
        }
        drop(listener);
        connections.shutdown().await;
    }

    /// A connection that fails is reported by the API server, in the reply that a check reads.
    async fn serve_connection(self: Arc<Self>, stream: TcpStream) -> Result<()> {
        stream.set_nodelay(true)?;
        let stream = TokioIo::new(self.tls.accept(stream).await?);
        let service = service_fn(|request| self.answer(request));
        Ok(http1::Builder::new().serve_connection(stream, service).await?)
    }

    async fn answer(&self, request: Request<Incoming>) -> Result<Response<Full<Bytes>>> {
        let (head, body) = request.into_parts();
        let answer = match head.uri.path().strip_prefix(&self.path) {
            Some(rest) => (self.handler)(rest, serde_json::from_slice(&read_body(body).await?)?),
            None => Answer::Status(StatusCode::NOT_FOUND.as_u16()),
        };
        let response = Response::builder();
        Ok(match answer {
            Answer::Json(body) => {
                response.header("content-type", "application/json").body(body.to_string().into())?
            }
            Answer::Status(status) => response.status(status).body(Full::default())?,
            Answer::Silence => std::future::pending().await,
        })
    }
}
