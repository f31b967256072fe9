//! The delete of a collection is many deletes with one answer. A client that is told of success
//! does not look for what is left.

use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(failed_precondition_of_one_item_fails_the_delete).observed(),
        check!(denial_of_one_item_fails_the_delete).observed().needs([Webhook]),
    ]
}

/// If one item of a collection fails the delete's precondition, the answer is 409 and that item
/// stays. The same request without the precondition then deletes what is left.
async fn failed_precondition_of_one_item_fails_the_delete(cx: Context) -> Verdict {
    let first = cx.given(LEASES.manifest("a")).await?;
    let second = cx.given(LEASES.manifest("b")).await?;

    let options = json!({"preconditions": {"uid": first.uid()}});
    cx.delete_collection(&LEASES).options(options).await?.expect_error(409, "Conflict")?;
    cx.get(&second).await?.expect_object(&second)?;

    cx.delete_collection(&LEASES).await?.status().is(200)?;
    cx.list(&LEASES).await?.expect_body()?.expect_names(&[])
}

/// If admission denies the delete of one item of a collection, the answer is that denial and the
/// item stays. The others can be deleted without it.
async fn denial_of_one_item_fails_the_delete(cx: Context) -> Verdict {
    cx.given(config_map("a")).await?;
    let guarded = cx.given(config_map("b").with(MARK, "guarded")).await?;
    cx.given(config_map("c")).await?;
    let guard = Hook::validating("guard").on(&CONFIG_MAPS, &["DELETE"]).deciding(|request| {
        match request["oldObject"]["metadata"]["name"].as_str() {
            Some("b") => Decision::deny(json!({"code": 403, "reason": "Forbidden"})),
            _ => Decision::allow(),
        }
    });
    let _admission = cx.register([guard]).await?;

    cx.delete_collection(&CONFIG_MAPS).await?.expect_error(403, "Forbidden")?;
    cx.get(&guarded).await?.expect_object(&guarded)?;

    cx.delete_collection(&CONFIG_MAPS).labelled("mark!=guarded").await?.status().is(200)?;
    cx.list(&CONFIG_MAPS).await?.expect_body()?.expect_items(&[&guarded])
}
