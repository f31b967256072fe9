//! A `continue` token is opaque. Upstream's holds a version and the key to go on from, so the
//! server keeps nothing between pages, and the token lasts until that version is compacted away.

use super::{given_leases, is_paged};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(token_can_be_used_again).observed(),
        check!(limit_may_change_between_pages).observed(),
        check!(token_outlives_the_last_item_of_its_page).documented(sources::CHUNKS),
        check!(token_does_not_reach_into_another_namespace).observed().in_two_namespaces(),
        check!(garbled_token_is_refused).observed(),
        check!(expired_token_gives_one_to_resume_with)
            .documented(sources::LIST_OPTIONS)
            .needs([Crds, Etcd])
            .disruptive(),
    ]
}

async fn first_page(cx: &Context, resource: &Resource) -> Verdict<Seen> {
    let page = cx.list(resource).limit(1).await?.expect_body()?;
    page.expect("/metadata/continue", present())?;
    Ok(page)
}

/// A token gives the same page each time, so a client can repeat a request that failed.
async fn token_can_be_used_again(cx: Context) -> Verdict {
    let [_, b, _] = given_leases(&cx, ["a", "b", "c"]).await?;
    let first = first_page(&cx, &LEASES).await?;

    for _ in 0..2 {
        cx.list(&LEASES).limit(1).after(&first).await?.expect_body()?.expect_items(&[&b])?;
    }
    Ok(())
}

/// A token does not fix the size of pages. With no `limit`, it gives all the rest.
async fn limit_may_change_between_pages(cx: Context) -> Verdict {
    given_leases(&cx, ["a", "b", "c", "d"]).await?;
    let first = first_page(&cx, &LEASES).await?;

    cx.list(&LEASES).limit(2).after(&first).await?.expect_body()?.expect_names(&["b", "c"])?;

    let rest = cx.list(&LEASES).after(&first).await?.expect_body()?;
    rest.expect_names(&["b", "c", "d"])?;
    rest.expect_no_more()
}

/// A client that deletes each item as it reads it still gets all the others.
async fn token_outlives_the_last_item_of_its_page(cx: Context) -> Verdict {
    let leases = given_leases(&cx, ["a", "b", "c"]).await?;
    let first = cx.list(&LEASES).limit(1).await?.expect_body()?;
    if !is_paged(&first)? {
        return Ok(());
    }

    let read = first.text("/items/0/metadata/name");
    for lease in leases.iter().filter(|lease| lease.address.name == read) {
        cx.given_deleted(lease).await?;
    }

    let pages = Pages::from(first, || cx.list(&LEASES).limit(1)).await?;
    pages.joined().expect_items(&leases.each_ref())
}

/// A token from one namespace, used in another, gives only that other's objects.
///
/// Permission to list is granted by namespace, so the URL must decide and not the token.
async fn token_does_not_reach_into_another_namespace(cx: Context) -> Verdict {
    let other = cx.another_namespace().await?;
    given_leases(&cx, ["a", "b"]).await?;
    let there = cx.given(LEASES.manifest("c").in_namespace(&other)).await?;
    let first = first_page(&cx, &LEASES).await?;

    cx.list_in(&LEASES, &other).after(&first).await?.expect_body()?.expect_items(&[&there])
}

/// A token that the server never gave is a bad request, and does not start the list afresh.
async fn garbled_token_is_refused(cx: Context) -> Verdict {
    given_leases(&cx, ["a", "b"]).await?;
    let first = first_page(&cx, &LEASES).await?;
    cx.list(&LEASES).limit(1).after(&first).await?.status().is(200)?;

    let token = first.text("/metadata/continue");
    let cut_short: String = token.chars().take(token.len() / 2).collect();
    // The second is an empty JSON object, in Base64.
    for garbled in ["no token!", "e30", &cut_short] {
        let reply = cx.list(&LEASES).limit(1).query("continue", garbled).await?;
        reply.expect_error(400, "BadRequest")?;
    }
    Ok(())
}

/// After a compaction, a token still gives its snapshot, or is refused with 410 and a new token,
/// which gives the list from the next key on, as it is now.
///
/// From 1.34 on, the watch cache keeps snapshots that outlive a compaction it did not hear of.
/// Changing the CRD restarts that cache, so upstream then refuses the token.
async fn expired_token_gives_one_to_resume_with(cx: Context) -> Verdict {
    let widgets = cx.define(Crd::sized()).await?;
    cx.given(widgets.manifest("a")).await?;
    let old_b = cx.given(widgets.manifest("b")).await?;
    let first = cx.list(&widgets).limit(1).await?.expect_body()?;
    if !is_paged(&first)? {
        return Ok(());
    }
    let second_page = || cx.list(&widgets).limit(1).after(&first);
    let has_b = async { second_page().await?.expect_body()?.expect_items(&[&old_b]) };
    cx.set_up("find b on the second page", has_b).await?;

    let b = cx.given_change(&old_b, MARK, "2").await?;
    let c = cx.given(widgets.manifest("c")).await?;
    cx.compact_up_to(&c).await?;
    let at_once = second_page().await?;
    let question = "What is the status of a list whose `continue` token etcd has just been compacted past, from outside?";
    cx.observe("continue-after-outside-compaction", question, at_once.code());
    at_once.status().is(one_of([200, 410]))?;
    cx.redefine(&widgets, Crd::sized()).await?;

    let reply = second_page().await?;
    if reply.code() == 200 {
        unpromised(reply.status().is(410))?;
        return reply.expect_items(&[&old_b]);
    }
    reply.status().is(410)?;
    unpromised(reply.expect_error(410, "Expired"))?;
    reply.expect("/metadata/continue", present())?;
    let list = || cx.list(&widgets).limit(1);
    let resumed = list().after(&reply).await?.expect_body()?;
    let rest = Pages::from(resumed, list).await?.joined();
    // Nothing says that the key of c comes after that of b.
    rest.stamps().is(one_of([stamps_of(&[&b]), stamps_of(&[&b, &c])]))?;
    unpromised(rest.expect_items(&[&b, &c]))
}
