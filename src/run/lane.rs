//! Which checks may run beside which.

use std::num::NonZeroUsize;

use crate::harness::Check;
use crate::model::Capability;

/// The most checks that put Pods on a node at once. With more, a node of two CPUs runs probes late.
const PODS_AT_ONCE: usize = 8;

/// Checks that run together. The lanes follow one another in this order, but for the slow one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Canaries run first, because they decide whether other checks are blocked.
    Canary,
    /// Slow checks mostly wait, so they all start at once, beside the next two lanes.
    Slow,
    Api,
    /// Node checks time a kubelet, so they start after the load of the API checks has passed.
    Node,
    /// Each has the cluster to itself.
    Disruptive,
}

impl Lane {
    pub fn of(check: &Check) -> Self {
        match check {
            Check { proves: Some(_), .. } => Self::Canary,
            Check { disruptive: true, .. } => Self::Disruptive,
            Check { slow: true, .. } => Self::Slow,
            Check { needs, .. } if needs.contains(&Capability::Node) => Self::Node,
            _ => Self::Api,
        }
    }

    /// How many of its checks run at once.
    pub fn width(self, jobs: NonZeroUsize) -> usize {
        match self {
            Self::Canary | Self::Slow => usize::MAX,
            Self::Api => jobs.get(),
            Self::Node => jobs.get().min(PODS_AT_ONCE),
            Self::Disruptive => 1,
        }
    }
}
