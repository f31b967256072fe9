//! The rules that all writes follow, on the built-in kinds that are stored.
//!
//! Nodes, APIServices, priority levels and ServiceCIDRs are written only by the checks that end in
//! `@disruptive`. Namespaces are costly, so only the watch creates one.
//!
//! Controllers write to some of these objects too, so only metadata is compared.

use super::writable::{Reach, in_both, on_each_sample};
use crate::prelude::*;

const UID: &str = "/metadata/uid";

pub fn checks() -> Vec<Check> {
    [
        in_both(|it| check!(name_is_taken_once, it), Some(sources::IDEMPOTENCY)),
        in_both(|it| check!(stale_update_conflicts, it), Some(sources::UPDATES)),
        in_both(|it| check!(watch_reports_each_write, it), Some(sources::CHANGE_DETECTION)),
        in_both(|it| check!(pages_hold_each_object_once, it), Some(sources::CHUNKS)),
        in_both(|it| check!(dry_run_stores_nothing, it), Some(sources::DRY_RUN)),
    ]
    .concat()
}

/// An object of any built-in kind can be created and read back, and a second create of its name
/// fails with 409.
async fn name_is_taken_once(cx: Context, reach: Reach) -> Verdict {
    on_each_sample(&cx, reach, &["namespaces"], |cx, sample| async move {
        let created = cx.post(&sample).await?.expect_success()?;

        cx.post(sample.with(MARK, "2")).await?.status().is(409)?;

        cx.get(&sample).await?.expect_ok()?.expect(UID, created.uid())
    })
    .await
}

/// For any built-in kind, an update that carries an outdated `resourceVersion` fails with 409.
async fn stale_update_conflicts(cx: Context, reach: Reach) -> Verdict {
    on_each_sample(&cx, reach, &["namespaces"], |cx, sample| async move {
        let first = cx.given(sample).await?;
        cx.given_change(&first, MARK, "theirs").await?;

        cx.put(first.with(MARK, "mine")).await?.expect_error(409, "Conflict")?;

        cx.get(&first).await?.expect_ok()?.expect(MARK, "theirs")
    })
    .await
}

/// For any built-in kind, a watch reports the creation of an object, a change, and its deletion.
///
/// While a finalizer holds the object, its deletion shows as a `deletionTimestamp`.
async fn watch_reports_each_write(cx: Context, reach: Reach) -> Verdict {
    // A CRD that goes as soon as it has come can stall the garbage collector.
    on_each_sample(&cx, reach, &["customresourcedefinitions"], |cx, sample| async move {
        let Ref { resource, name, .. } = &sample.address;
        let list = async { cx.list(resource).only(name).await?.expect_body() };
        let start = cx.set_up("take a version to start from", list).await?.version();
        let watch = cx.watch(resource).only(name).version(start).await?.expect_open()?;

        let object = cx.given(&sample).await?;
        watch.expect_named("ADDED", name).await?;

        cx.given_change(&object, MARK, "2").await?;
        // What controllers write may come in between.
        cx.eventually(|| async {
            watch.expect_named("MODIFIED", name).await?.expect(&format!("/object{MARK}"), "2")
        })
        .await?;

        cx.given_deleted(&object).await?;
        cx.eventually(|| async {
            let event = watch.next().await;
            let is_held = event.at("/object/metadata/deletionTimestamp").is_string()
                && event.at("/type") != "DELETED";
            event.headline().is(format!("{} {name}", if is_held { "MODIFIED" } else { "DELETED" }))
        })
        .await
    })
    .await
}

/// For any built-in kind, the pages of a list hold each object that its selector matches, once.
async fn pages_hold_each_object_once(cx: Context, reach: Reach) -> Verdict {
    // The last two must have the name that their spec gives them.
    let left_out = ["namespaces", "customresourcedefinitions", "apiservices"];
    on_each_sample(&cx, reach, &left_out, |cx, sample| async move {
        let Ref { resource, name, .. } = &sample.address;
        let [first, other, last] = ["a", "b", "c"].map(|it| format!("{name}-{it}"));
        for (name, mark) in [(&first, "in"), (&other, "out"), (&last, "in")] {
            cx.given(sample.renamed(name).with(MARK, mark)).await?;
        }

        let list = |limit| cx.list(resource).labelled("mark=in").limit(limit);
        // After a full page, whether an empty one follows would depend on other people's objects.
        let pages = Pages::from(list(1).await?.expect_body()?, || list(500)).await?;

        pages.joined().expect_names(&[&first, &last])?;
        // A server may ignore the limit, and give all at once.
        unpromised(pages.0[0].count("/items").is(within(0, 1)))
    })
    .await
}

/// For any built-in kind, the dry run of an apply that would create an object stores nothing.
async fn dry_run_stores_nothing(cx: Context, reach: Reach) -> Verdict {
    on_each_sample(&cx, reach, &[], |cx, sample| async move {
        cx.apply(&sample).by("a").dry_run().await?.status().is(within(200, 299))?;

        cx.get(&sample).await?.status().is(404)
    })
    .await
}
