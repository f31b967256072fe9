//! Versions that guard no write, and reads from another time than was asked for.

use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        fault("lease-updates-are-unconditional", "An update of a Lease ignores its version.")
            .on(&[Update])
            .of("leases")
            .handles(|mut request, server| async move {
                let current = server.send(request.as_get()).await?.body;
                let version = &current["metadata"]["resourceVersion"];
                if request.body["metadata"]["resourceVersion"] != *version {
                    server.fire();
                    request.body["metadata"]["resourceVersion"] = version.clone();
                }
                server.send(request).await
            })
            .tried_on(&["resource-version::conflicts::stale-write-changes-nothing@leases"]),
        fault("delete-skips-preconditions", "A delete's preconditions are not checked.")
            .on(&[Delete])
            .ignores("preconditions")
            .tried_on(&["resource-version::conflicts::delete-with-a-stale-precondition-conflicts"]),
        fault("conflict-is-an-internal-error", "A stale update gets 500.")
            .on(&[Update])
            .of("configmaps")
            .answers(409, 500, "InternalError")
            .tried_on(&["resource-version::conflicts::stale-update-conflicts"]),
        fault("apply-is-unconditional", "An apply takes no notice of its `resourceVersion`.")
            .on(&[Apply])
            .drops("/metadata/resourceVersion")
            .tried_on(&["resource-version::conflicts::every-type-of-patch-is-conditional"]),
        fault(
            "page-at-a-version-shows-the-present",
            "A page at a version shows the present, under the version that was asked for.",
        )
        .on(&[List])
        .when(|request| {
            request.parameter("limit").is_some()
                && request.parameter("resourceVersionMatch").is_none()
        })
        .ignores("resourceVersion")
        .reply(|reply, request| {
            if let Some(asked) = request.parameter("resourceVersion") {
                set(&mut reply.body, "/metadata/resourceVersion", json!(asked));
            }
        })
        .tried_on(&["resource-version::lists::plain-page-at-version-is-exact"]),
        fault(
            "list-has-the-version-of-its-last-item",
            "A list's version is that of its last item.",
        )
        .on(&[List])
        .reply(|reply, _| {
            if let Some(last) = reply.body["items"].as_array().and_then(|items| items.last()) {
                reply.body["metadata"]["resourceVersion"] =
                    last["metadata"]["resourceVersion"].clone();
            }
        })
        .tried_on(&["resource-version::revisions::list-version-covers-deletions"]),
        fault("future-version-is-an-internal-error", "A get at a future version gets 500.")
            .on(&[Get])
            .answers(504, 500, "InternalError")
            .tried_on(&["resource-version::gets::future-version-is-too-large"]),
        fault(
            "no-op-is-stored-behind-the-reply",
            "An update of a Secret that changes nothing says so, and is stored all the same.",
        )
        .on(&[Update])
        .of("secrets")
        .handles(|mut request, server| async move {
            let reply = server.send(request.clone()).await?;
            if reply.body == request.body {
                server.fire();
                set(&mut request.body, "/metadata/annotations/written", json!("again"));
                server.send(request).await?;
            }
            Ok(reply)
        })
        .tried_on(&["resource-version::no-ops::update-that-changes-nothing@secrets"]),
        fault("gets-are-cached", "A get of a ClusterRole repeats the last answer for it.")
            .on(&[Get])
            .of("clusterroles")
            .handles(|request, server| async move {
                let path = request.path.clone();
                let mut reply = server.send(request).await?;
                let earlier = std::mem::replace(&mut server.memory()[&path], reply.body.clone());
                if reply.is_success() && !earlier.is_null() && earlier != reply.body {
                    server.fire();
                    reply.body = earlier;
                }
                Ok(reply)
            })
            .tried_on(&["resource-version::gets::without-a-version-is-most-recent@clusterroles"]),
    ]
}
