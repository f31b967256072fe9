//! `kubesem rbac`: the roles that a run needs.

use std::fmt::{self, Formatter};

use anyhow::Result;
use clap::ValueEnum as _;

use super::{Exit, print};
use crate::model::footprint;
use crate::model::footprint::Level;

const VERBS: &[&str] = &["create", "update", "patch", "delete"];

/// What checks write to besides whole objects. A role can name these only resource by resource, or
/// for all the resources of a group.
const SUBRESOURCES: &[&str] = &["*/scale", "*/status"];
const CORE_SUBRESOURCES: &[&str] = &["namespaces/finalize", "pods/binding", "pods/eviction"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The level to print the role of; all three if none is given
    level: Option<Level>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let is_wanted = |level: &&Level| arguments.level.is_none_or(|wanted| wanted == **level);
    let levels = Level::value_variants().iter().filter(is_wanted);
    print(&levels.map(|level| Role(*level).to_string()).collect::<Vec<_>>().join("---\n"))?;
    Ok(Exit::Success)
}

/// A ClusterRole in YAML. Like `admin`, the first is for binding in one namespace.
struct Role(Level);

impl fmt::Display for Role {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let level = self.0;
        let (flags, binding) = match level {
            Level::Namespace => (" --namespace NAME", "rolebinding kubesem --namespace NAME"),
            Level::Cluster => ("", "clusterrolebinding kubesem"),
            Level::Disruptive => (" --disruptive", "clusterrolebinding kubesem"),
        };
        writeln!(f, "# For `kubesem run{flags}`, and `kubesem clean` after it. To grant it:")?;
        writeln!(f, "#   kubectl create {binding} --clusterrole kubesem-{level} --user USER")?;
        if level > Level::Namespace {
            writeln!(
                f,
                "# It can read every Secret and register webhooks, so it is as good as admin."
            )?;
        }
        writeln!(f, "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole")?;
        writeln!(f, "metadata:\n  name: kubesem-{level}\nrules:")?;

        writeln!(f, "  # Some checks try whatever discovery lists.")?;
        rule(f, "*", &["*"], &["get", "list", "watch"])?;
        let is_cluster_wide = level > Level::Namespace;
        let verbs =
            if is_cluster_wide { [VERBS, &["deletecollection"]].concat() } else { VERBS.to_vec() };
        for (group, resources) in footprint::by_group(footprint::at(level)) {
            let core = if group.is_empty() { CORE_SUBRESOURCES } else { &[] };
            rule(f, group, &[&resources, SUBRESOURCES, core].concat(), &verbs)?;
        }
        if is_cluster_wide {
            writeln!(f, "  # The API groups of the checks' own CRDs are new on every run.")?;
            rule(f, "*", &[footprint::CUSTOM, SUBRESOURCES].concat(), &verbs)?;
            rule(f, "rbac.authorization.k8s.io", &["roles"], &["bind", "escalate"])?;
            rule(f, "", &["users", "groups"], &["impersonate"])?;
            writeln!(f, "  - nonResourceURLs: [\"*\"]\n    verbs: [get]")?;
        }
        Ok(())
    }
}

fn rule(f: &mut Formatter<'_>, group: &str, resources: &[&str], verbs: &[&str]) -> fmt::Result {
    writeln!(f, "  - apiGroups: [{group:?}]\n    resources: {resources:?}")?;
    writeln!(f, "    verbs: [{}]", verbs.join(", "))
}
