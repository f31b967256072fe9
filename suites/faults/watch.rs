//! Events that are lost, repeated, held back or mislabelled.

use super::prelude::*;

const VERSION: &str = "/object/metadata/resourceVersion";

pub fn faults() -> Vec<Fault> {
    vec![
        fault("burst-loses-an-event", "A watch loses its 37th event.")
            .events(|event, watch| Vec::from_iter((watch.count != 37).then_some(event)))
            .tried_on(&["watch::delivery::burst-arrives-whole-and-in-order"]),
        fault(
            "start-is-inclusive",
            "A watch on Services also gives the write that it starts from.",
        )
        .on(&[Watch])
        .of("services")
        .request(|request| {
            if let Some(Ok(version @ 2..)) =
                request.parameter("resourceVersion").map(str::parse::<u64>)
            {
                request.set_parameter("resourceVersion", &(version - 1).to_string());
            }
        })
        .tried_on(&["watch::start::from-a-version-only-later-changes-arrive@services"]),
        fault(
            "deleted-has-an-old-version",
            "A DELETED event has the version of the event before it.",
        )
        .events(|mut event, watch| {
            let before = watch
                .held
                .pop()
                .unwrap_or_else(|| json!(watch.request.parameter("resourceVersion")));
            watch.held.extend(event.pointer(VERSION).cloned());
            if event["type"] == "DELETED" {
                set(&mut event, VERSION, before);
            }
            vec![event]
        })
        .tried_on(&["watch::start::every-event-has-a-version-to-resume-from"]),
        fault("deleted-secret-has-no-data", "The DELETED event of a Secret lacks its data.")
            .of("secrets")
            .events(|mut event, _| {
                if event["type"] == "DELETED" {
                    remove(&mut event, "/object/data");
                }
                vec![event]
            })
            .tried_on(&["watch::events::deleted-carries-the-last-state@secrets"]),
        fault(
            "gzip-holds-an-event-back",
            "A client that accepts gzip gets each event only when the next comes.",
        )
        .when(|request| request.header("accept-encoding").contains("gzip"))
        .events(|event, watch| std::mem::replace(&mut watch.held, vec![event]))
        .tried_on(&["watch::forms::gzip-accepted"]),
        fault(
            "leaving-a-selector-is-modified",
            "An object that stops matching a selector is MODIFIED, and not DELETED.",
        )
        .of("leases")
        .when(|request| request.parameter("labelSelector").is_some())
        .events(|mut event, _| {
            if event["type"] == "DELETED" {
                event["type"] = json!("MODIFIED");
            }
            vec![event]
        })
        .tried_on(&["watch::selectors::label-change-shows-as-added-and-deleted@leases"]),
        fault(
            "custom-watch-ignores-fields",
            "A watch on a custom resource takes no notice of its field selector.",
        )
        .on(&[Watch])
        .of_custom_resources()
        .ignores("fieldSelector")
        .tried_on(&[
            "watch::selectors::name-selects-one-object@widgets",
            "watch::selectors::unsupported-field-is-refused@clusterwidgets",
        ]),
        fault("timeout-is-ignored", "A watch takes no notice of `timeoutSeconds`.")
            .on(&[Watch])
            .ignores("timeoutSeconds")
            .tried_on(&["watch::timeouts"]),
        fault("narrow-role-loses-bookmarks", "A filter for users with few rights drops bookmarks.")
            .when(|request| !request.header("impersonate-user").is_empty())
            .events(|event, _| Vec::from_iter((event["type"] != "BOOKMARK").then_some(event)))
            .tried_on(&["watch::streaming-list::reader-with-few-rights-gets-the-bookmark"]),
        fault(
            "one-resource-never-ends-its-list",
            "CronJobs take a streaming list for a plain watch.",
        )
        .on(&[Watch])
        .of("cronjobs")
        // To ignore the option would not do: upstream turns it on for a watch from version 0.
        .events(|event, _| Vec::from_iter((event["type"] != "BOOKMARK").then_some(event)))
        .tried_on(&["watch::streaming-list::every-resource-refuses-or-ends-it"]),
        fault("bookmark-runs-ahead", "A bookmark has a version that the store has yet to reach.")
            .events(|mut event, _| {
                if let (true, Some(Value::String(version))) =
                    (event["type"] == "BOOKMARK", event.pointer_mut(VERSION))
                {
                    version.push('0');
                }
                vec![event]
            })
            .tried_on(&[
                "watch::bookmarks::resuming-from-one-misses-nothing",
                "watch::streaming-list::bookmark-has-the-version-of-the-state",
            ]),
        fault("expiry-is-not-told", "A watch from too old a version ends with no ERROR event.")
            .events(|event, _| Vec::from_iter((event["type"] != "ERROR").then_some(event)))
            .tried_on(&["watch::expiry::version-older-than-the-cache-is-expired"]),
    ]
}
