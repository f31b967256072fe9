//! There are many ways to ask for one stream, and each client has its own. A proxy that knows a
//! watch only by one of them buffers the others, or treats them as lists.
//!
//! Each check here reads an event before it makes the next write, so none can wait in a buffer.

use super::expect_removal;
use crate::prelude::*;

/// Turns a plain watch on ConfigMaps into another form of it.
type Form = for<'a> fn(&'a Context) -> Call<'a, WatchReply>;

pub fn checks() -> Vec<Check> {
    let form = |rule, statement, form: Form| check!(gives_whole_objects, form).row(rule, statement);
    vec![
        form("watch-set-to-one", "`watch=1` asks for a watch.", |cx| plain(cx).spelled("1"))
            .documented(sources::CHANGE_DETECTION),
        form(
            "watch-set-to-capital-true",
            "`watch=True`, as Python spells it, asks for a watch.",
            |cx| plain(cx).spelled("True"),
        )
        .observed(),
        form("old-path", "The deprecated `/watch/` path gives the same events.", |cx| {
            plain(cx).by_old_path(None)
        })
        .observed(),
        check!(all_namespaces).documented(sources::CHANGE_DETECTION),
        check!(one_name).documented(sources::CHANGE_DETECTION),
        form("gzip-accepted", "A client that accepts gzip gets the same events.", |cx| {
            plain(cx).header("accept-encoding", "gzip")
        })
        .documented(sources::CHANGE_DETECTION),
        form("any-media-type", "A client that accepts anything gets JSON.", |cx| {
            plain(cx).accept("*/*")
        })
        .observed(),
        form("pretty-asked-for", "`pretty=true` leaves each event on one line.", |cx| {
            plain(cx).query("pretty", true)
        })
        .observed(),
        check!(old_path_of_an_object_watches_only_that).observed(),
        // From 1.27 no event came on this path, until kubernetes/kubernetes#125145 mended it.
        check!(old_path_of_a_namespace_watches_the_namespace)
            .observed()
            .releases(&[">=1.29.8, <1.30", ">=1.30.4"]),
        check!(table).observed().generic(),
        check!(table_has_columns_only_at_first).observed(),
        check!(metadata_only).observed().generic(),
        check!(protobuf).observed(),
    ]
}

fn plain(cx: &Context) -> Call<'_, WatchReply> {
    cx.watch(&CONFIG_MAPS)
}

/// A watch in this form gives an ADDED, a MODIFIED and a DELETED like any other.
async fn gives_whole_objects(cx: Context, form: Form) -> Verdict {
    let manifest = cx.findable(config_map("a"));
    let object = cx.given(&manifest).await?;
    let watch = form(&cx).version(object.version()).await?.expect_open()?;

    watch.expect("MODIFIED", &cx.given_change(&object, "/data/k", "2").await?).await?;
    cx.given_deleted(&object).await?;
    // The section names no type for this event.
    unpromised(expect_removal(&watch, &object).await.map(drop))?;
    watch.expect("ADDED", &cx.given(&manifest).await?).await
}

/// A watch across namespaces gives the same events.
async fn all_namespaces(cx: Context) -> Verdict {
    let list = async { cx.list_everywhere(&CONFIG_MAPS).await?.expect_body()?.expect_names(&[]) };
    cx.set_up("list across namespaces", list).await?;

    gives_whole_objects(cx, |cx| cx.watch_everywhere(&CONFIG_MAPS)).await
}

/// A watch of one name goes on after that object is deleted.
async fn one_name(cx: Context) -> Verdict {
    let by_name = async { plain(&cx).only("a").await?.status().is(200) };
    cx.set_up("watch by name", by_name).await?;

    gives_whole_objects(cx, |cx| plain(cx).only("a")).await
}

/// With a name after it, the deprecated `/watch/` path gives the events of that object alone.
async fn old_path_of_an_object_watches_only_that(cx: Context) -> Verdict {
    let object = cx.given(LEASES.manifest("a")).await?;
    cx.given(LEASES.manifest("ab")).await?;

    let watch = cx.watch(&LEASES).by_old_path(Some("a")).await?.expect_open()?;

    watch.expect("ADDED", &object).await?;
    watch.expect("MODIFIED", &cx.given_change(&object, MARK, "2").await?).await
}

/// `/watch/namespaces/NAME` gives the events of that Namespace, though it reads like a scope.
async fn old_path_of_a_namespace_watches_the_namespace(cx: Context) -> Verdict {
    let other = cx.given(NAMESPACES.manifest(&cx.unique("other"))).await?;
    let watch = cx.watch(&NAMESPACES).by_old_path(Some(&other.address.name));
    let watch = watch.version(other.version()).await?.expect_open()?;

    cx.given_change(&other, MARK, "2").await?;

    watch.expect_named("MODIFIED", &other.address.name).await?.expect("/object/kind", "Namespace")
}

/// Expects a change, a delete and a create to arrive, with the object's metadata under `holder`.
/// Returns the first event.
async fn expect_metadata_at(cx: &Context, media_type: &str, holder: &str) -> Verdict<Seen> {
    let kind = cx.kind().await?;
    let object = kind.given_to_delete("a").await?;
    let watch =
        cx.watch(&kind).accept(media_type).version(object.version()).await?.expect_open()?;
    let (name, metadata) = (&object.address.name, format!("{holder}/metadata"));

    let changed = cx.given_change(&object, MARK, "2").await?;
    let first = watch.expect_named("MODIFIED", name).await?;
    first.expect(&metadata, changed.at("/metadata"))?;

    cx.given_deleted(&object).await?;
    expect_removal(&watch, &object).await?;

    let created = cx.given(kind.sample("a")).await?;
    watch.expect_named("ADDED", name).await?.expect(&metadata, created.at("/metadata"))?;
    Ok(first)
}

/// A watch that asks for Tables gets the same events, each as a Table of one row.
async fn table(cx: Context) -> Verdict {
    let event = expect_metadata_at(&cx, &json_as("Table"), "/object/rows/0/object").await?;

    event.expect("/object/kind", "Table")?;
    event.count("/object/rows").is(1)?;
    let version = event.at("/object/rows/0/object/metadata/resourceVersion");
    event.expect("/object/metadata/resourceVersion", version)
}

/// Only the first Table of a watch defines the columns. Later ones have just their cells.
async fn table_has_columns_only_at_first(cx: Context) -> Verdict {
    let watch = plain(&cx).accept(&json_as("Table")).await?.expect_open()?;

    let object = cx.given(config_map("a")).await?;
    let first = watch.expect_named("ADDED", "a").await?;
    first.expect("/object/columnDefinitions/*/name", ["Name", "Data", "Age"])?;

    cx.given_change(&object, "/data/more", "2").await?;
    let second = watch.expect_named("MODIFIED", "a").await?;
    second.expect("/object/rows/0/cells/1", 2)?;
    second.expect("/object/columnDefinitions", Value::Null)
}

/// A metadata-only watch gets the same events, each with nothing but the object's metadata.
async fn metadata_only(cx: Context) -> Verdict {
    let event = expect_metadata_at(&cx, &json_as("PartialObjectMetadata"), "/object").await?;

    let rest = |event: &Value| event["object"].clone().with("/metadata", "…");
    let bare =
        json!({"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": "…"});
    event.derive("its object", rest).is(bare)
}

/// A watch that asks for protobuf, as controllers do, gets the same events in frames.
async fn protobuf(cx: Context) -> Verdict {
    const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
    let object = cx.given(config_map("a")).await?;
    let reply = plain(&cx).accept(PROTOBUF).version(object.version()).await?;
    reply.header("content-type").is([format!("{PROTOBUF};stream=watch")])?;
    let watch = reply.expect_open()?;

    let changed = cx.given_change(&object, "/data/k", "2").await?;
    let event = watch.expect_named("MODIFIED", "a").await?;
    event.expect("/object/data/k", "2")?;
    event.expect("/object/metadata/resourceVersion", changed.version())?;

    cx.given_deleted(&object).await?;
    expect_removal(&watch, &object).await.map(drop)
}
