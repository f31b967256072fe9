//! The write that takes the last finalizer away is stored as a delete. Every way of writing has to
//! get there, and has to be judged as a write first.

use super::{FINALIZERS, expect_released, held, mark, terminating};
use crate::patch::rehearse_merge_patch;
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(by_update).documented(sources::TWO_PHASE_DELETION).generic(),
        check!(by_json_patch).documented(sources::TWO_PHASE_DELETION).generic(),
        check!(by_apply).documented(sources::TWO_PHASE_DELETION).generic(),
        check!(by_strategic_patch).documented(sources::TWO_PHASE_DELETION),
        check!(live_object_stays).observed().generic(),
        check!(stale_one_conflicts).documented(sources::CONCURRENCY_CONTROL).generic(),
        check!(dry_run_removes_nothing).documented(sources::DRY_RUN).generic(),
    ]
}

/// Set-up: shows on a live object that such a write takes a finalizer away, which is a rule of the
/// write and not of deletion.
async fn rehearse(cx: &Context, write: Call<'_>) -> Verdict {
    let release = async { expect_released(&write.await?.expect_ok()?) };
    cx.set_up("remove a live object's finalizer in that way", release).await
}

/// An update without the last finalizer removes a terminating object.
async fn by_update(cx: Context) -> Verdict {
    let object = terminating(&cx, &cx.kind().await?, &[HOLD]).await?;

    cx.put(object.without(FINALIZERS)).await?.expect_ok()?;

    cx.expect_gone(&object).await
}

/// A JSON patch that removes the last finalizer removes a terminating object.
async fn by_json_patch(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    cx.relies_on_a_plain_delete()?;
    let removal = json!([{"op": "remove", "path": "/metadata/finalizers/0"}]);
    let live = cx.given(kind.sample("live").with(FINALIZERS, [HOLD])).await?;
    rehearse(&cx, cx.json_patch(&live, removal.clone())).await?;
    let object = terminating(&cx, &kind, &[HOLD]).await?;

    cx.json_patch(&object, removal).await?.expect_ok()?;

    cx.expect_gone(&object).await
}

/// An apply that takes the last finalizer away removes a terminating object.
///
/// That is an apply without it, by the manager that applied it. Another manager's leaves it.
async fn by_apply(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let hold = |name| {
        let apply = cx.apply(kind.sample(name).with(FINALIZERS, [HOLD])).by("holder");
        cx.set_up("apply one with a finalizer, as holder", async { apply.await?.expect_success() })
    };
    hold("live").await?;
    rehearse(&cx, cx.apply(kind.sample("live")).by("holder").force()).await?;
    let object = hold("a").await?;
    mark(&cx, &kind, &kind.left_alone(object.clone()).await?).await?;

    let foreign = cx.apply(kind.sample("a")).by("another").force();
    cx.set_up("apply it without, as another", async { foreign.await?.expect_ok() }).await?;
    let kept = cx.get(&object).await?.expect(FINALIZERS, [HOLD]);
    if kept.is_err() {
        return unpromised(kept);
    }

    cx.apply(kind.sample("a")).by("holder").force().await?.expect_ok()?;
    cx.expect_gone(&object).await
}

/// A strategic patch that deletes the last finalizer from the list removes a terminating object.
async fn by_strategic_patch(cx: Context) -> Verdict {
    let removal = json!({"metadata": {"$deleteFromPrimitiveList/finalizers": [HOLD]}});
    let live = cx.given(config_map("live").with(FINALIZERS, [HOLD])).await?;
    rehearse(&cx, cx.strategic_patch(&live, removal.clone())).await?;
    let object = cx.given(config_map("a").with(FINALIZERS, [HOLD])).await?;
    cx.given_deleted(&object).await?;

    cx.strategic_patch(&object, removal).await?.expect_ok()?;

    cx.expect_gone(&object).await
}

/// An object that nobody has deleted stays when its last finalizer goes.
async fn live_object_stays(cx: Context) -> Verdict {
    let object = held(&cx, &cx.kind().await?, &[HOLD]).await?;

    cx.merge_patch(&object, finalizers(&[])).await?.expect_ok()?;

    let live = cx.get(&object).await?.expect_ok()?;
    live.expect("/metadata/uid", object.uid())?;
    expect_released(&live)?;
    live.expect("/metadata/deletionTimestamp", absent())
}

/// An update with an outdated `resourceVersion` cannot remove the last finalizer.
async fn stale_one_conflicts(cx: Context) -> Verdict {
    let stale = terminating(&cx, &cx.kind().await?, &[HOLD]).await?;
    let current = cx.given_change(&stale, MARK, "2").await?;

    cx.put(stale.without(FINALIZERS)).await?.expect_error(409, "Conflict")?;
    cx.get(&current).await?.expect_object(&current)?;

    unpromised(cx.put(current.without(FINALIZERS)).await?.status().is(200))
}

/// A dry run that removes the last finalizer leaves the object as it was, and gets the status that
/// the real request gets.
async fn dry_run_removes_nothing(cx: Context) -> Verdict {
    let object = terminating(&cx, &cx.kind().await?, &[HOLD]).await?;
    let object = rehearse_merge_patch(&cx, &object).await?;
    let release = || cx.merge_patch(&object, finalizers(&[]));

    let foreseen = release().dry_run().await?;

    cx.get(&object).await?.expect_object(&object)?;
    foreseen.status().is(release().await?.code())?;
    unpromised(foreseen.expect_ok().and_then(|foreseen| expect_released(&foreseen)))
}
