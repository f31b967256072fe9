//! A list can ask for the past, for as long as the store remembers it. It cannot ask for the
//! future.

use super::FAR_FUTURE;
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(exact_list_reads_old_content).documented(sources::GET_AND_LIST).generic(),
        check!(exact_list_selects_by_old_labels).documented(sources::GET_AND_LIST),
        check!(exact_list_of_one_name_follows_its_lives).documented(sources::GET_AND_LIST),
        check!(exact_list_repeats_an_earlier_list).documented(sources::VERSIONS_IN_METADATA),
        check!(not_older_than_includes_the_write).documented(sources::GET_AND_LIST).generic(),
        check!(future_version_is_too_large).documented(sources::UNAVAILABLE_VERSIONS),
        check!(exact_future_version_is_too_large).documented(sources::UNAVAILABLE_VERSIONS),
        check!(page_at_a_future_version_is_too_large).documented(sources::UNAVAILABLE_VERSIONS),
        check!(malformed_version_is_refused).observed(),
    ]
}

/// With `resourceVersionMatch=Exact`, a list shows the collection as it was at that version.
async fn exact_list_reads_old_content(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let changed = kind.given("changed").await?;
    let deleted = kind.given("deleted").await?;
    let then = deleted.version();
    cx.given_change(&changed, MARK, "2").await?;
    cx.given_deleted(&deleted).await?;
    cx.given(kind.sample("later")).await?;

    let list = cx.list(&kind).exactly_at(&then).await?.expect_body()?;

    list.expect("/metadata/resourceVersion", then)?;
    list.expect_items(&[&changed, &deleted])?;
    list.expect(&format!("/items/*{MARK}"), [Value::Null, Value::Null])
}

/// The selector of an `Exact` list goes by the labels that objects had at that version.
async fn exact_list_selects_by_old_labels(cx: Context) -> Verdict {
    let left = cx.given(config_map("left").with(MARK, "in")).await?;
    let joined = cx.given(config_map("joined").with(MARK, "out")).await?;
    cx.given_change(&left, MARK, "out").await?;
    cx.given_change(&joined, MARK, "in").await?;

    let list = cx.list(&CONFIG_MAPS).labelled("mark=in").exactly_at(joined.version());

    list.await?.expect_body()?.expect_items(&[&left])
}

/// `Exact` lists of one name show nothing before its creation, and then each object that had it.
async fn exact_list_of_one_name_follows_its_lives(cx: Context) -> Verdict {
    let before = cx.given(config_map("before")).await?;
    let first = cx.given(config_map("a")).await?;
    cx.given_deleted(&first).await?;
    let between = cx.given(config_map("between")).await?;
    let second = cx.given(config_map("a")).await?;
    let at = |write: &Object| cx.list(&CONFIG_MAPS).only("a").exactly_at(write.version());

    at(&before).await?.expect_body()?.expect_items(&[])?;
    at(&first).await?.expect_body()?.expect_items(&[&first])?;
    at(&between).await?.expect_body()?.expect_items(&[])?;
    at(&second).await?.expect_body()?.expect_items(&[&second])
}

/// An `Exact` list at the version of an earlier list is that list again.
async fn exact_list_repeats_an_earlier_list(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;
    let earlier = cx.list(&CONFIG_MAPS).await?.expect_body()?;
    earlier.expect_items(&[&object])?;
    cx.given_change(&object, "/data/k", "2").await?;

    let again = cx.list(&CONFIG_MAPS).exactly_at(earlier.version()).await?.expect_body()?;

    again.expect("/metadata/resourceVersion", earlier.version())?;
    again.expect_items(&[&object])
}

/// With `resourceVersionMatch=NotOlderThan`, a list shows the write that gave that version.
async fn not_older_than_includes_the_write(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let changed = cx.given_change(&kind.given("a").await?, MARK, "2").await?;

    let list = cx.list(&kind).not_older_than(changed.version()).await?.expect_body()?;

    list.expect_items(&[&changed])
}

/// A list that must be newer than a version far in the future is refused with 504.
///
/// The server waits about three seconds for that version first. A client that honours `Retry-After`
/// turns this into most of a minute.
async fn future_version_is_too_large(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;
    cx.list(&CONFIG_MAPS).not_older_than(object.version()).await?.status().is(200)?;

    let reply = cx.list(&CONFIG_MAPS).not_older_than(FAR_FUTURE).await?;

    reply.expect_error(504, "Timeout")?;
    unpromised(reply.expect_causes(&[("ResourceVersionTooLarge", "")]))
}

/// An `Exact` list at a version far in the future is refused with 504.
async fn exact_future_version_is_too_large(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;
    let at_present =
        async { cx.list(&CONFIG_MAPS).exactly_at(object.version()).await?.status().is(200) };
    cx.set_up("list at exactly the present version", at_present).await?;

    let reply = cx.list(&CONFIG_MAPS).exactly_at(FAR_FUTURE).await?;

    cx.observe(
        "future-rv-exact",
        "What is the status of an `Exact` list at a version in the future?",
        reply.code(),
    );
    reply.status().is(504)?;
    unpromised(reply.expect_causes(&[("ResourceVersionTooLarge", "")]))
}

/// A page at a version far in the future, which is an `Exact` list by another name, is refused with
/// 504.
async fn page_at_a_future_version_is_too_large(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;
    let page_at = |version: String| cx.list(&CONFIG_MAPS).limit(1).version(version);
    let at_present = async { page_at(object.version()).await?.status().is(200) };
    cx.set_up("list a page at the present version", at_present).await?;

    let reply = page_at(FAR_FUTURE.to_string()).await?;

    reply.status().is(504)?;
    unpromised(reply.expect_causes(&[("ResourceVersionTooLarge", "")]))
}

/// A list at a `resourceVersion` that is no number is refused, though not always as a bad request.
async fn malformed_version_is_refused(cx: Context) -> Verdict {
    cx.list(&CONFIG_MAPS).version(0).await?.status().is(200)?;

    let reply = cx.list(&CONFIG_MAPS).version("abc").await?;

    cx.observe(
        "malformed-rv",
        "What is the status of a list with `resourceVersion=abc`?",
        reply.code(),
    );
    reply.status().is(one_of([400, 500]))
}
