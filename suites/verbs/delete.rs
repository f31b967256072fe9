//! A DELETE removes one object, and only if its options allow.

use super::{ALIKE, JSON, STRANGE_UID, expect_refusal, require_own_list};
use crate::prelude::*;
use crate::releases::by_release;

pub fn checks() -> Vec<Check> {
    vec![
        check!(removes_only_its_object).documented(sources::VERBS_ON_RESOURCES).generic(),
        check!(answers_with_a_status).documented(sources::STATUS_KIND).generic(),
        check!(uid_precondition_is_binding).documented(sources::DELETE_OPTIONS).generic(),
        check!(version_precondition_is_binding).documented(sources::DELETE_OPTIONS).generic(),
        check!(both_preconditions_must_hold).documented(sources::DELETE_OPTIONS),
        check!(unknown_propagation_policy_is_refused)
            .documented(sources::DELETE_OPTIONS)
            .generic_but(ALIKE),
        check!(policy_and_orphan_flag_exclude_each_other).documented(sources::DELETE_OPTIONS),
        check!(unreadable_options_are_refused).observed(),
        check!(unreadable_options_are_a_bad_request).observed().needs([Crds]),
    ]
}

fn on_condition(preconditions: Value) -> Value {
    json!({"preconditions": preconditions})
}

async fn expect_deleted(cx: &Context, delete: Call<'_>, object: &Object) -> Verdict {
    delete.await?.status().is(200)?;
    cx.expect_gone(object).await
}

/// After a delete, the object cannot be read, listed or deleted again. One whose name merely
/// starts with the same letters stays.
async fn removes_only_its_object(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let (doomed, neighbour) = (kind.given("a").await?, kind.given("ab").await?);
    require_own_list(&cx, &kind, 2).await?;

    cx.delete(&doomed).await?.status().is(200)?;

    // A kind may have a grace period.
    cx.expect_gone(&doomed).await?;
    cx.delete(&doomed).await?.expect_error(404, "NotFound")?;
    cx.list(&kind).await?.expect_body()?.expect("/items/*/metadata/uid", [neighbour.uid()])
}

/// A delete that succeeds answers with a `Status` that says so.
async fn answers_with_a_status(cx: Context) -> Verdict {
    let object = cx.kind().await?.given("a").await?;

    let reply = cx.delete(&object).await?.expect_body()?;

    reply.expect("/kind", "Status")?;
    reply.expect("/status", "Success")?;
    unpromised(reply.expect("/details/name", &object.address.name))?;
    unpromised(reply.expect("/details/uid", object.uid()))
}

/// A delete for the UID of an earlier object is refused with 409, and spares the one that now has
/// the name.
async fn uid_precondition_is_binding(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let earlier = kind.given("a").await?;
    cx.given_deleted(&earlier).await?;
    let current = kind.given("a").await?;
    let delete = |of: &Object| cx.delete(of).options(on_condition(json!({"uid": of.uid()})));

    delete(&earlier).await?.expect_error(409, "Conflict")?;
    cx.get(&current).await?.expect_object(&current)?;

    unpromised(expect_deleted(&cx, delete(&current), &current).await)
}

/// A delete for an outdated `resourceVersion` is refused with 409, and does not even mark the
/// object.
async fn version_precondition_is_binding(cx: Context) -> Verdict {
    let stale = cx.kind().await?.given("a").await?;
    let current = cx.given_change(&stale, MARK, "2").await?;
    let delete =
        |of: &Object| cx.delete(of).options(on_condition(json!({"resourceVersion": of.version()})));

    delete(&stale).await?.expect_error(409, "Conflict")?;
    cx.get(&current).await?.expect_object(&current)?;

    unpromised(expect_deleted(&cx, delete(&current), &current).await)
}

/// A delete with two preconditions is refused if either fails.
///
/// The object has a finalizer, so upstream would only mark it.
async fn both_preconditions_must_hold(cx: Context) -> Verdict {
    let stale = cx.given(config_map("a").with("/metadata/finalizers", [HOLD])).await?;
    let current = cx.given_change(&stale, "/data/k", "2").await?;
    let delete = |uid: &str, version: String| {
        cx.delete(&current).options(on_condition(json!({"uid": uid, "resourceVersion": version})))
    };

    delete(STRANGE_UID, current.version()).await?.expect_error(409, "Conflict")?;
    delete(&current.uid(), stale.version()).await?.expect_error(409, "Conflict")?;
    cx.get(&current).await?.expect_object(&current)?;

    let control = async {
        delete(&current.uid(), current.version()).await?.expect_success()?;
        cx.get(&current).await?.expect_ok()?.expect("/metadata/deletionTimestamp", present())
    };
    unpromised(control.await)
}

/// A delete whose options have an unknown `propagationPolicy` is refused.
///
/// Upstream holds one in the query to the same.
async fn unknown_propagation_policy_is_refused(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let object = kind.given("a").await?;
    let in_body = |policy| cx.delete(&object).options(json!({"propagationPolicy": policy}));

    expect_refusal(&in_body("Sideways").await?, 422, "Invalid")?;
    cx.get(&object).await?.expect_object(&object)?;
    in_body("Background").await?.status().is(200)?;

    let other = kind.given("b").await?;
    let in_query = |policy| cx.delete(&other).query("propagationPolicy", policy);
    unpromised(in_query("Sideways").await?.expect_error(422, "Invalid"))?;
    unpromised(in_query("Background").await?.status().is(200))
}

/// A delete that sets both `propagationPolicy` and `orphanDependents` is refused.
async fn policy_and_orphan_flag_exclude_each_other(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;
    let policy = json!({"propagationPolicy": "Background"});

    let both = policy.clone().with("/orphanDependents", false);
    expect_refusal(&cx.delete(&object).options(both).await?, 422, "Invalid")?;
    cx.get(&object).await?.expect_object(&object)?;

    cx.delete(&object).options(policy).await?.status().is(200)
}

/// A delete whose options are cut short is refused, and is not carried out without them.
async fn unreadable_options_are_refused(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;

    let refusal = cx.delete(&object).raw(JSON, r#"{"preconditions": {"uid": "#).await?;
    cx.observe(
        "status",
        "What is the status of a DELETE whose options cannot be read?",
        refusal.code(),
    );
    refusal.status().is(one_of([400, 500]))?;
    cx.get(&object).await?.expect_object(&object)?;

    cx.delete(&object).raw(JSON, "{}").await?.status().is(200)
}

/// Delete options that cannot be decoded get 400 from 1.35, and 500 before, whether they are for
/// one object or for a collection.
async fn unreadable_options_are_a_bad_request(cx: Context) -> Verdict {
    let widgets = cx.define_shared(Crd::widgets()).await?;
    let object = cx.given(widgets.manifest("a")).await?;
    let options = r#"{"gracePeriodSeconds": "soon"}"#;

    for (what, delete) in
        [("object", cx.delete(&object)), ("collection", cx.delete_collection(&widgets))]
    {
        let refusal = delete.raw(JSON, options).await?;
        let question = format!(
            "What is the status of a DELETE of one {what} with an option of the wrong type?"
        );
        cx.observe(what, &question, refusal.code());
        refusal.status().is(by_release(&cx, 35, json!(500), json!(400)))?;
    }
    cx.get(&object).await?.expect_object(&object)?;

    cx.delete(&object).raw(JSON, r#"{"gracePeriodSeconds": 0}"#).await?.status().is(200)
}
