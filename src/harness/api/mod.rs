//! The Kubernetes API as a check uses it: every request is sent once, and recorded.

mod call;
mod collected;
mod collections;
mod crd;
mod definition;
mod kubectl;
mod lists;
mod metrics;
mod namespaces;
mod object;
mod parameters;
mod payload;
mod reply;
mod reply_filter;
mod shared_crds;
mod tenancy;
mod users;
mod verbs;
mod watch;
mod write_target;

pub use self::call::Call;
pub use self::collected::TIME_TO_LEARN;
pub use self::crd::{Crd, CrdVersion};
pub use self::definition::{CRD_REMOVAL_PATIENCE, Definition};
pub use self::lists::{Pages, compare_versions, stamps_of};
pub use self::object::Object;
pub use self::reply::Reply;
pub use self::shared_crds::SharedCrds;
pub use self::watch::{Watch, WatchReply};
