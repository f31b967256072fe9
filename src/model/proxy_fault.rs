//! The classic faults of a proxy or a load balancer in front of an API server.

use serde::{Deserialize, Serialize};

/// What a check of the `transport` suite has told apart from other ways of going wrong.
///
/// A server can have any of these with no proxy in front of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum ProxyFault {
    /// An event came only when its watch ended.
    BufferedWatch,
    /// A request for an upgrade was answered as if it had asked for none.
    DroppedUpgrade,
    /// A header had no effect, or did not come back.
    DroppedHeader { name: Header },
    /// No query parameter had any effect.
    DroppedQuery,
    /// A refusal came without its `Status`.
    RewrittenError,
    /// A request was refused for its size. The largest body that got through had this many KiB.
    LimitedBody { kibibytes: usize },
    /// A watch was ended after it had been silent for this long.
    IdleCut { seconds: u64 },
}

/// A header that clients of the API cannot do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "Train-Case")]
pub enum Header {
    Accept,
    ContentType,
    ImpersonateUser,
    Warning,
}
