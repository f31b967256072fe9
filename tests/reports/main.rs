//! `kubesem report` and `kubesem diff`, run on the results of real runs.
//!
//! The first test to need a run boots a local cluster for it. The browser tests need `chromium`
//! and `chromedriver` on the PATH.

#![allow(clippy::unwrap_used, reason = "support code that panics fails its test, as it should")]

mod browser;
mod diff;
mod formats;
mod hostile;
mod input;
mod matrix;
mod memory;
mod stored;
mod support;
