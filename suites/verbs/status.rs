//! An object has two halves. Its own URL writes `spec`, and `/status` writes `status`. Each check
//! sends both halves to one of them.

use super::{
    Way, as_in, expect_dry_writes, given_with_status, leniently, require_taken, require_way,
    service,
};
use crate::prelude::*;

/// A kind that has both halves, and no controller that writes to this sample of it.
#[derive(Clone, Copy)]
enum Halved {
    Pods,
    Services,
    Widgets,
    ClusterWidgets,
}

/// An object, and a change to each of its halves.
struct Subject {
    manifest: Manifest,
    spec: (&'static str, Value),
    status: (&'static str, Value),
}

pub fn checks() -> Vec<Check> {
    let mut checks = Vec::new();
    for (kind, name) in [
        (Halved::Pods, "pods"),
        (Halved::Services, "services"),
        (Halved::Widgets, "widgets"),
        (Halved::ClusterWidgets, "clusterwidgets"),
    ] {
        let mut repeats =
            vec![check!(create_ignores_it, kind).on(name).documented(sources::SPEC_AND_STATUS)];
        for way in [Way::Update, Way::MergePatch, Way::Apply] {
            let (id, subject) = (way.id(), way.subject());
            let effect = match way {
                Way::Update => "changes `spec`, and ignores `status`",
                _ => "can change `spec`, and not `status`",
            };
            let of_the_object = check!(main_resource_changes_only_spec, (kind, way)).row(
                &format!("{id}-of-the-object-changes-only-spec"),
                &format!("{subject} of the object {effect}."),
            );
            let of_status = check!(subresource_changes_only_status, (kind, way)).row(
                &format!("{id}-of-status-changes-only-status"),
                &format!("{subject} of `/status` can change `status`, and not `spec`."),
            );
            let of_the_object = of_the_object.on(name);
            // Of a patch, the conventions say so only for Pods.
            repeats.push(match (way, kind) {
                (Way::Update, _) => of_the_object.documented(sources::SPEC_AND_STATUS),
                (_, Halved::Pods) => of_the_object.documented(sources::TYPES_OF_KINDS),
                (_, Halved::Services) => of_the_object.observed(),
                _ => of_the_object.documented(sources::CRD_STATUS),
            });
            repeats.push(of_status.on(name).documented(sources::TYPES_OF_KINDS));
        }
        repeats.extend([
            check!(dry_run_is_not_stored, kind).on(name).documented(sources::DRY_RUN),
            check!(shares_the_objects_version, kind)
                .on(name)
                .documented(sources::CONCURRENCY_CONTROL),
            check!(stale_patch_conflicts, kind).on(name).documented(sources::UPDATES),
            check!(cannot_be_deleted, kind).on(name).observed(),
            check!(of_a_missing_object, kind).on(name).observed(),
        ]);
        let needs = matches!(kind, Halved::Widgets | Halved::ClusterWidgets).then_some(Crds);
        checks.extend(repeats.into_iter().map(|check| check.needs(needs)));
    }
    checks.push(check!(kind_without_one_has_no_such_url).observed());
    checks
}

impl Halved {
    async fn subject(self, cx: &Context) -> Verdict<Subject> {
        Ok(match self {
            Self::Pods => {
                cx.allow_pods().await?;
                Subject {
                    manifest: pod("a"),
                    spec: ("/spec/activeDeadlineSeconds", json!(9999)),
                    status: ("/status/message", json!("reported")),
                }
            }
            Self::Services => {
                let condition = json!({
                    "type": "Tested",
                    "status": "True",
                    "reason": "Reported",
                    "message": "",
                    "lastTransitionTime": super::LONG_AGO,
                });
                Subject {
                    manifest: service("a"),
                    spec: ("/spec/publishNotReadyAddresses", json!(true)),
                    status: ("/status/conditions", json!([condition])),
                }
            }
            Self::Widgets => Subject::widget(cx.define_shared(Crd::widgets()).await?.manifest("a")),
            Self::ClusterWidgets => {
                let widgets = cx.define_shared(Crd::widgets().cluster_wide()).await?;
                Subject::widget(widgets.manifest(&cx.unique("a")))
            }
        })
    }
}

impl Subject {
    fn widget(blank: Manifest) -> Self {
        Self {
            manifest: blank.with("/spec/size", 1),
            spec: ("/spec/size", json!(2)),
            status: ("/status/phase", json!("Reported")),
        }
    }
}

/// A create keeps the `spec` that it is sent, and drops the `status`.
async fn create_ignores_it(cx: Context, kind: Halved) -> Verdict {
    let Subject { manifest, spec, status } = kind.subject(&cx).await?;

    cx.post(manifest.with(spec.0, &spec.1).with(status.0, status.1)).await?.expect_created()?;

    let read = cx.get(&manifest).await?.expect_ok()?;
    read.expect(spec.0, spec.1)?;
    read.expect(status.0, absent())
}

/// A write to the object changes only its `spec`.
async fn main_resource_changes_only_spec(cx: Context, (kind, way): (Halved, Way)) -> Verdict {
    let Subject { manifest, spec, status } = kind.subject(&cx).await?;
    let object = cx.given(manifest).await?;

    let both = way.set_all(&cx, &object, &[spec.clone(), status]);
    let reply = match way {
        Way::Update => both.await?,
        _ => leniently(both, 200, way.set(&cx, &object, spec.0, spec.1.clone())).await?,
    };
    if !matches!(way, Way::Update) {
        require_taken(&cx, &reply).await?;
    }
    let written = reply.expect_ok()?;

    written.expect(spec.0, spec.1)?;
    written.expect("/status", as_in(&object, "/status"))?;
    cx.get(&object).await?.expect_object(&written)
}

/// A write to `/status` changes only the `status`.
async fn subresource_changes_only_status(cx: Context, (kind, way): (Halved, Way)) -> Verdict {
    let Subject { manifest, spec, status } = kind.subject(&cx).await?;
    // The source says only of Pods that they have a `/status`.
    let object = match kind {
        Halved::Pods => cx.given(manifest).await?,
        _ => given_with_status(&cx, manifest).await?,
    };

    let both = way.set_all(&cx, &object, &[spec, status.clone()]).subresource("status");
    let alone = way.set(&cx, &object, status.0, status.1.clone()).subresource("status");
    let reply = leniently(both, 200, alone).await?;
    if !matches!(way, Way::Update) {
        require_taken(&cx, &reply).await?;
    }
    let written = reply.expect_ok()?;

    written.expect(status.0, status.1)?;
    written.expect("/spec", object.at("/spec"))?;
    cx.get(&object).await?.expect_object(&written)
}

/// A write to `/status` under dry run returns the new status as the real one does, and does not
/// store it.
async fn dry_run_is_not_stored(cx: Context, kind: Halved) -> Verdict {
    let Subject { manifest, status, .. } = kind.subject(&cx).await?;
    let object = cx.given(manifest).await?;

    expect_dry_writes(&cx, &object, "status", &object, status).await
}

/// Both halves have one `resourceVersion`, so a write to either makes a copy stale for the other.
async fn shares_the_objects_version(cx: Context, kind: Halved) -> Verdict {
    let Subject { manifest, spec, status } = kind.subject(&cx).await?;
    let first = given_with_status(&cx, manifest).await?;
    let report = |on: &Object| cx.put(on.with(status.0, &status.1)).subresource("status");

    let second = cx.put(first.with(MARK, "2")).await?.expect_ok()?;
    report(&first).await?.expect_error(409, "Conflict")?;

    let third = report(&second).await?.expect_ok()?;
    cx.put(second.with(spec.0, spec.1)).await?.expect_error(409, "Conflict")?;
    cx.get(&first).await?.expect_object(&third)?;
    unpromised(cx.get(&first).subresource("status").await?.expect_object(&third))
}

/// A merge patch of `/status` that includes a `resourceVersion` is conditional on it.
async fn stale_patch_conflicts(cx: Context, kind: Halved) -> Verdict {
    let Subject { manifest, status: (path, value), .. } = kind.subject(&cx).await?;
    let first = given_with_status(&cx, manifest).await?;
    let second = cx.given_change(&first, MARK, "2").await?;
    let report = |read: &Object| {
        let patch = json!({"metadata": {"resourceVersion": read.version()}});
        cx.merge_patch(read, patch.with(path, value.clone())).subresource("status")
    };

    let refusal = report(&first).await?;
    require_way(&cx, &refusal).await?;
    refusal.expect_error(409, "Conflict")?;
    cx.get(&first).await?.expect_object(&second)?;

    report(&second).await?.expect_ok()?.expect(path, &value)
}

/// A DELETE of `/status` is refused with 405, and does not reach the object.
async fn cannot_be_deleted(cx: Context, kind: Halved) -> Verdict {
    let object = cx.given(kind.subject(&cx).await?.manifest).await?;

    cx.delete(&object).subresource("status").await?.expect_error(405, "MethodNotAllowed")?;

    cx.get(&object).subresource("status").await?.expect_object(&object)
}

/// An apply to the `/status` of a missing object fails with 404, and creates nothing. Only a
/// Service, which an update can create too, is created by it.
async fn of_a_missing_object(cx: Context, kind: Halved) -> Verdict {
    let Subject { manifest, .. } = kind.subject(&cx).await?;

    let apply = cx.apply(&manifest).by("applier").subresource("status").await?;
    cx.observe(
        "status",
        "What is the status of an apply to the `/status` of a missing object?",
        apply.code(),
    );

    if matches!(kind, Halved::Services) {
        apply.status().is(201)?;
        return cx.get(&manifest).await?.status().is(200);
    }
    apply.status().is(404)?;
    cx.post(&manifest).await?.status().is(201)
}

/// A ConfigMap has no `/status`. A request for it is not taken for one to the object.
async fn kind_without_one_has_no_such_url(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;

    cx.get(&object).subresource("status").await?.status().is(404)?;
    cx.put(object.with("/data/k", "2")).subresource("status").await?.status().is(404)?;
    cx.delete(&object).subresource("status").await?.status().is(404)?;

    cx.get(&object).await?.expect_object(&object)
}
