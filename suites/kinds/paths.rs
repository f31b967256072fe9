//! A path that has the wrong shape for its kind leads nowhere, whatever the verb.
//!
//! A server that takes it for the nearest right one lets rights in one namespace reach the whole
//! cluster. So writes are tried only on kinds that the check has defined for itself.

use super::reads::list_nothing;
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(no_cluster_scoped_kind_is_listed_in_a_namespace).observed(),
        check!(cluster_scoped_kind_takes_no_verb_in_a_namespace).observed().needs([Crds]),
        check!(namespaced_kind_takes_no_write_outside_a_namespace).observed().needs([Crds]),
        check!(missing_subresource_takes_no_verb).observed().needs([Crds]),
    ]
}

fn in_the_other_scope(resource: &Resource) -> Resource {
    Resource { namespaced: !resource.namespaced, ..resource.clone() }
}

/// A request of each verb to the URL of an object. Each write would change it.
fn every_verb<'a>(cx: &'a Context, object: &Manifest) -> [Call<'a>; 6] {
    let (changed, patch) = (object.with(MARK, "2"), json!({}).with(MARK, "2"));
    let operations = json!([{"op": "add", "path": MARK, "value": "2"}]);
    [
        cx.get(object),
        cx.put(&changed),
        cx.merge_patch(object, patch),
        cx.json_patch(object, operations),
        cx.apply(&changed).by("a").force(),
        cx.delete(object),
    ]
}

/// Expects 404 for every verb on `object` and its collection in the scope that it does not have.
async fn expect_nothing_in_the_other_scope(cx: &Context, object: &Object) -> Verdict {
    let (right, wrong) = (&object.address.resource, in_the_other_scope(&object.address.resource));
    let misplaced = Manifest { address: wrong.named(&object.address.name), ..object.manifest() };
    let new = wrong.manifest(&cx.unique("b"));

    let on_the_collection = [cx.post(&new), cx.delete_collection(&wrong)];
    for request in every_verb(cx, &misplaced).into_iter().chain(on_the_collection) {
        request.await?.status().is(404)?;
    }

    cx.list(right).await?.expect_body()?.expect_items(&[object])
}

/// For every cluster-scoped kind that discovery lists, a list under a namespace fails with 404.
async fn no_cluster_scoped_kind_is_listed_in_a_namespace(cx: Context) -> Verdict {
    let mut kinds = cx.listed_kinds(&["list"]).await?;
    kinds.retain(|kind| !kind.namespaced);
    cx.on_each(kinds, |cx, kind| async move {
        // A server that lacks the kind altogether would pass.
        let control = async { list_nothing(&cx, &kind).await?.status().is(200) };
        cx.set_up(&format!("list {kind}"), control).await?;

        list_nothing(&cx, &in_the_other_scope(&kind)).await?.status().is(404)
    })
    .await
}

/// Under a namespace, every verb on a cluster-scoped kind fails with 404, and its objects stay as
/// they are.
async fn cluster_scoped_kind_takes_no_verb_in_a_namespace(cx: Context) -> Verdict {
    let widgets = cx.define(Crd::widgets().cluster_wide()).await?;
    let object = cx.given(widgets.manifest(&cx.unique("a"))).await?;

    cx.list(&in_the_other_scope(&widgets)).await?.status().is(404)?;
    cx.watch(&in_the_other_scope(&widgets)).await?.status().is(404)?;
    expect_nothing_in_the_other_scope(&cx, &object).await
}

/// With no namespace in the path, a namespaced kind can only be listed and watched. Every other
/// verb fails with 404, and its objects stay as they are.
async fn namespaced_kind_takes_no_write_outside_a_namespace(cx: Context) -> Verdict {
    let widgets = cx.define(Crd::widgets()).await?;
    // It has the label by which a request for the whole cluster is narrowed.
    let object = cx.given(cx.findable(widgets.manifest("a"))).await?;

    cx.list_everywhere(&widgets).await?.expect_body()?.expect_items(&[&object])?;
    expect_nothing_in_the_other_scope(&cx, &object).await
}

/// Every verb on the `status` of a kind that has no such subresource fails with 404, and the object
/// stays as it is.
async fn missing_subresource_takes_no_verb(cx: Context) -> Verdict {
    let widgets = cx.define_shared(Crd::sized()).await?;
    let object = cx.given(widgets.manifest("a")).await?;

    for request in every_verb(&cx, &object.manifest()) {
        request.subresource("status").await?.status().is(404)?;
    }

    cx.get(&object).await?.expect_object(&object)
}
