//! All that the suites import of the harness.

pub use std::time::Duration;

pub use futures::future::{join, try_join_all};
pub use http::Method;
pub use jiff::Timestamp;
pub use serde_json::{Value, json};

pub use crate::harness::api::{
    CRD_REMOVAL_PATIENCE, Call, Crd, CrdVersion, Definition, Object, Pages, Reply, Watch,
    WatchReply, stamps_of,
};
pub use crate::harness::fixtures::workloads::*;
pub use crate::harness::fixtures::*;
pub use crate::harness::node::Image;
pub use crate::harness::sample::{
    Fate, Offer, SampleCrd, SampleKind, SampleObject, UniqueNames, segment,
};
pub use crate::harness::storage::storage_version_hash;
pub use crate::harness::webhook::{
    Admission, Converter, Decision, Hook, Spoiler, Webhook as ConversionWebhook,
};
pub use crate::harness::{
    Check, Code, Context, Draft, Experiment, Kind, KindUnderTest, KnownBug, ListedKind, MARK,
    Pending, Seen, Stop, Verdict, all_need, standard_kinds, unpromised,
};
pub use crate::history::Guarantee;
pub use crate::model::Capability::{self, *};
pub use crate::model::path::annotation;
pub use crate::model::pattern::*;
pub use crate::model::resources::*;
pub use crate::model::subject::TIME_UNTIL_DUE;
pub use crate::model::{
    Basis, CheckId, Header, Manifest, Outcome, Outline, ProxyFault, Ref, Releases,
};
pub use crate::sweep::finalizers::BARE_HOLD;
pub use crate::target::Profile;
