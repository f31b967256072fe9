//! While the webhook is down, whatever needs a conversion fails, and the rest goes on.

use super::{own_converted_widgets, settle};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    let checks = [
        check!(storage_version_keeps_working).observed(),
        check!(other_version_fails_until_the_webhook_is_back).observed(),
        check!(list_may_outlive_the_webhook).observed(),
        check!(list_fails_after_the_next_write).observed().releases(&[
            ">=1.30.12, <1.31",
            ">=1.31.8, <1.32",
            ">=1.32.4",
        ]),
        check!(patch_keeps_managed_fields).documented(sources::FIELD_MANAGEMENT),
    ];
    // A CRD that cannot be read stalls the garbage collector or namespace deletion for everyone.
    all_need([Webhook], checks.map(Check::disruptive))
}

/// A Widget of size 3, whose webhook has just stopped.
async fn stranded_widget(cx: &Context) -> Verdict<(Definition, Object, ConversionWebhook)> {
    let (widgets, webhook) = own_converted_widgets(cx).await?;
    let widget = cx.given(widgets.manifest("a").with("/spec/size", 3)).await?;
    settle(cx, &widget, &webhook).await?;
    webhook.stop().await;
    Ok((widgets, widget, webhook))
}

/// Objects can still be read, listed, created and patched in the storage version.
async fn storage_version_keeps_working(cx: Context) -> Verdict {
    let (widgets, widget, _webhook) = stranded_widget(&cx).await?;

    cx.get(&widget).await?.expect_object(&widget)?;
    cx.post(widgets.manifest("b").with("/spec/size", 5)).await?.expect_created()?;
    cx.merge_patch(&widget, json!({"spec": {"size": 4}})).await?.expect_ok()?;

    cx.list(&widgets).await?.expect_body()?.expect("/items/*/spec/size", [4, 5])
}

/// In the other version a get and a create fail with 500, and succeed once the webhook is back.
async fn other_version_fails_until_the_webhook_is_back(cx: Context) -> Verdict {
    let (widgets, widget, webhook) = stranded_widget(&cx).await?;
    let another = widgets.at("v1beta1").manifest("b").with("/spec/replicas", 5);

    cx.get(widget.through("v1beta1")).await?.status().is(500)?;
    cx.post(&another).await?.status().is(500)?;

    webhook.restart().await?;
    cx.get(widget.through("v1beta1")).await?.expect_ok()?.expect("/spec/replicas", 3)?;
    cx.post(&another).await?.status().is(201)
}

/// While nothing changes, a list in the other version either fails, or has the converted object
/// from the cache.
///
/// Up to 1.30 it fails. From 1.31 on, which it does depends on etcd.
async fn list_may_outlive_the_webhook(cx: Context) -> Verdict {
    let (widgets, _widget, _webhook) = stranded_widget(&cx).await?;

    let list = cx.list(&widgets.at("v1beta1")).await?;

    let question = "What is the status of a list in a non-storage version while the conversion webhook is down and nothing has changed?";
    cx.observe("list-before-any-write", question, list.code());
    let may_be_cached = cx.minor_release().is_none_or(|minor| minor >= 31);
    match list.code() {
        200 if may_be_cached => list.expect("/items/*/spec", json!([{"replicas": 3}])),
        _ => list.status().is(500),
    }
}

/// A list in the other version starts to fail once there is a change that its cache could not
/// convert.
///
/// It gives 500 when the server falls back on etcd, or 429 while the cache is trying to fill itself
/// again.
///
/// On earlier releases, whatever etcd sends right after that change can overtake the error. By
/// chance, the cache then loses the change and goes on serving the old object:
/// https://github.com/kubernetes/kubernetes/pull/131020.
async fn list_fails_after_the_next_write(cx: Context) -> Verdict {
    let (widgets, widget, _webhook) = stranded_widget(&cx).await?;
    let old_widgets = widgets.at("v1beta1");

    cx.merge_patch(&widget, json!({"spec": {"size": 4}})).await?.expect_ok()?;

    cx.eventually(|| async { cx.list(&old_widgets).await?.status().is(one_of([429, 500])) }).await
}

/// Whether or not a patch succeeds while the webhook is down, the manager of a field that it does
/// not touch stays on record.
///
/// That record is in the version that each manager wrote, so updating it takes a conversion.
async fn patch_keeps_managed_fields(cx: Context) -> Verdict {
    let (widgets, webhook) = own_converted_widgets(&cx).await?;
    let widget = widgets.at("v1beta1").manifest("a").with("/spec/replicas", 3);
    let managers = "/metadata/managedFields/*/manager";
    let apply = async {
        cx.apply(&widget).by("author").await?.expect_success()?.expect(managers, ["author"])
    };
    cx.set_up("apply Widget a through v1beta1, as author", apply).await?;
    webhook.stop().await;

    let stored = widgets.named("a");
    let patched = cx.merge_patch(&stored, json!({"spec": {"color": "red"}})).await?;
    unpromised(patched.status().is(one_of([200, 500])))?;

    webhook.restart().await?;
    cx.get(&stored).await?.expect_ok()?.expect(managers, including("author"))
}
