//! The `kubesem` command: what Kubernetes promises, as checks for the harness to run.
//!
//! `docs/writing-a-check.md` says how to add one.

mod admission;
mod apply;
mod clients;
mod consistency;
mod controllers;
mod conversion;
mod crd;
mod discovery;
mod faults;
mod finalizers;
mod gc;
mod image;
mod kinds;
mod known_bugs;
mod list;
mod listing;
mod namespaces;
mod patch;
mod probes;
mod releases;
mod resource_version;
mod resources;
mod sample;
mod sources;
mod storage;
#[cfg(test)]
mod tests;
mod transport;
mod verbs;
mod versions;
mod watch;

/// All that a file of checks imports.
mod prelude {
    pub use kubesem::prelude::*;

    pub(crate) use crate::listing::check;
    pub(crate) use crate::sources;
}

use std::process::ExitCode;
use std::sync::Arc;

use self::known_bugs::known_bugs;
use self::prelude::*;

fn main() -> ExitCode {
    let (introduce, impact, faults) = (listing::introduction, listing::impact, faults::all);
    kubesem::main(&kubesem::Suites { checks, introduce, impact, outlines, faults })
}

/// Every check, in the order that reports show them.
fn checks(kinds_of_the_user: Vec<Arc<dyn Kind>>) -> Vec<Check> {
    let kinds = [standard_kinds(), kinds_of_the_user].concat();
    let repeats = rules().into_iter().flat_map(|rule| rule.repeated_over(&kinds));
    let mut checks: Vec<_> = sample::checks(&kinds).into_iter().chain(repeats).collect();
    let known_bugs: Arc<[_]> = known_bugs().into();
    checks.iter_mut().for_each(|check| check.known_bugs = Arc::clone(&known_bugs));
    checks
}

/// The pages of documentation that the suites set out to cover.
fn outlines() -> Vec<Outline> {
    Outline::parse_all(include_str!("sources/sections.toml")).expect("a test parses sections.toml")
}

/// Each generic rule is in here just once.
fn rules() -> Vec<Check> {
    [
        transport::checks(),
        crd::checks(),
        conversion::checks(),
        versions::checks(),
        resource_version::checks(),
        list::checks(),
        watch::checks(),
        apply::checks(),
        patch::checks(),
        admission::checks(),
        finalizers::checks(),
        gc::checks(),
        namespaces::checks(),
        storage::checks(),
        verbs::checks(),
        discovery::checks(),
        kinds::checks(),
        clients::checks(),
        controllers::checks(),
        probes::checks(),
        resources::checks(),
        image::checks(),
        consistency::checks(),
    ]
    .concat()
}
