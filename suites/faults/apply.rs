use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        fault("lease-applies-are-forced", "An apply to a Lease never conflicts.")
            .on(&[Apply])
            .of("leases")
            .request(|request| request.set_parameter("force", "true"))
            .tried_on(&["apply::kinds::conflicts-unless-forced@leases"]),
        fault("any-force-is-force", "`force=false` forces an apply.")
            .on(&[Apply])
            .when(|request| request.parameter("force").is_some())
            .request(|request| request.set_parameter("force", "true"))
            .tried_on(&["apply::conflicts::force-false-is-no-force"]),
        fault(
            "conflict-still-writes",
            "An apply to a Secret that gets 409 is stored all the same.",
        )
        .on(&[Apply])
        .of("secrets")
        .handles(|mut request, server| async move {
            let reply = server.send(request.clone()).await?;
            if reply.status == 409 {
                server.fire();
                request.set_parameter("force", "true");
                server.send(request).await?;
            }
            Ok(reply)
        })
        .tried_on(&["apply::kinds::conflicts-unless-forced@secrets"]),
        fault("only-the-first-conflict-is-named", "A refused apply names one field of several.")
            .on(&[Apply])
            .reply(|reply, _| {
                if let Some(Value::Array(causes)) = reply.body.pointer_mut("/details/causes") {
                    causes.truncate(1);
                }
            })
            .tried_on(&["apply::conflicts::every-conflict-is-named"]),
        fault("apply-is-a-merge-patch", "An apply to a Service that is there removes nothing.")
            .on(&[Apply])
            .of("services")
            .handles(|mut request, server| async move {
                if server.send(request.as_get()).await?.is_success() {
                    server.fire();
                    request.remove_parameter("force");
                    request.set_header("content-type", "application/merge-patch+json");
                }
                server.send(request).await
            })
            .tried_on(&["apply::kinds::field-goes-with-its-last-owner@services"]),
        fault("creating-apply-answers-200", "An apply that creates a ClusterRole answers 200.")
            .on(&[Apply])
            .of("clusterroles")
            .reply(|reply, _| reply.status = if reply.status == 201 { 200 } else { reply.status })
            .tried_on(&["apply::kinds::creates-what-is-missing@clusterroles"]),
        fault("map-lists-are-atomic", "A CRD's `x-kubernetes-list-map-keys` makes no list merge.")
            .on(&[Create])
            .of("customresourcedefinitions")
            .request(|request| {
                const ITEMS: &str =
                    "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/items";
                if let Some(items) = request.body.pointer_mut(ITEMS) {
                    remove_every(items, "x-kubernetes-list-type");
                    remove_every(items, "x-kubernetes-list-map-keys");
                }
            })
            .tried_on(&["apply::topology::map-list-is-owned-by-item"]),
        fault("maps-are-never-atomic", "A CRD's `x-kubernetes-map-type` is ignored.")
            .on(&[Create, Patch])
            .of("customresourcedefinitions")
            .drops_every("x-kubernetes-map-type")
            .tried_on(&["apply::topology-changes"]),
        fault("updates-are-anonymous", "A PUT's `fieldManager` is ignored.")
            .on(&[Update])
            .ignores("fieldManager")
            .tried_on(&["apply::kinds::other-writes-are-tracked@widgets"]),
        fault(
            "status-apply-goes-to-the-object",
            "An apply to `status` is taken for one to the object.",
        )
        .on(&[Apply])
        .at("status")
        .request(|request| request.path = request.path.trim_end_matches("/status").to_owned())
        .tried_on(&["apply::subresources"]),
        fault("managed-fields-cannot-be-edited", "A PUT's `managedFields` are ignored.")
            .on(&[Update])
            .drops("/metadata/managedFields")
            .tried_on(&["apply::reset"]),
        fault("kubectl-is-like-any-manager", "The manager `kubectl` gets no special treatment.")
            .on(&[Apply])
            .when(|request| request.parameter("fieldManager") == Some("kubectl"))
            .request(|request| request.set_parameter("fieldManager", "kubectl-like"))
            .tried_on(&["apply::migration::field-changed-since-still-conflicts"]),
        fault("apply-ignores-the-uid", "An apply with a `uid` brings back a deleted object.")
            .on(&[Apply])
            .drops("/metadata/uid")
            .tried_on(&["apply::creation"]),
    ]
}
