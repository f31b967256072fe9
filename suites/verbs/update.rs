//! A PUT replaces the whole of the object at its URL, and no other.

use super::{
    ALIKE, BAD_LABEL, Way, expect_absent, expect_refusal, expect_same_intent, is_custom,
    is_standard_built_in, require_way,
};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(clears_what_it_leaves_out).documented(sources::SPEC_AND_STATUS).generic(),
        check!(of_a_missing_object_creates_it_or_fails)
            .documented(sources::VERBS_ON_RESOURCES)
            .generic(),
        check!(never_revives_a_deleted_object).observed().generic(),
        check!(name_cannot_change).documented(sources::OBJECT_META).generic_but(ALIKE),
        check!(namespace_cannot_change).documented(sources::OBJECT_META).in_two_namespaces(),
        check!(invalid_change_is_refused_whole).documented(sources::VALIDATION_ERRORS).generic(),
        check!(works_through_any_version).documented(sources::GROUPS_AND_VERSIONING),
    ]
}

/// An update stores what it is sent. A label or an annotation that it leaves out is gone.
async fn clears_what_it_leaves_out(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let (label, note) = ("/metadata/labels/old", annotation("old"));
    let first = cx.given(kind.sample("a").with(label, "1").with(&note, "1")).await?;
    let first = kind.settled(first).await?;

    let updated = cx.put(first.with(MARK, "2").without(label).without(&note)).await?.expect_ok()?;

    let read = cx.get(&first).await?.expect_ok()?;
    read.expect(MARK, "2")?;
    read.expect(label, absent())?;
    read.expect(&note, absent())?;
    unpromised(expect_same_intent(&updated, &read))
}

/// An update of a name that does not exist either creates the object with 201, or fails with 404
/// and creates nothing. Each kind makes its own choice.
///
/// Upstream creates Services, Leases and ClusterRoles in this way, and no custom resource.
async fn of_a_missing_object_creates_it_or_fails(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let sample = kind.sample("a");

    let reply = cx.put(&sample).await?;
    cx.observe("status", "What is the status of a PUT of a missing object?", reply.code());
    reply.status().is(one_of([201, 404]))?;
    if is_standard_built_in(&kind) || is_custom(&kind) {
        let is_created = [SERVICES, LEASES, CLUSTER_ROLES].contains(&kind);
        unpromised(reply.status().is(if is_created { 201 } else { 404 }))?;
    }

    let created = if reply.code() == 404 { cx.post(&sample).await? } else { reply };
    let uid = created.at("/metadata/uid");
    cx.get(&sample).await?.expect_ok()?.expect("/metadata/uid", uid)
}

/// Sending back a copy of an object that has since been deleted does not bring it back, even for a
/// kind that an update can create.
async fn never_revives_a_deleted_object(cx: Context) -> Verdict {
    let object = cx.kind().await?.given("a").await?;
    let copy = cx.put(object.with(MARK, "1")).await?.expect_ok()?;
    cx.given_deleted(&object).await?;

    cx.put(copy.with(MARK, "2")).await?.status().is(one_of([404, 409]))?;

    expect_absent(&cx, &object).await
}

/// A write whose body names another object than its URL does not rename the object.
///
/// Upstream refuses it, and so spares that other one too.
async fn name_cannot_change(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let (a, b) = (kind.given("a").await?, kind.given("b").await?);
    let as_b = [("/metadata/name", json!(kind.name("b"))), (MARK, json!("2"))];

    for way in Way::ALL {
        unpromised(way.set_all(&cx, &a, &as_b).await?.status().is(one_of([400, 422])))?;
    }

    let read = cx.get(&a).await?.expect_ok()?;
    read.expect("/metadata/name", kind.name("a"))?;
    unpromised(read.is(a.json()))?;
    unpromised(cx.get(&b).await?.expect_object(&b))?;
    unpromised(cx.put(read.with(MARK, "3")).await?.status().is(200))
}

/// No write moves an object to another namespace.
async fn namespace_cannot_change(cx: Context) -> Verdict {
    let other = cx.another_namespace().await?;
    let object = cx.given(config_map("a")).await?;

    for way in Way::ALL {
        let moved = way.set(&cx, &object, "/metadata/namespace", &*other).await?;
        unpromised(moved.status().is(one_of([400, 422])))?;
    }

    expect_absent(&cx, &config_map("a").in_namespace(&other)).await?;
    let read = cx.get(&object).await?.expect_ok()?;
    read.expect("/metadata/namespace", cx.namespace())?;
    unpromised(read.is(object.json()))?;
    let control = async { cx.put(read.with("/data/k", "2")).await?.status().is(200) };
    cx.set_up("see that it can be updated", control).await
}

/// An update, a patch or an apply with one invalid part is refused, and its valid parts are not
/// stored.
async fn invalid_change_is_refused_whole(cx: Context) -> Verdict {
    const BAD: &str = "/metadata/labels/bad";
    let kind = cx.kind().await?;
    let object = kind.given("a").await?;
    cx.set_up("see that the label is invalid", async {
        cx.post(kind.sample("b").with(BAD, BAD_LABEL)).await?.status().is(within(400, 499))
    })
    .await?;
    let fields = [(MARK, json!("2")), (BAD, json!(BAD_LABEL))];

    for way in Way::ALL {
        expect_refusal(&way.set_all(&cx, &object, &fields).await?, 422, "Invalid")?;
    }

    cx.get(&object).await?.expect_object(&object)?;
    unpromised(cx.put(object.with(MARK, "2")).await?.status().is(200))
}

/// An object that was created through one version of its API can be changed and deleted through
/// another, where its name is taken too.
async fn works_through_any_version(cx: Context) -> Verdict {
    let created = cx.given(hpa("a")).await?;
    let as_v1 = HPAS.at("v1").manifest("a").with("/spec", created.at("/spec"));
    let is_served = async { cx.list(&HPAS.at("v1")).await?.status().is(200) };
    cx.set_up("see that the other version is served", is_served).await?;

    cx.post(as_v1.without("/spec/metrics")).await?.expect_error(409, "AlreadyExists")?;

    let changed = cx.merge_patch(&as_v1, json!({"spec": {"maxReplicas": 7}})).await?;
    require_way(&cx, &changed).await?;
    changed.expect_ok()?;
    let read = cx.get(&created).await?.expect_ok()?;
    read.expect("/spec/maxReplicas", 7)?;
    read.expect("/metadata/uid", created.uid())?;

    cx.delete(&as_v1).await?.expect_success()?;
    expect_absent(&cx, &created).await
}
