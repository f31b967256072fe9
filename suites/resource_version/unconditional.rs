//! Each kind decides what an update with no `resourceVersion` does. Most built-in kinds take it as
//! unconditional. Leases and custom resources refuse it.

use crate::prelude::*;

const VERSION: &str = "/metadata/resourceVersion";

pub fn checks() -> Vec<Check> {
    let overwrites = |manifest: Manifest| {
        let name = manifest.address.resource.plural.clone();
        check!(update_without_a_version_overwrites, manifest).on(&name).observed()
    };
    let is_refused = |name: &str, crd: Option<Crd>| {
        let needs = crd.is_some().then_some(Crds);
        check!(update_without_a_version_is_refused, crd).on(name).observed().needs(needs)
    };
    vec![
        overwrites(config_map("a")),
        overwrites(SECRETS.manifest("a")),
        overwrites(SERVICES.manifest("a").with("/spec/clusterIP", "None")),
        is_refused("leases", None),
        is_refused("widgets", Some(Crd::widgets())),
        is_refused("clusterwidgets", Some(Crd::widgets().cluster_wide())),
    ]
}

/// An update with no `resourceVersion` overwrites a change that its sender never saw.
async fn update_without_a_version_overwrites(cx: Context, manifest: Manifest) -> Verdict {
    let first = cx.given(manifest).await?;
    cx.given_change(&first, MARK, "theirs").await?;

    let updated = cx.put(first.with(MARK, "mine").without(VERSION)).await?.expect_ok()?;

    updated.expect(MARK, "mine")?;
    cx.get(&first).await?.expect_object(&updated)
}

/// An update with no `resourceVersion` is refused as invalid, and changes nothing.
async fn update_without_a_version_is_refused(cx: Context, crd: Option<Crd>) -> Verdict {
    let resource = match crd {
        Some(crd) => cx.define_shared(crd).await?,
        None => LEASES,
    };
    let name = if resource.namespaced { "a".to_owned() } else { cx.unique("a") };
    let object = cx.given(resource.manifest(&name)).await?;
    let change = object.with(MARK, "2");

    cx.put(change.without(VERSION)).await?.expect_error(422, "Invalid")?;
    cx.get(&object).await?.expect_object(&object)?;

    cx.put(change).await?.expect_ok()?.expect(MARK, "2")
}
