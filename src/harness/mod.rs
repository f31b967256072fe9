//! What a check is, and the [`Context`] through which it sees the world. All that extends
//! `Context` is in here.

pub mod api;
mod check;
mod cleanup;
mod context;
pub mod fixtures;
mod foreign_admission;
mod health;
mod journal;
mod kind;
mod known_bug;
mod latency;
pub mod node;
mod pool;
mod pulse;
pub mod sample;
mod seen;
mod servers;
pub mod storage;
pub mod tape;
mod verdict;
pub mod webhook;
mod workload;

pub use self::check::{Authored, Check, Code, Draft, Experiment, all_need};
pub use self::cleanup::{CleanupList, Leftovers};
pub use self::context::{Context, Shared};
pub use self::foreign_admission::Refusal;
pub use self::health::ServerHealth;
pub use self::journal::{Journal, Origin, Record};
pub use self::kind::{Kind, KindUnderTest, ListedKind, MARK, Terms, standard_kinds};
pub use self::known_bug::KnownBug;
pub use self::pulse::Interruption;
pub use self::seen::Seen;
pub use self::verdict::{Pending, Stop, Unsent, Verdict, unpromised};
