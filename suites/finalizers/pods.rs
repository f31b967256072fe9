//! A Pod on a node is held too, but by a grace period: it is marked, and stays until its kubelet
//! has stopped it and deletes it again. These Pods are on a node that does not exist.

use super::{DELETED_AT, FINALIZERS, GRACE, expect_due_after, lift_hold, seconds, time_gained};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(grace_period_is_thirty_seconds).documented(sources::TERMINATION_FLOW),
        check!(spec_sets_the_grace_period).documented(sources::POD_TERMINATION),
        check!(request_overrides_the_spec).documented(sources::POD_TERMINATION),
        check!(grace_period_can_only_be_shortened).documented(sources::OBJECT_META),
        check!(late_shortening_is_accepted).observed(),
        check!(negative_grace_period_is_one_second).observed(),
        check!(no_grace_period_removes_at_once).documented(sources::FORCED_TERMINATION),
        check!(force_does_not_skip_finalizers).documented(sources::OBJECT_META),
        check!(last_finalizer_does_not_end_the_grace_period).observed(),
        check!(pod_that_is_not_running_goes_at_once).observed(),
        check!(watchers_see_each_shortening).observed(),
    ]
}

fn grace(seconds: i64) -> Value {
    json!({"gracePeriodSeconds": seconds})
}

async fn on_a_node(cx: &Context, pod: Manifest) -> Verdict<Object> {
    cx.allow_pods().await?;
    cx.given(pod.with("/spec/nodeName", cx.unique("node"))).await
}

/// Expects the Pod to be there, with this grace period.
async fn expect_grace(cx: &Context, pod: &Object, seconds: i64) -> Verdict<Object> {
    let marked = cx.get(pod).await?.expect_ok()?;
    marked.expect(GRACE, seconds).map(|()| marked)
}

/// A deleted Pod on a node stays, by default with a grace period of 30 s, and with a
/// `deletionTimestamp` at the end of that.
async fn grace_period_is_thirty_seconds(cx: Context) -> Verdict {
    let pod = on_a_node(&cx, pod("a")).await?;

    cx.delete(&pod).await?.expect_success()?;

    expect_due_after(&cx, &expect_grace(&cx, &pod, 30).await?, 30).await
}

/// If a DELETE asks for no grace period, a Pod on a node gets its `terminationGracePeriodSeconds`.
async fn spec_sets_the_grace_period(cx: Context) -> Verdict {
    let pod = on_a_node(&cx, pod("a").with("/spec/terminationGracePeriodSeconds", 600)).await?;

    cx.delete(&pod).await?.expect_success()?;

    expect_due_after(&cx, &expect_grace(&cx, &pod, 600).await?, 600).await
}

/// A DELETE of a Pod on a node can ask for a shorter or a longer grace period than the default.
///
/// Upstream reads it from the query too, if the request has no body.
async fn request_overrides_the_spec(cx: Context) -> Verdict {
    for (name, seconds) in [("longer", 600), ("shorter", 20)] {
        let pod = on_a_node(&cx, pod(name)).await?;
        cx.delete(&pod).options(grace(seconds)).await?.expect_success()?;
        expect_grace(&cx, &pod, seconds).await?;
    }

    let pod = on_a_node(&cx, pod("by-query")).await?;
    cx.delete(&pod).query("gracePeriodSeconds", 20).await?.expect_success()?;
    unpromised(expect_grace(&cx, &pod, 20).await.map(drop))
}

/// A second DELETE cannot lengthen the grace period.
///
/// It may shorten it. Upstream does, and counts the shorter period from the first DELETE.
async fn grace_period_can_only_be_shortened(cx: Context) -> Verdict {
    let pod = on_a_node(&cx, pod("a")).await?;
    let delete = async {
        cx.delete(&pod).options(grace(600)).await?.expect_success()?;
        expect_grace(&cx, &pod, 600).await
    };
    let first = cx.set_up("delete it with a grace period of 600 s", delete).await?;

    unpromised(cx.delete(&pod).options(grace(900)).await?.status().is(200))?;
    let unmoved = cx.get(&pod).await?.expect_ok()?;
    unmoved.expect(GRACE, within(0, 600))?;
    time_gained(&first, &unmoved).is(at_least(0))?;
    unpromised(unmoved.is(first.json()))?;

    unpromised(cx.delete(&pod).options(grace(400)).await?.status().is(200))?;
    let hurried = cx.get(&pod).await?;
    unpromised(hurried.expect(GRACE, 400))?;
    unpromised(time_gained(&first, &hurried).is(200))
}

/// A grace period can be cut to less than has gone by. Up to 1.32 that puts the
/// `deletionTimestamp` in the past, and from 1.33 on it does not.
async fn late_shortening_is_accepted(cx: Context) -> Verdict {
    let pod = on_a_node(&cx, pod("a")).await?;
    cx.delete(&pod).options(grace(600)).await?.expect_success()?;
    cx.let_pass(Duration::from_secs(3), "which is more than the new grace period").await;
    let now = seconds(&cx.given(config_map("clock")).await?.at("/metadata/creationTimestamp"));

    cx.delete(&pod).options(grace(1)).await?.expect_success()?;

    let marked = expect_grace(&cx, &pod, 1).await?;
    let due = seconds(&marked.at(DELETED_AT));
    let question = "Does a late second DELETE, with a shorter grace period, move a Pod's `deletionTimestamp` into the past?";
    cx.observe("backdated", question, due < now);
    let lead = marked
        .derive("the seconds from the second DELETE to the deletionTimestamp", |pod| {
            Some(seconds(pod.pointer(DELETED_AT)?)? - now?)
        });
    match cx.minor_release() {
        Some(..=32) => lead.is(within(-600, -1)),
        Some(33..=34) => lead.is(at_least(0)),
        _ => Ok(()),
    }
}

/// A negative grace period counts as one second, so it does not force the deletion.
async fn negative_grace_period_is_one_second(cx: Context) -> Verdict {
    let pod = on_a_node(&cx, pod("a")).await?;

    cx.delete(&pod).options(grace(-5)).await?.expect_success()?;

    expect_grace(&cx, &pod, 1).await.map(drop)
}

/// A grace period of 0 removes a Pod without finalizers at once, terminating or not, and frees its
/// name.
async fn no_grace_period_removes_at_once(cx: Context) -> Verdict {
    let (live, terminating) = (on_a_node(&cx, pod("a")).await?, on_a_node(&cx, pod("b")).await?);
    cx.given_deleted(&terminating).await?;
    cx.set_up("read it back, terminating", expect_grace(&cx, &terminating, 30)).await?;

    for forced in [&live, &terminating] {
        cx.delete(forced).options(grace(0)).await?.expect_success()?;
        cx.get(forced).await?.expect_error(404, "NotFound")?;
    }

    cx.post(pod("b")).await?.expect_created().map(drop)
}

/// A grace period of 0 does not remove a Pod that has a finalizer.
async fn force_does_not_skip_finalizers(cx: Context) -> Verdict {
    let pod = on_a_node(&cx, pod("a").with(FINALIZERS, [HOLD])).await?;

    cx.delete(&pod).options(grace(0)).await?.expect_success()?;
    let held = cx.get(&pod).await?.expect_ok()?;
    held.expect(DELETED_AT, present())?;
    unpromised(held.expect(GRACE, 0))?;

    lift_hold(&cx, &pod).await?;
    unpromised(cx.expect_gone(&pod).await)
}

/// A Pod that loses its last finalizer within its grace period still waits for its kubelet.
async fn last_finalizer_does_not_end_the_grace_period(cx: Context) -> Verdict {
    let pod = on_a_node(&cx, pod("a").with(FINALIZERS, [HOLD])).await?;
    cx.given_deleted(&pod).await?;

    cx.merge_patch(&pod, finalizers(&[])).await?.expect_ok()?;

    expect_grace(&cx, &pod, 30).await?.expect(FINALIZERS, absent())
}

/// A Pod that has no node, or has finished, is removed at once, whatever grace period is asked for.
async fn pod_that_is_not_running_goes_at_once(cx: Context) -> Verdict {
    cx.allow_pods().await?;
    let mut pods = vec![cx.given(pod("unscheduled")).await?];
    for phase in ["Succeeded", "Failed"] {
        let pod = on_a_node(&cx, pod(&phase.to_lowercase())).await?;
        let finish =
            cx.merge_patch(&pod, json!({"status": {"phase": phase}})).subresource("status");
        pods.push(cx.set_up("let it finish", async { finish.await?.expect_success() }).await?);
    }

    for pod in &pods {
        cx.delete(pod).options(grace(600)).await?.expect_success()?;
        cx.get(pod).await?.expect_error(404, "NotFound")?;
    }
    Ok(())
}

/// A watcher sees a Pod's grace period begin, then drop to 0, and only then sees it DELETED.
async fn watchers_see_each_shortening(cx: Context) -> Verdict {
    let pod = on_a_node(&cx, pod("a")).await?;
    let watch = cx.watch(&PODS).version(pod.version()).await?.expect_open()?;

    cx.delete(&pod).await?.expect_success()?;
    cx.delete(&pod).options(grace(0)).await?.expect_success()?;

    for (kind, seconds) in [("MODIFIED", 30), ("MODIFIED", 0), ("DELETED", 0)] {
        watch.expect_named(kind, "a").await?.expect(&format!("/object{GRACE}"), seconds)?;
    }
    Ok(())
}
