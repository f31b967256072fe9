//! Each client takes an object from its creation to its deletion in a dialect of its own.

use super::{ALIKE, JSON, with_query};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(kubectl).observed().generic_but(ALIKE),
        check!(client_go).observed().generic_but(ALIKE),
        check!(controller_runtime).observed().generic_but(ALIKE),
        check!(python).observed(),
        check!(fabric8).observed().generic_but(ALIKE),
    ]
}

fn mark(value: &str) -> Value {
    json!({}).with(MARK, value)
}

/// What `kubectl create`, `label`, `replace`, `apply --server-side` and `delete` send is taken.
async fn kubectl(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let sample = kind.sample("a");

    let create = cx.post(&sample).by("kubectl-create").validation("Strict");
    let created = create.await?.expect_created()?;

    let label = cx.merge_patch(&created, mark("1")).by("kubectl-label");
    let labelled = kind.settled(label.await?.expect_ok()?).await?;
    labelled.expect(MARK, "1")?;

    let replace = cx.put(labelled.with(MARK, "2")).by("kubectl-replace").validation("Strict");
    replace.await?.expect_ok()?.expect(MARK, "2")?;

    let apply = |force| {
        cx.apply(sample.with(MARK, "3")).by("kubectl").validation("Strict").query("force", force)
    };
    apply(false).await?.expect_error(409, "Conflict")?;
    apply(true).await?.expect_ok()?.expect(MARK, "3")?;

    let delete = cx.delete(&created).options(json!({"propagationPolicy": "Background"}));
    delete.await?.expect_success()?;
    cx.expect_gone(&created).await
}

/// What a typed client of client-go sends is taken: a `creationTimestamp` of null, a `timeout` on
/// each request, and `DeleteOptions` in the API version of the kind.
async fn client_go(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let undated = |mut manifest: Manifest| {
        manifest.json["metadata"]["creationTimestamp"] = Value::Null;
        manifest
    };
    let send = |call| with_query(call, "timeout=32s").accept("application/json, */*");

    let created = send(cx.post(undated(kind.sample("a")))).await?.expect_created()?;
    created.expect("/metadata/creationTimestamp", present())?;
    let created = kind.settled(created).await?;

    let updated = send(cx.put(undated(created.with(MARK, "2")))).await?.expect_ok()?;
    updated.expect("/metadata/creationTimestamp", created.at("/metadata/creationTimestamp"))?;
    send(cx.get(&created)).await?.expect_object(&updated)?;

    let options = json!({"kind": "DeleteOptions", "apiVersion": kind.api_version()});
    send(cx.delete(&created).options(options)).await?.expect_success()?;
    cx.expect_gone(&created).await
}

/// A reconciler can add and remove its finalizer by merge patches that carry the version that it
/// read. One from a stale cache is refused, even when it would let the object go.
async fn controller_runtime(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let created = kind.given_to_delete("a").await?;
    let patch = |read: &Object, names: Value| {
        let metadata = json!({"finalizers": names, "resourceVersion": read.version()});
        cx.merge_patch(read, json!({"metadata": metadata}))
    };

    let held = patch(&created, json!([HOLD])).await?.expect_ok()?;
    cx.given_deleted(&held).await?;

    patch(&held, Value::Null).await?.expect_error(409, "Conflict")?;
    let terminating = cx.get(&held).await?.expect_ok()?;
    terminating.expect("/metadata/finalizers", [HOLD])?;

    patch(&terminating, Value::Null).await?.expect_ok()?;
    cx.expect_gone(&held).await
}

/// What the Python client sends is taken: a body with no `apiVersion` or `kind`, `force=True`, and
/// a delete that has a `Content-Type`, no body, and its options in the query.
async fn python(cx: Context) -> Verdict {
    let bare = config_map("a").without("/apiVersion").without("/kind");

    let created = cx.post(&bare).query("pretty", "True").await?.expect_created()?;
    created.expect("/kind", "ConfigMap")?;
    cx.put(bare.with("/data/k", "2")).await?.expect_ok()?.expect("/data/k", "2")?;

    let apply =
        |force| cx.apply(config_map("a").with("/data/k", "3")).by("python").query("force", force);
    apply("False").await?.expect_error(409, "Conflict")?;
    apply("True").await?.expect_ok()?.expect("/data/k", "3")?;

    let delete = cx.delete(&created).header("content-type", JSON);
    with_query(delete, "gracePeriodSeconds=0&propagationPolicy=Background").await?.expect_ok()?;
    cx.get(&created).await?.expect_error(404, "NotFound")
}

/// What the fabric8 client for Java sends is taken: an edit as a JSON patch, a whole object as a
/// patch, and `DeleteOptions` that are `v1` for every kind.
async fn fabric8(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let created = kind.given("a").await?;

    let edit = json!([{"op": "add", "path": MARK, "value": "1"}]);
    let edited = cx.json_patch(&created, edit).await?.expect_ok()?;
    edited.expect(MARK, "1")?;

    let whole = |read: &Object| cx.merge_patch(read, read.with(MARK, "2").json);
    whole(&created).await?.expect_error(409, "Conflict")?;
    whole(&edited).await?.expect_ok()?.expect(MARK, "2")?;

    let options =
        json!({"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background"});
    cx.delete(&created).options(options).await?.expect_success()?;
    cx.expect_gone(&created).await
}
