//! `kubesem report` and `kubesem diff`, run on the results of real runs.
//!
//! The first test to need a run boots a local cluster for it, so those tests need Linux. The
//! browser tests need `chromium` and `chromedriver` on the PATH.

#![allow(clippy::unwrap_used, reason = "support code that panics fails its test, as it should")]
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "no test there needs a real run"))]

#[cfg(target_os = "linux")]
mod browser;
#[cfg(target_os = "linux")]
mod diff;
#[cfg(target_os = "linux")]
mod formats;
#[cfg(target_os = "linux")]
mod hostile;
#[cfg(target_os = "linux")]
mod input;
#[cfg(target_os = "linux")]
mod matrix;
mod memory;
mod pages;
mod stored;
mod support;
