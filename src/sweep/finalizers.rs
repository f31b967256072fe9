//! Which finalizers kubesem may take off an object that it made.
//!
//! Any other may stand for a disk or a load balancer that its controller has yet to free, so it
//! stays, whatever the kind of the object.

use serde_json::{Value, json};

use crate::model::DOMAIN;

/// A finalizer of kubesem's that has no domain, for the check that tries one.
pub const BARE_HOLD: &str = "kubesem-hold";

/// What keeps a CRD until its objects are gone.
pub(super) const CRD_CLEAN_UP: &str = "customresourcecleanup.apiextensions.k8s.io";

/// Kubernetes adds these to keep its own records in order. Nothing outside the cluster hangs on them.
const BOOKKEEPING: [&str; 8] = [
    "orphan",
    "foregroundDeletion",
    "batch.kubernetes.io/job-tracking",
    "kubernetes.io/pv-protection",
    "kubernetes.io/pvc-protection",
    "kubernetes.io/vac-protection",
    "networking.k8s.io/service-cidr-finalizer",
    CRD_CLEAN_UP,
];

pub fn is_ours(finalizer: &str) -> bool {
    finalizer == BARE_HOLD || finalizer.split_once('/').is_some_and(|(domain, _)| domain == DOMAIN)
}

/// Whether a finalizer is neither kubesem's nor part of Kubernetes' bookkeeping.
pub fn is_foreign(finalizer: &str) -> bool {
    !is_ours(finalizer) && !BOOKKEEPING.contains(&finalizer)
}

/// The names in a list of finalizers.
pub fn names(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
}

/// The merge patch that leaves only the finalizers that `stay`, unless that is all of them.
///
/// Send it only to an object that has been deleted. No finalizer can be added to one, so the patch
/// cannot overwrite one that came after `all` was read.
pub fn release(all: &[String], stay: impl Fn(&str) -> bool) -> Option<Value> {
    let staying: Vec<_> = all.iter().filter(|finalizer| stay(finalizer)).collect();
    let list = (!staying.is_empty()).then_some(&staying);
    (staying.len() < all.len()).then(|| json!({"metadata": {"finalizers": list}}))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_and_the_bookkeeping_are_taken_off() {
        let released = |all: &Value| release(&names(all), is_foreign);
        let leaving = |rest: &Value| Some(json!({"metadata": {"finalizers": rest}}));
        let foreign = json!(["hold", "example.com/kubesem.test", "kubesem.test.example.com/a"]);

        assert_eq!(released(&foreign), None);
        assert_eq!(
            released(&json!(["kubesem.test/a", BARE_HOLD, "orphan"])),
            leaving(&Value::Null)
        );
        assert_eq!(released(&json!(["kubesem.test/a", "a.io/b"])), leaving(&json!(["a.io/b"])));
    }
}
