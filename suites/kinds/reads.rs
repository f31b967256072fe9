//! What a client can ask of any kind, be it built in, custom or aggregated.
//!
//! Each request selects objects that do not exist, so that nobody else's are read.

use std::sync::Arc;

use tokio::sync::Mutex;

use crate::prelude::*;

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const JSON: &str = "application/json";

pub fn checks() -> Vec<Check> {
    vec![
        check!(label_that_nothing_has_selects_nothing).documented(sources::LABEL_FILTERING),
        check!(name_that_nothing_has_selects_nothing).documented(sources::SUPPORTED_FIELDS),
        check!(missing_object_is_not_found).documented(sources::ERROR_CODES),
        check!(missing_component_status_is_not_found).documented(sources::ERROR_CODES),
        check!(watch_opens_at_the_version_of_a_list).documented(sources::CHANGE_DETECTION),
        check!(protobuf_falls_back_to_json).documented(sources::PROTOBUF_COMPATIBILITY),
        check!(metadata_falls_back_to_whole_objects).documented(sources::METADATA_ONLY),
        check!(table_falls_back_to_a_list).documented(sources::TABLES),
        check!(openapi_describes_the_collection).observed(),
    ]
}

/// A list of no objects. The limit keeps it short on a server that ignores the selector.
pub fn list_nothing<'a>(cx: &'a Context, kind: &Resource) -> Call<'a> {
    let list = cx.list(kind).labelled(&format!("absent={}", cx.unique("a")));
    // Under `--namespace`, Events cannot be paged through.
    if kind.kind == EVENTS.kind { list } else { list.limit(1) }
}

/// Go writes an empty list as `null` at times.
fn expect_none(body: &Seen, field: &str) -> Verdict {
    body.derive(&format!("the number of {field}"), |it| it[field].as_array().map_or(0, Vec::len))
        .is(0)
}

/// The media type that asks for another representation than the kind's own.
fn converted(media_type: &str, kind: &str) -> String {
    format!("{media_type};as={kind};g=meta.k8s.io;v=v1")
}

/// Every kind that can be listed takes a label selector, and gives an empty list if nothing matches.
///
/// Upstream's list is of the version that was asked for.
async fn label_that_nothing_has_selects_nothing(cx: Context) -> Verdict {
    cx.on_each(cx.listed_kinds(&["list"]).await?, |cx, kind| async move {
        let list = list_nothing(&cx, &kind).await?.expect_body()?;
        expect_none(&list, "items")?;
        unpromised(list.expect("/apiVersion", kind.api_version()))
    })
    .await
}

/// Every kind that can be listed can be selected by `metadata.name`, also in pages, as kubectl asks.
async fn name_that_nothing_has_selects_nothing(cx: Context) -> Verdict {
    cx.on_each(cx.listed_kinds(&["list"]).await?, |cx, kind| async move {
        let list = cx.list(&kind).only(&cx.unique("absent")).limit(500).await?.expect_body()?;
        expect_none(&list, "items")
    })
    .await
}

/// For every kind, the get of a name that no object has fails with 404.
///
/// An aggregated API may have a form of its own for names, and refuse this one with 400.
async fn missing_object_is_not_found(cx: Context) -> Verdict {
    let mut kinds = cx.listed_kinds(&["get", "list"]).await?;
    kinds.retain(|kind| !is_component_status(kind));
    cx.on_each(kinds, expect_not_found).await
}

/// The get of a ComponentStatus that does not exist fails with 404.
///
/// It has a check of its own, so that upstream's bug there excuses no other kind.
async fn missing_component_status_is_not_found(cx: Context) -> Verdict {
    let mut kinds = cx.listed_kinds(&["get"]).await?;
    kinds.retain(is_component_status);
    cx.on_each(kinds, expect_not_found).await
}

fn is_component_status(kind: &ListedKind) -> bool {
    kind.group.is_empty() && kind.plural == "componentstatuses"
}

async fn expect_not_found(cx: Context, kind: ListedKind) -> Verdict {
    let reply = cx.get(kind.named(&cx.unique("absent"))).await?;
    if reply.code() == 400 && !kind.is_built_in() {
        return Err(Stop::NotApplicable("It refuses the name that was asked for."));
    }
    reply.expect_error(404, "NotFound")
}

/// For every kind that can be watched, a list has a `resourceVersion` from which a watch opens.
async fn watch_opens_at_the_version_of_a_list(cx: Context) -> Verdict {
    cx.on_each(cx.listed_kinds(&["list", "watch"]).await?, |cx, kind| async move {
        let list = list_nothing(&cx, &kind).await?.expect_body()?;
        // Some aggregated APIs are views of other objects, and keep no versions.
        if kind.is_built_in() {
            list.expect("/metadata/resourceVersion", present())?;
        }
        cx.watch(&kind).version(list.version()).await?.expect_open().map(drop)
    })
    .await
}

/// A client that accepts Protobuf and then JSON can list every kind.
///
/// Upstream answers in Protobuf for each built-in one.
async fn protobuf_falls_back_to_json(cx: Context) -> Verdict {
    cx.on_each(cx.listed_kinds(&["list"]).await?, |cx, kind| async move {
        let reply = list_nothing(&cx, &kind).accept(&format!("{PROTOBUF},{JSON}")).await?;
        reply.status().is(200)?;
        match kind.is_built_in() {
            true => unpromised(reply.media_type().is(PROTOBUF)),
            false => reply.media_type().is(one_of([PROTOBUF, JSON])),
        }
    })
    .await
}

/// A client that accepts metadata alone, and then whole objects, can list every kind.
///
/// That is how the garbage collector and the namespace controller list. Upstream gives metadata for
/// each built-in kind.
async fn metadata_falls_back_to_whole_objects(cx: Context) -> Verdict {
    const METADATA: &str = "PartialObjectMetadataList";
    cx.on_each(cx.listed_kinds(&["list"]).await?, |cx, kind| async move {
        let accepted = [converted(PROTOBUF, METADATA), converted(JSON, METADATA), JSON.to_owned()];
        let list = list_nothing(&cx, &kind).accept(&accepted.join(",")).await?.expect_body()?;
        if kind.is_built_in() { unpromised(list.expect("/kind", METADATA)) } else { Ok(()) }
    })
    .await
}

/// A client that accepts a Table and then a plain list, as kubectl does, can list every kind.
///
/// Upstream gives a Table for each built-in one.
async fn table_falls_back_to_a_list(cx: Context) -> Verdict {
    cx.on_each(cx.listed_kinds(&["list"]).await?, |cx, kind| async move {
        let accepted = format!("{},{JSON}", converted(JSON, "Table"));
        let table = list_nothing(&cx, &kind).accept(&accepted).await?.expect_body()?;
        if kind.is_built_in() { unpromised(table.expect("/kind", "Table")) } else { Ok(()) }
    })
    .await
}

/// For every kind that can be listed, the OpenAPI v3 document of its version has the path of its
/// collection, and says which kind is there. `kubectl explain` finds a schema in that way.
///
/// An aggregated API need not publish a document.
async fn openapi_describes_the_collection(cx: Context) -> Verdict {
    // The documents are large, and kinds come group by group.
    let latest = Arc::new(Mutex::new(None::<(String, Seen)>));
    cx.on_each(cx.listed_kinds(&["list"]).await?, |cx, kind| {
        let latest = Arc::clone(&latest);
        async move {
            cx.relies_on(&kind)?;
            let mut latest = latest.lock().await;
            let document = match latest.take().filter(|(of, _)| *of == kind.api_version()) {
                Some((_, document)) => document,
                None => openapi_of(&cx, &kind).await?,
            };
            let (_, document) = latest.insert((kind.api_version(), document));
            let collection = kind.path("{namespace}").join("~1");
            document.expect(
                &format!("/paths/~1{collection}/get/x-kubernetes-group-version-kind/kind"),
                &kind.kind,
            )
        }
    })
    .await
}

async fn openapi_of(cx: &Context, kind: &ListedKind) -> Verdict<Seen> {
    let root = if kind.group.is_empty() { "api" } else { "apis" };
    let reply = cx.get_path(&format!("/openapi/v3/{root}/{}", kind.api_version())).await?;
    if reply.code() == 404 && !kind.is_built_in() {
        return Err(Stop::NotApplicable("Its API publishes no document."));
    }
    reply.expect_body()
}
