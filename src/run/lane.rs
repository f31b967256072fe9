//! Which checks may run beside which, and in what order they start.

use std::num::NonZeroUsize;

use super::Numbered;
use crate::harness::Check;
use crate::model::Capability;

/// The most checks that put Pods on a node at once. With more, a node of two CPUs runs probes late.
const PODS_AT_ONCE: usize = 8;

/// Checks that run together. The lanes follow one another in this order, but for the slow one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    /// Canaries and probes run first, because they decide whether other checks are blocked.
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
            Check { proves: Some(_), .. } | Check { is_probe: true, slow: false, .. } => {
                Self::Canary
            }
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

/// The order in which the checks of a lane start: a random one if there is a seed.
///
/// Otherwise it is the first check of each topic, then the second of each, and so on. Checks of one
/// topic tend to wait for the same thing, and would take up every job together.
pub fn order<'a>(checks: &[Numbered<'a>], seed: Option<u64>) -> Vec<Numbered<'a>> {
    let topics = checks.chunk_by(|(_, a), (_, b)| a.id.topic() == b.id.topic());
    let mut ranked: Vec<_> = topics.flat_map(|topic| topic.iter().copied().enumerate()).collect();
    match seed {
        Some(seed) => fastrand::Rng::with_seed(seed).shuffle(&mut ranked),
        None => ranked.sort_by_key(|(rank, _)| *rank),
    }
    ranked.into_iter().map(|(_, check)| check).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(seed: Option<u64>) -> Vec<usize> {
        let checks =
            ["a::a::1", "a::a::2", "a::a::3", "a::b::1", "a::b::2", "b::a::1"].map(Check::named);
        let numbered = Vec::from_iter(checks.iter().enumerate());
        order(&numbered, seed).into_iter().map(|(number, _)| number).collect()
    }

    #[test]
    fn topics_take_turns() {
        assert_eq!(numbers(None), [0, 3, 5, 1, 4, 2]);
    }

    #[test]
    fn a_seed_gives_an_order_of_its_own_and_always_that() {
        assert_eq!(numbers(Some(1)), numbers(Some(1)));
        assert_ne!(numbers(Some(1)), numbers(Some(2)));
        let mut all = numbers(Some(1));
        all.sort_unstable();
        assert_eq!(all, [0, 1, 2, 3, 4, 5]);
    }
}
