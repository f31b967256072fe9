//! How far the objects of a kind can reach beyond their scenario.

use serde_json::Value;

use super::Script;
use super::format::{Action, FROM, Subject};
use crate::harness::fixtures::NO_SCHEDULER;
use crate::harness::sample::{is_never_copied, is_of_kubernetes};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Nothing outside the scenario's namespace, or its copy of a CRD, is affected.
    Nowhere,
    /// It may start a Pod, claim a volume or take an address.
    Workloads,
    /// It may become a default, or part of a role, for every namespace.
    OtherChecks,
    /// No scenario may write it.
    WholeCluster,
    /// The cluster's own CRD or aggregated API has it, and an operator may act on it.
    Operators,
}

impl Script {
    pub(super) fn reach(&self, subject: &Subject) -> Reach {
        match (subject.group, subject.kind) {
            _ if self.crd_of(subject).is_some() => Reach::Nowhere,
            ("", "Pod") if self.keeps_pods_off_nodes() => Reach::Nowhere,
            ("apiextensions.k8s.io", _) => Reach::WholeCluster,
            (group, kind) if is_never_copied(group, kind) => Reach::WholeCluster,
            ("", "ConfigMap" | "Event" | "LimitRange" | "PodTemplate" | "ResourceQuota")
            | ("", "Secret" | "ServiceAccount")
            | ("apps", "ControllerRevision")
            | ("autoscaling" | "coordination.k8s.io" | "events.k8s.io" | "policy", _)
            | ("networking.k8s.io", "NetworkPolicy")
            | ("rbac.authorization.k8s.io", "Role" | "RoleBinding") => Reach::Nowhere,
            ("networking.k8s.io", "IngressClass")
            | ("node.k8s.io" | "rbac.authorization.k8s.io" | "scheduling.k8s.io", _)
            | ("storage.k8s.io", _) => Reach::OtherChecks,
            (group, _) if is_of_kubernetes(group) => Reach::Workloads,
            _ => Reach::Operators,
        }
    }

    /// Whether each of its Pods names a scheduler that does not exist, and no step could change that.
    fn keeps_pods_off_nodes(&self) -> bool {
        let mut of_pods = self.scenario.requests().filter(|(.., subject)| subject.kind == "Pod");
        of_pods.all(|(_, step, action, _)| {
            let body = action.body();
            let leaves_the_spec = |operation: &Value| {
                let path = operation["path"].as_str().unwrap_or_default();
                path.starts_with("/metadata") || path.starts_with("/status")
            };
            step.is_about_the_whole_object()
                && match (action, &body) {
                    (Action::Get | Action::List | Action::Delete(_), _) => true,
                    (Action::Patch(_), Value::Array(all)) => all.iter().all(leaves_the_spec),
                    (Action::Patch(_), _) => body.get("spec").is_none() && body.get(FROM).is_none(),
                    _ => {
                        body["spec"]["schedulerName"] == NO_SCHEDULER
                            && ["nodeName", "volumes", FROM]
                                .iter()
                                .all(|it| body["spec"].get(it).is_none())
                    }
                }
        })
    }

    /// Whether it writes an object that reaches that far.
    pub(super) fn reaches(&self, reach: Reach) -> bool {
        let mut requests = self.scenario.requests();
        requests.any(|(_, _, action, it)| action.writes_the_object() && self.reach(&it) == reach)
    }
}
