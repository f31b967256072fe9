//! The sequences by which a kubelet follows its Pods, and by which every controller elects a leader
//! and records events.

use super::{PROTOBUF, given_cached, with_query};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(kubelet_lists_the_pods_of_its_node).observed(),
        check!(kubelet_cannot_touch_a_namesake).observed(),
        check!(leader_is_elected_through_a_lease).observed(),
        check!(repeated_event_is_counted_and_found).observed(),
    ]
}

/// A kubelet's first list has just the Pods of its node. It asks across all namespaces, at version
/// 0, with a limit and in protobuf.
async fn kubelet_lists_the_pods_of_its_node(cx: Context) -> Verdict {
    cx.allow_pods().await?;
    let on = |name, node| cx.findable(pod(name).with("/spec/nodeName", cx.unique(node)));
    let own = cx.given(on("a", "node")).await?;
    let elsewhere = cx.given(on("b", "node-2")).await?;
    let unbound = cx.given(cx.findable(pod("c"))).await?;
    given_cached(&cx, |cx| cx.list_everywhere(&PODS), &[&own, &elsewhere, &unbound]).await?;

    let list =
        cx.list_everywhere(&PODS).with_fields(&format!("spec.nodeName={}", cx.unique("node")));

    list.limit(500).version(0).accept(PROTOBUF).await?.expect_body()?.expect_items(&[&own])
}

/// A kubelet puts a Pod's UID in each patch of its status and in its final delete. Both work on
/// that Pod, and are refused for a later one of the same name.
async fn kubelet_cannot_touch_a_namesake(cx: Context) -> Verdict {
    cx.allow_pods().await?;
    let report = |pod: &Object| {
        let status = json!({
            "$setElementOrder/conditions": [{"type": "Initialized"}],
            "conditions": [{"type": "Initialized", "status": "True", "lastProbeTime": null}],
        });
        let patch = json!({"metadata": {"uid": pod.uid()}, "status": status});
        cx.strategic_patch(pod, patch).subresource("status")
    };
    let remove = |pod: &Object| {
        cx.delete(pod)
            .options(json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod.uid()}}))
    };
    let first = cx.given(pod("a")).await?;

    report(&first).await?.expect_ok()?.expect("/status/conditions/*/type", ["Initialized"])?;
    remove(&first).await?.expect_ok()?;
    cx.expect_gone(&first).await?;

    let namesake = cx.given(pod("a")).await?;
    report(&first).await?.expect_error(422, "Invalid")?;
    remove(&first).await?.expect_error(409, "Conflict")?;
    cx.get(&namesake).await?.expect_object(&namesake)
}

/// Of two candidates that create a Lease, or that update it from the same version, only the first
/// succeeds. Its times keep their microseconds, by which the others tell that it was renewed.
async fn leader_is_elected_through_a_lease(cx: Context) -> Verdict {
    let record = |holder: &str, microseconds: u32| {
        json!({
            "holderIdentity": holder,
            "leaseDurationSeconds": 15,
            "acquireTime": "2001-02-03T04:05:06.000000Z",
            "renewTime": format!("2001-02-03T04:05:06.{microseconds:06}Z"),
            "leaseTransitions": 0,
        })
    };
    let send = |call| with_query(call, "timeout=5s");
    let claim = |holder| send(cx.post(LEASES.manifest("a").with("/spec", record(holder, 0))));

    send(cx.get(LEASES.named("a"))).await?.expect_error(404, "NotFound")?;
    let acquired = claim("one").await?.expect_created()?;
    claim("two").await?.expect_error(409, "AlreadyExists")?;

    let renewed = send(cx.put(acquired.with("/spec", record("one", 1)))).await?.expect_ok()?;
    send(cx.put(acquired.with("/spec", record("two", 2)))).await?.expect_error(409, "Conflict")?;
    send(cx.get(&acquired)).await?.expect_ok()?.expect("/spec", record("one", 1))?;

    let released = send(cx.put(renewed.with("/spec", record("", 3)))).await?.expect_ok()?;
    released.expect("/spec", record("", 3))
}

/// A recorder counts a repeated Event by a patch, and learns from a 404 that it must create it.
/// `kubectl describe` then finds it by four fields of its subject, with a limit.
async fn repeated_event_is_counted_and_found(cx: Context) -> Verdict {
    let about = |name, uid| event(name, cx.namespace()).with("/involvedObject/uid", uid);
    let first = about("a.17c5e3f1a2b4d6e8", "one").with("/count", 1);
    let repeat = || cx.strategic_patch(&first, json!({"count": 2}));
    cx.given(about("a.17c5e3f1a2b4d6e9", "namesake")).await?;

    repeat().await?.expect_error(404, "NotFound")?;
    cx.post(&first).await?.expect_created()?;
    repeat().await?.expect_ok()?;

    let subject = format!(
        "involvedObject.name=absent,involvedObject.namespace={},\
         involvedObject.kind=ConfigMap,involvedObject.uid=one",
        cx.namespace()
    );
    let found = cx.list(&EVENTS).with_fields(&subject).limit(500).await?.expect_body()?;
    found.expect("/items/*/count", [2])
}
