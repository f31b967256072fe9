//! `kubectl --as`, dashboards and access proxies say who is asking in `Impersonate-` headers. If
//! one is lost, joined to another or kept for the next request, someone has the wrong rights.

use super::JSON;
use crate::prelude::*;
use crate::verbs::ways::Way;

const AUTHENTICATED: &str = "system:authenticated";

pub fn checks() -> Vec<Check> {
    vec![
        check!(each_group_arrives_by_itself).observed(),
        check!(uid_and_extras_arrive).observed(),
        check!(service_account_gets_its_groups).observed(),
        check!(every_verb_is_judged_as_the_user).observed(),
    ]
}

/// The request of `kubectl auth whoami --as USER`.
fn who_am_i<'a>(cx: &'a Context, user: &str) -> Call<'a> {
    let review = SELF_REVIEWS.manifest(&cx.unique("review"));
    cx.post(&review).body(JSON, review.without("/metadata").json).on_behalf_of(user)
}

async fn user_info(review: Call<'_>) -> Verdict<Seen> {
    let review = review.await?.expect_created()?;
    Ok(review.derive("the user's", |review| review["status"]["userInfo"].clone()))
}

/// Each `Impersonate-Group` header is one group, even if it has a comma, and none outlasts its
/// request.
async fn each_group_arrives_by_itself(cx: Context) -> Verdict {
    let (user, plain, with_comma) = (cx.unique("user"), cx.unique("a"), cx.unique("cn=b,ou=c"));

    let review = who_am_i(&cx, &user).repeated_header("impersonate-group", &[&plain, &with_comma]);
    let member = user_info(review).await?;
    member.expect("/username", &user)?;
    member.expect("/groups", any_order([&plain, &with_comma, AUTHENTICATED]))?;

    user_info(who_am_i(&cx, &user)).await?.expect("/groups", [AUTHENTICATED])
}

/// A user has the UID and the extras of the headers. An extra may have several values, and its key
/// is percent-decoded.
async fn uid_and_extras_arrive(cx: Context) -> Verdict {
    let review = who_am_i(&cx, &cx.unique("user"))
        .header("impersonate-uid", "1234")
        .repeated_header("impersonate-extra-scopes", &["read", "write"])
        .header("impersonate-extra-kubesem.test%2fteam", "Blue");

    let user = user_info(review).await?;

    user.expect("/uid", "1234")?;
    user.expect("/extra", including(json!({"scopes": ["read", "write"]})))?;
    user.expect("/extra", including(json!({"kubesem.test/team": ["Blue"]})))
}

/// A service account that is impersonated with no groups is in those of all service accounts and
/// of its namespace.
async fn service_account_gets_its_groups(cx: Context) -> Verdict {
    let namespace = cx.namespace();
    let name = format!("system:serviceaccount:{namespace}:absent");

    let account = user_info(who_am_i(&cx, &name)).await?;

    let of_its_namespace = format!("system:serviceaccounts:{namespace}");
    account
        .expect("/groups", any_order(["system:serviceaccounts", &of_its_namespace, AUTHENTICATED]))
}

/// A user who may only get is refused every other verb, and a watch over WebSocket, although
/// whoever impersonates that user may do them all.
async fn every_verb_is_judged_as_the_user(cx: Context) -> Verdict {
    let object = cx.given(LEASES.manifest("a")).await?;
    let user = cx.given_user(&LEASES, &[]).await?;
    let others = [
        cx.list(&LEASES),
        cx.post(LEASES.manifest("b")),
        cx.delete(&object),
        cx.delete_collection(&LEASES),
    ];

    for call in Way::ALL.map(|way| way.set(&cx, &object, MARK, "2")).into_iter().chain(others) {
        call.on_behalf_of(&user).await?.expect_error(403, "Forbidden")?;
    }
    for watch in [cx.watch(&LEASES), cx.watch(&LEASES).upgraded_to_websocket()] {
        watch.query("timeoutSeconds", 1).on_behalf_of(&user).await?.status().is(403)?;
    }

    cx.get(&object).on_behalf_of(&user).await?.expect_object(&object)
}
