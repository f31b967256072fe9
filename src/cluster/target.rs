//! A cluster that has been reached, and what it turned out to offer.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use clap::ValueEnum as _;
use semver::Version;
use tokio::sync::Mutex;

use super::access::flag_value;
use super::probe::Server;
use super::{Access, Profile, releases};
use crate::api::{Client, Kubectl};
use crate::check::Capability;
use crate::node::NodeAccess;
use crate::report::TargetInfo;
use crate::storage::Etcd;
use crate::system::process::shell_words;
use crate::system::terminal;
use crate::webhook::WebhookRoute;

/// Whose a cluster is, and for how long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tenure {
    /// Booted for this run, and taken down after it.
    Throwaway,
    /// Booted by kubesem, and staying up.
    Kept,
    /// The user's.
    Foreign,
}

/// What checks run against.
pub struct Target {
    pub client: Client,
    pub release: Option<Version>,
    pub etcd: Option<Etcd>,
    pub webhook: Option<WebhookRoute>,
    pub kubectl: Option<Kubectl>,
    pub node: Option<NodeAccess>,
    /// The run's private folder.
    pub workspace: PathBuf,
    /// The capabilities that are absent, each with how to get it.
    pub lacks: BTreeMap<Capability, &'static str>,
    pub info: TargetInfo,
    /// The names of the CRDs that were there before the controller manager started.
    pub boot_crds: BTreeSet<String>,
    /// Held by the one check at a time that is making the server build storage for a CRD.
    pub crd_turn: Arc<Mutex<()>>,
    /// How `kubesem clean` would reach it.
    pub flags_for_clean: String,
    tenure: Tenure,
}

impl Target {
    /// Reaches a cluster that kubesem booted.
    pub async fn connect(access: Access, tenure: Tenure, workspace: &Path) -> Result<Self> {
        let server = Server::greet(&access.kubeconfig, access.context.as_deref(), tenure).await?;
        Self::new(server, access, tenure, workspace).await
    }

    pub(super) async fn new(
        server: Server,
        access: Access,
        tenure: Tenure,
        workspace: &Path,
    ) -> Result<Self> {
        let lacks = lacks(&server, &access, tenure).await;
        let Access {
            provider,
            kubeconfig,
            context,
            etcd,
            webhook,
            kubectl,
            node,
            flags,
            profile,
            boot_crds,
            forgone: _,
        } = access;
        let etcd = match &etcd {
            Some(etcd) => Some(Etcd::connect(etcd).await?),
            None => None,
        };

        if let Some(etcd) = etcd.as_ref().filter(|etcd| etcd.lacks_watch_progress()) {
            terminal::warn(format!(
                "etcd {} is too old for the API server's watch progress requests, which streaming lists need; use 3.5.13 or later",
                etcd.version,
            ));
        }
        let components = [
            server.version.map(|version| ("kube-apiserver".to_owned(), version)),
            etcd.as_ref().map(|etcd| ("etcd".to_owned(), etcd.version.clone())),
            node.as_ref().map(|node| (node.site.engine.to_string(), node.engine_version.clone())),
        ];
        let every_capability = Capability::value_variants().iter().copied();
        let info = TargetInfo {
            provider,
            kubernetes: server.release.as_ref().map(Version::to_string),
            verified: server
                .release
                .as_ref()
                .and_then(releases::of_minor)
                .is_some_and(|it| it.verified),
            components: components.into_iter().flatten().collect(),
            profile: profile.to_string(),
            flags,
            namespace: server.namespace,
            capabilities: every_capability.filter(|it| !lacks.contains_key(it)).collect(),
        };
        Ok(Self {
            flags_for_clean: shell_words(["--kubeconfig", &kubeconfig.to_string_lossy()]),
            client: server.client,
            release: server.release,
            etcd,
            webhook,
            kubectl: kubectl.map(|binary| Kubectl { binary, kubeconfig, context }),
            node,
            workspace: workspace.to_owned(),
            lacks,
            info,
            boot_crds,
            crd_turn: Arc::default(),
            tenure,
        })
    }

    /// Whether kubesem booted the cluster, so that nobody else minds what happens to it.
    pub fn is_ours(&self) -> bool {
        self.tenure != Tenure::Foreign
    }

    /// Whether the cluster was booted to have `capability`, so that its absence is no mere skip.
    pub fn should_have(&self, capability: Capability) -> bool {
        self.is_ours() && capability == Capability::Webhook
    }

    pub fn is_throwaway(&self) -> bool {
        self.tenure == Tenure::Throwaway
    }
}

async fn lacks(
    server: &Server,
    access: &Access,
    tenure: Tenure,
) -> BTreeMap<Capability, &'static str> {
    // A cluster of ours has what it was booted with: a probe could only hide that it broke.
    let (has_metrics, has_watch_cache) = match tenure {
        Tenure::Foreign => tokio::join!(server.has_metrics(), server.has_watch_cache()),
        _ => (true, keeps_watch_cache(&access.flags)),
    };
    let to_get_a_webhook = match tenure {
        Tenure::Foreign => {
            "Give `--webhook-listen`, an address of this machine that the server can call."
        }
        _ => {
            "The node cannot reach this machine: let its network through the firewall, or waive it with `--without webhook`."
        }
    };
    let has_engine = access.node.as_ref().is_some_and(NodeAccess::saves_oci_layouts);

    let surroundings = [
        (Capability::Etcd, access.etcd.is_some(), "Give `--etcd` and its TLS files."),
        (Capability::Webhook, access.webhook.is_some(), to_get_a_webhook),
        (Capability::Kubectl, access.kubectl.is_some(), "Put kubectl on the PATH."),
        (Capability::Node, access.node.is_some(), "Use `--cluster kind`."),
        (
            Capability::Engine,
            has_engine,
            "Use `--cluster kind`, with podman or Docker 25 or later.",
        ),
        (Capability::Metrics, has_metrics, "Use an identity that may get `/metrics`."),
        (Capability::WatchCache, has_watch_cache, "The server does not serve from a watch cache."),
        (Capability::NoWatchCache, !has_watch_cache, Profile::NoWatchCache.remedy()),
    ];
    let encrypted = Profile::Encrypted;
    let at_rest =
        encrypted.gives().iter().map(|it| (*it, access.profile == encrypted, encrypted.remedy()));
    let absent = surroundings.into_iter().chain(at_rest).filter(|(_, is_there, _)| !is_there);
    let forgone = access
        .forgone
        .iter()
        .map(|it| (*it, "This selection does not need it, so it was left out."));
    absent.map(|(capability, _, remedy)| (capability, remedy)).chain(forgone).collect()
}

fn keeps_watch_cache(flags: &[String]) -> bool {
    let setting = flag_value(flags, "watch-cache");
    !setting.is_some_and(|value| ["false", "f", "0"].contains(&value.to_lowercase().as_str()))
}
