//! Requests that must leave etcd as it is. A reply cannot prove that, so these look at the key's
//! revision, and end with a write that does move it.

use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    let checks = [
        check!(dry_runs_write_nothing),
        check!(refusals_write_nothing),
        check!(no_ops_write_nothing),
    ];
    checks.map(|check| check.observed().generic()).into()
}

/// An object, and its key.
struct Subject {
    object: Object,
    key: String,
}

impl Subject {
    /// Set-up: an object that was applied by `author`.
    async fn new(cx: &Context, kind: &KindUnderTest) -> Verdict<Self> {
        let apply = async { cx.apply(kind.sample("a")).by("author").await?.expect_success() };
        let object = kind.settled(cx.set_up("apply it, as author", apply).await?).await?;
        Ok(Self { key: cx.find_key(&object).await?, object })
    }

    /// The key that an object called `name` would have.
    fn key_of(&self, name: &str) -> String {
        format!("{}{name}", self.key.trim_end_matches(|c| c != '/'))
    }

    async fn expect_untouched(&self, cx: &Context) -> Verdict {
        cx.etcd_key(&self.key).await?.expect("/modRevision", self.object.version())
    }

    async fn expect_a_real_write_to_show(&self, cx: &Context) -> Verdict {
        let changed = cx.merge_patch(&self.object, mark("real")).await?.expect_ok()?;
        cx.etcd_key(&self.key).await?.expect("/modRevision", changed.version())
    }
}

fn mark(value: &str) -> Value {
    json!({}).with(MARK, value)
}

/// A dry run of a create, an update, a patch, an apply or a delete does not reach etcd.
async fn dry_runs_write_nothing(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let subject = Subject::new(&cx, &kind).await?;
    let object = &subject.object;

    for write in [cx.post(kind.sample("b")), cx.apply(kind.sample("b")).by("author")] {
        write.dry_run().await?.expect_success()?;
        cx.etcd_key(&subject.key_of(&kind.name("b"))).await?.is(Value::Null)?;
    }
    for write in [
        cx.put(object.with(MARK, "2")),
        cx.merge_patch(object, mark("2")),
        cx.apply(kind.sample("a").with(MARK, "2")).by("author"),
        cx.delete(object),
    ] {
        write.dry_run().await?.expect_success()?;
        subject.expect_untouched(&cx).await?;
    }

    subject.expect_a_real_write_to_show(&cx).await
}

/// A write that is refused, as invalid or as a conflict, does not reach etcd.
async fn refusals_write_nothing(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let subject = Subject::new(&cx, &kind).await?;
    let object = &subject.object;
    let half_of_it = json!([
        {"op": "add", "path": MARK, "value": "2"},
        {"op": "test", "path": "/metadata/name", "value": "another"},
    ]);

    cx.post(kind.sample("b").with(MARK, "not valid")).await?.status().is(422)?;
    cx.etcd_key(&subject.key_of(&kind.name("b"))).await?.is(Value::Null)?;
    for (write, status) in [
        (cx.post(kind.sample("a").with(MARK, "2")), 409),
        (cx.put(object.with(MARK, "2").with("/metadata/resourceVersion", "1")), 409),
        (cx.merge_patch(object, mark("not valid")), 422),
        (cx.json_patch(object, half_of_it), 422),
        (cx.delete(object).options(json!({"preconditions": {"uid": "another"}})), 409),
    ] {
        write.await?.status().is(status)?;
        subject.expect_untouched(&cx).await?;
    }

    subject.expect_a_real_write_to_show(&cx).await
}

/// An update, a patch or an apply that changes nothing does not reach etcd, even where values are
/// encrypted, and so never the same twice.
async fn no_ops_write_nothing(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let subject = Subject::new(&cx, &kind).await?;
    let object = &subject.object;

    for write in [
        cx.put(object.manifest()),
        cx.merge_patch(object, json!({})),
        cx.json_patch(
            object,
            json!([{"op": "test", "path": "/metadata/uid", "value": object.uid()}]),
        ),
        cx.apply(kind.sample("a")).by("author"),
    ] {
        cx.explain_a_needless_write(object, &write.await?.expect_ok()?);
        subject.expect_untouched(&cx).await?;
    }

    subject.expect_a_real_write_to_show(&cx).await
}
