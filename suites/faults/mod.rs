//! The ways in which real servers have been wrong, a file for each suite.
//!
//! When a fault survives, strengthen a check. Never drop the fault.

mod admission;
mod apply;
mod clients;
mod consistency;
mod controllers;
mod conversion;
mod crd;
mod discovery;
mod finalizers;
mod gc;
mod kinds;
mod list;
mod namespaces;
mod patch;
mod probes;
mod resource_version;
mod resources;
mod storage;
mod verbs;
mod versions;
mod watch;

use kubesem::selftest::prelude::{self, Fault};

pub fn all() -> Vec<Fault> {
    let suites = [
        ("crd", crd::faults()),
        ("conversion", conversion::faults()),
        ("versions", versions::faults()),
        ("resource-version", resource_version::faults()),
        ("list", list::faults()),
        ("watch", watch::faults()),
        ("apply", apply::faults()),
        ("patch", patch::faults()),
        ("admission", admission::faults()),
        ("finalizers", finalizers::faults()),
        ("gc", gc::faults()),
        ("namespaces", namespaces::faults()),
        ("storage", storage::faults()),
        ("verbs", verbs::faults()),
        ("discovery", discovery::faults()),
        ("kinds", kinds::faults()),
        ("clients", clients::faults()),
        ("controllers", controllers::faults()),
        ("probes", probes::faults()),
        ("resources", resources::faults()),
        ("consistency", consistency::faults()),
    ];
    let in_suite = |suite, mut fault: Fault| {
        fault.name = format!("{suite}::{}", fault.name);
        fault
    };
    let named =
        |(suite, faults): (_, Vec<_>)| faults.into_iter().map(move |it| in_suite(suite, it));
    suites.into_iter().flat_map(named).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::tests::catalogue;

    /// `make selftest-offline` tries just these suites.
    #[test]
    fn what_the_local_cluster_cannot_try_is_tried_on_kind() {
        use crate::prelude::Capability::{Engine, Node};
        for check in catalogue() {
            let needs_kind = check.capabilities().any(|need| matches!(need, Node | Engine));
            let is_tried = ["probes", "resources", "image"].contains(&check.id.suite());
            assert!(is_tried || !needs_kind, "{}", check.id);
        }
    }

    #[test]
    fn each_fault_has_a_name_of_its_own_and_checks_to_be_tried_on() {
        let checks = catalogue();
        let prefixes: BTreeSet<_> = checks.iter().flat_map(|check| check.id.prefixes()).collect();
        let mut names = BTreeSet::new();
        for Fault { name, summary, aims, .. } in all() {
            assert!(!prefixes.contains(name.as_str()) && names.insert(name.clone()), "{name}");
            assert!(summary.ends_with('.') && !aims.is_empty(), "{name}");
            for aim in aims {
                assert!(prefixes.contains(aim), "{name} is aimed at `{aim}`, which is no check");
            }
        }
    }
}
