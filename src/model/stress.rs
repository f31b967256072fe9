//! The results of a stress test, which can be reported without its history.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Guarantee, Outcome};
use crate::system::words::{counted, seconds};

/// The content of `findings.json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StressResults {
    pub target: String,
    pub seed: u64,
    pub duration_ms: u64,
    pub operations: usize,
    pub events: usize,
    pub violations: usize,
    /// Why the history cannot pass, even without a violation.
    pub doubts: Vec<String>,
    /// Whether the workload ran to its end.
    pub complete: bool,
    pub faults: BTreeMap<String, usize>,
    pub verbs: BTreeMap<&'static str, Answers>,
    pub guarantees: Vec<GuaranteeResult>,
    /// The length of each of the `intervals`, which follow one another from the start.
    pub interval_ms: u64,
    pub intervals: Vec<Interval>,
    /// Each fault, from when it was made until the cluster was ready again.
    pub outages: Vec<Moment>,
}

/// The calls that started in one stretch of time.
#[derive(Serialize)]
pub struct Interval {
    pub answered: usize,
    /// Those with no reply, or with one that leaves their effect open.
    pub unknown: usize,
    /// Of those that were answered, if any was.
    pub latency: Option<Latency>,
}

/// In microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Latency {
    pub median: u64,
    pub p99: u64,
    pub max: u64,
}

/// How the calls of one verb were answered.
#[derive(Default, Serialize)]
pub struct Answers {
    pub succeeded: usize,
    pub refused: usize,
    pub unknown: usize,
}

#[derive(Serialize)]
pub struct GuaranteeResult {
    pub name: Guarantee,
    pub statement: &'static str,
    pub judged: usize,
    pub violations: usize,
    pub examples: Vec<Violation>,
}

#[derive(Serialize)]
pub struct Violation {
    pub collection: String,
    pub what: String,
    /// In the order of their starts.
    pub moments: Vec<Moment>,
}

/// A call, an event or a fault. Times are in microseconds.
#[derive(Serialize)]
pub struct Moment {
    pub who: String,
    pub what: String,
    pub start: u64,
    /// `None` if it may still have been going on at any later time.
    pub end: Option<u64>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Culprit,
    Witness,
    Fault,
}

impl StressResults {
    /// `1200 operations, 3400 events and 2 faults in 6.0 s: 0 violations`.
    pub fn tally(&self) -> String {
        format!(
            "{}, {} and {} in {}: {}",
            counted(self.operations, "operation"),
            counted(self.events, "event"),
            counted(self.faults.values().sum(), "fault"),
            seconds(self.duration_ms),
            counted(self.violations, "violation"),
        )
    }

    /// What limits the meaning of a pass.
    pub fn caveats(&self) -> Vec<String> {
        let cut_off = (!self.complete).then(|| "The workload did not run to its end.".to_owned());
        self.doubts.iter().cloned().chain(cut_off).collect()
    }
}

impl GuaranteeResult {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self { violations: 1.., .. } => Outcome::Fail,
            Self { judged: 0, .. } => Outcome::Skipped,
            _ => Outcome::Pass,
        }
    }
}

impl Violation {
    /// A line for each moment, with the culprit marked.
    pub fn lines(&self) -> Vec<String> {
        let lines = self.moments.iter().map(|moment| {
            let mark = if moment.role == Role::Culprit { '✗' } else { ' ' };
            format!("{mark} {}, {}: {}", moment.when(), moment.who, moment.what)
        });
        lines.collect()
    }
}

impl Moment {
    /// `1.204 s to 1.209 s`.
    pub fn when(&self) -> String {
        let time = |micros: u64| format!("{}.{:04}", micros / 1_000_000, micros % 1_000_000 / 100);
        match self.end {
            Some(end) if end == self.start => format!("{} s", time(end)),
            Some(end) => format!("{} to {} s", time(self.start), time(end)),
            None => format!("from {} s", time(self.start)),
        }
    }
}
