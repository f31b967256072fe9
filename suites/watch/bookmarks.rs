//! A client resumes a broken watch from the last version that it saw. If it watches something quiet
//! while the rest of the collection is busy, that version falls further and further behind, until
//! it is too old to resume from and the client must list everything again.
//!
//! A bookmark is the server saying "you have missed nothing up to this version". It is an event
//! with no change in it, and it moves the client's version forward.
//!
//! The documentation promises no bookmark at any time. Upstream sends one every minute, and one two
//! seconds before a watch times out, provided that the collection has moved on since the last
//! event.

use super::{CACHE_SIZE, RECENT, churn, widget};
use crate::prelude::*;

/// The timeout of a short watch. The collection must change more than two seconds before it.
const SHORT: u64 = 5;

pub fn checks() -> Vec<Check> {
    vec![
        check!(only_sent_when_asked_for).observed().needs([Crds]),
        check!(resuming_from_one_misses_nothing).documented(sources::CHANGE_DETECTION),
        check!(one_comes_before_the_timeout).observed().needs([Crds, WatchCache]),
        check!(of_a_built_in_kind_holds_no_content).observed().needs([WatchCache]),
        check!(outlive_the_version_of_a_quiet_object).observed().needs([Crds, WatchCache]).slow(),
    ]
}

async fn quiet_and_busy(cx: &Context, widgets: &Resource) -> Verdict<(Object, Object)> {
    Ok((cx.given(widget(widgets, "quiet")).await?, cx.given(widget(widgets, "busy")).await?))
}

/// Expects a watch on `quiet` from `version` to work: its next event is the next change.
async fn expect_to_resume(cx: &Context, quiet: &Object, version: &str) -> Verdict {
    let watch =
        cx.watch(&quiet.address.resource).only("quiet").version(version).await?.expect_open()?;
    watch.expect("MODIFIED", &cx.given_change(quiet, "/spec/size", 1).await?).await
}

/// A watch that does not set `allowWatchBookmarks` gets changes and nothing else.
async fn only_sent_when_asked_for(cx: Context) -> Verdict {
    let widgets = cx.define_shared(Crd::widgets()).await?;
    let (quiet, busy) = quiet_and_busy(&cx, &widgets).await?;
    let changed = cx.given_change(&quiet, "/spec/size", 1).await?;
    let watch = cx.watch(&widgets).only("quiet").version(busy.version());
    let watch = watch.query("timeoutSeconds", SHORT).await?.expect_open()?;

    watch.expect("MODIFIED", &changed).await?;

    cx.note("The collection moves on, which would earn a bookmark before the timeout.");
    cx.given_change(&busy, "/spec/size", 1).await?;
    watch.expect_closed().await
}

/// A bookmark claims no more than has happened: a watch from its version gives the next change.
async fn resuming_from_one_misses_nothing(cx: Context) -> Verdict {
    let quiet = cx.given(config_map("quiet")).await?;
    let watch = cx.watch(&CONFIG_MAPS).only("quiet").version(quiet.version()).with_bookmarks();
    let open = async { watch.query("timeoutSeconds", SHORT).await?.expect_open() };
    let watch = cx.set_up("watch it by name", open).await?;

    cx.note("Another object changes, which may earn a bookmark before the timeout.");
    cx.given(config_map("busy")).await?;
    let Some(bookmark) = watch.next_unless_closed().await else {
        return Err(Stop::NotApplicable("Resumes from a bookmark, and this server sent none."));
    };
    cx.set_up("get a bookmark", async { bookmark.headline().is("BOOKMARK") }).await?;
    let changed = cx.given_change(&quiet, "/data/k", "2").await?;

    let resumed = cx.watch(&CONFIG_MAPS).only("quiet").version(bookmark.version());
    resumed.await?.expect_open()?.expect("MODIFIED", &changed).await
}

/// Shortly before its timeout, a watch gets a BOOKMARK that holds only a version, to resume from.
async fn one_comes_before_the_timeout(cx: Context) -> Verdict {
    let widgets = cx.define_shared(Crd::widgets()).await?;
    let (quiet, busy) = quiet_and_busy(&cx, &widgets).await?;
    // Other checks' Widgets can earn the bookmark at any time, so it is held only to this change.
    let changed = cx.given_change(&busy, "/spec/size", 1).await?;
    let watch = cx.watch(&widgets).only("quiet").version(busy.version()).with_bookmarks();
    let watch = watch.query("timeoutSeconds", SHORT).await?.expect_open()?;

    cx.note("Another Widget changes. The watch is not about that one, so it gets no event.");
    // A change from before the watch was opened earns it no bookmark.
    cx.given_change(&changed, "/spec/size", 2).await?;

    let bookmark = watch.expect_bookmark().await?;
    let version = bookmark.text("/object/metadata/resourceVersion");
    let metadata = json!({"resourceVersion": version});
    bookmark.expect(
        "/object",
        json!({"apiVersion": widgets.api_version(), "kind": "Widget", "metadata": metadata}),
    )?;
    bookmark.expect_as_new_as("the first change", &changed)?;

    expect_to_resume(&cx, &quiet, &version).await
}

/// The bookmark of a built-in kind is an object of that kind, with a version and no content.
async fn of_a_built_in_kind_holds_no_content(cx: Context) -> Verdict {
    let quiet = cx.given(config_map("quiet")).await?;
    let watch = cx.watch(&CONFIG_MAPS).only("quiet").version(quiet.version()).with_bookmarks();
    let watch = watch.query("timeoutSeconds", SHORT).await?.expect_open()?;
    cx.given(config_map("busy")).await?;

    let bookmark = watch.expect_bookmark().await?;

    let has_null_time = bookmark.json().pointer("/object/metadata/creationTimestamp").is_some();
    let question = "Does a watch's bookmark for a built-in kind have `creationTimestamp: null`?";
    cx.observe("bookmark-has-null-time", question, has_null_time);
    bookmark.expect("/object/kind", "ConfigMap")?;
    bookmark.expect("/object/data", absent())?;
    bookmark.expect("/object/metadata/uid", absent())?;
    bookmark.expect_newer_than("the watch's start", &quiet)
}

/// When a quiet object's own version has become too old, the last bookmark's still resumes the
/// watch.
///
/// Two clients watch the same quiet object while another is busy. One asks for bookmarks.
async fn outlive_the_version_of_a_quiet_object(cx: Context) -> Verdict {
    let widgets = cx.define(Crd::sized()).await?;
    let (quiet, busy) = quiet_and_busy(&cx, &widgets).await?;
    let from_quiet = || cx.watch(&widgets).only("quiet").version(quiet.version());
    let patience = RECENT + Duration::from_secs(15);
    let with = from_quiet().with_bookmarks().await?.expect_open()?.waiting(patience);
    let busy = churn(&cx, &busy, CACHE_SIZE - 2).await?;
    let without = from_quiet()
        .query("timeoutSeconds", RECENT.as_secs() + 2)
        .await?
        .expect_open()?
        .waiting(patience);

    cx.note("After a minute, the first watch gets a bookmark.");
    let bookmark = with.expect_bookmark().await?.text("/object/metadata/resourceVersion");
    cx.note("The second times out after 77 seconds, having heard nothing.");
    without.expect_closed().await?;

    cx.note("The watch cache is full of old changes, so new ones push the oldest out.");
    let busy = churn(&cx, &busy, 3).await?;
    cx.list(&widgets).not_older_than(busy.version()).await?.status().is(200)?;

    cx.note(
        "The client without bookmarks knows only the quiet object's version, and must list again.",
    );
    from_quiet().await?.expect_open()?.expect_expired().await?;
    cx.note("The other goes on from its bookmark.");
    expect_to_resume(&cx, &quiet, &bookmark).await
}
