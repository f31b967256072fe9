//! Generic clients write to `/status` and `/scale` of any kind, and learn from a 404 that it has
//! none. A server that takes the request instead loses the change, or makes it to the object.

use super::{JSON, or_widgets};
use crate::prelude::*;
use crate::verbs::ways::Way;

pub fn checks() -> Vec<Check> {
    let built_in = |resource: Resource| {
        let plural = resource.plural.clone();
        check!(missing_one_takes_no_verb, Some(resource)).on(&plural).observed()
    };
    vec![
        built_in(CONFIG_MAPS),
        built_in(LEASES),
        built_in(CLUSTER_ROLES),
        check!(missing_one_takes_no_verb, None::<Resource>).on("widgets").observed().needs([Crds]),
    ]
}

/// If a kind has no `/status` or `/scale`, every verb and type of patch gets 404 there, and the
/// object stays as it is.
async fn missing_one_takes_no_verb(cx: Context, built_in: Option<Resource>) -> Verdict {
    let resource = or_widgets(&cx, built_in).await?;
    let name = if resource.namespaced { "a".to_owned() } else { cx.unique("a") };
    let object = cx.given(resource.manifest(&name)).await?;

    for subresource in ["status", "scale"] {
        let others = [
            cx.strategic_patch(&object, json!({}).with(MARK, "2")),
            cx.request(Method::POST, &object).body(JSON, object.with(MARK, "2").json),
            cx.get(&object),
            cx.delete(&object),
        ];
        for call in Way::ALL.map(|way| way.set(&cx, &object, MARK, "2")).into_iter().chain(others) {
            call.subresource(subresource).await?.status().is(404)?;
        }
    }

    cx.get(&object).await?.expect_object(&object)?;
    Way::JsonPatch.set(&cx, &object, MARK, "2").await?.expect_ok()?.expect(MARK, "2")
}
