//! A POST to a collection makes one object, under a name that nothing else there has.

use super::{
    ALIKE, JSON, expect_absent, expect_empty, expect_same_intent, leniently, require_own_list,
};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(returns_what_it_stored).documented(sources::VERBS_ON_RESOURCES).generic(),
        check!(object_reaches_etcd).documented(sources::PERSISTENCE).needs([Etcd]),
        check!(taken_name_is_refused).documented(sources::IDEMPOTENCY).generic(),
        check!(one_of_many_racing_creates_wins)
            .documented(sources::OBJECT_NAMES)
            .generic_but(ALIKE),
        check!(name_is_required).documented(sources::OBJECT_META).generic_but(ALIKE),
        check!(object_is_only_at_its_own_url).documented(sources::RESOURCE_URIS).generic_but(ALIKE),
        check!(namespace_must_match_the_url)
            .observed()
            .generic_but(&["clusterroles", "clusterwidgets"]),
        check!(cluster_wide_object_has_no_namespace).documented(sources::OBJECT_META),
        check!(kind_must_match_the_url).observed().generic_but(ALIKE),
        check!(reply_has_kind_and_version).documented(sources::KIND_AND_VERSION),
        check!(resource_version_is_refused).observed().generic_but(ALIKE),
        check!(list_is_refused).documented(sources::SINGLE_RESOURCE_API),
        check!(review_is_answered_and_not_stored).observed(),
    ]
}

/// A create answers 201, and a GET then returns the object that it was sent.
///
/// Upstream's answer to the create is that object too.
async fn returns_what_it_stored(cx: Context) -> Verdict {
    let kind = cx.kind().await?;

    let created = cx.post(kind.sample("a").with(MARK, "1")).await?.expect_created()?;

    let read = cx.get(&created).await?.expect_ok()?;
    read.expect("/apiVersion", kind.api_version())?;
    read.expect("/kind", &kind.kind)?;
    read.expect("/metadata/name", kind.name("a"))?;
    read.expect(MARK, "1")?;
    unpromised(created.expect("/metadata/resourceVersion", present()))?;
    unpromised(created.expect("/metadata/uid", read.uid()))?;
    unpromised(expect_same_intent(&created, &read))?;
    unpromised(expect_same_intent(&read, &created))
}

/// An object that has been created is in etcd.
async fn object_reaches_etcd(cx: Context) -> Verdict {
    let created = cx.post(config_map("a")).await?.expect_created()?;

    let stored = cx.stored(&created).await?;
    stored.expect("/object/metadata/uid", created.uid())?;
    stored.expect("/object/data", json!({"k": "1"}))
}

/// A create under a name that is taken is refused with 409, and the first object stays as it is.
async fn taken_name_is_refused(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let first = kind.given("a").await?;

    cx.post(kind.sample("a").with(MARK, "2")).await?.expect_error(409, "AlreadyExists")?;
    cx.get(&first).await?.expect_object(&first)?;

    unpromised(cx.post(kind.sample("b")).await?.status().is(201))
}

/// Of several creates of one name that are sent at once, exactly one succeeds, and is the one kept.
async fn one_of_many_racing_creates_wins(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let create = |mark| cx.post(kind.sample("a").with(MARK, mark)).into_future();

    let replies = try_join_all(["1", "2", "3", "4", "5"].map(create)).await?;

    let kept = cx.get(&kind.sample("a")).await?.expect_ok()?;
    kept.expect(MARK, one_of(["1", "2", "3", "4", "5"]))?;
    for (reply, mark) in replies.iter().zip(1..) {
        if kept.text(MARK) == mark.to_string() {
            reply.expect_created()?.expect("/metadata/uid", kept.uid())?;
        } else {
            reply.expect_error(409, "AlreadyExists")?;
        }
    }
    Ok(())
}

/// A create with neither `name` nor `generateName` is refused, and makes nothing.
async fn name_is_required(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    cx.given(kind.sample("b")).await?;
    require_own_list(&cx, &kind, 1).await?;

    cx.post(kind.sample("a").without("/metadata/name")).await?.expect_error(422, "Invalid")?;

    cx.list(&kind).await?.expect_body()?.expect("/items/*/metadata/name", [kind.name("b")])
}

/// An object is not found at the URL that it would have if its kind had the other scope.
async fn object_is_only_at_its_own_url(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let object = kind.given("a").await?;
    let other_scope = Resource { namespaced: !kind.namespaced, ..kind.clone() };

    cx.get(other_scope.named(&kind.name("a"))).await?.status().is(404)?;

    cx.get(&object).await?.expect_object(&object)
}

/// A create whose body names another namespace than its URL is refused with 400. One whose body
/// names none is put in that of the URL.
async fn namespace_must_match_the_url(cx: Context) -> Verdict {
    let kind = cx.kind().await?.if_namespaced()?;
    let misplaced = kind.sample("a").with("/metadata/namespace", cx.unique("other"));

    cx.post(&misplaced).await?.expect_error(400, "BadRequest")?;

    let created = cx.post(kind.sample("a")).await?.expect_created()?;
    created.expect("/metadata/namespace", cx.namespace())
}

/// An object of a cluster-scoped kind has no namespace, even if it was sent with one.
async fn cluster_wide_object_has_no_namespace(cx: Context) -> Verdict {
    let role = CLUSTER_ROLES.manifest(&cx.unique("a")).with("/metadata/namespace", cx.namespace());

    let reply =
        leniently(cx.post(&role), 201, cx.post(role.without("/metadata/namespace"))).await?;
    expect_empty(&reply.expect_created()?, "/metadata/namespace")?;

    expect_empty(&cx.get(&role).await?.expect_ok()?, "/metadata/namespace")
}

/// A create whose `kind` or `apiVersion` is not that of its URL is refused.
async fn kind_must_match_the_url(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let sample = kind.sample("a");

    let reply = cx.unless_patched(cx.post(sample.with("/kind", "Endpoints")).await?)?;
    reply.status().is(one_of([400, 422]))?;
    cx.post(sample.with("/apiVersion", "example.test/v9"))
        .await?
        .expect_error(400, "BadRequest")?;

    cx.post(&sample).await?.status().is(201)
}

/// An object comes back with its `kind` and `apiVersion`, even if the server took it without them.
///
/// Upstream does take it, and fills them in from the URL.
async fn reply_has_kind_and_version(cx: Context) -> Verdict {
    let bare = config_map("a").without("/kind").without("/apiVersion");
    let identity = || including(json!({"apiVersion": "v1", "kind": "ConfigMap"}));

    let reply = leniently(cx.post(&bare), 201, cx.post(config_map("a"))).await?;

    reply.expect_created()?.is(identity())?;
    cx.get(&bare).await?.expect_ok()?.is(identity())
}

/// A create that carries a `resourceVersion` is refused, so a saved copy must be cleaned of it.
async fn resource_version_is_refused(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let version = kind.given("a").await?.version();

    let refusal = cx.post(kind.sample("b").with("/metadata/resourceVersion", version)).await?;
    cx.observe(
        "status",
        "What is the status of a create that has a `resourceVersion`?",
        refusal.code(),
    );
    refusal.status().is(one_of([400, 422, 500]))?;

    expect_absent(&cx, &kind.sample("b")).await
}

/// A create takes one object. A list of them is refused, and none of its items is made.
async fn list_is_refused(cx: Context) -> Verdict {
    let items = [config_map("a").json, config_map("b").json];
    let list = json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": items});

    cx.post(config_map("a")).body(JSON, list).await?.status().is(within(400, 499))?;

    expect_absent(&cx, &config_map("a")).await?;
    expect_absent(&cx, &config_map("b")).await?;
    unpromised(cx.post(config_map("a")).await?.status().is(201))
}

/// An access review is answered in `status`, as often as it is sent, and is not stored.
async fn review_is_answered_and_not_stored(cx: Context) -> Verdict {
    let question = json!({"namespace": cx.namespace(), "verb": "get", "resource": "configmaps"});
    let review = SELF_ACCESS_REVIEWS.manifest(&cx.unique("a"));
    let body = review.without("/metadata").with("/spec/resourceAttributes", question).json;

    for _ in 0..2 {
        let reply = cx.unless_patched(cx.post(&review).body(JSON, body.clone()).await?)?;
        reply.expect_created()?.expect("/status/allowed", true)?;
        reply.expect("/metadata/uid", absent())?;
    }

    cx.list(&SELF_ACCESS_REVIEWS).await?.expect_error(405, "MethodNotAllowed")
}
