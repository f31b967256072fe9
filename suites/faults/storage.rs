//! Servers that write what they should not, behind a reply that is right.

use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        fault(
            "dry-run-is-written-and-undone",
            "A dry run of a patch is stored, and then taken back.",
        )
        .on(&[Patch])
        .of("secrets")
        .when(|request| request.parameter("dryRun").is_some())
        .handles(|mut request, server| async move {
            let mut before = server.send(request.as_get()).await?.body;
            remove(&mut before, "/metadata/resourceVersion");
            let undo = request.instead(Method::PUT, before);
            request.remove_parameter("dryRun");
            let reply = server.send(request).await?;
            server.fire();
            server.send(undo).await.map(|_| reply)
        })
        .tried_on(&["storage::writes::dry-runs-write-nothing@secrets"]),
        fault(
            "failed-patch-is-half-made",
            "A JSON patch that fails has made the operations before that one.",
        )
        .on(&[Patch])
        .when(|request| request.body.as_array().is_some_and(|operations| operations.len() > 1))
        .handles(|request, server| async move {
            let mut first = request.clone();
            first.body = json!([request.body[0]]);
            let reply = server.send(request).await?;
            if !reply.is_success() && server.send(first).await?.is_success() {
                server.fire();
            }
            Ok(reply)
        })
        .tried_on(&["storage::writes::refusals-write-nothing@widgets"]),
        fault(
            "no-op-is-written-in-secret",
            "An empty patch is answered as a no-op, and still rewrites the key.",
        )
        .on(&[Patch])
        .when(|request| request.body == json!({}))
        .handles(|request, server| async move {
            let touch = |value: Value| {
                request.instead(Method::PATCH, json!({"metadata": {"labels": {"touched": value}}}))
            };
            let reply = server.send(request.clone()).await?;
            server.fire();
            server.send(touch(json!("yes"))).await?;
            server.send(touch(Value::Null)).await.map(|_| reply)
        })
        .tried_on(&["storage::writes::no-ops-write-nothing@clusterroles"]),
        fault(
            "hash-is-of-the-served-version",
            "Discovery hashes the version that was asked for, not the one that is stored.",
        )
        .on(&[Other])
        .reply(|reply, _| {
            let served = reply.body["groupVersion"].as_str().unwrap_or_default().to_owned();
            let resources = reply.body.get_mut("resources").and_then(Value::as_array_mut);
            for resource in
                resources.into_iter().flatten().filter(|it| it["storageVersionHash"].is_string())
            {
                let hash = crate::prelude::storage_version_hash(
                    &served,
                    resource["kind"].as_str().unwrap_or_default(),
                );
                resource["storageVersionHash"] = json!(hash);
            }
        })
        .tried_on(&[
            "storage::keys::custom-resource-is-stored-as-advertised",
            "storage::keys::two-event-apis-share-one-key",
        ]),
    ]
}
