//! The `resourceVersion` of a watch says where in history it starts.

use super::streaming_list::is_on_by_default;
use super::{
    expect_nothing_more, expect_removal, expect_to_hold_back, is_change, measured_release,
    watch_after,
};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(changes_arrive_in_order).documented(sources::CHANGE_DETECTION).generic(),
        check!(from_a_version_only_later_changes_arrive)
            .documented(sources::CHANGE_DETECTION)
            .generic(),
        check!(list_then_watch_misses_and_repeats_nothing)
            .documented(sources::CHANGE_DETECTION)
            .generic(),
        check!(empty_list_has_a_version_to_watch_from)
            .documented(sources::CHANGE_DETECTION)
            .generic(),
        check!(get_then_watch_misses_nothing).documented(sources::CHANGE_DETECTION),
        check!(every_event_has_a_version_to_resume_from).documented(sources::CHANGE_DETECTION),
        check!(without_a_version_live_objects_come_first)
            .documented(sources::WATCH_SEMANTICS)
            .generic(),
        check!(from_zero_events_add_up_to_the_present).documented(sources::WATCH_SEMANTICS),
        check!(from_zero_live_objects_come_first).observed(),
        check!(limit_does_not_cut_the_live_objects).observed(),
        check!(future_version_gives_no_changes).documented(sources::WATCH_SEMANTICS),
        check!(malformed_version_is_refused).observed(),
        check!(version_match_is_refused).observed(),
        check!(token_is_refused_or_ignored).observed(),
    ]
}

/// An update, a delete and a create each arrive as one event, in order, with the object as written.
async fn changes_arrive_in_order(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let first = kind.given_to_delete("a").await?;
    let watch = watch_after(&cx, &first).await?;

    let changed = cx.given_change(&first, MARK, "2").await?;
    cx.given_deleted(&changed).await?;
    let created = cx.given(kind.sample("b")).await?;

    watch.expect("MODIFIED", &changed).await?;
    expect_removal(&watch, &changed).await?;
    watch.expect("ADDED", &created).await
}

/// A watch from a recent version replays every change after it, and none up to it.
async fn from_a_version_only_later_changes_arrive(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let (a, b) = (kind.given("a").await?, kind.given_to_delete("b").await?);
    let changed = cx.given_change(&a, MARK, "2").await?;
    let changed_again = cx.given_change(&a, MARK, "3").await?;
    cx.given_deleted(&b).await?;

    cx.note("The watch starts from the version that b had.");
    let watch = watch_after(&cx, &b).await?;

    watch.expect("MODIFIED", &changed).await?;
    watch.expect("MODIFIED", &changed_again).await?;
    expect_removal(&watch, &b).await?;
    expect_nothing_more(&cx, &watch, kind.sample("marker")).await
}

/// A watch from a list's version repeats nothing that came before the list, and gives what happened
/// between the list and the watch.
async fn list_then_watch_misses_and_repeats_nothing(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let listed = kind.given("listed").await?;
    cx.given_deleted(&kind.given("deleted").await?).await?;
    let list = cx.list(&kind).await?.expect_body()?;
    list.expect_items(&[&listed])?;
    let between = cx.given_change(&listed, MARK, "2").await?;

    let watch = cx.watch(&kind).version(list.version()).await?.expect_open()?;

    watch.expect("MODIFIED", &between).await?;
    expect_nothing_more(&cx, &watch, kind.sample("marker")).await
}

/// Even an empty list has a version, from which a watch gives each later change.
async fn empty_list_has_a_version_to_watch_from(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let list = cx.list(&kind).await?.expect_body()?;
    list.expect("/metadata/resourceVersion", present())?;
    let created = cx.given(kind.sample("a")).await?;
    cx.given_change(&created, MARK, "2").await?;

    let watch = cx.watch(&kind).version(list.version()).await?.expect_open()?;

    cx.note("A watch that took the version for 0 would start with the object as it is now.");
    watch.expect("ADDED", &created).await
}

/// A watch from the version that a get gave has each later change to that object.
async fn get_then_watch_misses_nothing(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;
    let read = cx.get(&object).await?.expect_ok()?;
    let between = cx.given_change(&object, "/data/k", "2").await?;

    let watch = cx.watch(&CONFIG_MAPS).version(read.version()).await?.expect_open()?;

    watch.expect("MODIFIED", &between).await?;
    watch.expect("MODIFIED", &cx.given_change(&object, "/data/k", "3").await?).await
}

/// A watch from the version in any event, a DELETED one included, starts with the event after it.
async fn every_event_has_a_version_to_resume_from(cx: Context) -> Verdict {
    let start = cx.given(config_map("start")).await?;
    let a = cx.given(config_map("a")).await?;
    cx.given_change(&a, "/data/k", "2").await?;
    cx.given_deleted(&a).await?;
    cx.given(config_map("b")).await?;

    let mut version = start.version();
    for (kind, name) in [("ADDED", "a"), ("MODIFIED", "a"), ("DELETED", "a"), ("ADDED", "b")] {
        let watch = cx.watch(&CONFIG_MAPS).version(version).await?.expect_open()?;
        version = watch.expect_named(kind, name).await?.version();
    }
    Ok(())
}

/// A watch with no version starts with an ADDED for each live object, as its last write left it.
/// Their past is not replayed.
async fn without_a_version_live_objects_come_first(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    cx.given_deleted(&kind.given("deleted").await?).await?;
    let live = cx.given_change(&kind.given("live").await?, MARK, "2").await?;
    let_the_cache_catch_up(&cx, &live).await?;

    let watch = cx.watch(&kind).await?.expect_open()?;

    watch.expect("ADDED", &live).await?;
    expect_nothing_more(&cx, &watch, kind.sample("marker")).await
}

/// Set-up: upstream's watch cache may start a watch from a stale state, even one with no version.
async fn let_the_cache_catch_up(cx: &Context, write: &Object) -> Verdict {
    let has_seen_it = async |cx: Context| {
        cx.list(&write.address.resource).not_older_than(write.version()).await?.status().is(200)
    };
    cx.set_up("let the cache catch up", cx.on_every_server(has_seen_it)).await
}

/// A watch from version 0 starts from some state, however old, and has every change from there on.
async fn from_zero_events_add_up_to_the_present(cx: Context) -> Verdict {
    cx.let_caches_forget(&CONFIG_MAPS).await?;
    let first = cx.given(config_map("a")).await?;
    let second = cx.given_change(&first, "/data/k", "2").await?;

    let watch = cx.watch(&CONFIG_MAPS).version(0).await?.expect_open()?;

    let start = watch.expect_named("ADDED", "a").await?;
    start
        .expect("/object/metadata/resourceVersion", one_of([first.version(), second.version()]))?;
    if start.version() == first.version() {
        watch.expect("MODIFIED", &second).await?;
    }
    watch.expect("MODIFIED", &cx.given_change(&first, "/data/k", "3").await?).await
}

/// A watch from version 0 starts with the live objects, and not at the beginning of time.
async fn from_zero_live_objects_come_first(cx: Context) -> Verdict {
    cx.given_deleted(&cx.given(config_map("deleted")).await?).await?;
    let live = cx.given_change(&cx.given(config_map("live")).await?, "/data/k", "2").await?;
    let_the_cache_catch_up(&cx, &live).await?;

    let watch = cx.watch(&CONFIG_MAPS).version(0).await?.expect_open()?;

    watch.expect("ADDED", &live).await?;
    expect_nothing_more(&cx, &watch, config_map("marker")).await
}

/// A watch ignores `limit`, which clients leave in place from the list before it.
async fn limit_does_not_cut_the_live_objects(cx: Context) -> Verdict {
    cx.given(config_map("a")).await?;
    cx.given(config_map("b")).await?;

    let watch = cx.watch(&CONFIG_MAPS).query("limit", 1).await?.expect_open()?;

    watch.next_headlines(2).await.is(any_order(["ADDED a", "ADDED b"]))?;
    expect_nothing_more(&cx, &watch, config_map("marker")).await
}

/// A watch from a version far in the future gives no earlier change.
async fn future_version_gives_no_changes(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;
    let control = watch_after(&cx, &object).await?;

    let reply = cx.watch(&CONFIG_MAPS).version(1_u64 << 60).query("timeoutSeconds", 2).await?;

    control.expect("MODIFIED", &cx.given_change(&object, "/data/k", "2").await?).await?;
    expect_to_hold_back(reply, is_change).await
}

/// A watch from a `resourceVersion` that is no number is refused, though not as a bad request.
async fn malformed_version_is_refused(cx: Context) -> Verdict {
    cx.watch(&CONFIG_MAPS).version(0).await?.status().is(200)?;

    let reply = cx.watch(&CONFIG_MAPS).version("abc").await?;

    let question = "What is the status of a watch with `resourceVersion=abc`?";
    cx.observe("malformed-rv", question, reply.code());
    match measured_release(&cx) {
        Some(_) => reply.status().is(500),
        None => reply.status().is(one_of([400, 500])),
    }
}

/// `resourceVersionMatch` is refused on a watch that is no streaming list.
async fn version_match_is_refused(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;
    let request = || cx.watch(&CONFIG_MAPS).version(object.version());
    request().await?.status().is(200)?;

    let reply = request().query("resourceVersionMatch", "NotOlderThan").await?;

    reply.expect_invalid(&[("FieldValueForbidden", "resourceVersionMatch")])
}

/// A watch does not go on from a list's token: it refuses one, or starts with all the live objects.
///
/// The releases that serve streaming lists refuse it.
async fn token_is_refused_or_ignored(cx: Context) -> Verdict {
    cx.given(LEASES.manifest("a")).await?;
    cx.given(LEASES.manifest("b")).await?;
    let page = cx.list(&LEASES).limit(1).await?.expect_body()?;
    page.expect("/metadata/continue", present())?;

    let reply = cx.watch(&LEASES).query("continue", page.text("/metadata/continue")).await?;

    cx.observe(
        "watch-with-token",
        "What is the status of a watch that has a list's `continue` token?",
        reply.code(),
    );
    if let Some(is_on) = is_on_by_default(&cx) {
        reply.status().is(if is_on { 422 } else { 200 })?;
    }
    match reply.code() {
        400 | 422 => reply.expect("/kind", "Status"),
        _ => reply.expect_open()?.next_headlines(2).await.is(any_order(["ADDED a", "ADDED b"])),
    }
}
