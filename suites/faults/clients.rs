//! Servers that work for tame requests, and not for those of real clients.

use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        fault("name-with-a-limit-fails", "A list of one name fails if it also has a limit.")
            .on(&[List])
            .when(|request| {
                selected_name(request).is_some() && request.parameter("limit").is_some()
            })
            .answers(200, 500, "InternalError")
            .tried_on(&["clients::readers::kubectl-get-by-name", "clients::combinations"]),
        fault("capital-true-is-false", "`force=True`, as Python writes it, is read as false.")
            .when(|request| request.parameter("force") == Some("True"))
            .ignores("force")
            .tried_on(&["clients::writers::python"]),
        fault("status-patch-ignores-the-uid", "A patch of a Pod's status may have any UID.")
            .on(&[Patch])
            .at("status")
            .drops("/metadata/uid")
            .tried_on(&["clients::components::kubelet-cannot-touch-a-namesake"]),
        fault(
            "missing-status-swallows-a-json-patch",
            "A JSON patch of a `/status` that the kind lacks succeeds, and changes nothing.",
        )
        .at("status")
        .when(|request| request.header("content-type").contains("json-patch"))
        .handles(swallow_if_not_found)
        .tried_on(&["clients::subresources"]),
        fault("underscore-is-a-wildcard", "In the name of a get or a delete, `_` matches `-`.")
            .on(&[Get, Delete])
            .when(|request| request.route().name.contains('_'))
            .request(|request| request.path = request.path.replace('_', "-"))
            .tried_on(&["clients::names"]),
        fault("percent-is-a-wildcard", "In the name of a list or a watch, `%` matches any ending.")
            .on(&[List, Watch])
            .when(|request| selected_name(request).is_some_and(|name| name.ends_with('%')))
            .ignores("fieldSelector")
            .tried_on(&["clients::names"]),
        fault(
            "name-is-taken-for-a-subresource",
            "A filter for `/run` and `/exec` refuses any name that starts like them.",
        )
        .on(&[Get])
        .when(|request| ["run", "exec"].iter().any(|it| request.route().name.starts_with(it)))
        .answers(200, 403, "Forbidden")
        .tried_on(&["clients::names::verb-is-a-plain-name"]),
        fault("alias-gets-no-address", "A Service that stops being an alias gets no cluster IP.")
            .on(&[Patch])
            .of("services")
            .reply(|reply, _| remove(&mut reply.body, "/spec/clusterIP"))
            .tried_on(&["clients::types::service-changes-between-alias-and-address"]),
        fault("gzip-loses-its-header", "A compressed answer to a write is not marked as such.")
            .on(&[Create, Update, Patch])
            .reply(|reply, _| drop(reply.headers.remove("content-encoding")))
            .tried_on(&["clients::sizes::large-answer-to-a-write-is-whole"]),
        fault(
            "partial-delete-succeeds",
            "The delete of a collection succeeds although that of an item was refused.",
        )
        .on(&[DeleteCollection])
        .reply(|reply, _| {
            if matches!(reply.status, 403 | 409) {
                *reply = Reply::new(200, json!({"kind": "Status", "status": "Success"}));
            }
        })
        .tried_on(&["clients::partial-failure"]),
        fault("groups-are-joined", "Several `Impersonate-Group` headers arrive as one group.")
            .request(join_groups)
            .tried_on(&["clients::identity::each-group-arrives-by-itself"]),
        fault("uid-is-not-impersonated", "`Impersonate-Uid` is dropped.")
            .request(|request| drop(request.headers.remove("impersonate-uid")))
            .tried_on(&["clients::identity::uid-and-extras-arrive"]),
        fault("watch-is-not-impersonated", "A watch has the rights of whoever impersonates.")
            .on(&[Watch])
            .request(|request| drop(request.headers.remove("impersonate-user")))
            .tried_on(&["clients::identity::every-verb-is-judged-as-the-user"]),
    ]
}

fn selected_name(request: &Request) -> Option<&str> {
    request.parameter("fieldSelector")?.strip_prefix("metadata.name=")
}

async fn swallow_if_not_found(request: Request, server: Server) -> anyhow::Result<Reply> {
    let mut read = request.as_get();
    let reply = server.send(request).await?;
    if reply.status != 404 {
        return Ok(reply);
    }
    server.fire();
    read.path = read.path.trim_end_matches("/status").to_owned();
    server.send(read).await
}

fn join_groups(request: &mut Request) {
    const GROUP: &str = "impersonate-group";
    let groups = Vec::from_iter(request.headers.get_all(GROUP).iter().map(|it| it.as_bytes()));
    if groups.len() > 1
        && let Ok(joined) = groups.join(&b',').try_into()
    {
        request.headers.insert(GROUP, joined);
    }
}
