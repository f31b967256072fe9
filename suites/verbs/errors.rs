//! A refusal is a `Status` object. Clients branch on its `reason`, and show its `message`.

use super::{
    ALIKE, BAD_LABEL, JSON, Way, is_custom, is_from_release, is_standard_built_in, require_refused,
    require_way,
};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(not_found_names_the_object).documented(sources::STATUS_KIND).generic_but(ALIKE),
        check!(conflicts_name_the_object).documented(sources::STATUS_KIND).generic_but(ALIKE),
        check!(invalid_lists_its_causes).documented(sources::STATUS_KIND).generic_but(ALIKE),
        check!(cause_has_the_path_of_its_field).observed(),
        check!(malformed_body_is_a_bad_request).documented(sources::ERROR_CODES).generic_but(ALIKE),
        check!(post_to_an_object_is_no_update).observed().generic_but(ALIKE),
        check!(collection_takes_no_update_or_patch).documented(sources::SINGLE_RESOURCE_API),
        check!(unknown_resource_gets_a_status).documented(sources::STATUS_KIND),
        check!(unknown_group_gets_a_status).documented(sources::STATUS_KIND),
        check!(cause_shows_the_refused_value).observed(),
        check!(cause_in_status_names_its_field).observed().needs([Crds]),
    ]
}

/// Expects a whole `Status` whose code is that of the response.
fn expect_status(reply: &Reply, code: u16, reason: &str) -> Verdict {
    reply.expect_error(code, reason)?;
    reply.is(including(json!({"kind": "Status", "status": "Failure"})))?;
    unpromised(reply.expect("/apiVersion", "v1"))?;
    unpromised(reply.expect("/code", code))?;
    unpromised(reply.expect("/message", present()))
}

/// Expects the details, which are optional, to say which object was meant.
fn expect_details(reply: &Reply, kind: &KindUnderTest, named: &str) -> Verdict {
    unpromised(reply.expect("/details/name", kind.name("a")))?;
    unpromised(reply.expect("/details/kind", named))?;
    let group = if kind.group.is_empty() { absent() } else { (&kind.group).into() };
    unpromised(reply.expect("/details/group", group))
}

/// A get, a patch and a delete of a missing object each answer with a `Status` of `NotFound`.
async fn not_found_names_the_object(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let missing = kind.sample("a");

    let patch = json!({}).with(MARK, "2");
    for request in [cx.merge_patch(&missing, patch), cx.delete(&missing), cx.get(&missing)] {
        let refusal = request.await?;
        require_way(&cx, &refusal).await?;
        expect_status(&refusal, 404, "NotFound")?;
        expect_details(&refusal, &kind, &kind.plural)?;
    }

    unpromised(cx.get(&kind.given("a").await?).await?.status().is(200))
}

/// Two reasons share the code 409: `AlreadyExists` for the refusal of a taken name, and `Conflict`
/// for that of a stale write.
async fn conflicts_name_the_object(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let stale = kind.given("a").await?;
    cx.given_change(&stale, MARK, "2").await?;

    let taken = cx.post(kind.sample("a")).await?;
    require_refused(&cx, &taken).await?;
    expect_status(&taken, 409, "AlreadyExists")?;
    expect_details(&taken, &kind, &kind.plural)?;

    let conflict = cx.put(stale.with(MARK, "3")).await?;
    require_refused(&cx, &conflict).await?;
    expect_status(&conflict, 409, "Conflict")?;
    expect_details(&conflict, &kind, &kind.plural)
}

/// An object that is refused for invalid data gets a `Status` of `Invalid`.
///
/// Its details are optional. Upstream's have a cause for each of the object's faults.
async fn invalid_lists_its_causes(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let twice_wrong = kind.sample("a").with(MARK, BAD_LABEL).with(&annotation(BAD_LABEL), "1");

    let refusal = cx.post(twice_wrong).await?;

    require_refused(&cx, &refusal).await?;
    expect_status(&refusal, 422, "Invalid")?;
    expect_details(&refusal, &kind, &kind.kind)?;
    let fields = ["metadata.labels", "metadata.annotations"];
    refusal.expect_invalid(&fields.map(|field| ("FieldValueInvalid", field)))?;
    unpromised(refusal.expect("/details/causes/0/message", present()))?;
    unpromised(cx.post(kind.sample("a")).await?.status().is(201))
}

/// A cause gives its field as JavaScript would reach it, with the index of each item on the way.
async fn cause_has_the_path_of_its_field(cx: Context) -> Verdict {
    let with_port = |port: u32| {
        let second = container("b").with("/ports", json!([{"containerPort": port}]));
        paused_deployment("a").with("/spec/template/spec/containers", [container("a"), second])
    };

    let refusal = cx.post(with_port(70_000)).await?;
    refusal.expect_error(422, "Invalid")?;
    let path = "spec.template.spec.containers[1].ports[0].containerPort";
    refusal.expect("/details/causes/*/field", [path])?;

    cx.post(with_port(80)).await?.status().is(201)
}

/// A body that is cut short is refused with 400.
///
/// Upstream gives the same answer to one that is no object, or has more after the object.
async fn malformed_body_is_a_bad_request(cx: Context) -> Verdict {
    let sample = cx.kind().await?.sample("a");
    let whole = cx.body_of(&sample).to_string();
    let create = |text: &str| cx.post(&sample).raw(JSON, text);

    create(&whole[..whole.len() - 1]).await?.expect_error(400, "BadRequest")?;
    unpromised(create(&whole).await?.status().is(201))?;

    for text in [format!("[{whole}]"), format!("{whole}{whole}")] {
        unpromised(expect_status(&create(&text).await?, 400, "BadRequest"))?;
    }
    Ok(())
}

/// A POST to an object's own URL does not change it. A built-in kind refuses the method with 405,
/// and a custom one takes it for a create.
async fn post_to_an_object_is_no_update(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let object = kind.given("a").await?;
    let changed = object.with(MARK, "2");

    let as_new = changed.without("/metadata/resourceVersion").json;
    let refusal = cx.request(Method::POST, &object).body(JSON, as_new).await?;
    cx.observe("status", "What is the status of a POST to an object's own URL?", refusal.code());
    refusal.status().is(if is_custom(&kind) {
        409.into()
    } else if is_standard_built_in(&kind) {
        405.into()
    } else {
        one_of([405, 409])
    })?;
    cx.get(&object).await?.expect_object(&object)?;

    cx.put(changed).await?.status().is(200)
}

/// A PUT or a PATCH of a collection is refused with 405, and changes none of its objects.
async fn collection_takes_no_update_or_patch(cx: Context) -> Verdict {
    let object = cx.given(LEASES.manifest("a")).await?;
    let changed = object.with(MARK, "2").json;

    let update = cx.request_collection(Method::PUT, &LEASES).body(JSON, changed.clone());
    update.await?.expect_error(405, "MethodNotAllowed")?;
    let patch = cx.request_collection(Method::PATCH, &LEASES);
    patch
        .body("application/merge-patch+json", changed)
        .await?
        .expect_error(405, "MethodNotAllowed")?;
    cx.get(&object).await?.expect_object(&object)?;

    unpromised(Way::MergePatch.set(&cx, &object, MARK, "2").await?.status().is(200))
}

/// A request for a resource that its group does not have is answered with a `Status` of `NotFound`.
async fn unknown_resource_gets_a_status(cx: Context) -> Verdict {
    unpromised(cx.list(&LEASES).await?.status().is(200))?;

    let refusal = cx.list(&Resource { plural: "absentees".into(), ..LEASES }).await?;

    expect_status(&refusal, 404, "NotFound")
}

/// A request to a group that is not served is answered with a `Status` of `NotFound` too.
async fn unknown_group_gets_a_status(cx: Context) -> Verdict {
    let (_, undefined) = cx.crd_manifest(&Crd::sized());

    let refusal = cx.list(&undefined).await?;

    refusal.status().is(404)?;
    refusal.expect("/kind", "Status")
}

/// A value that is too long for a custom resource's `status` is refused with one cause, whose field
/// starts with `status.` only from 1.31.
async fn cause_in_status_names_its_field(cx: Context) -> Verdict {
    let phase = json!({"type": "string", "maxLength": 3});
    let version = CrdVersion::new("v1", json!({}))
        .with_schema(
            "/properties/status",
            json!({"type": "object", "properties": {"phase": phase}}),
        )
        .with("/subresources/status", json!({}));
    let widget = cx.given(cx.define_shared(Crd::stored_as(version)).await?.manifest("a")).await?;
    let report = |phase| cx.put(widget.with("/status/phase", phase)).subresource("status");

    let refusal = report("long").await?;
    cx.observe(
        "field",
        "Which field is named when the `status.phase` of a custom resource is refused?",
        refusal.at("/details/causes/0/field"),
    );
    cx.observe(
        "message",
        "How is the refusal of a custom resource's string that is over its `maxLength` worded?",
        refusal.at("/details/causes/0/message"),
    );
    refusal.expect_error(422, "Invalid")?;
    report("ok").await?.status().is(200)?;

    let field = if is_from_release(&cx, 31)? { "status.phase" } else { "phase" };
    refusal.expect("/details/causes/*/field", [field])
}

/// The cause for a refused struct shows its value, in Go's syntax or as JSON.
async fn cause_shows_the_refused_value(cx: Context) -> Verdict {
    let role = json!({"kind": "Role", "name": "absent"});
    let binding = cx.given(ROLE_BINDINGS.manifest("a").with("/roleRef", role)).await?;

    let refusal = cx.put(binding.with("/roleRef/name", "other")).await?;

    cx.observe(
        "message",
        "How is the refusal of a change to a RoleBinding's `roleRef` worded?",
        refusal.at("/details/causes/0/message"),
    );
    refusal.expect_invalid(&[("FieldValueInvalid", "roleRef")])?;
    refusal.expect("/details/causes/0/message", including("other"))?;
    cx.put(binding.with(MARK, "2")).await?.status().is(200)
}
