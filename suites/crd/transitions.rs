//! A rule that names `oldSelf` is about a change. It runs only where there is an old value and a
//! new one, and the server can tell which old value goes with which new one.

use super::by_release;
use super::tables::*;
use crate::prelude::*;

const FROZEN: &str = "self == oldSelf";

pub fn checks() -> Vec<Check> {
    let checks = [
        check!(rule_compares_old_and_new),
        check!(rule_binds_every_verb),
        check!(setting_and_unsetting_escape_the_rule),
        check!(rule_on_the_parent_sees_a_removal),
        check!(list_items_are_paired_by_key),
        check!(map_values_are_paired_by_key),
    ];
    let optional = check!(optional_old_self_runs_without_an_old_value)
        .documented(sources::CRD_OPTIONAL_OLD_SELF)
        .releases(&[">=1.30"]);
    let accepted = check!(optional_old_self_is_kept_or_refused).observed();
    let checks = checks.map(|check| check.documented(sources::CRD_TRANSITION_RULES));

    let unpaired = Flaw::in_field(
        "items-must-be-pairable",
        "A CRD is refused if it has a transition rule within a list that is not of type `map`.",
    )
    .allows(keyed_list(frozen()).with("/maxItems", 8))
    .allows(ruled(array(integer()).with("/maxItems", 8), FROZEN))
    .forbids(array(frozen()).with("/maxItems", 8))
    .forbids(set(frozen()).with("/maxItems", 8))
    .documented(sources::CRD_TRANSITION_RULES);
    [
        all_need([Crds], checks.into_iter().chain([optional, accepted])),
        flaws("transitions", &[unpaired]),
    ]
    .concat()
}

fn frozen() -> Value {
    ruled(integer(), FROZEN)
}

/// A new Widget whose `spec` has just this field.
async fn widget_with(cx: &Context, field: &'static str, value: Value) -> Verdict<Object> {
    let crd = Crd::with_spec(json!({
        "counter": ruled(integer(), "self >= oldSelf"),
        "frozen": frozen(),
        "parent": ruled(pair(), "!has(oldSelf.a) || has(self.a)"),
        "list": keyed_list(frozen()).with("/maxItems", 8),
        "map": map(frozen()).with("/maxProperties", 8),
    }));
    let widgets = cx.define_shared(crd.showing_only(field)).await?;
    cx.post(widgets.manifest("a").with("/spec", json!({field: value}))).await?.expect_created()
}

/// By default a transition rule is not run on a create. On an update, `oldSelf` is the old value.
async fn rule_compares_old_and_new(cx: Context) -> Verdict {
    let first = widget_with(&cx, "counter", json!(-5)).await?;
    let second = cx.put(first.with("/spec/counter", 7)).await?.expect_ok()?;

    let lowered = cx.put(second.with("/spec/counter", 6)).await?;

    lowered.expect_invalid(&[("FieldValueInvalid", "spec.counter")])?;
    cx.get(&first).await?.expect_object(&second)
}

/// No merge patch, JSON patch or forced apply replaces a value that is under `self == oldSelf`.
async fn rule_binds_every_verb(cx: Context) -> Verdict {
    let widget = widget_with(&cx, "frozen", json!(1)).await?;
    let manifest = widget.address.resource.manifest("a");
    let apply = |value| cx.apply(manifest.with("/spec/frozen", value)).by("a").force();
    let merge = |value: u8| cx.merge_patch(&widget, json!({"spec": {"frozen": value}}));
    let replace = |value: u8| {
        cx.json_patch(&widget, json!([{"op": "replace", "path": "/spec/frozen", "value": value}]))
    };
    let unchanged = cx
        .set_up("write the same value in each way", async {
            merge(1).await?.expect_success()?;
            replace(1).await?.expect_success()?;
            apply(1).await?.expect_success()
        })
        .await?;

    merge(2).await?.expect_error(422, "Invalid")?;
    replace(2).await?.expect_error(422, "Invalid")?;
    apply(2).await?.expect_error(422, "Invalid")?;

    cx.get(&widget).await?.expect_object(&unchanged)
}

/// By default a transition rule on an optional field is not run when the field is removed or set.
async fn setting_and_unsetting_escape_the_rule(cx: Context) -> Verdict {
    let widget = widget_with(&cx, "frozen", json!(1)).await?;
    cx.put(widget.with("/spec/frozen", 2)).await?.expect_error(422, "Invalid")?;

    let unset = cx.put(widget.without("/spec/frozen")).await?.expect_ok()?;

    cx.put(unset.with("/spec/frozen", 2)).await?.expect_ok()?.expect("/spec/frozen", 2)
}

/// A transition rule on an object can forbid the removal of one of its fields.
async fn rule_on_the_parent_sees_a_removal(cx: Context) -> Verdict {
    let widget = widget_with(&cx, "parent", json!({"a": 1, "b": 1})).await?;

    cx.put(widget.without("/spec/parent/a")).await?.expect_error(422, "Invalid")?;

    let updated = cx.put(widget.without("/spec/parent/b")).await?.expect_ok()?;
    updated.expect("/spec/parent", json!({"a": 1}))
}

/// In a list of type `map`, `oldSelf` comes from the item with the same key, not the same place.
async fn list_items_are_paired_by_key(cx: Context) -> Verdict {
    let widget = widget_with(&cx, "list", json!([entry("a", 1), entry("b", 2)])).await?;

    let keys_swapped = widget.with("/spec/list", [entry("b", 1), entry("a", 2)]);
    cx.put(keys_swapped).await?.expect_error(422, "Invalid")?;

    let moved = [entry("c", 3), entry("b", 2), entry("a", 1)];
    let updated = cx.put(widget.with("/spec/list", &moved)).await?.expect_ok()?;
    updated.expect("/spec/list", any_order(&moved))?;
    unpromised(updated.expect("/spec/list", moved))
}

/// In a map, `oldSelf` is the value that had the same key.
async fn map_values_are_paired_by_key(cx: Context) -> Verdict {
    let widget = widget_with(&cx, "map", json!({"a": 1, "b": 2})).await?;

    cx.put(widget.with("/spec/map/b", 1)).await?.expect_error(422, "Invalid")?;

    let other_keys = json!({"b": 2, "c": 3});
    cx.put(widget.with("/spec/map", &other_keys))
        .await?
        .expect_ok()?
        .expect("/spec/map", other_keys)
}

fn counting_up() -> Crd {
    let rule = json!({"rule": "self == oldSelf.orValue(0) + 1", "optionalOldSelf": true});
    Crd::with_spec(json!({"step": integer().with(RULES, [rule])}))
}

/// A CRD whose rule treats `oldSelf` as optional is refused without `optionalOldSelf`. With it, the
/// CRD is refused on 1.29, and from 1.30 is accepted and keeps the flag.
async fn optional_old_self_is_kept_or_refused(cx: Context) -> Verdict {
    let step = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/step";
    let flag = format!("{step}{RULES}/0/optionalOldSelf");
    let (crd, _) = cx.crd_manifest(&counting_up());
    cx.post(crd.with(step, frozen())).dry_run().await?.status().is(201)?;
    cx.post(crd.without(&flag)).dry_run().await?.expect_error(422, "Invalid")?;

    let reply = cx.post(crd).dry_run().await?;

    cx.observe(
        "optional-old-self",
        "Can a CEL rule of a new CRD use `optionalOldSelf`?",
        reply.code() == 201,
    );
    reply.status().is(by_release(&cx, 30, json!(422), json!(201)))?;
    if reply.code() == 201 { reply.expect(&flag, true) } else { reply.expect_error(422, "Invalid") }
}

/// With `optionalOldSelf`, a transition rule is also run on a create, and when its field is first
/// set.
async fn optional_old_self_runs_without_an_old_value(cx: Context) -> Verdict {
    let widgets = cx.define_shared(counting_up()).await?;

    cx.post(widgets.manifest("a").with("/spec/step", 2)).await?.expect_error(422, "Invalid")?;
    let unset = cx.post(widgets.manifest("a").with("/spec", json!({}))).await?.expect_created()?;

    cx.put(unset.with("/spec/step", 2)).await?.expect_error(422, "Invalid")?;
    let first = cx.put(unset.with("/spec/step", 1)).await?.expect_ok()?;
    cx.put(first.with("/spec/step", 2)).await?.expect_ok()?.expect("/spec/step", 2)
}
