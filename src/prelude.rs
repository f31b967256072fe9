//! All that a file under `suites/` imports of the harness.

pub use std::time::Duration;

pub use futures::future::{join, try_join_all};
pub use http::Method;
pub use jiff::Timestamp;
pub use serde_json::{Value, json};

pub use crate::api::resources::*;
pub use crate::api::samples::*;
pub use crate::api::workloads::*;
pub use crate::api::{CRD_REMOVAL_PATIENCE, Pages, stamps_of};
pub use crate::api::{
    Call, Crd, CrdVersion, Definition, Kind, MARK, Manifest, Object, Ref, Reply, Resource, Things,
    Watch, WatchReply,
};
pub use crate::check::Capability::*;
pub(crate) use crate::check::check;
pub use crate::check::pattern::*;
pub use crate::check::{
    Check, Context, Draft, KnownBug, Releases, Seen, Stop, Verdict, all_need, annotation,
    unpromised,
};
pub use crate::history::Guarantee;
pub use crate::node::Image;
pub use crate::report::subject::TIME_UNTIL_DUE;
pub use crate::storage::storage_version_hash;
pub(crate) use crate::suites::sources;
pub use crate::sweep::finalizers::BARE_HOLD;
pub use crate::webhook::{
    Admission, Converter, Decision, Hook, Spoiler, Webhook as ConversionWebhook,
};
