use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        fault(
            "discovery-sorts-as-text",
            "A group's versions are in reverse order of the alphabet.",
        )
        .on(&[Other])
        .reply(|reply, _| {
            if let Some(Value::Array(versions)) = reply.body.get_mut("versions") {
                versions.sort_by_key(|it| std::cmp::Reverse(it["version"].to_string()));
            }
        })
        .tried_on(&["versions::priority"]),
        fault("watches-do-not-warn", "A watch in a deprecated version gets no warning.")
            .on(&[Watch])
            .reply(|reply, _| _ = reply.headers.remove("warning"))
            .tried_on(&["versions::deprecation::every-verb-warns"]),
        fault("removed-beta-lingers", "`batch/v1beta1` is still served.")
            .of("cronjobs")
            .request(|request| request.path = request.path.replace("/v1beta1/", "/v1/"))
            .tried_on(&["versions::removed::cron-jobs"]),
        fault(
            "old-version-loses-new-fields",
            "An autoscaler that is written as `v1` loses the rest.",
        )
        .on(&[Update])
        .of("horizontalpodautoscalers")
        .drops("/metadata/annotations")
        .tried_on(&["versions::hpa::round-trip-through-v1-loses-nothing"]),
    ]
}
