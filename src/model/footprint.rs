//! The kinds of object that checks create. `--plan`, `rbac`, `clean` and `--namespace` all use
//! this list, and a test compares it with a whole run.

use std::collections::BTreeMap;

/// How much of a cluster a run may use. Each level includes the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    /// For `run --namespace`
    Namespace,
    /// For a run that makes namespaces of its own
    Cluster,
    /// For `run --disruptive`
    Disruptive,
}

/// Some resources of one API.
pub struct Entry {
    pub api_version: &'static str,
    pub resources: &'static [&'static str],
    pub namespaced: bool,
    /// The lowest level at which they are created.
    pub level: Level,
}

/// These affect no object that they do not name or select, so they can share a namespace.
const fn shared(api_version: &'static str, resources: &'static [&'static str]) -> Entry {
    Entry { api_version, resources, namespaced: true, level: Level::Namespace }
}

const fn namespaced(api_version: &'static str, resources: &'static [&'static str]) -> Entry {
    Entry { level: Level::Cluster, ..shared(api_version, resources) }
}

const fn cluster_wide(api_version: &'static str, resources: &'static [&'static str]) -> Entry {
    Entry { namespaced: false, ..namespaced(api_version, resources) }
}

const fn disruptive(api_version: &'static str, resources: &'static [&'static str]) -> Entry {
    Entry { level: Level::Disruptive, ..cluster_wide(api_version, resources) }
}

pub const CREATED: &[Entry] = &[
    shared("v1", &["configmaps", "endpoints", "events", "persistentvolumeclaims", "pods"]),
    shared("v1", &["podtemplates", "replicationcontrollers", "secrets"]),
    shared("v1", &["serviceaccounts", "services"]),
    shared("apps/v1", &["controllerrevisions", "daemonsets", "deployments"]),
    shared("apps/v1", &["replicasets", "statefulsets"]),
    shared("autoscaling/v2", &["horizontalpodautoscalers"]),
    shared("batch/v1", &["cronjobs", "jobs"]),
    shared("coordination.k8s.io/v1", &["leases"]),
    shared("discovery.k8s.io/v1", &["endpointslices"]),
    shared("events.k8s.io/v1", &["events"]),
    shared("policy/v1", &["poddisruptionbudgets"]),
    namespaced("v1", &["limitranges", "resourcequotas"]),
    namespaced("networking.k8s.io/v1", &["ingresses", "networkpolicies"]),
    namespaced("rbac.authorization.k8s.io/v1", &["rolebindings", "roles"]),
    namespaced("resource.k8s.io/v1", &["resourceclaims", "resourceclaimtemplates"]),
    namespaced("storage.k8s.io/v1", &["csistoragecapacities"]),
    cluster_wide("v1", &["namespaces", "persistentvolumes"]),
    cluster_wide(ADMISSION, &["mutatingwebhookconfigurations", "validatingwebhookconfigurations"]),
    cluster_wide(ADMISSION, &["validatingadmissionpolicies", "validatingadmissionpolicybindings"]),
    cluster_wide("apiextensions.k8s.io/v1", &["customresourcedefinitions"]),
    cluster_wide("certificates.k8s.io/v1", &["certificatesigningrequests"]),
    cluster_wide("flowcontrol.apiserver.k8s.io/v1", &["flowschemas"]),
    cluster_wide("networking.k8s.io/v1", &["ingressclasses"]),
    cluster_wide("node.k8s.io/v1", &["runtimeclasses"]),
    cluster_wide("rbac.authorization.k8s.io/v1", &["clusterrolebindings", "clusterroles"]),
    cluster_wide("resource.k8s.io/v1", &["deviceclasses", "resourceslices"]),
    cluster_wide("scheduling.k8s.io/v1", &["priorityclasses"]),
    cluster_wide("storage.k8s.io/v1", &["csidrivers", "csinodes", "storageclasses"]),
    cluster_wide("storage.k8s.io/v1", &["volumeattachments", "volumeattributesclasses"]),
    disruptive("v1", &["nodes"]),
    disruptive("apiregistration.k8s.io/v1", &["apiservices"]),
    disruptive("flowcontrol.apiserver.k8s.io/v1", &["prioritylevelconfigurations"]),
    disruptive("networking.k8s.io/v1", &["servicecidrs"]),
];

const ADMISSION: &str = "admissionregistration.k8s.io/v1";

/// The plurals that checks give their CRDs, each in an API group that is named after the run.
pub const CUSTOM: &[&str] = &["clusterwidgets", "gadgets", "widgets"];

impl Entry {
    /// Empty for the core group.
    pub fn group(&self) -> &'static str {
        self.api_version.rsplit_once('/').map_or("", |(group, _)| group)
    }
}

/// What is created at `level`.
pub fn at(level: Level) -> impl Iterator<Item = &'static Entry> {
    CREATED.iter().filter(move |entry| entry.level <= level)
}

pub fn may_share_a_namespace(group: &str, resource: &str) -> bool {
    at(Level::Namespace).any(|entry| entry.group() == group && entry.resources.contains(&resource))
}

/// The resources of `entries`, by API group.
pub fn by_group<'a>(
    entries: impl Iterator<Item = &'a Entry>,
) -> BTreeMap<&'static str, Vec<&'static str>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for entry in entries {
        groups.entry(entry.group()).or_default().extend(entry.resources);
    }
    groups
}
