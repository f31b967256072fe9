//! Copies of the kinds that act on a whole cluster, for one that kubesem booted. Each copy matches
//! no request, grants nothing, and names no address, driver or signer that exists.

use serde_json::{Value, json};

use super::harmless::NOBODY;
use crate::model::path::{remove, set};

/// An address that is never called. It is on loopback all the same.
pub const NEVER_CALLED: &str = "https://127.0.0.1/never-called";

/// What makes an object of a kind inert. There is nothing for a kind whose name is its effect, such
/// as an APIService, or that acts just by being there, such as a Node or a priority level.
pub fn recipe(group: &str, kind: &str) -> Option<fn(&mut Value)> {
    Some(match (group.strip_suffix(".k8s.io").unwrap_or(group), kind) {
        (
            "admissionregistration",
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
        ) => match_nothing,
        // A policy acts only through a binding, and none has the name of a copy.
        ("admissionregistration", "MutatingAdmissionPolicy" | "ValidatingAdmissionPolicy") => {
            |_| {}
        }
        (
            "admissionregistration",
            "MutatingAdmissionPolicyBinding" | "ValidatingAdmissionPolicyBinding",
        ) => |it| set(it, "/spec/policyName", json!(NOBODY)),
        ("certificates", "CertificateSigningRequest") => {
            |it| set(it, "/spec/signerName", json!(format!("{NOBODY}/nobody")))
        }
        ("flowcontrol.apiserver", "FlowSchema") => |it| remove(it, "/spec/rules"),
        ("rbac.authorization", "ClusterRoleBinding") => |it| remove(it, "/subjects"),
        ("storage", "CSIStorageCapacity") => |it| set(it, "/storageClassName", json!(NOBODY)),
        ("", "PersistentVolume") => keep_unbound,
        _ => return None,
    })
}

fn match_nothing(configuration: &mut Value) {
    let webhooks = configuration.get_mut("webhooks").and_then(Value::as_array_mut);
    for webhook in webhooks.into_iter().flatten() {
        remove(webhook, "/rules");
        set(webhook, "/clientConfig", json!({"url": NEVER_CALLED}));
        set(webhook, "/failurePolicy", json!("Ignore"));
    }
}

fn keep_unbound(volume: &mut Value) {
    remove(volume, "/spec/claimRef");
    // The copies of claims ask for the class `NOBODY`, and must not be bound to this.
    set(volume, "/spec/storageClassName", json!(format!("volumes.{NOBODY}")));
    set(volume, "/spec/persistentVolumeReclaimPolicy", json!("Retain"));
}
