//! How much of a control plane some checks need. The rest need not be started.

use std::collections::BTreeSet;

use crate::api::Crd;
use crate::check::{Capability, Check};

/// What is wanted besides etcd and the API server. By default, nothing.
#[derive(Clone, Default)]
pub struct Demand {
    pub controller_manager: bool,
    pub scheduler: bool,
    pub kubectl: bool,
    /// The CRDs to install before the controller manager starts.
    pub crds: Vec<Crd>,
}

impl Demand {
    /// For the `checks` that need nothing that is `waived`.
    pub fn of(checks: &[Check], waived: &BTreeSet<Capability>) -> Self {
        let checks =
            || checks.iter().filter(|it| !it.capabilities().any(|it| waived.contains(&it)));
        let needs = |need| checks().any(|check| check.capabilities().any(|it| it == need));
        // Nobody can say what a kind of the user's relies on.
        let scheduler = checks().any(Check::is_on_a_sample) || needs(Capability::Scheduler);
        Self {
            // The scheduler's canary may need it.
            controller_manager: scheduler
                || needs(Capability::Gc)
                || needs(Capability::Controllers),
            scheduler,
            kubectl: needs(Capability::Kubectl),
            crds: checks().flat_map(|check| check.collected.clone()).collect(),
        }
    }

    /// The capabilities of the components that are left out.
    pub fn forgoes(&self) -> BTreeSet<Capability> {
        let wanted = [
            (Capability::Gc, self.controller_manager),
            (Capability::Controllers, self.controller_manager),
            (Capability::Scheduler, self.scheduler),
            (Capability::Kubectl, self.kubectl),
        ];
        wanted.into_iter().filter(|(_, is_wanted)| !is_wanted).map(|(it, _)| it).collect()
    }
}
