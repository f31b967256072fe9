//! Plain data: ids, releases, patterns, routes, results and evidence. Nothing here does any I/O but
//! to read a results file.

mod capability;
pub mod evidence;
pub mod footprint;
mod guarantee;
mod id;
mod manifest;
pub mod outline;
pub mod path;
pub mod pattern;
mod proxy_fault;
mod range;
mod release;
pub mod resources;
pub mod results;
mod route;
mod scope;
pub mod search;
pub mod stress;
mod waiver;

pub use self::capability::Capability;
pub use self::evidence::{
    Action, Expectation, NoEvent, Phase, Request, Response, Step, Subject, abridged, is_a_change,
    subject,
};
pub use self::guarantee::Guarantee;
pub use self::id::{CheckId, Prefix, SCENARIO_SUITE};
pub use self::manifest::{Manifest, NamespaceMetadata, Ref};
pub use self::outline::Outline;
pub use self::proxy_fault::{Header, ProxyFault};
pub use self::range::Range;
pub use self::release::{Releases, minor_of, parse_release, parse_server_release};
pub use self::resources::Resource;
pub use self::results::{
    Basis, Cause, CheckResult, Evidence, FATE, Known, Listed, Outcome, Provider, REASON, Results,
    SCHEMA_VERSION, SampleFate, SkipReason, StaleEntry, TargetInfo, WARNINGS, tally,
};
pub use self::route::{Feature, Operation, PatchFormat, Route, Verb};
pub use self::scope::{CHECK_LABEL, DOMAIN, RUN_LABEL, Scope};
pub use self::waiver::{ApiPart, WaivedApis, Waiver};
