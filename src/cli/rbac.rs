//! `kubesem rbac`: the roles that a run needs.

use anyhow::Result;
use clap::ValueEnum as _;
use k8s_openapi::api::rbac::v1::{ClusterRole, PolicyRule};
use kube::core::ObjectMeta;

use super::{Exit, print};
use crate::harness::fixtures::policy_rule;
use crate::model::footprint::{self, Level};

const VERBS: &[&str] = &["create", "update", "patch", "delete"];

/// What checks write to besides whole objects. A role can name these only resource by resource, or
/// for all the resources of a group.
const SUBRESOURCES: &[&str] = &["*/scale", "*/status"];
const CORE_SUBRESOURCES: &[&str] = &["namespaces/finalize", "pods/binding", "pods/eviction"];

/// What checks give a made-up user besides groups. A role must name each key of the extras.
const USER_DETAILS: &[&str] = &["uids", "userextras/scopes", "userextras/kubesem.test/team"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The level to print the role of; all three if none is given
    level: Option<Level>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let is_wanted = |level: &&Level| arguments.level.is_none_or(|wanted| wanted == **level);
    let levels = Level::value_variants().iter().filter(is_wanted);
    print(&levels.copied().map(document).collect::<Result<Vec<_>>>()?.join("---\n"))?;
    Ok(Exit::Success)
}

/// The role in YAML, under comments that tell how to grant it.
fn document(level: Level) -> Result<String> {
    let warning = "# It can read every Secret and register webhooks, so it is as good as admin.\n";
    let (flags, binding, warning) = match level {
        Level::Namespace => (" --namespace NAME", "rolebinding kubesem --namespace NAME", ""),
        Level::Cluster => ("", "clusterrolebinding kubesem", warning),
        Level::Disruptive => (" --disruptive", "clusterrolebinding kubesem", warning),
    };
    Ok(format!(
        "# For `kubesem run{flags}`, and `kubesem clean` after it. To grant it:\n\
         #   kubectl create {binding} --clusterrole kubesem-{level} --user USER\n\
         # It has wildcards because checks try whatever discovery lists, and make up API groups.\n\
         {warning}{}",
        serde_saphyr::to_string(&serde_json::to_value(role(level))?)?
    ))
}

/// Like `admin`, the role of the first level is for binding in one namespace.
fn role(level: Level) -> ClusterRole {
    let is_cluster_wide = level > Level::Namespace;
    let verbs = [VERBS, if is_cluster_wide { &["deletecollection"] } else { &[] }].concat();
    let mut rules = vec![policy_rule("*", &["*"], &["get", "list", "watch"])];
    for (group, resources) in footprint::by_group(footprint::at(level)) {
        let core = if group.is_empty() { CORE_SUBRESOURCES } else { &[] };
        rules.push(policy_rule(group, &[&resources, SUBRESOURCES, core].concat(), &verbs));
    }
    if is_cluster_wide {
        let (non_resource_urls, get) = (Some(vec!["*".into()]), vec!["get".into()]);
        rules.extend([
            policy_rule("*", &[footprint::CUSTOM, SUBRESOURCES].concat(), &verbs),
            policy_rule("rbac.authorization.k8s.io", &["roles"], &["bind", "escalate"]),
            policy_rule("", &["users", "groups", "serviceaccounts"], &["impersonate"]),
            policy_rule("authentication.k8s.io", USER_DETAILS, &["impersonate"]),
            PolicyRule { non_resource_urls, verbs: get, ..PolicyRule::default() },
        ]);
    }
    let metadata = ObjectMeta { name: Some(format!("kubesem-{level}")), ..ObjectMeta::default() };
    ClusterRole { metadata, rules: Some(rules), aggregation_rule: None }
}
