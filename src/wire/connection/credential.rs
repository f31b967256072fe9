//! Tokens, passwords and client certificates. Each constructor registers its secret, so that no
//! output shows it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::HeaderValue;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use rustls::InconsistentKeys;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use url::Url;

use super::Plugin;
use crate::system::input::Limit;
use crate::system::{input, pki, secrets};

const TOKEN_LIMIT: Limit = Limit { of: "a token", mebibytes: 1 };

#[derive(Clone, Default)]
pub struct Credential {
    pub authorization: Option<HeaderValue>,
    pub identity: Option<Identity>,
    pub expiry: Option<Timestamp>,
}

/// A client certificate, and its key.
#[derive(Clone)]
pub struct Identity(pub(super) Arc<CertifiedKey>);

#[derive(Clone)]
pub enum CredentialSource {
    TokenFile(PathBuf),
    Plugin(Box<Plugin>),
}

impl Credential {
    pub fn bearer(token: &str) -> Result<HeaderValue> {
        secrets::register(token);
        let header = HeaderValue::try_from(format!("Bearer {token}")).ok();
        header.context("it has a line break or another control character, which no token may")
    }

    pub fn basic(user: &str, password: &str) -> HeaderValue {
        let pair = format!("{user}:{password}");
        secrets::register(password);
        secrets::register(&pair);
        let header = HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(pair)));
        header.expect("base64 is valid in a header")
    }

    pub fn bearer_in(path: &Path) -> Result<HeaderValue> {
        // A failure in the middle of a run is no mistake in the command line.
        let text = input::text(path, TOKEN_LIMIT).map_err(|it| anyhow!("{it}"))?;
        ensure!(!text.trim().is_empty(), "{} is empty", path.display());
        Self::bearer(text.trim()).with_context(|| path.display().to_string())
    }
}

impl Identity {
    pub fn from_pem(certificate: &str, key: &str) -> Result<Self> {
        // Without its first and last lines, which all keys share.
        secrets::register(key.split("-----").max_by_key(|part| part.len()).unwrap_or_default());
        let chain = certificates(certificate).context("the certificate is not one in PEM")?;
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).ok();
        let key = key.context("the key is not an unencrypted one in PEM")?;
        let key = pki::tls_provider().key_provider.load_private_key(key).ok();
        let key =
            key.context("the key is not RSA of 2048 bits or more, P-256, P-384 or Ed25519")?;

        // Other errors are about certificates that rustls cannot read and a server can, such as
        // those of X.509 version 1.
        let pair = CertifiedKey::new(chain, key);
        if pair.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
            bail!("the key is not that of the certificate");
        }
        Ok(Self(Arc::new(pair)))
    }
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.0.cert == other.0.cert
    }
}

impl CredentialSource {
    /// Whatever this source does not provide is kept from `earlier`.
    pub(super) async fn fetch(&self, earlier: &Credential) -> Result<Credential> {
        match self {
            Self::Plugin(plugin) => plugin.run().await,
            Self::TokenFile(path) => {
                let authorization = Some(Credential::bearer_in(path)?);
                Ok(Credential { authorization, ..earlier.clone() })
            }
        }
    }
}

impl fmt::Display for CredentialSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plugin(plugin) => plugin.fmt(f),
            Self::TokenFile(path) => write!(f, "the token file {}", path.display()),
        }
    }
}

pub fn certificates(pem: &str) -> Option<Vec<CertificateDer<'static>>> {
    let all = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
    all.ok().filter(|all| !all.is_empty())
}

/// The name and the password that `url` has before its host.
pub fn user_in(url: &Url) -> Option<(String, String)> {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (name, password) = (url.username(), url.password().unwrap_or_default());
    secrets::register(password);
    secrets::register(&decode(password));
    (!name.is_empty() || !password.is_empty()).then(|| (decode(name), decode(password)))
}
