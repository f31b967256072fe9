//! Concurrent workloads, and the guarantees that their histories must keep.
//!
//! Record first, judge afterwards: `workload` writes a file, `read` turns it into a
//! `History`, `ledger` works out what that proves, and `checkers` hold it against each guarantee.

mod checkers;
pub mod findings;
pub mod format;
mod latency;
mod ledger;
mod model;
mod read;
mod recorder;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
mod words;
pub mod workload;

pub use self::read::read;
pub use self::recorder::Recorder;
pub use self::workload::{Collection, Settings, Workload};
pub use crate::model::Guarantee;
pub use crate::model::stress::StressResults;
