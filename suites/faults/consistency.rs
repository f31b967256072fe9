//! Faults that strike now and then, under load. Each is tried only on the guarantee that names it.

use std::time::Duration;

use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        rare_event("one-event-in-1000-is-lost", "A watch loses one event in 1,000.", |_| vec![])
            .tried_on(&["consistency::watch-has-no-gaps"]),
        rare_event(
            "one-event-in-1000-is-repeated",
            "A watch sends one event in 1,000 twice.",
            |event| vec![event.clone(), event],
        )
        .tried_on(&["consistency::watch-has-no-repeats"]),
        fault("two-events-in-1000-are-swapped", "One event in 1,000 is sent after the next.")
            .when(is_endless)
            .events(|event, watch| {
                watch.held.insert(0, event);
                if is_struck(watch) { vec![] } else { std::mem::take(&mut watch.held) }
            })
            .tried_on(&["consistency::watch-is-ordered"]),
        fault("some-fresh-gets-are-cached", "One get in five repeats the object's last answer.")
            .on(&[Get])
            .of("configmaps")
            .handles(|request, server| async move {
                let (path, mut reply) = (request.path.clone(), server.send(request).await?);
                if reply.is_success() {
                    let last = std::mem::replace(&mut server.memory()[path], reply.body.clone());
                    if is_turn(&server, 5) && last.is_object() && last != reply.body {
                        server.fire();
                        reply.body = last;
                    }
                }
                Ok(reply)
            })
            .tried_on(&["consistency::linearizable"]),
        fault("later-pages-are-read-afresh", "A later page has its objects as they are by then.")
            .on(&[List])
            .when(|request| request.parameter("continue").is_some())
            .handles(|request, server| async move {
                let mut reply = server.send(request.clone()).await?;
                tokio::time::sleep(Duration::from_millis(50)).await;
                for item in reply.body["items"].as_array_mut().into_iter().flatten() {
                    let mut get = request.as_get();
                    get.path +=
                        &format!("/{}", item["metadata"]["name"].as_str().unwrap_or_default());
                    let now = server.send(get).await?;
                    if now.is_success() && now.body["data"] != item["data"] {
                        server.fire();
                        *item = now.body;
                    }
                }
                Ok(reply)
            })
            .tried_on(&["consistency::list-is-snapshot"]),
        fault("some-patches-are-not-stored", "One patch in five is acknowledged and not stored.")
            .on(&[Patch])
            .of("configmaps")
            .handles(|mut request, server| async move {
                if is_turn(&server, 5) {
                    server.fire();
                    request.set_parameter("dryRun", "All");
                }
                server.send(request).await
            })
            .tried_on(&["consistency::durable-writes"]),
        fault("updates-do-not-compare", "An update swaps without comparing versions.")
            .on(&[Update])
            .drops("/metadata/resourceVersion")
            .tried_on(&["consistency::no-lost-update"]),
        fault("new-objects-are-modified", "An object that is new to a watch comes as MODIFIED.")
            .events(|mut event, _| {
                if event["type"] == "ADDED" {
                    event["type"] = json!("MODIFIED");
                }
                vec![event]
            })
            .tried_on(&["consistency::watch-is-truthful"]),
        fault("watches-start-one-late", "A watch starts with the second change after its version.")
            .events(|event, watch| if watch.count == 1 { vec![] } else { vec![event] })
            .tried_on(&["consistency::watch-resumes"]),
        fault("watches-stall", "A watch stays open and falls silent after 20 events.")
            .events(|event, watch| if watch.count > 20 { vec![] } else { vec![event] })
            .tried_on(&["consistency::watch-is-prompt"]),
        fault("bookmarks-overtake-events", "Each event follows a bookmark at its own version.")
            .events(|event, _| {
                let version = &event["object"]["metadata"]["resourceVersion"];
                let object = json!({"metadata": {"resourceVersion": version}});
                vec![json!({"type": "BOOKMARK", "object": object}), event]
            })
            .tried_on(&["consistency::bookmark-skips-nothing"]),
        fault("deletions-are-not-told", "No watch is told that an object has gone.")
            .events(|event, _| if event["type"] == "DELETED" { vec![] } else { vec![event] })
            .tried_on(&["consistency::list-then-watch"]),
        fault("patches-are-stored-twice", "A patch is followed by a write that nobody asked for.")
            .on(&[Patch])
            .when(|request| request.body.is_object())
            .handles(|mut request, server| async move {
                let reply = server.send(request.clone()).await?;
                let mark = &reply.body["metadata"]["resourceVersion"];
                request.body = json!({"metadata": {"annotations": {"synced": mark}}});
                server.fire();
                server.send(request).await.and(Ok(reply))
            })
            .tried_on(&["consistency::etcd-agrees"]),
    ]
}

fn rare_event(name: &str, summary: &'static str, change: fn(Value) -> Vec<Value>) -> Fault {
    fault(name, summary)
        .when(is_endless)
        .events(move |event, watch| if is_struck(watch) { change(event) } else { vec![event] })
}

/// One with a timeout gets bookmarks, and a bookmark after a lost event breaks another guarantee.
fn is_endless(request: &Request) -> bool {
    request.parameter("timeoutSeconds").is_none()
}

/// Early in each thousand, so that a short workload gets there.
fn is_struck(watch: &Stream) -> bool {
    watch.count % 1000 == 20
}

fn is_turn(server: &Server, one_in: u64) -> bool {
    let mut memory = server.memory();
    let count = memory["count"].as_u64().unwrap_or_default() + 1;
    memory["count"] = json!(count);
    count.is_multiple_of(one_in)
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroUsize;

    use kubesem::selftest::TestCluster;

    use crate::prelude::Outcome;
    use crate::tests::catalogue;

    /// Any of these faults may leave a client's cache wrong as well.
    const CONSEQUENCE: &str = "consistency::list-then-watch";

    #[tokio::test(flavor = "multi_thread")]
    async fn a_rare_fault_breaks_the_guarantee_that_names_it_and_no_other() {
        let mut checks = catalogue();
        checks.retain(|check| check.id.suite() == "consistency");

        let try_each = async |cluster: &TestCluster| {
            for fault in super::faults().into_iter().take(6) {
                let (results, _) =
                    cluster.run_through(fault.clone(), &checks, NonZeroUsize::MAX).await?;
                let red = results
                    .checks
                    .iter()
                    .filter(|it| !matches!(it.outcome, Outcome::Pass | Outcome::Skipped));
                let red: Vec<_> = red.filter(|it| it.id.as_str() != CONSEQUENCE).collect();
                let named: Vec<_> = red.iter().map(|it| (it.id.as_str(), it.outcome)).collect();
                let findings: Vec<_> = red.iter().map(|it| &it.missed).collect();
                assert_eq!(
                    named,
                    [(fault.aims[0], Outcome::Fail)],
                    "{}: {findings:#?}",
                    fault.name
                );
            }
            Ok(())
        };
        TestCluster::with_local(try_each).await.unwrap();
    }
}
