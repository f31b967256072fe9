//! HTTP and SOCKS proxies.

use std::net::IpAddr;
use std::{env, fmt};

use anyhow::{Context as _, Result, anyhow};
use futures::future::{BoxFuture, ready};
use futures::{FutureExt as _, TryFutureExt as _};
use http::Uri;
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower::{BoxError, ServiceExt as _, service_fn};
use url::Url;

use super::{Credential, user_in};

pub(super) type Stream = MaybeHttpsStream<TokioIo<TcpStream>>;

const SOCKS_PORT: u16 = 1080;

/// It displays as its host and port.
#[derive(Clone)]
pub struct Proxy {
    /// The URL without credentials. For a SOCKS proxy the scheme is `http`, which here means plain
    /// TCP.
    address: Uri,
    is_socks: bool,
    user: Option<(String, String)>,
}

impl Proxy {
    /// No error quotes `url`, which may hold a password.
    pub fn parse(url: &str) -> Result<Self> {
        const EXPECTED: &str = "expected a URL that starts with http://, https:// or socks5://";
        let url = Url::parse(url).ok().context(EXPECTED)?;
        let (scheme, is_socks) = match url.scheme() {
            scheme @ ("http" | "https") => (scheme, false),
            "socks5" | "socks5h" => ("http", true),
            _ => return Err(anyhow!(EXPECTED)),
        };
        let (host, port) = (url.host_str().context(EXPECTED)?, url.port_or_known_default());
        let address = format!("{scheme}://{host}:{}", port.unwrap_or(SOCKS_PORT));
        Ok(Self { address: address.parse().ok().context(EXPECTED)?, is_socks, user: user_in(&url) })
    }

    /// The proxy of `HTTPS_PROXY`, if it is meant for `server`.
    pub fn from_environment(server: &Uri) -> Result<Option<Self>> {
        let variable = |name: &str| {
            let spellings = [name.to_owned(), name.to_lowercase()].into_iter();
            spellings.filter_map(|name| env::var(name).ok()).find(|value| !value.is_empty())
        };
        let exceptions = variable("NO_PROXY").unwrap_or_default();
        let url = variable("HTTPS_PROXY").filter(|_| is_proxied(server, &exceptions));
        let url = url.map(|url| if url.contains("://") { url } else { format!("http://{url}") });
        url.as_deref().map(Self::parse).transpose().context("HTTPS_PROXY")
    }

    /// A connection to `server`, through the one that `connector` makes to the proxy.
    pub(super) fn open(
        self,
        connector: HttpsConnector<HttpConnector>,
        server: Uri,
    ) -> BoxFuture<'static, Result<Stream, BoxError>> {
        let Self { address, is_socks, user } = self;
        if !is_socks {
            let mut tunnel = Tunnel::new(address, connector);
            if let Some((name, password)) = &user {
                tunnel = tunnel.with_auth(Credential::basic(name, password));
            }
            return tunnel.oneshot(server).err_into().boxed();
        }
        // hyper's SOCKS errors keep their causes to themselves, so this connects beforehand.
        let connecting = connector.oneshot(address.clone());
        let shake_hands = |stream| {
            let mut stream = Some(stream);
            let connected =
                service_fn(move |_| ready(stream.take().ok_or("it is asked only once")));
            let mut socks = SocksV5::new(address, connected);
            if let Some((name, password)) = user {
                socks = socks.with_auth(name, password);
            }
            socks.oneshot(server).err_into()
        };
        connecting.and_then(shake_hands).boxed()
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.address.authority().map_or("", |it| it.as_str()))
    }
}

/// Like kubectl, this leaves out plain HTTP, this machine and the `exceptions`.
fn is_proxied(server: &Uri, exceptions: &str) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let matcher = Matcher::builder().https("http://proxy").no(exceptions).build();
    !is_local && matcher.intercept(server).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proxy_of_the_environment_is_used_where_kubectl_uses_it() {
        let is_proxied = |url: &str| is_proxied(&url.parse().unwrap(), "example.org,,10.0.0.0/8,");
        assert!(is_proxied("https://api.example.com:6443") && is_proxied("https://192.0.2.1"));
        for direct in [
            "http://example.com",
            "https://localhost",
            "https://127.0.0.1",
            "https://[::1]:1",
            "https://api.example.org",
            "https://10.1.2.3",
        ] {
            assert!(!is_proxied(direct), "{direct}");
        }
    }

    #[test]
    fn a_proxy_is_shown_without_its_user_and_has_the_port_of_its_scheme() {
        for (url, shown) in [
            ("socks5://me:p%40ss@host", "host:1080"),
            ("http://me:p@ss@host/", "host:80"),
            ("https://me:p%40ss@[::1]:3", "[::1]:3"),
        ] {
            let proxy = Proxy::parse(url).unwrap();
            assert_eq!(proxy.to_string(), shown);
            assert_eq!(proxy.user, Some(("me".to_owned(), "p@ss".to_owned())));
        }
    }
}
