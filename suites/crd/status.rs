//! With the status subresource, users write `spec` through one URL and controllers write `status`
//! through another, and neither can overwrite the other's half.

use super::tables::*;
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    let checks = [
        check!(create_ignores_status),
        check!(main_resource_ignores_status),
        check!(subresource_ignores_all_but_status),
        check!(subresource_validates_only_status),
        check!(generation_follows_spec),
        check!(generation_follows_other_fields_too),
    ];
    let checks = checks.map(|check| check.documented(sources::CRD_STATUS));
    let without =
        check!(is_an_ordinary_field_without_the_subresource).documented(sources::CRD_VERSION_ENTRY);
    let checks = all_need([Crds], checks.into_iter().chain([without]));

    let junctor = json!([{"required": ["spec"]}]);
    let version = CrdVersion::new("v1", json!({})).with_schema("/anyOf", junctor);
    let root = Flaw::at(
        "/versions",
        "subresource-restricts-the-root",
        "With the status subresource, the root of the schema may not have a junctor such as `anyOf`.",
    )
    .allows(Crd::widgets().versions())
    .forbids(Crd::stored_as(version.with("/subresources/status", json!({}))).versions());
    [checks, flaws("status", &[root.documented(sources::CRD_STATUS)])].concat()
}

/// A Widget of size 1, whose CRD has the status subresource.
async fn widget(cx: &Context) -> Verdict<Manifest> {
    Ok(cx.define_shared(Crd::widgets()).await?.manifest("a").with("/spec/size", 1))
}

/// Widgets with a `data` beside their `spec` and `status`. Only `v1` has the status subresource.
async fn roomy_widgets(cx: &Context) -> Verdict<Resource> {
    let version = |name| {
        CrdVersion::new(name, json!({}))
            .with_schema("/properties/data", string())
            .with_schema("/properties/status", object(json!({"phase": string()})))
    };
    let v1 = version("v1").with("/subresources/status", json!({}));
    cx.define_shared(Crd::stored_as(v1).also_served_as(version("v2"))).await
}

/// The `generation` after the next change to a new Widget. The source does not say where it starts.
fn next_generation(new: &Object) -> Verdict<i64> {
    unpromised(new.expect("/metadata/generation", 1))?;
    Ok(new.at("/metadata/generation").as_i64().unwrap_or_default() + 1)
}

/// With the status subresource, a create drops the `status` that it is sent.
async fn create_ignores_status(cx: Context) -> Verdict {
    let created =
        cx.post(widget(&cx).await?.with("/status/phase", "Ready")).await?.expect_created()?;

    created.expect("/spec/size", 1)?;
    created.expect("/status/phase", absent())?;
    unpromised(created.expect("/status", absent()))
}

/// With the status subresource, an update or a patch of the main resource changes `spec` and leaves
/// `status` as it was.
async fn main_resource_ignores_status(cx: Context) -> Verdict {
    let new = cx.given(widget(&cx).await?).await?;
    let widget = cx.given_change(&new, MARK, "x").await?;
    let ready =
        cx.put(widget.with("/status/phase", "Ready")).subresource("status").await?.expect_ok()?;

    let updated =
        cx.put(ready.with("/spec/size", 2).with("/status/phase", "Failed")).await?.expect_ok()?;
    updated.is(including(json!({"spec": {"size": 2}, "status": {"phase": "Ready"}})))?;

    let both = json!({"spec": {"size": 3}, "status": {"phase": "Failed"}});
    let patched = cx.merge_patch(&widget, both).await?.expect_ok()?;
    patched.is(including(json!({"spec": {"size": 3}, "status": {"phase": "Ready"}})))
}

/// An update of `/status` changes `status` and leaves `spec` and the labels as they were.
async fn subresource_ignores_all_but_status(cx: Context) -> Verdict {
    let widget = cx.given(widget(&cx).await?).await?;
    let everything = widget
        .with("/status/phase", "Ready")
        .with("/spec/size", 2)
        .with("/metadata/labels/new", "x");

    let updated = cx.put(everything).subresource("status").await?.expect_ok()?;

    updated.is(including(json!({"spec": {"size": 1}, "status": {"phase": "Ready"}})))?;
    updated.expect("/metadata/labels/new", absent())?;
    cx.get(&widget).await?.expect_object(&updated)
}

/// With the status subresource, `generation` goes up with each change to `spec`, and not with one
/// to `status` or the metadata.
async fn generation_follows_spec(cx: Context) -> Verdict {
    let widget = cx.given(widget(&cx).await?).await?;
    let next = next_generation(&widget)?;

    let resized = cx.put(widget.with("/spec/size", 2)).await?.expect_ok()?;
    resized.expect("/metadata/generation", next)?;

    let report = cx.put(resized.with("/status/phase", "Ready")).subresource("status");
    let reported = report.await?.expect_ok()?;
    reported
        .is(including(json!({"metadata": {"generation": next}, "status": {"phase": "Ready"}})))?;

    let labelled = cx.put(reported.with("/metadata/labels/new", "x")).await?.expect_ok()?;
    labelled.expect("/metadata", including(json!({"generation": next, "labels": {"new": "x"}})))
}

/// An update of `/status` is refused for a fault in `status`, and not for one in `spec`.
async fn subresource_validates_only_status(cx: Context) -> Verdict {
    let widget = cx.given(widget(&cx).await?).await?;

    let bad_status = cx.put(widget.with("/status/phase", 7)).subresource("status").await?;
    bad_status.expect_error(422, "Invalid")?;
    let question = "Which field is named when the `status.phase` of a custom resource is refused?";
    cx.observe("field-of-a-status-fault", question, bad_status.at("/details/causes/0/field"));
    cx.get(&widget).await?.expect_object(&widget)?;

    let bad_spec = widget.with("/status/phase", "Ready").with("/spec/size", "large");
    let updated = cx.put(bad_spec).subresource("status").await?.expect_ok()?;
    updated.is(including(json!({"spec": {"size": 1}, "status": {"phase": "Ready"}})))
}

/// With the status subresource, `generation` goes up with a change to any field but `metadata` and
/// `status`, not only `spec`.
async fn generation_follows_other_fields_too(cx: Context) -> Verdict {
    let widget = cx.given(roomy_widgets(&cx).await?.manifest("a").with("/data", "1")).await?;
    let next = next_generation(&widget)?;

    cx.put(widget.with("/data", "2")).await?.expect_ok()?.expect("/metadata/generation", next)
}

/// `/status` is found in a version that has the subresource, and not in one that lacks it.
///
/// There, upstream lets the main resource write `status`.
async fn is_an_ordinary_field_without_the_subresource(cx: Context) -> Verdict {
    let widget = roomy_widgets(&cx).await?.at("v2").manifest("a").with("/status/phase", "New");
    let created = cx.given(widget).await?;

    cx.get(created.through("v1")).subresource("status").await?.expect_ok()?;
    cx.get(&created).subresource("status").await?.status().is(404)?;

    unpromised(created.expect("/status/phase", "New"))?;
    let updated = cx.put(created.with("/status/phase", "Ready")).await?;
    unpromised(updated.expect("/status/phase", "Ready"))?;
    unpromised(updated.expect("/metadata/generation", 2))
}
