//! Options that are dropped on the way, and replies that do not match what was stored.

use anyhow::Result;

use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    [writes(), deletes(), dry_runs(), subresources(), representations()].concat()
}

fn writes() -> Vec<Fault> {
    vec![
        fault(
            "refused-create-overwrites",
            "A create of a taken name gets 409, and replaces the Secret.",
        )
        .on(&[Create])
        .of("secrets")
        .handles(|request, server| async move {
            let reply = server.send(request.clone()).await?;
            if reply.status == 409 {
                server.fire();
                server.send(as_update(request)).await?;
            }
            Ok(reply)
        })
        .tried_on(&["verbs::create::taken-name-is-refused@secrets"]),
        fault(
            "update-merges",
            "An update of a custom resource keeps the fields that it leaves out.",
        )
        .on(&[Update])
        .of_custom_resources()
        .request(|request| {
            request.method = Method::PATCH;
            request.set_header("content-type", "application/merge-patch+json");
        })
        .tried_on(&["verbs::update::clears-what-it-leaves-out@widgets"]),
        fault("update-ignores-the-uid", "An update of a Lease is not held to its UID.")
            .on(&[Update])
            .of("leases")
            .drops("/metadata/uid")
            .tried_on(&[
                "verbs::update::never-revives-a-deleted-object@leases",
                "verbs::metadata::uid-cannot-change@leases",
            ]),
        fault(
            "uid-comes-from-the-name",
            "A Service that is made again has the UID of the old one.",
        )
        .of("services")
        .reply(|reply, _| {
            if let Some(name) = reply.body["metadata"]["name"].as_str() {
                reply.body["metadata"]["uid"] = json!(format!("uid-of-{name}"));
            }
        })
        .tried_on(&["verbs::metadata::reused-name-gets-a-new-uid@services"]),
        fault("generated-suffix-is-constant", "Every generated name has the same suffix.")
            .on(&[Create])
            .request(|request| {
                if let Some(prefix) = request.body["metadata"]["generateName"].as_str() {
                    request.body["metadata"]["name"] = json!(format!("{prefix}aaaaa"));
                }
            })
            .tried_on(&["verbs::names::generated-ones-differ-and-keep-the-prefix@pods"]),
        fault("names-are-lower-cased", "A name with a capital letter is mended, and not refused.")
            .on(&[Create])
            .request(|request| {
                if let Some(name) = request.body["metadata"]["name"].as_str() {
                    request.body["metadata"]["name"] = json!(name.to_lowercase());
                }
            })
            .tried_on(&["verbs::names::dns-subdomain", "verbs::names::path-segment"]),
        fault("zero-is-unset", "A Deployment's zeroes are taken for missing, and defaulted.")
            .on(&[Create])
            .of("deployments")
            .request(|request| {
                if let Some(Value::Object(spec)) = request.body.get_mut("spec") {
                    spec.retain(|_, value| *value != 0);
                }
            })
            .tried_on(&["verbs::defaults::never-replace-a-given-value"]),
        fault("strict-update-only-warns", "An update takes no notice of `fieldValidation`.")
            .on(&[Update])
            .ignores("fieldValidation")
            .tried_on(&["verbs::field-validation::strict-update-is-refused"]),
        fault("patch-loses-its-warnings", "The answer to a patch has no Warning headers.")
            .on(&[Patch])
            .reply(|reply, _| _ = reply.headers.remove("warning"))
            .tried_on(&["verbs::field-validation::warn-is-the-default@configmaps"]),
    ]
}

fn deletes() -> Vec<Fault> {
    vec![
        fault("pod-delete-skips-the-uid", "A Pod's delete is not held to its UID precondition.")
            .on(&[Delete])
            .of("pods")
            .drops("/preconditions/uid")
            .tried_on(&["verbs::delete::uid-precondition-is-binding@pods"]),
        fault(
            "delete-collection-drops-field-selector",
            "A delete-collection deletes by labels alone.",
        )
        .on(&[DeleteCollection])
        .ignores("fieldSelector")
        .tried_on(&["verbs::delete-collection::field-selector-narrows-it@widgets"]),
        fault("delete-collection-stops-at-one", "A delete-collection succeeds after one object.")
            .on(&[DeleteCollection])
            .request(|request| request.set_parameter("limit", "1"))
            .tried_on(&["verbs::delete-collection::stays-in-its-namespace-and-kind"]),
    ]
}

fn dry_runs() -> Vec<Fault> {
    let is_dry = |request: &Request| {
        request.parameter("dryRun").is_some() || request.body.get("dryRun").is_some()
    };
    vec![
        fault("dry-run-patch-is-saved", "A dry run of a custom resource's patch is stored.")
            .on(&[Patch])
            .of_custom_resources()
            .ignores("dryRun")
            .tried_on(&["verbs::dry-run::merge-patch-is-not-stored@clusterwidgets"]),
        fault(
            "dry-run-is-read-only-from-the-query",
            "`dryRun` among a delete's options is ignored.",
        )
        .on(&[Delete])
        .drops("/dryRun")
        .tried_on(&["verbs::dry-run::delete-is-not-carried-out@deployments"]),
        fault("dry-run-skips-preconditions", "A dry run of a delete always succeeds.")
            .on(&[Delete])
            .when(is_dry)
            .ignores("preconditions")
            .tried_on(&["verbs::dry-run::predicts-failed-preconditions@secrets"]),
        fault(
            "dry-run-echoes-the-request",
            "A dry run of a create is neither defaulted nor validated.",
        )
        .on(&[Create])
        .when(is_dry)
        .reply(|reply, request| *reply = Reply::new(201, request.body.clone()))
        .tried_on(&[
            "verbs::dry-run::create-is-not-stored@pods",
            "verbs::dry-run::predicts-refusals@widgets",
        ]),
        fault("dry-run-is-undone", "A dry run of a create makes the object, and deletes it again.")
            .on(&[Create])
            .when(is_dry)
            .ignores("dryRun")
            .handles(create_and_delete)
            .tried_on(&["verbs::dry-run::create-is-not-stored@leases"]),
        fault("dry-run-of-scale-is-saved", "`/scale` has no dry run.")
            .at("scale")
            .ignores("dryRun")
            .tried_on(&["verbs::scale::dry-run-is-not-stored"]),
    ]
}

fn subresources() -> Vec<Fault> {
    vec![
        fault("status-apply-writes-spec", "An apply to `/status` is also made to the object.")
            .on(&[Apply])
            .at("status")
            .handles(|request, server| async move {
                let reply = server.send(request.clone()).await?;
                let path = request.path.trim_end_matches("/status").to_owned();
                server.fire();
                server.send(at(request, path)).await.map(|_| reply)
            })
            .tried_on(&["verbs::status::apply-of-status-changes-only-status"]),
        fault("status-update-is-unconditional", "An update of a Pod's status ignores its version.")
            .on(&[Update])
            .of("pods")
            .at("status")
            .drops("/metadata/resourceVersion")
            .tried_on(&["verbs::status::shares-the-objects-version@pods"]),
    ]
}

fn representations() -> Vec<Fault> {
    vec![
        fault("accept-is-ignored", "Every answer is plain JSON, whatever was asked for.")
            .on(&[Get])
            .request(|request| request.set_header("accept", "application/json"))
            .tried_on(&[
                "verbs::negotiation::unknown-accept-is-refused@widgets",
                "verbs::encodings::protobuf-answer-is-the-same-object",
            ]),
        fault("table-ignores-selectors", "A list as a Table is not filtered.")
            .on(&[List])
            .of("configmaps")
            .when(|request| request.header("accept").contains("as=Table"))
            .ignores("labelSelector")
            .tried_on(&["verbs::representations::table-is-paged-and-filtered-like-a-list"]),
        fault("metadata-list-loses-labels", "A metadata-only list has no labels.")
            .on(&[List])
            .when(|request| request.header("accept").contains("as=PartialObjectMetadata"))
            .reply(|reply, _| remove_every(&mut reply.body, "labels"))
            .tried_on(&["verbs::representations::metadata-comes-without-the-rest@clusterroles"]),
        fault("taken-name-is-a-conflict", "A create of a taken name has the reason `Conflict`.")
            .on(&[Create])
            .of_custom_resources()
            .answers(409, 409, "Conflict")
            .tried_on(&["verbs::errors::conflicts-name-the-object@widgets"]),
    ]
}

fn at(mut request: Request, path: String) -> Request {
    request.path = path;
    request
}

/// The update of the object that a create is for.
fn as_update(mut create: Request) -> Request {
    let name = create.body["metadata"]["name"].as_str().unwrap_or_default();
    create.path = format!("{}/{name}", create.path);
    create.method = Method::PUT;
    create
}

async fn create_and_delete(create: Request, server: Server) -> Result<Reply> {
    let mut delete = as_update(create.clone()).as_get();
    delete.method = Method::DELETE;
    let reply = server.send(create).await?;
    server.send(delete).await.map(|_| reply)
}
