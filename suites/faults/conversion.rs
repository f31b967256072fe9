use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        unconverted("lists-are-not-converted", "A list is in the storage version.", &[List])
            .tried_on(&["conversion::none::list-and-watch-are-in-the-version-asked-for"]),
        unconverted(
            "patches-meet-the-stored-form",
            "A patch is applied before conversion.",
            &[Patch],
        )
        .tried_on(&["conversion::verbs::patches-apply-to-the-converted-object"]),
        fault("deletions-are-not-converted", "A DELETED event has the fields of the stored form.")
            .of_custom_resources()
            .events(|mut event, _| {
                if let Some(number) = event.pointer("/object/spec/replicas").cloned()
                    && event["type"] == "DELETED"
                {
                    event["object"]["spec"] = json!({"size": number});
                }
                vec![event]
            })
            .tried_on(&["conversion::verbs::watch-converts-each-event"]),
        fault("failed-conversion-still-stores", "A create fails, and is stored unconverted.")
            .on(&[Create])
            .of_custom_resources()
            .handles(|mut request, server| async move {
                let reply = server.send(request.clone()).await?;
                if reply.status == 500 {
                    server.fire();
                    to_v1(&mut request);
                    server.send(request).await?;
                }
                Ok(reply)
            })
            .tried_on(&[
                "conversion::replies::other-uid",
                "conversion::metadata::uid-may-not-change",
            ]),
        fault("every-version-is-served", "`served: false` is ignored.")
            .on(&[Create])
            .of("customresourcedefinitions")
            .request(|request| set(&mut request.body, "/spec/versions/0/served", json!(true)))
            .tried_on(&["conversion::none::unserved-version-is-not-found"]),
        fault("reviews-are-always-v1", "The order of `conversionReviewVersions` is ignored.")
            .on(&[Create])
            .of("customresourcedefinitions")
            .request(|request| {
                let versions = "/spec/conversion/webhook/conversionReviewVersions";
                if let Some(Value::Array(versions)) = request.body.pointer_mut(versions) {
                    versions.sort_by_key(|version| version != "v1");
                }
            })
            .tried_on(&["conversion::webhook::review-is-in-the-first-known-version"]),
        fault("unchanged-update-does-not-migrate", "An update that changes nothing is skipped.")
            .on(&[Update])
            .of_custom_resources()
            .handles(|request, server| async move {
                let current = server.send(request.as_get()).await?;
                if current.body != request.body {
                    return server.send(request).await;
                }
                server.fire();
                Ok(current)
            })
            .tried_on(&["conversion::storage-version::migration-lets-the-old-version-go"]),
    ]
}

/// A server that handles these verbs in `v1`, whichever version they were sent to.
fn unconverted(name: &str, summary: &'static str, verbs: &'static [Verb]) -> Fault {
    fault(name, summary).on(verbs).of_custom_resources().request(to_v1)
}

fn to_v1(request: &mut Request) {
    request.path = request.path.replace("/v1beta1/", "/v1/");
    if let Some(Value::String(api_version)) = request.body.get_mut("apiVersion") {
        *api_version = api_version.replace("/v1beta1", "/v1");
    }
}
