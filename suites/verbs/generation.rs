//! `generation` counts changes to the desired state. Controllers compare it with
//! `status.observedGeneration` to tell whether they have caught up.

use super::{Way, as_in, given_paused_deployment};
use crate::prelude::*;

const GENERATION: &str = "/metadata/generation";

pub fn checks() -> Vec<Check> {
    vec![
        check!(create_cannot_choose_it).documented(sources::OBJECT_META).generic(),
        check!(write_cannot_choose_it).documented(sources::OBJECT_META).generic(),
        check!(ignores_labels).observed().generic(),
        check!(rises_with_each_change_of_spec).documented(sources::METADATA).needs([Controllers]),
        check!(ignores_status_and_writes_that_change_nothing).observed(),
        check!(is_reported_as_observed).documented(sources::STATUS_PROPERTIES).needs([Controllers]),
        check!(deployment_counts_annotations_too).observed().needs([Controllers]),
        check!(pod_has_one_or_none).observed(),
    ]
}

/// A new object's `generation` is not the one that it was sent with.
async fn create_cannot_choose_it(cx: Context) -> Verdict {
    let sample = cx.kind().await?.sample("a");

    let created = cx.post(sample.with(GENERATION, 77)).await?.expect_created()?;

    let generation = |object: &Value| object["metadata"]["generation"].clone();
    created.derive("the generation", generation).is(one_of([json!(null), json!(1)]))
}

/// An update, a patch or an apply that carries another `generation` leaves it as it was.
async fn write_cannot_choose_it(cx: Context) -> Verdict {
    let object = cx.kind().await?.given("a").await?;

    for way in Way::ALL {
        unpromised(way.set(&cx, &object, GENERATION, 77).await?.status().is(200))?;
    }

    cx.get(&object).await?.expect_ok()?.expect(GENERATION, as_in(&object, GENERATION))
}

/// A change of labels or finalizers is no change of desired state.
async fn ignores_labels(cx: Context) -> Verdict {
    let object = cx.kind().await?.given("a").await?;
    let fields = [(MARK, json!("2")), ("/metadata/finalizers", json!([HOLD]))];

    let changed = Way::MergePatch.set_all(&cx, &object, &fields).await?.expect_ok()?;

    changed.expect(MARK, "2")?;
    changed.expect(GENERATION, as_in(&object, GENERATION))
}

/// A Deployment starts at generation 1. Each change of its `spec` adds one, by whichever verb, and
/// even if it restores an earlier `spec`.
async fn rises_with_each_change_of_spec(cx: Context) -> Verdict {
    let object = given_paused_deployment(&cx).await?;
    unpromised(object.expect(GENERATION, 1))?;

    let mut generation = object.at(GENERATION).as_i64().unwrap_or_default();
    for (way, seconds) in Way::ALL.into_iter().zip([1, 2, 1, 2]) {
        let changed = way.set(&cx, &object, "/spec/minReadySeconds", seconds).await?.expect_ok()?;
        generation += 1;
        changed.expect(GENERATION, at_least(generation))?;
        unpromised(changed.expect(GENERATION, generation))?;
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

/// A Pod either never has a generation, or starts at 1 and counts changes to its `spec`.
async fn pod_has_one_or_none(cx: Context) -> Verdict {
    cx.allow_pods().await?;
    let created = cx.given(pod("a")).await?;
    cx.observe("generation", "What is the generation of a new Pod?", created.at(GENERATION));

    let changed = Way::MergePatch.set(&cx, &created, "/spec/activeDeadlineSeconds", 9999).await?;

    if created.at(GENERATION).is_null() {
        return changed.expect_ok()?.expect(GENERATION, absent());
    }
    created.expect(GENERATION, 1)?;
    changed.expect_ok()?.expect(GENERATION, 2)
}
