//! Why a server does not serve a kind: its API was removed, it is misspelt, or it has no CRD.

use std::fmt;

use serde_json::Value;

use super::serving::is_of_kubernetes;
use crate::harness::{Context, Verdict};
use crate::model::resources::{api_version, discovery_path};

/// An API version, its kinds or else all that it had, the minor release that removed them, and the
/// version that serves them now. This follows Kubernetes' guide to deprecated APIs.
type Removal = (&'static str, &'static [&'static str], u64, Option<&'static str>);

const APPS: &[&str] = &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"];
const WEBHOOKS: &[&str] = &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];
const STORAGE: &[&str] = &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"];

#[rustfmt::skip]
const REMOVALS: &[Removal] = &[
    ("flowcontrol.apiserver.k8s.io/v1beta3", &[], 32, Some("flowcontrol.apiserver.k8s.io/v1")),
    ("flowcontrol.apiserver.k8s.io/v1beta2", &[], 29, Some("flowcontrol.apiserver.k8s.io/v1")),
    ("storage.k8s.io/v1beta1", &["CSIStorageCapacity"], 27, Some("storage.k8s.io/v1")),
    ("flowcontrol.apiserver.k8s.io/v1beta1", &[], 26, Some("flowcontrol.apiserver.k8s.io/v1")),
    ("autoscaling/v2beta2", &[], 26, Some("autoscaling/v2")),
    ("autoscaling/v2beta1", &[], 25, Some("autoscaling/v2")),
    ("batch/v1beta1", &[], 25, Some("batch/v1")),
    ("discovery.k8s.io/v1beta1", &[], 25, Some("discovery.k8s.io/v1")),
    ("events.k8s.io/v1beta1", &[], 25, Some("events.k8s.io/v1")),
    ("node.k8s.io/v1beta1", &[], 25, Some("node.k8s.io/v1")),
    ("policy/v1beta1", &["PodDisruptionBudget"], 25, Some("policy/v1")),
    ("policy/v1beta1", &["PodSecurityPolicy"], 25, None),
    ("admissionregistration.k8s.io/v1beta1", WEBHOOKS, 22, Some("admissionregistration.k8s.io/v1")),
    ("apiregistration.k8s.io/v1beta1", &[], 22, Some("apiregistration.k8s.io/v1")),
    ("certificates.k8s.io/v1beta1", &["CertificateSigningRequest"], 22, Some("certificates.k8s.io/v1")),
    ("coordination.k8s.io/v1beta1", &["Lease"], 22, Some("coordination.k8s.io/v1")),
    ("extensions/v1beta1", &["Ingress"], 22, Some("networking.k8s.io/v1")),
    ("networking.k8s.io/v1beta1", &["Ingress", "IngressClass"], 22, Some("networking.k8s.io/v1")),
    ("rbac.authorization.k8s.io/v1beta1", &[], 22, Some("rbac.authorization.k8s.io/v1")),
    ("scheduling.k8s.io/v1beta1", &["PriorityClass"], 22, Some("scheduling.k8s.io/v1")),
    ("storage.k8s.io/v1beta1", STORAGE, 22, Some("storage.k8s.io/v1")),
    ("apps/v1beta1", &[], 16, Some("apps/v1")),
    ("apps/v1beta2", &[], 16, Some("apps/v1")),
    ("extensions/v1beta1", APPS, 16, Some("apps/v1")),
    ("extensions/v1beta1", &["NetworkPolicy"], 16, Some("networking.k8s.io/v1")),
    ("extensions/v1beta1", &["PodSecurityPolicy"], 16, None),
];

/// Kubernetes' own projects ship these as CRDs.
const GROUPS_OF_CRDS: [&str; 5] = [
    "autoscaling.k8s.io",
    "gateway.networking.k8s.io",
    "groupsnapshot.storage.k8s.io",
    "policy.networking.k8s.io",
    "snapshot.storage.k8s.io",
];

/// A server may list any number of groups and versions. Only so many are searched.
const MOST_PAGES: usize = 12;

/// A kind that is not served. It displays as a sentence.
#[derive(Clone, Debug)]
pub struct Absence {
    pub api_version: String,
    pub kind: String,
    pub why: Why,
}

#[derive(Clone, Debug)]
pub enum Why {
    Removed {
        minor: u64,
        successor: Option<&'static str>,
    },
    /// With the kind, or the version and kind, that is nearest.
    Misspelt(String),
    /// It is served, but only in these versions.
    OtherVersions(Vec<String>),
    /// It is of one of Kubernetes' own groups.
    NotInTheRelease,
    NoCrd,
}

impl fmt::Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The kind `{}` of `{}` is {}.", self.kind, self.api_version, self.why)
    }
}

/// What follows "it is". The words before a colon are the same for all of one sort.
impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Removed { minor, successor: Some(successor) } => {
                write!(f, "removed in 1.{minor}: use {successor}")
            }
            Self::Removed { minor, successor: None } => write!(f, "removed in 1.{minor}"),
            Self::Misspelt(nearest) => write!(f, "misspelt: the nearest is {nearest}"),
            Self::OtherVersions(versions) if versions.is_empty() => {
                f.write_str("not served: its CRD serves no version")
            }
            Self::OtherVersions(versions) => {
                write!(f, "not served in this version: use {}", versions.join(" or "))
            }
            Self::NotInTheRelease => f.write_str("not served: the server lacks it, or has it off"),
            Self::NoCrd => f.write_str("missing its CRD: give that too, or install it"),
        }
    }
}

/// Whether some release of Kubernetes has removed a kind from this version.
pub fn is_removed_somewhere(api_version: &str, kind: &str) -> bool {
    removal(api_version, kind).is_some()
}

fn removal(api_version: &str, kind: &str) -> Option<&'static Removal> {
    REMOVALS.iter().find(|(version, kinds, ..)| {
        *version == api_version && (kinds.is_empty() || kinds.contains(&kind))
    })
}

/// How many slips of the hand lie between two names, if they are few enough to be just that.
pub fn slips(typed: &str, known: &str) -> Option<usize> {
    let most = if known.len() < 8 { 1 } else { 2 };
    let is_in_reach = typed.len().abs_diff(known.len()) <= most && known.len() < 254;
    let count = || strsim::osa_distance(&typed.to_lowercase(), &known.to_lowercase());
    is_in_reach.then(count).filter(|count| *count <= most)
}

impl Context {
    /// Searches discovery for what a kind that is not served may have been meant to be.
    pub(super) async fn explain_absence(
        &self,
        group: &str,
        version: &str,
        kind: &str,
    ) -> Verdict<Absence> {
        let api_version = api_version(group, version);
        let is_past = |it: &&Removal| self.minor_release().is_none_or(|minor| minor >= it.2);
        let why = match removal(&api_version, kind).filter(is_past) {
            Some(&(.., minor, successor)) => Why::Removed { minor, successor },
            None => judge(group, &api_version, kind, &self.kinds_near(group).await?),
        };
        Ok(Absence { api_version, kind: kind.to_owned(), why })
    }

    /// Each version and kind that is served in `group`, or in a group that it could be taken for.
    async fn kinds_near(&self, group: &str) -> Verdict<Vec<(String, String)>> {
        // It lists the groups of other checks too, so it is not recorded.
        let (_, groups) = self.target.client.ask(http::Method::GET, "/apis", &Value::Null).await?;
        let mut versions = Vec::new();
        for entry in groups["groups"].as_array().into_iter().flatten() {
            let name = entry["name"].as_str().unwrap_or_default();
            // People leave out `apps/`, and the end of `rbac.authorization.k8s.io`.
            let is_near = slips(group, name).is_some()
                || name.split('.').next() == Some(group)
                || group.is_empty() && !name.contains('.');
            let its = entry["versions"].as_array().into_iter().flatten().filter(|_| is_near);
            versions.extend(its.filter_map(|it| it["groupVersion"].as_str()));
        }
        let core = (!group.contains('.')).then_some("v1");
        let mut kinds = Vec::new();
        for version in core.into_iter().chain(versions).take(MOST_PAGES) {
            let page = self.get_path(&discovery_path(version)).await?;
            kinds.extend(kinds_on(page.json()).map(|kind| (version.to_owned(), kind.to_owned())));
        }
        Ok(kinds)
    }
}

/// The kinds on one page of discovery, less those of subresources.
pub fn kinds_on(page: &Value) -> impl Iterator<Item = &str> {
    let entries = page["resources"].as_array().into_iter().flatten();
    let whole = entries.filter(|it| it["name"].as_str().is_some_and(|name| !name.contains('/')));
    whole.filter_map(|entry| entry["kind"].as_str())
}

fn judge(group: &str, api_version: &str, kind: &str, served: &[(String, String)]) -> Why {
    let is_of_the_group = |version: &str| version.rsplit_once('/').unwrap_or_default().0 == group;
    let same = served.iter().filter(|it| it.1 == kind && is_of_the_group(&it.0));
    let versions = Vec::from_iter(same.map(|it| it.0.clone()));
    let near = served.iter().filter_map(|it| Some((slips(kind, &it.1)?, it.0 != api_version, it)));
    match near.min() {
        _ if !versions.is_empty() => Why::OtherVersions(versions),
        Some((_, false, (_, nearest))) => Why::Misspelt(nearest.clone()),
        Some((_, true, (version, nearest))) => Why::Misspelt(format!("{nearest} of {version}")),
        None if is_of_kubernetes(group) && !GROUPS_OF_CRDS.contains(&group) => Why::NotInTheRelease,
        None => Why::NoCrd,
    }
}
