//! What one request does: create, read, replace and delete, in every encoding, and how it is
//! refused.

mod allocation;
mod built_in;
mod create;
mod defaults;
mod delete;
mod delete_collection;
mod dry_run;
mod dry_run_effects;
mod encodings;
mod errors;
mod field_validation;
mod generation;
mod immutability;
mod labels;
mod limits;
mod metadata;
mod names;
mod negotiation;
mod pod_actions;
mod representations;
mod scale;
mod status;
mod update;
pub mod ways;

use self::ways::Way;
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    [
        create::checks(),
        update::checks(),
        delete::checks(),
        delete_collection::checks(),
        names::checks(),
        labels::checks(),
        metadata::checks(),
        generation::checks(),
        defaults::checks(),
        allocation::checks(),
        immutability::checks(),
        limits::checks(),
        dry_run::checks(),
        dry_run_effects::checks(),
        field_validation::checks(),
        status::checks(),
        scale::checks(),
        pod_actions::checks(),
        errors::checks(),
        negotiation::checks(),
        encodings::checks(),
        representations::checks(),
        built_in::checks(),
    ]
    .concat()
}

/// The kinds to leave out of a rule for which no server is likely to have code per kind. That
/// leaves a built-in kind of each scope, a custom one, and the user's own.
const ALIKE: &[&str] = &["secrets", "services", "pods", "deployments", "leases", "clusterwidgets"];

const JSON: &str = "application/json";

/// No label may have this value, so it makes an object of any kind invalid.
const BAD_LABEL: &str = "not a label";

/// A UID that no server has given out.
const STRANGE_UID: &str = "00000000-0000-4000-8000-000000000000";

const LONG_AGO: &str = "2001-02-03T04:05:06Z";

async fn expect_absent(cx: &Context, object: impl Into<Ref>) -> Verdict {
    cx.get(object).await?.expect_error(404, "NotFound")
}

/// Expects the text at `path` to be empty, or to be left out.
fn expect_empty(object: &Object, path: &str) -> Verdict {
    if object.at(path) == "" { Ok(()) } else { object.expect(path, absent()) }
}

/// Blocks the check if `reply` says that the URL takes no such method or type of patch, where the
/// source says only what a write does there.
async fn require_way(cx: &Context, reply: &Reply) -> Verdict {
    if !matches!(reply.code(), 405 | 415) {
        return Ok(());
    }
    cx.set_up("write in that way", async { reply.status().is(200) }).await
}

/// Blocks the check if a write is refused, where the source says only what a successful one does.
async fn require_taken(cx: &Context, reply: &Reply) -> Verdict {
    if !(400..500).contains(&reply.code()) {
        return Ok(());
    }
    cx.set_up("write in that way", async { reply.status().is(within(200, 299)) }).await
}

/// Blocks the check if a write is taken, where the source says only what a refusal looks like.
async fn require_refused(cx: &Context, reply: &Reply) -> Verdict {
    if !(200..300).contains(&reply.code()) {
        return Ok(());
    }
    cx.set_up("refuse the write", async { reply.status().is(within(400, 499)) }).await
}

/// Set-up: sees that a list has just the check's `count` objects. For some kinds that takes a label
/// selector, which is no part of these rules.
async fn require_own_list(cx: &Context, resource: &Resource, count: usize) -> Verdict {
    let list = async { cx.list(resource).await?.expect_body()?.count("/items").is(count) };
    cx.set_up("list only the check's objects", list).await
}

/// Expects dry runs of writes to a `subresource` of `object`, which is read there as `view`, to
/// store nothing, and to answer with the new value as the real writes do.
async fn expect_dry_writes(
    cx: &Context,
    object: &Object,
    subresource: &str,
    view: &Object,
    (path, value): (&str, Value),
) -> Verdict {
    let write = |way: Way| way.set(cx, view, path, value.clone()).subresource(subresource);
    let mut predictions = Vec::new();
    for way in [Way::Update, Way::MergePatch, Way::Apply] {
        predictions.push((way, write(way).dry_run().await?));
    }
    cx.get(object).await?.expect_object(object)?;

    for (way, predicted) in predictions {
        let real = async { write(way).await?.expect_ok()?.expect(path, &value) };
        cx.set_up("make the write for real", real).await?;
        predicted.expect_ok()?.expect(path, &value)?;
    }
    Ok(())
}

/// Expects a refusal, where the source leaves open that it has this `code` and `reason`.
fn expect_refusal(reply: &Reply, code: u16, reason: &str) -> Verdict {
    reply.status().is(within(400, 499))?;
    unpromised(reply.expect_error(code, reason))
}

/// The answer to a request that upstream puts right, and answers with `code`. A server may refuse
/// it instead, and is then sent the `proper` one.
async fn leniently(request: Call<'_>, code: u16, proper: Call<'_>) -> Verdict<Reply> {
    let reply = request.await?;
    if !matches!(reply.code(), 400 | 422) {
        return Ok(reply);
    }
    unpromised(reply.status().is(code))?;
    proper.await
}

/// Whether the server's release is 1.`minor` or later. Skips the check if there is no telling.
fn is_from_release(cx: &Context, minor: u64) -> Verdict<bool> {
    let skip = Stop::NotApplicable("Depends on the release, which is unknown or only emulated.");
    cx.minor_release().map(|release| release >= minor).ok_or(skip)
}

/// Whether it is one of the built-in kinds of every run. The others that a user may bring each have
/// answers of their own, which are not known here.
fn is_standard_built_in(kind: &Resource) -> bool {
    [CONFIG_MAPS, SECRETS, SERVICES, PODS, DEPLOYMENTS, LEASES, CLUSTER_ROLES].contains(kind)
}

/// Whether it comes from a CRD of the run's, which may be a copy of the user's.
fn is_custom(kind: &Resource) -> bool {
    kind.group.ends_with(".kubesem.test")
}

/// Expects `object` to have all that `model` has outside of its status and the server's records.
fn expect_same_intent(object: &Object, model: &Object) -> Verdict {
    let fields = model.json().as_object().into_iter().flatten();
    for (field, value) in fields.filter(|(field, _)| !["metadata", "status"].contains(&&***field)) {
        object.expect(&format!("/{field}"), value)?;
    }
    object.expect("/metadata/name", model.at("/metadata/name"))?;
    object.expect("/metadata/labels", model.at("/metadata/labels"))
}

/// The pattern for a field that must be as it is in `model`, which may lack it.
fn as_in(model: &Object, path: &str) -> Pattern {
    match model.at(path) {
        Value::Null => absent(),
        value => value.into(),
    }
}

/// A Service that is given a cluster IP, and selects nothing.
fn service(name: &str) -> Manifest {
    SERVICES.manifest(name).with("/spec/ports", json!([{"port": 80}]))
}

/// Set-up: an object whose `/status` is served.
async fn given_with_status(cx: &Context, manifest: Manifest) -> Verdict<Object> {
    let object = cx.given(manifest).await?;
    let read = async { cx.get(&object).subresource("status").await?.status().is(200) };
    cx.set_up("read its status", read).await?;
    Ok(object)
}

/// Set-up: a Deployment that makes no Pods however it is scaled, once its controller has seen it.
async fn given_paused_deployment(cx: &Context) -> Verdict<Object> {
    let paused = paused_deployment("a").with("/spec/progressDeadlineSeconds", i32::MAX);
    let created = cx.given(paused).await?;
    let is_observed = |current: &Object| current.expect("/status/conditions", present());
    cx.set_up("let its controller see it", cx.expect_soon(&created, is_observed)).await
}
