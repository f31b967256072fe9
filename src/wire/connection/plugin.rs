//! A credential plugin: the `exec` of a kubeconfig. What it prints is never quoted.

use std::fmt;
use std::io::{self, IsTerminal as _};
use std::os::unix::process::CommandExt as _;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Credential, Identity};
use crate::system::input::yaml;
use crate::system::process;

/// Long enough to log in through a browser.
const PATIENCE: Duration = Duration::from_secs(60);
const MOST_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub struct Plugin {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub api_version: String,
    pub interaction: Interaction,
    pub install_hint: Option<String>,
    /// What it is told of the cluster, if it asks.
    pub cluster: Option<Value>,
}

/// Whether a plugin gets the terminal.
#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
pub enum Interaction {
    Never,
    IfAvailable,
    Always,
}

impl Plugin {
    pub async fn run(&self) -> Result<Credential> {
        let credential = async { read(&self.output().await?) }.await;
        credential.map_err(|why| anyhow!("{self} {why:#}"))
    }

    async fn output(&self) -> Result<Vec<u8>> {
        let run = timeout(PATIENCE, process::read_output(self.command()?, MOST_BYTES));
        match run.await {
            Ok(Ok((status, output))) if status.success() => Ok(output),
            Ok(Ok((status, _))) => bail!("failed ({status})"),
            Ok(Err(error)) if error.kind() == io::ErrorKind::NotFound => {
                let hint = self.install_hint.as_ref().map(|hint| format!(".\n{}", hint.trim()));
                bail!("is not installed{}", hint.unwrap_or_default())
            }
            Ok(Err(error)) => bail!("cannot be run: {error}"),
            Err(_) => {
                bail!("did not end within {} s. Log in with kubectl first", PATIENCE.as_secs())
            }
        }
    }

    fn command(&self) -> Result<Command> {
        let may_talk = self.interaction != Interaction::Never;
        let is_interactive = may_talk && io::stdin().is_terminal();
        ensure!(
            is_interactive || self.interaction != Interaction::Always,
            "has `interactiveMode: Always`, and standard input is no terminal"
        );
        let mut spec = json!({"interactive": is_interactive});
        if let Some(cluster) = &self.cluster {
            spec["cluster"] = cluster.clone();
        }
        let info = json!({"apiVersion": self.api_version, "kind": "ExecCredential", "spec": spec});

        let mut command = process::command(&self.program);
        command.args(&self.arguments).envs(self.environment.iter().cloned());
        command.env("KUBERNETES_EXEC_INFO", info.to_string());
        command.stderr(if may_talk { Stdio::inherit() } else { Stdio::null() });
        if is_interactive {
            command.stdin(Stdio::inherit());
        }
        // Only kubesem's own process group may read from the terminal, as a plugin can through
        // /dev/tty whatever its mode.
        if io::stdin().is_terminal() || io::stderr().is_terminal() {
            command.process_group(rustix::process::getpgrp().as_raw_nonzero().get());
        }
        Ok(command)
    }
}

impl fmt::Display for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the credential plugin {}", self.program.display())
    }
}

fn read(output: &[u8]) -> Result<Credential> {
    let documents = yaml::documents("".as_ref(), &String::from_utf8_lossy(output));
    let documents = documents.unwrap_or_default();
    let status = documents.first().and_then(|document| document.value.get("status"));
    let status = status.context("printed no ExecCredential")?;
    let text = |field: &str| status[field].as_str().filter(|text| !text.is_empty());

    let authorization = text("token").map(Credential::bearer).transpose();
    let authorization = authorization.context("gave a bad token")?;
    let identity = match (text("clientCertificateData"), text("clientKeyData")) {
        (Some(certificate), Some(key)) => {
            Some(Identity::from_pem(certificate, key).context("gave a bad client certificate")?)
        }
        (None, None) if authorization.is_some() => None,
        (None, None) => bail!("gave neither a token nor a client certificate"),
        _ => bail!("gave only one of `clientCertificateData` and `clientKeyData`"),
    };
    let expiry = text("expirationTimestamp").map(str::parse).transpose().ok();
    let expiry = expiry.context("gave an `expirationTimestamp` that is no time")?;
    Ok(Credential { authorization, identity, expiry })
}
