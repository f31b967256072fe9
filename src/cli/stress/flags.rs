//! The values that the flags of `kubesem stress` take.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use strum::IntoEnumIterator as _;

use crate::stress::{ClusterFault, Faults};

/// The history of a longer run would not fit in memory.
const LONGEST: Duration = Duration::from_secs(24 * 3600);

pub fn faults(text: &str) -> Result<Faults, String> {
    let fault = |name: &str| {
        ClusterFault::iter().find(|fault| fault.to_string() == name).ok_or_else(|| {
            let names: Vec<_> = ClusterFault::iter().map(|fault| fault.to_string()).collect();
            format!("`{name}` is no fault; give all, none, or some of {}", names.join(", "))
        })
    };
    match text {
        "all" => Ok(Faults::All),
        "none" => Ok(Faults::Only(BTreeSet::new())),
        list => list.split(',').map(fault).collect::<Result<_, _>>().map(Faults::Only),
    }
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = text.parse::<jiff::SignedDuration>().ok().and_then(|it| it.try_into().ok());
    let parsed = parsed.or_else(|| text.parse().ok().map(Duration::from_secs));
    let is_sensible = |time: &Duration| (Duration::from_secs(1)..=LONGEST).contains(time);
    parsed.filter(is_sensible).ok_or("expected a time from 1s to 24h, such as 90s or 10m")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_have_a_unit_or_are_seconds() {
        for (text, seconds) in [("90s", 90), ("10m", 600), ("1h30m", 5400), ("5", 5)] {
            assert_eq!(duration(text), Ok(Duration::from_secs(seconds)));
        }
        for text in ["", "0s", "-5s", "25h", "soon", "99999999999999999999"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn without_etcd_all_means_the_rest_and_a_named_fault_is_an_error() {
        let rest = faults("all").unwrap().on_cluster(false).unwrap();
        assert_eq!(
            rest,
            [
                ClusterFault::KillApiserver,
                ClusterFault::PauseApiserver,
                ClusterFault::Cut,
                ClusterFault::TwoApiservers
            ]
        );
        assert!(faults("cut,compact").unwrap().on_cluster(false).is_err());
    }
}
