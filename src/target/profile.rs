//! Named ways to configure the API server, for the rules that its defaults would hide.

use std::path::Path;

use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use clap::ValueEnum as _;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::Capability;
use crate::system::files::write_private;
use crate::system::pki::tls_provider;
use crate::system::usage::usage;

/// The file, in the cluster's folder, that holds the keys of [`Profile::Encrypted`].
pub const ENCRYPTION_FILE: &str = "encryption.json";

/// How a new cluster's API server is configured.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Profile {
    /// Upstream's defaults
    #[default]
    Default,
    /// Every read and watch goes to etcd
    NoWatchCache,
    /// Encryption at rest, and Events and history that last 30 s
    Encrypted,
}

impl Profile {
    /// The profile that gives a check what it `needs`.
    pub fn for_needs(needs: &[Capability]) -> Self {
        needs.iter().find_map(|need| Self::giving(*need)).unwrap_or_default()
    }

    /// The profile without which a new cluster lacks `capability`, if there is one.
    pub fn giving(capability: Capability) -> Option<Self> {
        Self::value_variants().iter().copied().find(|profile| profile.gives().contains(&capability))
    }

    /// What this profile has, and the default one lacks.
    pub fn gives(self) -> &'static [Capability] {
        use Capability::{Encryption, FrequentCompaction, NoWatchCache, ShortLivedEvents};
        match self {
            Self::Default => &[],
            Self::NoWatchCache => &[NoWatchCache],
            Self::Encrypted => &[Encryption, ShortLivedEvents, FrequentCompaction],
        }
    }

    /// What to tell someone whose check was skipped for want of this profile.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Default => "Boot a cluster without `--profile`.",
            Self::NoWatchCache => "Boot a cluster with `--profile no-watch-cache`.",
            Self::Encrypted => "Boot a cluster with `--profile encrypted`.",
        }
    }

    /// The profile's flags for the API server, and then the user's `own`.
    ///
    /// `encryption_file` is where that server will find [`ENCRYPTION_FILE`].
    pub fn apiserver_flags(self, own: &[String], encryption_file: &str) -> Result<Vec<String>> {
        let settings = match self {
            Self::Default => vec![],
            Self::NoWatchCache => vec![("--watch-cache", "false")],
            Self::Encrypted => vec![
                ("--encryption-provider-config", encryption_file),
                // Any shorter, and checks of other rules would lose their Events or their history.
                ("--event-ttl", "30s"),
                ("--etcd-compaction-interval", "30s"),
            ],
        };
        let is_own = |name: &&str| own.iter().any(|flag| flag.split('=').next() == Some(name));
        if let Some(name) = settings.iter().map(|(name, _)| *name).find(is_own) {
            return Err(usage!(
                "`--profile {self}` sets the API server's {name}, and so does --apiserver-flag; leave out one of them"
            ));
        }
        let flags = settings.iter().map(|(name, value)| format!("{name}={value}"));
        Ok(flags.chain(own.iter().cloned()).collect())
    }

    /// Writes what the flags refer to into the cluster's folder.
    pub fn write_files(self, folder: &Path) -> Result<()> {
        match self {
            Self::Encrypted => {
                write_private(&folder.join(ENCRYPTION_FILE), encryption()?.to_string())
            }
            Self::Default | Self::NoWatchCache => Ok(()),
        }
    }
}

/// The `storage::encryption` checks expect exactly this configuration. Each entry has a decoy: a
/// later provider, key or entry that a wrong server might use.
fn encryption() -> Result<Value> {
    Ok(json!({
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "EncryptionConfiguration",
        "resources": [
            {"resources": ["secrets"], "providers": [
                {"aescbc": {"keys": [key("first")?, key("second")?]}},
                {"aesgcm": {"keys": [key("third")?]}},
                {"identity": {}},
            ]},
            {"resources": ["cronjobs.batch"], "providers": [
                {"identity": {}},
                {"aesgcm": {"keys": [key("spare")?]}},
            ]},
            {"resources": ["*.batch"], "providers": [{"secretbox": {"keys": [key("batch")?]}}]},
        ],
    }))
}

fn key(name: &str) -> Result<Value> {
    let mut secret = [0; 32];
    let random = tls_provider().secure_random;
    random.fill(&mut secret).map_err(|_| anyhow!("the system gives no random numbers"))?;
    Ok(json!({"name": name, "secret": BASE64_STANDARD.encode(secret)}))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_of_the_profile_cannot_be_given_again() {
        let flags = |own: &str| Profile::NoWatchCache.apiserver_flags(&[own.to_owned()], "");
        let sizes = "--watch-cache-sizes=pods#0";
        assert_eq!(flags(sizes).unwrap(), ["--watch-cache=false", sizes]);
        for clash in ["--watch-cache", "--watch-cache=true"] {
            assert!(flags(clash).unwrap_err().to_string().contains("--profile no-watch-cache"));
        }
    }
}
