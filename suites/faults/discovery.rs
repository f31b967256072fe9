//! Documents that disagree with each other, or with what is served.

use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        fault("verb-is-not-listed", "Leases can be patched, and discovery does not say so.")
            .when(|request| request.path == "/apis/coordination.k8s.io/v1")
            .reply(|reply, _| retain(&mut reply.body, "/resources/0/verbs", |verb| verb != "patch"))
            .tried_on(&[
                "discovery::served::verbs-that-work-are-the-ones-listed@leases",
                "discovery::openapi::v3-operations-match-discovery",
            ]),
        fault("listed-verb-is-refused", "Custom resources list `deletecollection`, and refuse it.")
            .on(&[DeleteCollection])
            .of_custom_resources()
            .answers(200, 405, "MethodNotAllowed")
            .tried_on(&["discovery::served::verbs-that-work-are-the-ones-listed@widgets"]),
        fault("listed-resource-is-not-served", "CronJobs are in discovery, and answer 404.")
            .of("cronjobs")
            .answers(200, 404, "NotFound")
            .tried_on(&["discovery::served::every-listable-resource-lists"]),
        fault("aggregated-form-lacks-subresources", "Aggregated discovery lists no subresources.")
            .when(|request| request.path == "/apis")
            .reply(|reply, _| remove_every(&mut reply.body, "subresources"))
            .tried_on(&["discovery::aggregated::agrees-with-legacy-discovery"]),
        fault("any-etag-matches", "A request with any `If-None-Match` gets 304.")
            .when(|request| !request.header("if-none-match").is_empty())
            .reply(|reply, _| reply.status = 304)
            .tried_on(&["discovery::aggregated::etag-spares-a-second-download"]),
        fault("openapi-loses-defaults", "OpenAPI v3 has no `default`, as if it were made from v2.")
            .when(|request| request.path.starts_with("/openapi/v3/"))
            .reply(|reply, _| remove_every(&mut reply.body, "default"))
            .tried_on(&["discovery::openapi::v3-has-all-of-a-custom-schema"]),
    ]
}

fn retain(document: &mut Value, path: &str, keep: impl Fn(&Value) -> bool) {
    if let Some(Value::Array(items)) = document.pointer_mut(path) {
        items.retain(keep);
    }
}
