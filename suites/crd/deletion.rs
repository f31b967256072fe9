//! Deleting a CRD deletes its objects first, one by one, and then takes its resource away.

use super::{by_release, expect_no_items};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    let checks = [
        check!(takes_the_resource_and_its_objects).documented(sources::CRD_DELETION),
        check!(leaves_nothing_in_etcd)
            .documented(sources::CRD_DELETION)
            .needs([Etcd])
            .in_two_namespaces(),
        check!(waits_for_the_finalizers_of_objects).observed(),
        check!(apply_still_works_meanwhile).observed(),
    ];
    all_need([Crds], checks)
}

/// The status of a create while the CRD is being deleted.
fn too_late(cx: &Context) -> Pattern {
    by_release(cx, 34, json!(405), json!(403))
}

async fn expect_marked(cx: &Context, held: &Object) -> Verdict {
    let is_marked = |it: &Object| it.expect("/metadata/deletionTimestamp", present());
    cx.waiting(CRD_REMOVAL_PATIENCE).expect_soon(held, is_marked).await.map(drop)
}

/// Once a CRD is deleted, its resource is not found, and when it is made again it has no objects.
async fn takes_the_resource_and_its_objects(cx: Context) -> Verdict {
    let widgets = cx.define(Crd::sized()).await?;
    let widget = cx.given(widgets.manifest("a")).await?;
    cx.set_up("read it back", async { cx.get(&widget).await?.expect_object(&widget) }).await?;

    cx.delete(&widgets.crd).await?.expect_success()?;

    cx.waiting(CRD_REMOVAL_PATIENCE).expect_gone(&widgets.crd).await?;
    cx.on_every_server(async |cx| cx.list(&widgets).await?.status().is(404)).await?;
    let again = cx.define(Crd::sized()).await?;
    expect_no_items(&cx.list(&again).await?.expect_body()?)
}

/// The objects of a deleted CRD are removed from etcd, in every namespace.
async fn leaves_nothing_in_etcd(cx: Context) -> Verdict {
    let widgets = cx.define(Crd::sized()).await?;
    let here = cx.given(widgets.manifest("a")).await?;
    let there =
        cx.given(widgets.manifest("b").in_namespace(&cx.another_namespace().await?)).await?;
    let keys = [here, there].map(|widget| cx.key_of(&widget.address));
    for key in &keys {
        cx.set_up("find a Widget in etcd", async { cx.etcd_key(key).await?.is(present()) }).await?;
    }

    cx.delete(&widgets.crd).await?.expect_success()?;
    cx.waiting(CRD_REMOVAL_PATIENCE).expect_gone(&widgets.crd).await?;

    for key in &keys {
        cx.eventually(|| async { cx.etcd_key(key).await?.is(Value::Null) }).await?;
    }
    Ok(())
}

/// A deleted CRD stays, as `Terminating`, for as long as a finalizer holds one of its objects.
/// Meanwhile that object can be written to, and a create gets 405, or 403 from 1.34.
///
/// The server looks again every five seconds for objects that are left.
async fn waits_for_the_finalizers_of_objects(cx: Context) -> Verdict {
    let widgets = cx.define(Crd::sized()).await?;
    let held = cx.given(widgets.manifest("held").with("/metadata/finalizers", [HOLD])).await?;

    cx.delete(&widgets.crd).await?.expect_success()?;

    expect_marked(&cx, &held).await?;
    let terminating = including(json!({"type": "Terminating", "status": "True"}));
    cx.get(&widgets.crd).await?.expect_ok()?.expect("/status/conditions", terminating)?;
    let late = cx.post(widgets.manifest("late")).await?;
    let question =
        "What is the status of a create of a custom resource while its CRD is being deleted?";
    cx.observe("create-while-terminating", question, late.code());
    late.status().is(too_late(&cx))?;

    cx.merge_patch(&held, finalizers(&[])).await?.expect_ok()?;
    cx.waiting(CRD_REMOVAL_PATIENCE).expect_gone(&widgets.crd).await
}

/// While a CRD is being deleted, an apply can change one of its objects. Up to 1.33 it can also
/// create one, and from 1.34 that gets 403.
async fn apply_still_works_meanwhile(cx: Context) -> Verdict {
    let widgets = cx.define(Crd::sized()).await?;
    let held = cx.given(widgets.manifest("held").with("/metadata/finalizers", [HOLD])).await?;
    cx.delete(&widgets.crd).await?.expect_success()?;
    expect_marked(&cx, &held).await?;
    let probe = widgets.manifest("probe");
    cx.on_every_server(async |cx| cx.post(&probe).dry_run().await?.status().is(too_late(&cx)))
        .await?;

    cx.apply(widgets.manifest("held").with(MARK, "2")).by("team-a").await?.expect_ok()?;

    let late = cx.apply(widgets.manifest("late")).by("team-a").dry_run().await?;
    let question = "What is the status of an apply that creates a custom resource while its CRD is being deleted?";
    cx.observe("apply-while-terminating", question, late.code());
    late.status().is(by_release(&cx, 34, json!(201), json!(403)))?;
    cx.merge_patch(&held, finalizers(&[])).await?.expect_ok().map(drop)
}
