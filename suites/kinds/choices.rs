//! Where the API lets each kind choose, clients count on the choice that upstream has made for it.
//!
//! Each rule has a table of the kinds that choose one way. All others choose the other way.

use super::writable::{Reach, in_both, on_each_sample};
use crate::prelude::*;

const CREATED_BY_AN_UPDATE: &[&str] = &[
    "clusterrolebindings",
    "clusterroles",
    "endpoints",
    "events",
    "leases",
    "limitranges",
    "rolebindings",
    "roles",
    "runtimeclasses",
    "services",
];

const NEED_A_VERSION: &[&str] = &[
    "apiservices",
    "csidrivers",
    "csinodes",
    "csistoragecapacities",
    "customresourcedefinitions",
    "leases",
    "mutatingwebhookconfigurations",
    "poddisruptionbudgets",
    "runtimeclasses",
    "validatingadmissionpolicies",
    "validatingadmissionpolicybindings",
    "validatingwebhookconfigurations",
    "volumeattachments",
];

const RETURNED_BY_A_DELETE: &[&str] = &[
    "csidrivers",
    "csinodes",
    "deviceclasses",
    "persistentvolumeclaims",
    "persistentvolumes",
    "pods",
    "podtemplates",
    "resourceclaims",
    "resourceclaimtemplates",
    "resourcequotas",
    "resourceslices",
    "serviceaccounts",
    "services",
    "storageclasses",
    "volumeattachments",
    "volumeattributesclasses",
];

pub fn checks() -> Vec<Check> {
    [
        in_both(|it| check!(update_of_a_missing_object, it), None),
        in_both(|it| check!(update_without_a_version, it), None),
        in_both(|it| check!(answer_to_a_delete, it), None),
    ]
    .concat()
}

fn is_in(table: &[&str], sample: &Manifest) -> bool {
    table.contains(&&*sample.address.resource.plural)
}

/// An update of a name that does not exist creates the object for some built-in kinds, and fails
/// with 404 for the rest.
///
/// It creates Endpoints, Events, Leases, LimitRanges, RuntimeClasses, Services, and RBAC's roles
/// and bindings.
async fn update_of_a_missing_object(cx: Context, reach: Reach) -> Verdict {
    on_each_sample(&cx, reach, &[], |cx, sample| async move {
        let is_created = is_in(CREATED_BY_AN_UPDATE, &sample);

        cx.put(&sample).await?.status().is(if is_created { 201 } else { 404 })?;

        cx.get(&sample).await?.status().is(if is_created { 200 } else { 404 })
    })
    .await
}

/// An update with no `resourceVersion` is refused with 422 for some built-in kinds, and is
/// unconditional for the rest.
///
/// It is refused for Leases, PodDisruptionBudgets, RuntimeClasses, CRDs, APIServices,
/// VolumeAttachments, the CSI kinds, and admission's webhook configurations, policies and bindings.
async fn update_without_a_version(cx: Context, reach: Reach) -> Verdict {
    on_each_sample(&cx, reach, &["namespaces"], |cx, sample| async move {
        let change = cx.given(&sample).await?.with(MARK, "2").without("/metadata/resourceVersion");

        let reply = cx.put(change).await?;

        match is_in(NEED_A_VERSION, &sample) {
            true => reply.expect_error(422, "Invalid"),
            false => reply.expect_ok()?.expect(MARK, "2"),
        }
    })
    .await
}

/// A delete answers with the object for some built-in kinds, and with a `Status` for the rest.
///
/// The object comes back for Pods, PodTemplates, Services, ServiceAccounts, ResourceQuotas, and the
/// kinds of volumes and of devices but CSIStorageCapacities.
async fn answer_to_a_delete(cx: Context, reach: Reach) -> Verdict {
    // A finalizer holds these, so the answer shows no choice.
    let left_out = ["namespaces", "customresourcedefinitions", "servicecidrs"];
    on_each_sample(&cx, reach, &left_out, |cx, sample| async move {
        let object = cx.given(&sample).await?;

        // By default, the delete of a Job or a ReplicationController adds the finalizer `orphan`.
        let options = json!({"propagationPolicy": "Background"});
        let answer = cx.delete(&object).options(options).await?.expect_success()?;

        if is_in(RETURNED_BY_A_DELETE, &sample) {
            answer.expect("/kind", &sample.address.resource.kind)
        } else if answer.at("/metadata/finalizers/0").is_string() {
            Err(Stop::NotApplicable("A controller has put a finalizer on it."))
        } else {
            answer.expect("/kind", "Status")
        }
    })
    .await
}
