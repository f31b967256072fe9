//! A reference names an owner by its kind, name and uid. The server stores one that points at
//! nothing without complaint, and the collector then takes the owner for dead.

use super::{OWNERS, dependent, expect_spared, let_collector_catch_up};
use crate::prelude::*;
use crate::releases::by_release;

pub fn checks() -> Vec<Check> {
    let collected = [
        check!(wrong_uid_is_a_dead_owner).documented(sources::OWNER_REFERENCES),
        check!(wrong_name_is_a_dead_owner).observed(),
        check!(dependent_stays_while_any_owner_does).documented(sources::OBJECT_META),
        check!(dead_owner_is_struck_off).observed(),
        check!(can_be_moved_to_another_owner).documented(sources::OWNER_REFERENCES),
        check!(owner_of_an_unknown_kind_is_not_dead).observed(),
        check!(any_served_version_names_the_owner).observed(),
    ];
    let validated = vec![
        check!(only_one_is_the_controller).documented(sources::OBJECT_META).generic(),
        check!(every_part_is_required).observed(),
        check!(refusal_points_at_the_reference).observed().needs([Crds]),
        check!(event_cannot_own).observed(),
    ];
    [all_need([Gc], collected), validated].concat()
}

/// Expects a dependent to be deleted if one `field` of its reference is wrong, and not otherwise.
async fn expect_dead_with_another(cx: &Context, field: &str) -> Verdict {
    let owner = cx.given(config_map("owner")).await?;
    let right = cx.given(dependent("right", &[&owner])).await?;

    let wrong =
        dependent("wrong", &[&owner]).with(&format!("{OWNERS}/0/{field}"), cx.unique("other"));
    cx.given(&wrong).await?;

    cx.expect_gone(&wrong).await?;
    unpromised(expect_spared(cx, &right).await.map(drop))
}

/// A dependent whose reference has the owner's name but another uid is deleted.
async fn wrong_uid_is_a_dead_owner(cx: Context) -> Verdict {
    expect_dead_with_another(&cx, "uid").await
}

/// A dependent whose reference has the owner's uid but another name is deleted.
async fn wrong_name_is_a_dead_owner(cx: Context) -> Verdict {
    expect_dead_with_another(&cx, "name").await
}

/// A dependent with two owners is deleted only when both are gone, even if the first is its
/// controller.
async fn dependent_stays_while_any_owner_does(cx: Context) -> Verdict {
    let first = cx.given(config_map("first")).await?;
    let second = cx.given(config_map("second")).await?;
    let child =
        dependent("child", &[&first, &second]).with("/metadata/ownerReferences/0/controller", true);
    let child = cx.given(child).await?;

    cx.delete(&first).await?.expect_success()?;
    expect_spared(&cx, &child).await?;

    cx.delete(&second).await?.expect_success()?;
    cx.expect_gone(&child).await
}

/// The collector removes the reference to an owner that is gone, if another owner lives.
async fn dead_owner_is_struck_off(cx: Context) -> Verdict {
    let dead = cx.given(config_map("dead")).await?;
    let live = cx.given(config_map("live")).await?;
    let child = cx.given(dependent("child", &[&dead, &live])).await?;

    cx.delete(&dead).await?.expect_success()?;

    cx.expect_soon(&child, |child| child.expect(OWNERS, [live.as_owner()])).await.map(drop)
}

/// A dependent whose reference is changed outlives its old owner, and follows its new one.
async fn can_be_moved_to_another_owner(cx: Context) -> Verdict {
    let old = cx.given(config_map("old")).await?;
    let new = cx.given(config_map("new")).await?;
    let child = cx.given(dependent("child", &[&old])).await?;
    let_collector_catch_up(&cx, "before").await?;

    cx.put(child.with(OWNERS, [new.as_owner()])).await?.expect_ok()?;

    cx.delete(&old).await?.expect_success()?;
    expect_spared(&cx, &child).await?;
    cx.delete(&new).await?.expect_success()?;
    cx.expect_gone(&child).await
}

/// A dependent stays if its owner is of a kind that the server does not serve.
///
/// The collector cannot verify that such an owner is absent.
async fn owner_of_an_unknown_kind_is_not_dead(cx: Context) -> Verdict {
    let api_version = format!("{}/v1", cx.group());
    let owner =
        json!({"apiVersion": api_version, "kind": "Ghost", "name": "a", "uid": cx.unique("uid")});

    let child = cx.post(config_map("child").with(OWNERS, [owner])).await?.expect_created()?;

    expect_spared(&cx, &child).await?.is(child.json())
}

/// A reference may name its owner in any served version of its API.
async fn any_served_version_names_the_owner(cx: Context) -> Verdict {
    let owner = cx.given(hpa("owner")).await?;
    let through_v1 = owner.as_owner().with("/apiVersion", "autoscaling/v1");
    let child = cx.given(config_map("child").with(OWNERS, [through_v1])).await?;
    expect_spared(&cx, &child).await?;

    cx.delete(&owner).await?.expect_success()?;

    cx.expect_gone(&child).await
}

/// An object may have several owners, and only one of them may be its controller.
async fn only_one_is_the_controller(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let (a, b) = (cx.given(kind.sample("a")).await?, cx.given(kind.sample("b")).await?);
    let controlled = |by_both: bool| {
        let owners =
            [a.as_owner().with("/controller", true), b.as_owner().with("/controller", by_both)];
        kind.sample("child").with(OWNERS, owners)
    };

    let reply = cx.post(controlled(true)).await?;

    reply.expect_invalid(&[("FieldValueInvalid", "metadata.ownerReferences")])?;
    cx.post(controlled(false)).await?.expect_created().map(drop)
}

/// A reference without an `apiVersion`, a `kind`, a `name` or a `uid` is refused.
async fn every_part_is_required(cx: Context) -> Verdict {
    let child = dependent("child", &[&cx.given(config_map("owner")).await?]);

    for part in ["apiVersion", "kind", "name", "uid"] {
        let reply = cx.post(child.without(&format!("{OWNERS}/0/{part}"))).await?;
        reply.expect_error(422, "Invalid")?;
    }

    cx.post(&child).await?.expect_created().map(drop)
}

/// From 1.37, the refusal of a reference without a `uid` says which reference it is, and that the
/// field is required. Before, it has no index, and calls the field invalid.
async fn refusal_points_at_the_reference(cx: Context) -> Verdict {
    let widgets = cx.define_shared(Crd::widgets()).await?;
    let to = |name| json!({"apiVersion": widgets.api_version(), "kind": "Widget", "name": name});
    let references = [to("first").with("/uid", "1"), to("second")];
    let child = widgets.manifest("child").with(OWNERS, references);

    let refusal = cx.post(&child).dry_run().await?;

    refusal.expect_error(422, "Invalid")?;
    let cause = refusal.derive("the first cause", |status| {
        ["reason", "field"].map(|part| status["details"]["causes"][0][part].clone())
    });
    cx.observe(
        "cause",
        "With which reason and field is a second owner reference with no `uid` refused?",
        cause.json(),
    );
    let before = json!(["FieldValueInvalid", "metadata.ownerReferences.uid"]);
    let after = json!(["FieldValueRequired", "metadata.ownerReferences[1].uid"]);
    cause.is(by_release(&cx, 37, before, after))?;

    cx.post(child.with(&format!("{OWNERS}/1/uid"), "2")).dry_run().await?.status().is(201)
}

/// An Event cannot be an owner.
async fn event_cannot_own(cx: Context) -> Verdict {
    let owner = cx.given(config_map("owner")).await?;
    let event = cx.given(event("a", cx.namespace())).await?;

    cx.post(dependent("child", &[&event])).await?.expect_error(422, "Invalid")?;

    cx.post(dependent("child", &[&owner])).await?.expect_created().map(drop)
}
