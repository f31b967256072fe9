//! `generation` counts changes to the desired state. Controllers compare it with
//! `status.observedGeneration` to tell whether they have caught up.

use super::{
    Way, as_in, given_paused_deployment, is_custom, is_from_release, is_standard_built_in,
    leniently, require_taken,
};
use crate::prelude::*;

const GENERATION: &str = "/metadata/generation";

/// The first release in which Pods have a generation.
const COUNTS_FOR_PODS: u64 = 33;

pub fn checks() -> Vec<Check> {
    vec![
        check!(create_cannot_choose_it).documented(sources::OBJECT_META).generic(),
        check!(write_cannot_choose_it).documented(sources::OBJECT_META).generic(),
        check!(ignores_labels).observed().generic(),
        check!(rises_with_each_change_of_spec).documented(sources::METADATA).needs([Controllers]),
        check!(ignores_status_and_writes_that_change_nothing).observed(),
        check!(is_reported_as_observed).observed().needs([Controllers]),
        check!(deployment_counts_annotations_too).observed().needs([Controllers]),
        check!(pod_has_one_or_none).observed(),
    ]
}

/// Expects a new object to be at generation 1 if upstream counts those of its kind, and else to
/// have none. Nothing is expected of a kind whose answer is not known.
async fn expect_first(cx: &Context, kind: &Resource, object: &Object) -> Verdict {
    let is_counted = if *kind == PODS {
        cx.minor_release().map(|minor| minor >= COUNTS_FOR_PODS)
    } else if *kind == DEPLOYMENTS || is_custom(kind) {
        Some(true)
    } else {
        is_standard_built_in(kind).then_some(false)
    };
    match is_counted {
        Some(true) => object.expect(GENERATION, 1),
        Some(false) => object.expect(GENERATION, absent()),
        None => Ok(()),
    }
}

/// A new object's `generation` is not the one that it was sent with.
async fn create_cannot_choose_it(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let sample = kind.sample("a");

    let reply = leniently(cx.post(sample.with(GENERATION, 77)), 201, cx.post(&sample)).await?;
    let created = reply.expect_created()?;

    let generation = |it: &Value| it["metadata"]["generation"].as_i64().unwrap_or_default();
    created.derive("the generation", generation).is(within(0, 76))?;
    unpromised(expect_first(&cx, &kind, &created).await)
}

/// An update, a patch or an apply that carries another `generation` leaves it as it was.
async fn write_cannot_choose_it(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let object = kind.given("a").await?;
    unpromised(expect_first(&cx, &kind, &object).await)?;

    for way in Way::ALL {
        unpromised(way.set(&cx, &object, GENERATION, 77).await?.status().is(200))?;

        cx.get(&object).await?.expect_ok()?.expect(GENERATION, as_in(&object, GENERATION))?;
    }

    unpromised(Way::MergePatch.set(&cx, &object, MARK, "2").await?.status().is(200))?;
    unpromised(cx.get(&object).await?.expect(MARK, "2"))
}

/// A change of labels or finalizers is no change of desired state.
///
/// Deployments and custom resources stay at generation 1, and so do Pods from 1.33. The other kinds
/// of every run have none.
async fn ignores_labels(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let object = kind.given("a").await?;
    expect_first(&cx, &kind, &object).await?;
    let fields = [(MARK, json!("2")), ("/metadata/finalizers", json!([HOLD]))];

    Way::MergePatch.set_all(&cx, &object, &fields).await?.status().is(200)?;

    let read = cx.get(&object).await?.expect_ok()?;
    read.expect(MARK, "2")?;
    read.expect(GENERATION, as_in(&object, GENERATION))
}

/// Where an object has a generation, that rises with each change of its `spec`, by whichever verb,
/// and even if it restores an earlier `spec`.
///
/// Upstream starts at 1, and adds one each time.
async fn rises_with_each_change_of_spec(cx: Context) -> Verdict {
    let object = given_paused_deployment(&cx).await?;
    cx.set_up("see that it has a generation", async { object.expect(GENERATION, present()) })
        .await?;
    unpromised(object.expect(GENERATION, 1))?;

    let mut generation = object.at(GENERATION).as_i64().unwrap_or_default();
    for (way, seconds) in Way::ALL.into_iter().zip([1, 2, 1, 2]) {
        let reply = way.set(&cx, &object, "/spec/minReadySeconds", seconds).await?;
        require_taken(&cx, &reply).await?;
        let changed = reply.expect_ok()?;
        changed.expect(GENERATION, at_least(generation + 1))?;
        unpromised(changed.expect(GENERATION, generation + 1))?;
        generation = changed.at(GENERATION).as_i64().unwrap_or_default();
    }
    Ok(())
}

/// An Ingress keeps its generation when its status is written, or its `spec` is sent unchanged.
async fn ignores_status_and_writes_that_change_nothing(cx: Context) -> Verdict {
    let backend = json!({"service": {"name": "absent", "port": {"number": 80}}});
    let ingress = INGRESSES.manifest("a").with("/spec/defaultBackend", backend);
    let object = cx.given(ingress.with("/spec/ingressClassName", "nobody")).await?;
    let address = json!([{"hostname": "example.test"}]);

    let report = Way::MergePatch.set(&cx, &object, "/status/loadBalancer/ingress", address);
    let reported = report.subresource("status").await?.expect_ok()?;
    reported.expect(GENERATION, 1)?;
    cx.put(reported.with(MARK, "2")).await?.expect_ok()?.expect(GENERATION, 1)?;

    let changed = Way::MergePatch.set(&cx, &object, "/spec/ingressClassName", "no-one").await?;
    changed.expect_ok()?.expect(GENERATION, 2)
}

/// A change of `spec` leaves `observedGeneration` behind, until the controller reports the new one.
async fn is_reported_as_observed(cx: Context) -> Verdict {
    let object = given_paused_deployment(&cx).await?;

    let changed =
        Way::MergePatch.set(&cx, &object, "/spec/minReadySeconds", 1).await?.expect_ok()?;
    changed.expect("/status/observedGeneration", object.at(GENERATION))?;

    let caught_up = |it: &Object| it.expect("/status/observedGeneration", changed.at(GENERATION));
    cx.expect_soon(&object, caught_up).await.map(drop)
}

/// A Deployment's generation also rises when its annotations change, since they are copied to its
/// ReplicaSets.
async fn deployment_counts_annotations_too(cx: Context) -> Verdict {
    let object = given_paused_deployment(&cx).await?;

    let annotated = Way::MergePatch.set(&cx, &object, &annotation("note"), "1").await?;

    annotated.expect_ok()?.expect(GENERATION, 2)
}

/// From 1.33, a Pod starts at generation 1, and counts changes to its `spec`. Before, it has none.
async fn pod_has_one_or_none(cx: Context) -> Verdict {
    const DEADLINE: &str = "/spec/activeDeadlineSeconds";
    cx.allow_pods().await?;
    let created = cx.given(pod("a")).await?;
    cx.observe(
        "generation",
        "What is the `metadata.generation` of a new Pod?",
        created.at(GENERATION),
    );

    Way::MergePatch.set(&cx, &created, DEADLINE, 9999).await?.status().is(200)?;
    let read = cx.get(&created).await?.expect_ok()?;
    read.expect(DEADLINE, 9999)?;

    let is_counted = is_from_release(&cx, COUNTS_FOR_PODS)?;
    created.expect(GENERATION, if is_counted { 1.into() } else { absent() })?;
    read.expect(GENERATION, if is_counted { 2.into() } else { absent() })
}
