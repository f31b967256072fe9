//! What a check can need.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

/// Something that a target has or does.
///
/// A check is skipped only when kubesem lacks access, such as to etcd, or the cluster was not set up
/// for it. A feature of Kubernetes itself, such as garbage collection, is assumed: it has a canary
/// check, whose failure blocks the checks that need it. So a broken server never causes a skip.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ValueEnum,
    Display,
    IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Capability {
    /// Direct access to the server's etcd
    Etcd,
    /// The server can call a webhook inside kubesem
    Webhook,
    /// A kubectl binary
    Kubectl,
    /// A node that runs containers
    Node,
    /// The container engine that the nodes run in
    Engine,
    /// The server's /metrics can be read
    Metrics,
    /// The server runs with its watch cache
    WatchCache,
    /// The server runs without it
    NoWatchCache,
    /// The server encrypts at rest, as the `encrypted` profile has it do
    Encryption,
    /// The server keeps Events for 30 s
    ShortLivedEvents,
    /// The server compacts etcd every 30 s
    FrequentCompaction,
    /// More than one API server answers
    SeveralApiservers,
    /// Custom resources are served
    Crds,
    /// The garbage collector runs
    Gc,
    /// The workload and volume controllers run
    Controllers,
    /// The scheduler runs
    Scheduler,
}

impl Capability {
    /// Whether this is something that Kubernetes does, and so has a canary.
    pub fn is_assumed(self) -> bool {
        matches!(self, Self::Crds | Self::Gc | Self::Controllers | Self::Scheduler)
    }

    /// Whether this is a component that acts asynchronously.
    pub fn acts_in_background(self) -> bool {
        matches!(self, Self::Gc | Self::Controllers | Self::Scheduler | Self::Node)
    }
}
