//! A field selector works on the name and the namespace of any custom resource, and from 1.31 on
//! the fields that its CRD lists in `selectableFields`.

use super::by_release;
use super::tables::*;
use crate::prelude::*;

const SINCE: &[&str] = &[">=1.31"];
const SELECTABLE: &str = "/versions/0/selectableFields";

pub fn checks() -> Vec<Check> {
    let declared = [
        check!(list_filters_by_each_type).documented(sources::CRD_SELECTABLE_PATH),
        check!(terms_combine_and_negate).documented(sources::CRD_SELECTABLE_FIELDS),
        check!(watch_follows_an_object_in_and_out).observed(),
        check!(delete_collection_spares_the_rest).observed(),
        check!(absent_field_is_empty).documented(sources::CRD_SELECTABLE_PATH),
    ];
    let declared = declared.map(|it| it.releases(SINCE));
    let others = [
        check!(name_and_namespace_need_no_declaring).documented(sources::CRD_FIELD_SELECTORS),
        check!(undeclared_field_is_refused).observed(),
        check!(declaration_works_if_it_is_kept).observed(),
    ];
    let rows = misdeclared().map(|row| row.releases(SINCE));
    [all_need([Crds], declared.into_iter().chain(others)), flaws("selectors", &rows)].concat()
}

fn declaring(paths: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    paths.into_iter().map(|path| json!({"jsonPath": path.into()})).collect()
}

fn misdeclared() -> [Flaw; 2] {
    let with_fields = |count| {
        let names = (0..count).map(|n| format!("f{n}"));
        let version = CrdVersion::new("v1", names.clone().map(|name| (name, string())).collect())
            .with("/selectableFields", declaring(names.map(|name| format!(".spec.{name}"))));
        Crd::stored_as(version).versions()
    };
    [
        Flaw::at(
            SELECTABLE,
            "path-names-a-scalar-of-the-schema",
            "A selectable field is a string, an integer or a boolean, outside `metadata`.",
        )
        .allows(declaring([".spec.size"]))
        .forbids(declaring([".spec"]))
        .forbids(declaring([".metadata.name"]))
        .upstream_forbids(declaring([".spec.weight"]))
        .documented(sources::CRD_SELECTABLE_PATH),
        Flaw::at(
            "/versions",
            "at-most-eight",
            "A version may have eight selectable fields, and no more.",
        )
        .allows(with_fields(8))
        .forbids(with_fields(9))
        .documented(sources::CRD_VERSION_ENTRY),
    ]
}

fn selectable() -> Crd {
    let spec = json!({"color": string(), "size": integer(), "on": boolean(), "note": string()});
    let paths = declaring([".spec.color", ".spec.size", ".spec.on"]);
    Crd::stored_as(CrdVersion::new("v1", spec).with("/selectableFields", paths))
}

/// `a` is red, 1 and on; `b` is red, 2 and off; `c` is blue, 2 and off.
async fn three_widgets(cx: &Context) -> Verdict<Resource> {
    let widgets = cx.define_shared(selectable()).await?;
    for (name, color, size) in [("a", "red", 1), ("b", "red", 2), ("c", "blue", 2)] {
        let spec = json!({"color": color, "size": size, "on": size == 1});
        cx.given(widgets.manifest(name).with("/spec", spec)).await?;
    }
    Ok(widgets)
}

async fn expect_selected(
    cx: &Context,
    widgets: &Resource,
    selector: &str,
    names: &[&str],
) -> Verdict {
    let list = cx.list(widgets).query("fieldSelector", selector).await?.expect_body()?;
    list.expect("/items/*/metadata/name", any_order(names))
}

/// A list can be filtered by the value of a field that its CRD declares as selectable.
///
/// Here those are a string, an integer and a boolean.
async fn list_filters_by_each_type(cx: Context) -> Verdict {
    let widgets = three_widgets(&cx).await?;

    expect_selected(&cx, &widgets, "spec.color=red", &["a", "b"]).await?;
    expect_selected(&cx, &widgets, "spec.size=2", &["b", "c"]).await?;
    expect_selected(&cx, &widgets, "spec.on=true", &["a"]).await?;
    expect_selected(&cx, &widgets, "spec.color=re", &[]).await
}

/// A selector can name two declared fields, and then selects the objects that match both.
async fn terms_combine_and_negate(cx: Context) -> Verdict {
    let widgets = three_widgets(&cx).await?;
    // The source's fields are both strings.
    let by_size = expect_selected(&cx, &widgets, "spec.size=2", &["b", "c"]);
    cx.set_up("select by the integer alone", by_size).await?;

    expect_selected(&cx, &widgets, "spec.color=red,spec.size=2", &["b"]).await?;
    // The operators are another page's.
    unpromised(expect_selected(&cx, &widgets, "spec.color!=red", &["c"]).await)?;
    unpromised(expect_selected(&cx, &widgets, "spec.size=2,metadata.name!=b", &["c"]).await)
}

/// A declared field that an object lacks is selected as an empty string, not as 0 or false.
async fn absent_field_is_empty(cx: Context) -> Verdict {
    let widgets = cx.define_shared(selectable()).await?;
    cx.given(widgets.manifest("bare")).await?;
    cx.given(widgets.manifest("zero").with("/spec/size", 0)).await?;

    expect_selected(&cx, &widgets, "spec.size=", &["bare"]).await?;
    expect_selected(&cx, &widgets, "spec.size=0", &["zero"]).await
}

/// A watch reports an object as added when its field comes to match, and as deleted when it stops.
async fn watch_follows_an_object_in_and_out(cx: Context) -> Verdict {
    let widgets = cx.define_shared(selectable()).await?;
    let widget = cx.given(widgets.manifest("a").with("/spec/color", "blue")).await?;
    let watch = cx.watch(&widgets).query("fieldSelector", "spec.color=red");
    let watch = watch.version(widget.version()).await?.expect_open()?;

    cx.given_change(&widget, "/spec/size", 1).await?;
    let red = cx.given_change(&widget, "/spec/color", "red").await?;
    cx.given_change(&widget, "/spec/color", "green").await?;

    watch.expect("ADDED", &red).await?;
    watch.expect_named("DELETED", "a").await.map(drop)
}

/// A delete of the collection with a selector on a declared field deletes only what matches.
async fn delete_collection_spares_the_rest(cx: Context) -> Verdict {
    let widgets = three_widgets(&cx).await?;

    cx.delete_collection(&widgets)
        .query("fieldSelector", "spec.color=red")
        .await?
        .status()
        .is(200)?;

    cx.list(&widgets).await?.expect_body()?.expect("/items/*/metadata/name", ["c"])
}

/// Any custom resource can be selected by `metadata.name` and `metadata.namespace`.
async fn name_and_namespace_need_no_declaring(cx: Context) -> Verdict {
    let widgets = cx.define_shared(Crd::sized()).await?;
    cx.given(widgets.manifest("a")).await?;
    cx.given(widgets.manifest("b")).await?;
    let namespace = |operator| format!("metadata.namespace{operator}{}", cx.namespace());

    expect_selected(&cx, &widgets, "metadata.name=b", &["b"]).await?;
    expect_selected(&cx, &widgets, &namespace("="), &["a", "b"]).await?;
    expect_selected(&cx, &widgets, "metadata.namespace=no-such", &[]).await?;
    unpromised(expect_selected(&cx, &widgets, &namespace("!="), &[]).await)
}

/// A selector on a field that the schema has but the CRD does not declare is refused with 400.
async fn undeclared_field_is_refused(cx: Context) -> Verdict {
    let widgets = cx.define_shared(selectable()).await?;
    cx.list(&widgets).only("a").await?.status().is(200)?;

    let list = cx.list(&widgets).query("fieldSelector", "spec.note=x").await?;
    list.expect_error(400, "BadRequest")?;

    let watch = cx.watch(&widgets).query("fieldSelector", "spec.note=x").await?;
    watch.expect_error(400, "BadRequest")
}

/// Up to 1.30, a CRD loses its `selectableFields` and the selector is refused. From 1.31 they are
/// kept, and it is accepted.
async fn declaration_works_if_it_is_kept(cx: Context) -> Verdict {
    let widgets = cx.define_shared(selectable()).await?;
    let reply = cx.post(cx.crd_manifest(&selectable()).0).dry_run().await?;
    let kept = reply.expect_created()?.derive("whether `selectableFields` is kept", |crd| {
        crd.pointer(&format!("/spec{SELECTABLE}")).is_some_and(Value::is_array)
    });
    let is_kept = *kept.json() == true;
    cx.observe("selectable-fields-are-kept", "Are a CRD's `selectableFields` kept?", is_kept);
    kept.is(by_release(&cx, 31, json!(false), json!(true)))?;

    let list = cx.list(&widgets).query("fieldSelector", "spec.color=red").await?;

    list.status().is(if is_kept { 200 } else { 400 })
}
