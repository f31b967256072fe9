//! The resources that checks use. URLs are built from these names, never from discovery.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Manifest, Ref};

/// One version of one kind of object. A constant borrows its names; a resource from discovery or
/// from a file owns them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resource {
    /// Empty for the core group.
    pub group: Cow<'static, str>,
    pub version: Cow<'static, str>,
    pub plural: Cow<'static, str>,
    pub kind: Cow<'static, str>,
    pub namespaced: bool,
}

const fn namespaced(
    group: &'static str,
    version: &'static str,
    plural: &'static str,
    kind: &'static str,
) -> Resource {
    Resource {
        group: Cow::Borrowed(group),
        version: Cow::Borrowed(version),
        plural: Cow::Borrowed(plural),
        kind: Cow::Borrowed(kind),
        namespaced: true,
    }
}

const fn cluster_wide(group: &'static str, plural: &'static str, kind: &'static str) -> Resource {
    let mut resource = namespaced(group, "v1", plural, kind);
    resource.namespaced = false;
    resource
}

pub const CONFIG_MAPS: Resource = namespaced("", "v1", "configmaps", "ConfigMap");
pub const ENDPOINTS: Resource = namespaced("", "v1", "endpoints", "Endpoints");
pub const EVENTS: Resource = namespaced("", "v1", "events", "Event");
pub const PODS: Resource = namespaced("", "v1", "pods", "Pod");
pub const QUOTAS: Resource = namespaced("", "v1", "resourcequotas", "ResourceQuota");
pub const LIMIT_RANGES: Resource = namespaced("", "v1", "limitranges", "LimitRange");
pub const SECRETS: Resource = namespaced("", "v1", "secrets", "Secret");
pub const SERVICES: Resource = namespaced("", "v1", "services", "Service");
pub const SERVICE_ACCOUNTS: Resource = namespaced("", "v1", "serviceaccounts", "ServiceAccount");
pub const CLAIMS: Resource =
    namespaced("", "v1", "persistentvolumeclaims", "PersistentVolumeClaim");
pub const DEPLOYMENTS: Resource = namespaced("apps", "v1", "deployments", "Deployment");
pub const REPLICA_SETS: Resource = namespaced("apps", "v1", "replicasets", "ReplicaSet");
pub const DAEMON_SETS: Resource = namespaced("apps", "v1", "daemonsets", "DaemonSet");
pub const CRON_JOBS: Resource = namespaced("batch", "v1", "cronjobs", "CronJob");
pub const HPAS: Resource =
    namespaced("autoscaling", "v2", "horizontalpodautoscalers", "HorizontalPodAutoscaler");
pub const LEASES: Resource = namespaced("coordination.k8s.io", "v1", "leases", "Lease");
pub const ENDPOINT_SLICES: Resource =
    namespaced("discovery.k8s.io", "v1", "endpointslices", "EndpointSlice");
pub const ROLES: Resource = namespaced("rbac.authorization.k8s.io", "v1", "roles", "Role");
pub const ROLE_BINDINGS: Resource =
    namespaced("rbac.authorization.k8s.io", "v1", "rolebindings", "RoleBinding");
pub const JOBS: Resource = namespaced("batch", "v1", "jobs", "Job");
pub const REPLICATION_CONTROLLERS: Resource =
    namespaced("", "v1", "replicationcontrollers", "ReplicationController");
pub const STATEFUL_SETS: Resource = namespaced("apps", "v1", "statefulsets", "StatefulSet");
pub const NETWORK_POLICIES: Resource =
    namespaced("networking.k8s.io", "v1", "networkpolicies", "NetworkPolicy");
pub const INGRESSES: Resource = namespaced("networking.k8s.io", "v1", "ingresses", "Ingress");

const ADMISSION: &str = "admissionregistration.k8s.io";

pub const MUTATING_WEBHOOKS: Resource =
    cluster_wide(ADMISSION, "mutatingwebhookconfigurations", "MutatingWebhookConfiguration");
pub const VALIDATING_WEBHOOKS: Resource =
    cluster_wide(ADMISSION, "validatingwebhookconfigurations", "ValidatingWebhookConfiguration");
pub const POLICIES: Resource =
    cluster_wide(ADMISSION, "validatingadmissionpolicies", "ValidatingAdmissionPolicy");
pub const POLICY_BINDINGS: Resource = cluster_wide(
    ADMISSION,
    "validatingadmissionpolicybindings",
    "ValidatingAdmissionPolicyBinding",
);

pub const NAMESPACES: Resource = cluster_wide("", "namespaces", "Namespace");
pub const NODES: Resource = cluster_wide("", "nodes", "Node");
pub const VOLUMES: Resource = cluster_wide("", "persistentvolumes", "PersistentVolume");
pub const CLUSTER_ROLES: Resource =
    cluster_wide("rbac.authorization.k8s.io", "clusterroles", "ClusterRole");
pub const CRDS: Resource =
    cluster_wide("apiextensions.k8s.io", "customresourcedefinitions", "CustomResourceDefinition");
pub const API_SERVICES: Resource =
    cluster_wide("apiregistration.k8s.io", "apiservices", "APIService");
pub const SIGNING_REQUESTS: Resource =
    cluster_wide("certificates.k8s.io", "certificatesigningrequests", "CertificateSigningRequest");
pub const SELF_ACCESS_REVIEWS: Resource =
    cluster_wide("authorization.k8s.io", "selfsubjectaccessreviews", "SelfSubjectAccessReview");
pub const SELF_REVIEWS: Resource =
    cluster_wide("authentication.k8s.io", "selfsubjectreviews", "SelfSubjectReview");
pub const FLOW_SCHEMAS: Resource =
    cluster_wide("flowcontrol.apiserver.k8s.io", "flowschemas", "FlowSchema");

/// `apps/v1`, or `v1` for the core group.
pub fn api_version(group: &str, version: &str) -> String {
    format!("{group}/{version}").trim_start_matches('/').to_owned()
}

/// Where discovery lists the kinds of `apps/v1` or `v1`.
pub fn discovery_path(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

impl Resource {
    /// The same objects, through another version of their API.
    pub fn at(&self, version: &str) -> Self {
        Self { version: version.to_owned().into(), ..self.clone() }
    }

    /// An object of this resource that has nothing but a name.
    pub fn manifest(&self, name: &str) -> Manifest {
        Manifest::new(self.clone(), name)
    }

    /// The address of an object of this resource, which need not exist.
    pub fn named(&self, name: &str) -> Ref {
        Ref { resource: self.clone(), namespace: None, name: name.to_owned() }
    }

    pub fn api_version(&self) -> String {
        api_version(&self.group, &self.version)
    }

    /// The path of the collection, as segments.
    pub fn path(&self, namespace: &str) -> Vec<String> {
        let root = if self.group.is_empty() { &["api"][..] } else { &["apis", &self.group] };
        let scope = if self.namespaced { &["namespaces", namespace][..] } else { &[] };
        [root, &[&self.version], scope, &[&self.plural]]
            .concat()
            .into_iter()
            .map(String::from)
            .collect()
    }

    /// Whether controllers put some of these, such as `kube-root-ca.crt`, in every namespace.
    pub fn is_in_every_namespace(&self) -> bool {
        [CONFIG_MAPS, SECRETS, SERVICE_ACCOUNTS].contains(self)
    }
}
