//! A write that changes nothing is not stored: the version stays, and no watcher hears of it.
//!
//! Nothing promises this, but controllers lean on it. Many write what they want on every pass, and
//! start a pass on every event. A server that counts those writes sends them round for ever.

use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(update_that_changes_nothing).observed().generic(),
        check!(patch_that_changes_nothing).observed().generic(),
        check!(apply_that_changes_nothing).observed().generic(),
        check!(strategic_patch_that_changes_nothing).observed(),
        check!(status_write_that_changes_nothing).observed().needs([Crds]),
        check!(write_by_another_manager_at_a_later_time).observed(),
        check!(write_that_defaults_restore).observed(),
        check!(write_that_pruning_undoes).observed().needs([Crds]),
        check!(write_that_changes_nothing_skips_etcd).observed().needs([Etcd]),
    ]
}

/// Expects each write to return `object` as it was, and a real change to be the next event.
async fn expect_no_ops<const N: usize>(
    cx: &Context,
    object: &Object,
    writes: [Call<'_>; N],
) -> Verdict {
    for write in writes {
        let after = write.await?.expect_ok()?;
        cx.explain_a_needless_write(object, &after);
        after.is(object.json())?;
    }

    cx.note("If the next event is for a change that is made now, those writes gave none.");
    let changed = cx.given_change(object, MARK, "changed").await?;
    let watch = cx.watch(&object.address.resource).version(object.version()).await?;
    watch.expect_open()?.expect("MODIFIED", &changed).await
}

/// An update that sends an object back as it was read keeps its version, and gives no event.
async fn update_that_changes_nothing(cx: Context) -> Verdict {
    let object = cx.kind().await?.given("a").await?;

    expect_no_ops(&cx, &object, [cx.put(object.manifest())]).await
}

/// A merge patch or a JSON patch that changes nothing keeps the version, and gives no event.
async fn patch_that_changes_nothing(cx: Context) -> Verdict {
    let object = cx.given_change(&cx.kind().await?.given("a").await?, MARK, "1").await?;
    let set = |value| json!({"op": "replace", "path": MARK, "value": value});

    let patches = [
        cx.merge_patch(&object, json!({}).with(MARK, "1")),
        cx.json_patch(&object, json!([set("2"), set("1")])),
    ];
    expect_no_ops(&cx, &object, patches).await
}

/// An apply that repeats the manager's last one keeps the version, and gives no event.
async fn apply_that_changes_nothing(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    kind.given("a").await?;
    let apply = || cx.apply(kind.manifest(&kind.name("a")).with(MARK, "1")).by("author");
    let object = apply().await?.expect_success()?;

    expect_no_ops(&cx, &object, [apply()]).await
}

/// A strategic merge patch that changes nothing keeps the version, and gives no event.
async fn strategic_patch_that_changes_nothing(cx: Context) -> Verdict {
    cx.allow_pods().await?;
    let object = cx.given(pod("a")).await?;

    let same_image = json!({"spec": {"containers": [{"name": "app", "image": "app:1"}]}});
    let patches = [same_image, json!({})].map(|patch| cx.strategic_patch(&object, patch));
    expect_no_ops(&cx, &object, patches).await
}

/// A write to the status subresource that changes nothing keeps the version, and gives no event.
async fn status_write_that_changes_nothing(cx: Context) -> Verdict {
    let widgets = cx.define_shared(Crd::widgets()).await?;
    let created = cx.given(widgets.manifest("a")).await?;
    let report =
        || cx.merge_patch(&created, json!({"status": {"phase": "Up"}})).subresource("status");
    let object = cx.set_up("write its status", async { report().await?.expect_success() }).await?;

    expect_no_ops(&cx, &object, [report(), cx.put(object.manifest()).subresource("status")]).await
}

/// Neither the time nor the writer's name turns a write that changes nothing into a change.
///
/// `managedFields` records both, to the second.
async fn write_by_another_manager_at_a_later_time(cx: Context) -> Verdict {
    let apply = || cx.apply(config_map("a")).by("author");
    let object = cx.set_up("apply ConfigMap a", async { apply().await?.expect_success() }).await?;

    cx.let_pass(Duration::from_secs(1), "so that a new entry would have another time").await;

    expect_no_ops(&cx, &object, [apply(), cx.put(object.manifest()).by("another")]).await
}

/// An update that only leaves out a field, which defaulting then puts back, changes nothing.
async fn write_that_defaults_restore(cx: Context) -> Verdict {
    let secret = cx.given(SECRETS.manifest("a")).await?;
    secret.expect("/type", "Opaque")?;

    expect_no_ops(&cx, &secret, [cx.put(secret.without("/type"))]).await
}

/// An update that only adds a field, which the schema then prunes, changes nothing.
async fn write_that_pruning_undoes(cx: Context) -> Verdict {
    let widgets = cx.define_shared(Crd::widgets()).await?;
    let widget = cx.given(widgets.manifest("a").with("/spec/size", 1)).await?;

    expect_no_ops(&cx, &widget, [cx.put(widget.with("/spec/unknown", 1)).validation("Ignore")])
        .await
}

/// An update that changes nothing is not written to etcd.
async fn write_that_changes_nothing_skips_etcd(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;

    cx.put(object.manifest()).await?.expect_ok()?;
    cx.stored(&object).await?.expect("/modRevision", object.version())?;

    cx.put(object.with("/data/k", "2")).await?.expect_ok()?;
    cx.stored(&object).await?.expect("/modRevision", not(object.version()))
}
