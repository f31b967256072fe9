//! Servers that let go too soon, or hide what they hold.

use super::prelude::*;

const FINALIZERS: &str = "/metadata/finalizers";

pub fn faults() -> Vec<Fault> {
    vec![
        fault("leases-have-no-finalizers", "A delete removes a Lease that has a finalizer.")
            .on(&[Delete])
            .of("leases")
            .handles(delete_regardless)
            .tried_on(&["finalizers::life-cycle::delete-only-marks-the-object@leases"]),
        fault("force-skips-finalizers", "A grace period of 0 removes a Pod that has a finalizer.")
            .on(&[Delete])
            .of("pods")
            .when(|request| request.body["gracePeriodSeconds"] == 0)
            .handles(delete_regardless)
            .tried_on(&["finalizers::pods"]),
        fault("any-release-is-the-last", "A patch that removes one finalizer removes them all.")
            .on(&[Patch])
            .of("secrets")
            .request(|request| {
                if request.body.pointer(FINALIZERS).is_some() {
                    set(&mut request.body, FINALIZERS, json!([]));
                }
            })
            .tried_on(&["finalizers::life-cycle::object-goes-with-its-last-finalizer@secrets"]),
        fault(
            "release-deletes-live-objects",
            "Emptying the finalizers deletes an object that nobody deleted.",
        )
        .on(&[Patch])
        .when(|request| request.body.pointer(FINALIZERS) == Some(&json!([])))
        .handles(|request, server| async move {
            let delete = request.instead(Method::DELETE, Value::Null);
            let reply = server.send(request).await?;
            if server.send(delete).await?.is_success() {
                server.fire();
            }
            Ok(reply)
        })
        .tried_on(&["finalizers::release::live-object-stays@configmaps"]),
        fault(
            "release-skips-the-version",
            "An update that removes the last finalizer is unconditional.",
        )
        .on(&[Update])
        .of("configmaps")
        .when(|request| request.body.pointer(FINALIZERS).is_none())
        .drops("/metadata/resourceVersion")
        .tried_on(&["finalizers::release::stale-one-conflicts@configmaps"]),
        fault(
            "lists-hide-the-terminating",
            "Lists of custom resources leave out terminating ones.",
        )
        .on(&[List])
        .of_custom_resources()
        .reply(|reply, _| {
            if let Some(items) = reply.body.get_mut("items").and_then(Value::as_array_mut) {
                items.retain(|item| item["metadata"]["deletionTimestamp"].is_null());
            }
        })
        .tried_on(&["finalizers::life-cycle::delete-only-marks-the-object@widgets"]),
        fault("marking-is-deleted", "Watchers are told DELETED when an object is only marked.")
            .events(|mut event, _| {
                if event["object"]["metadata"]["deletionTimestamp"].is_string() {
                    event["type"] = json!("DELETED");
                }
                vec![event]
            })
            .tried_on(&["finalizers::life-cycle::watchers-see-modified-then-deleted@services"]),
        fault(
            "late-finalizer-is-acknowledged",
            "A finalizer for a terminating object gets 200, and is dropped.",
        )
        .on(&[Patch])
        .handles(|request, server| async move {
            let get = request.as_get();
            let reply = server.send(request).await?;
            if reply.status != 422 {
                return Ok(reply);
            }
            server.fire();
            server.send(get).await
        })
        .tried_on(&["finalizers::terminating::no-finalizer-can-be-added@clusterroles"]),
        fault(
            "grace-period-in-the-query-is-ignored",
            "Only the body of a delete can set a grace period.",
        )
        .on(&[Delete])
        .request(|request| request.remove_parameter("gracePeriodSeconds"))
        .tried_on(&["finalizers::pods"]),
        fault("negative-grace-period-forces", "A negative grace period counts as 0.")
            .on(&[Delete])
            .when(|request| request.body["gracePeriodSeconds"].as_i64().is_some_and(|it| it < 0))
            .request(|request| request.body["gracePeriodSeconds"] = json!(0))
            .tried_on(&["finalizers::pods"]),
    ]
}

async fn delete_regardless(request: Request, server: Server) -> anyhow::Result<Reply> {
    if server.send(request.as_get()).await?.body.pointer(FINALIZERS).is_some() {
        server.fire();
        server
            .send(request.instead(Method::PATCH, json!({"metadata": {"finalizers": null}})))
            .await?;
    }
    server.send(request).await
}
