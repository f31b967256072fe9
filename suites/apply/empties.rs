//! In a patch, `null` deletes. In an apply, only leaving a field out does: `null`, `{}` and a zero
//! are all opinions. Typed clients send them without meaning to.

use super::{apply_bare, expect_conflict, owners, paused, shapes, wanting};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    let nulled = |rule, statement, field| {
        check!(null_replaces_ones_own, field).row(rule, statement).observed().needs([Crds])
    };
    vec![
        nulled(
            "null-clears-a-nullable-object",
            "Applying `null` over one's own nullable object leaves `null`, though the object has a required field.",
            ("object", json!({"x": "1"})),
        ),
        nulled(
            "null-clears-a-nullable-list",
            "Applying `null` over one's own nullable `set` list leaves `null`, though the list may not be empty.",
            ("list", json!(["a"])),
        ),
        check!(null_does_not_delete_anothers_field).documented(sources::APPLY_IN_A_CONTROLLER),
        check!(empty_map_clears_only_ones_own_keys).documented(sources::FIELD_MANAGEMENT),
        check!(empty_list_clears_only_ones_own_items)
            .documented(sources::MERGE_STRATEGY)
            .needs([Crds]),
        check!(zero_is_an_opinion).documented(sources::FIELD_MANAGEMENT),
        check!(repeated_empty_map_changes_no_content).observed(),
    ]
}

/// Applying `null` to a field that another manager owns does not delete it.
async fn null_does_not_delete_anothers_field(cx: Context) -> Verdict {
    let applied = cx.apply(wanting(json!({"x": "1"}))).by("team-a").given().await?;

    let reply = cx.apply(wanting(json!({"x": null}))).by("team-b").await?;

    unpromised(expect_conflict(&reply, ".data.x"))?;
    let stored = cx.get(&applied).await?.expect_ok()?;
    stored.derive("whether it has `data.x`", |it| it["data"].get("x").is_some()).is(true)?;
    unpromised(stored.expect("/data", json!({"x": "1"})))
}

/// The first patch releases of 1.36 drop the list, and leave `{}` for the object, which is refused.
/// 1.36.3 [mends that](https://github.com/kubernetes/kubernetes/pull/140296).
async fn null_replaces_ones_own(cx: Context, (field, value): (&str, Value)) -> Verdict {
    let text = json!({"type": "string"});
    let crd = Crd::with_spec(json!({
        "object": {"type": "object", "nullable": true, "properties": {"x": text}, "required": ["x"]},
        "list": {"type": "array", "nullable": true, "items": text, "minItems": 1, "x-kubernetes-list-type": "set"},
        "other": text,
    }));
    let widget = cx.define_shared(crd).await?.manifest("a");
    let spec = |value: Value| json!({field: value, "other": "1"});
    let apply = |value| cx.apply(widget.with("/spec", spec(value))).by("team-a");
    apply(value).given().await?;

    apply(Value::Null).await?.expect_ok()?;

    cx.get(&widget).await?.expect_ok()?.expect("/spec", spec(Value::Null))
}

/// Applying `{}` to a map removes the applier's own keys, and leaves another manager's.
async fn empty_map_clears_only_ones_own_keys(cx: Context) -> Verdict {
    cx.apply(wanting(json!({"x": "1"}))).by("team-a").given().await?;
    cx.apply(wanting(json!({"y": "1"}))).by("team-b").await?.expect_ok()?;

    let after = cx.apply(wanting(json!({}))).by("team-a").await?.expect_ok()?;

    after.expect("/data", json!({"y": "1"}))
}

/// Applying `[]` to a `set` list removes the applier's own values, and leaves another manager's.
async fn empty_list_clears_only_ones_own_items(cx: Context) -> Verdict {
    let widget = cx.define_shared(shapes()).await?.manifest("a");
    let apply = |values: &[&str]| cx.apply(widget.with("/spec/set", values));
    apply(&["a"]).by("team-a").given().await?;
    apply(&["b"]).by("team-b").await?.expect_ok()?;

    apply(&[]).by("team-a").await?.expect_ok()?.expect("/spec/set", ["b"])
}

/// An applied `0` is owned like any value.
///
/// Upstream leaves it out of the stored object, so only `managedFields` shows it.
async fn zero_is_an_opinion(cx: Context) -> Verdict {
    const DELAY: &str = "/spec/minReadySeconds";
    let applied = cx.apply(paused().with(DELAY, 0)).by("team-a").given().await?;
    owners(&applied, "spec.minReadySeconds").is(["team-a"])?;

    let reply = apply_bare(&cx, DEPLOYMENTS.manifest("web").with(DELAY, 5)).by("team-b").await?;

    expect_conflict(&reply, ".spec.minReadySeconds")
}

/// Applying an empty map for a second time changes no content. Releases before 1.31 write all the
/// same, to move the entry's `time`, and so wake every watcher.
async fn repeated_empty_map_changes_no_content(cx: Context) -> Verdict {
    let manifest = config_map("a").with("/metadata/annotations", json!({}));
    let first = cx.apply(&manifest).by("team-a").given().await?;
    cx.let_pass(Duration::from_secs(1), "since an entry's time is in whole seconds").await;

    let second = cx.apply(&manifest).by("team-a").await?.expect_ok()?;

    let question =
        "Does repeating a server-side apply that holds an empty map change the resourceVersion?";
    cx.observe("writes-again", question, second.version() != first.version());
    match cx.minor_release() {
        Some(..=30) => second.expect("/metadata/resourceVersion", not(first.version()))?,
        Some(31..=34) => second.expect("/metadata/resourceVersion", first.version())?,
        _ => {}
    }
    second.expect("/data", first.at("/data"))?;
    second.expect("/metadata/annotations", absent())
}
