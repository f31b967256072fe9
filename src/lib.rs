//! The harness of kubesem, a conformance suite for the semantics of the Kubernetes API.
//!
//! This library is internal to the `kubesem` command and promises nothing. The interface is the
//! command line, the check ids and the file formats. `docs/architecture.md` is the code map.

// The layers. A module imports only from the paragraphs above its own, which
// `tests/layers.rs` checks.

mod system;

mod model;

mod report;

mod wire;

mod target;

mod cluster;
mod history;
mod sweep;

mod harness;

mod run;
mod scenario;

mod fuzz;
pub mod selftest;
mod stress;

mod cli;

pub mod prelude;

pub use cli::{Suites, main};
