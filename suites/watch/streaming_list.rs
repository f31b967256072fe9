//! With `sendInitialEvents`, one watch does the work of a list and a watch. A marked bookmark tells
//! the client where the list ends.

use super::{expect_nothing_more, measured_release};
use crate::prelude::*;
use crate::releases::by_release;

/// The `WatchList` feature gate went on by default in 1.32, off in 1.33, and on again in 1.34.
pub const ON_BY_DEFAULT: &[&str] = &["1.32", ">=1.34"];

/// Whether the server's release is one of those, if that is known.
pub fn is_on_by_default(cx: &Context) -> Option<bool> {
    measured_release(cx).map(|minor| matches!(minor, 32 | 34))
}

/// The annotation of the bookmark that ends the initial events.
pub const END_MARKER: &str = "k8s.io/initial-events-end";

pub fn checks() -> Vec<Check> {
    let documented = |draft: Draft| draft.documented(sources::LIST_OPTIONS);
    let where_served = |draft| documented(draft).releases(ON_BY_DEFAULT);
    vec![
        documented(check!(is_refused_or_ends_its_initial_events)),
        documented(check!(every_resource_refuses_or_ends_it)).keeps_its_namespace(),
        where_served(check!(initial_events_end_with_a_marked_bookmark)).generic(),
        where_served(check!(bookmark_has_the_version_of_the_state)),
        where_served(check!(reader_with_few_rights_gets_the_bookmark)),
        check!(metadata_only_keeps_the_bookmark).observed().releases(ON_BY_DEFAULT),
        check!(table_is_refused_or_keeps_the_bookmark).observed().releases(ON_BY_DEFAULT),
        check!(is_compressed_on_request).observed().needs([Crds]).releases(ON_BY_DEFAULT),
        where_served(check!(needs_not_older_than)),
    ]
}

/// Makes a watch a streaming list.
pub fn streaming(watch: Call<'_, WatchReply>) -> Call<'_, WatchReply> {
    let watch = watch.query("sendInitialEvents", true).with_bookmarks();
    watch.query("resourceVersionMatch", "NotOlderThan")
}

/// Expects the bookmark that ends the initial events, and returns it.
pub async fn expect_the_end_marker(watch: &Watch) -> Verdict<Seen> {
    expect_the_end_marker_at(watch, "/object").await
}

async fn expect_the_end_marker_at(watch: &Watch, object: &str) -> Verdict<Seen> {
    let end = watch.expect_bookmark().await?;
    end.expect(&format!("{object}{}", annotation(END_MARKER)), "true")?;
    Ok(end)
}

/// A server either refuses a streaming list outright, or marks the end of its initial events.
///
/// After a refusal, an informer falls back on a plain list. Without the marker, it waits for ever.
async fn is_refused_or_ends_its_initial_events(cx: Context) -> Verdict {
    let reply = streaming(cx.watch(&CONFIG_MAPS)).await?;

    let question =
        "What is the status of a streaming list, which is a watch with `sendInitialEvents=true`?";
    cx.observe("streaming-list", question, reply.code());
    if let Some(is_on) = is_on_by_default(&cx) {
        unpromised(reply.status().is(if is_on { 200 } else { 422 }))?;
    }
    if matches!(reply.code(), 400 | 422) {
        let plain = async { cx.watch(&CONFIG_MAPS).await?.status().is(200) };
        cx.set_up("open a plain watch", plain).await?;
        return unpromised(reply.expect("/details/causes/*/field", including("sendInitialEvents")));
    }
    let end = expect_the_end_marker(&reply.expect_open()?).await?;
    let blueprint =
        end.at(&format!("/object{}", annotation("kubernetes.io/initial-events-list-blueprint")));
    let question =
        "Does the bookmark that ends a streaming list carry a list blueprint annotation?";
    cx.observe("end-has-blueprint", question, !blueprint.is_null());
    Ok(())
}

/// Every resource that discovery says can be watched refuses a streaming list, or marks its end.
///
/// An aggregated API that ignores the option hangs each controller that watches all resources.
async fn every_resource_refuses_or_ends_it(cx: Context) -> Verdict {
    let paths = cx.set_up("discover what can be watched", watchable_paths(&cx)).await?;

    for path in &paths {
        let has_our_namespace = path.ends_with("/namespaces");
        // From version 0, the state may be older than that namespace.
        let version =
            if has_our_namespace { version_of_the_namespace(&cx).await? } else { "0".into() };
        // A cache that nobody has read yet answers 429 at first.
        let ask = || async {
            let reply = streaming(cx.watch_path(path).version(&version)).await?;
            match reply.code() {
                400 | 422 => unpromised(reply.expect("/kind", "Status")).map(|()| None),
                _ => reply.expect_open().map(Some),
            }
        };
        if let Some(watch) = cx.eventually(ask).await? {
            if has_our_namespace {
                watch.expect_named("ADDED", cx.namespace()).await?;
            }
            expect_the_end_marker(&watch).await?;
        }
    }
    Ok(())
}

async fn version_of_the_namespace(cx: &Context) -> Verdict<String> {
    let read = async { cx.get(NAMESPACES.named(cx.namespace())).await?.expect_ok() };
    Ok(cx.set_up("read the namespace", read).await?.version())
}

/// The collections that can be watched, but for those that checks define and remove.
async fn watchable_paths(cx: &Context) -> Verdict<Vec<String>> {
    cx.relies_on(&NAMESPACES)?;
    let groups = cx.get_path("/apis").await?.expect_body()?;
    let versions = groups.at("/groups/*/preferredVersion/groupVersion");
    let versions = versions.as_array().into_iter().flatten().filter_map(Value::as_str);
    let others =
        versions.filter(|it| !it.contains("kubesem.test/")).map(|it| format!("/apis/{it}"));

    let mut paths = Vec::new();
    for root in ["/api/v1".to_owned()].into_iter().chain(others.collect::<Vec<_>>()) {
        // A group that cannot be read has no resources here. That is for `discovery` to judge.
        let resources = cx.get_path(&root).await?.at("/resources");
        for resource in resources.as_array().into_iter().flatten() {
            let name = resource["name"].as_str().unwrap_or_default();
            let verbs = resource["verbs"].as_array();
            if !name.contains('/') && verbs.is_some_and(|verbs| verbs.contains(&json!("watch"))) {
                paths.push(format!("{root}/{name}"));
            }
        }
    }
    groups.derive("the number of such resources", |_| paths.len()).is(at_least(1))?;
    Ok(paths)
}

/// A streaming list sends an ADDED for each object as it now is, then an annotated BOOKMARK, then
/// changes.
async fn initial_events_end_with_a_marked_bookmark(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    cx.given_deleted(&kind.given("deleted").await?).await?;
    let live = cx.given_change(&kind.given("live").await?, MARK, "2").await?;

    let watch = streaming(cx.watch(&kind)).await?.expect_open()?;

    watch.expect("ADDED", &live).await?;
    unpromised(expect_the_end_marker(&watch).await?.expect("/object/kind", &kind.kind))?;
    expect_nothing_more(&cx, &watch.ignoring_bookmarks(), kind.sample("marker")).await
}

/// The bookmark has the version that the initial events add up to, so a watch can resume from it.
async fn bookmark_has_the_version_of_the_state(cx: Context) -> Verdict {
    let a = cx.given(config_map("a")).await?;
    cx.given(config_map("b")).await?;
    cx.given_deleted(&cx.given(config_map("c")).await?).await?;

    let watch = streaming(cx.watch(&CONFIG_MAPS).version("")).await?.expect_open()?;
    watch.next_headlines(2).await.is(any_order(["ADDED a", "ADDED b"]))?;
    let end = expect_the_end_marker(&watch).await?;

    let changed = cx.given_change(&a, "/data/k", "2").await?;
    let resumed = cx.watch(&CONFIG_MAPS).version(end.version()).await?.expect_open()?;
    resumed.expect("MODIFIED", &changed).await
}

/// A user who may watch just one name gets that object, and the bookmark too.
///
/// A proxy that filters events by name must let the bookmark through, though it has none.
async fn reader_with_few_rights_gets_the_bookmark(cx: Context) -> Verdict {
    let (user, object) = (cx.unique("reader"), cx.given(LEASES.manifest("a")).await?);
    let rule = json!({
        "apiGroups": [LEASES.group],
        "resources": ["leases"],
        "resourceNames": ["a"],
        "verbs": ["list", "watch"],
    });
    cx.given(ROLES.manifest("reader").with("/rules", [rule])).await?;
    let binding = ROLE_BINDINGS
        .manifest("reader")
        .with("/roleRef", json!({"apiGroup": ROLES.group, "kind": "Role", "name": "reader"}))
        .with("/subjects", json!([{"apiGroup": ROLES.group, "kind": "User", "name": user}]));
    cx.given(binding).await?;
    let may_watch =
        async |cx: Context| cx.watch(&LEASES).only("a").on_behalf_of(&user).await?.status().is(200);
    cx.set_up("watch as that user", cx.on_every_server(may_watch)).await?;

    let request = streaming(cx.watch(&LEASES).only("a")).on_behalf_of(&user);

    let watch = request.await?.expect_open()?;
    watch.expect("ADDED", &object).await?;
    expect_the_end_marker(&watch).await.map(drop)
}

/// A metadata-only streaming list ends its initial events with the marked bookmark.
async fn metadata_only_keeps_the_bookmark(cx: Context) -> Verdict {
    cx.given(config_map("a")).await?;

    let watch = streaming(cx.watch(&CONFIG_MAPS))
        .accept(&json_as("PartialObjectMetadata"))
        .await?
        .expect_open()?;

    watch.expect_named("ADDED", "a").await?;
    expect_the_end_marker(&watch).await?.expect("/object/kind", "PartialObjectMetadata")
}

/// A streaming list of Tables is not acceptable on 1.32, and has the marked bookmark in a row on
/// 1.34.
async fn table_is_refused_or_keeps_the_bookmark(cx: Context) -> Verdict {
    cx.given(config_map("a")).await?;

    let reply = streaming(cx.watch(&CONFIG_MAPS)).accept(&json_as("Table")).await?;

    cx.observe(
        "streaming-table",
        "What is the status of a streaming list of Tables?",
        reply.code(),
    );
    match measured_release(&cx) {
        Some(34) => reply.status().is(200)?,
        Some(_) => reply.status().is(406)?,
        None => reply.status().is(one_of([200, 406]))?,
    }
    if reply.code() == 406 {
        return Ok(());
    }
    let watch = reply.expect_open()?;
    watch.expect_named("ADDED", "a").await?;
    expect_the_end_marker_at(&watch, "/object/rows/0/object").await.map(drop)
}

/// `sendInitialEvents` is refused without `resourceVersionMatch=NotOlderThan`.
async fn needs_not_older_than(cx: Context) -> Verdict {
    let version = cx.given(config_map("a")).await?.version();
    let request = || cx.watch(&CONFIG_MAPS).query("sendInitialEvents", true).with_bookmarks();
    let matching = |how| request().version(&version).query("resourceVersionMatch", how);

    request().await?.expect_error(422, "Invalid")?;
    matching("Exact").await?.expect_error(422, "Invalid")?;

    matching("NotOlderThan").await?.status().is(200)
}

/// From 1.37, a streaming list comes compressed if the request allows gzip. Compressed or not, no
/// event is held back.
///
/// Upstream ends a gzip member at each flush, so a client has to read on past the first.
async fn is_compressed_on_request(cx: Context) -> Verdict {
    let widgets = cx.define_shared(Crd::widgets()).await?;
    let object = cx.given(widgets.manifest("a")).await?;
    let open = || streaming(cx.watch(&widgets).version(object.version()));

    let reply = open().header("accept-encoding", "gzip").await?;

    let encoding = reply.header("content-encoding");
    let watch = reply.expect_open()?;
    cx.observe(
        "encoding",
        "Which `Content-Encoding` has a streaming list that accepts gzip?",
        encoding.json(),
    );
    encoding.is(by_release(&cx, 37, json!([]), json!(["gzip"])))?;
    watch.expect("ADDED", &object).await?;
    expect_the_end_marker(&watch).await?;
    expect_nothing_more(&cx, &watch.ignoring_bookmarks(), widgets.manifest("b")).await?;

    let unasked = open().await?;
    unasked.status().is(200)?;
    unasked.header("content-encoding").is(json!([]))
}
