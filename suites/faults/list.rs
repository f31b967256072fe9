//! Lists that hold too much or too little, and pages that do not add up.

use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        fault(
            "later-pages-are-read-afresh",
            "Later pages of Pods show the present, under the first page's version.",
        )
        .on(&[List])
        .of("pods")
        .handles(read_afresh)
        .tried_on(&["list::paging::pages-are-one-snapshot@pods"]),
        fault("page-boundary-loses-an-item", "Each later page of Secrets lacks its first item.")
            .on(&[List])
            .of("secrets")
            .when(|request| request.parameter("continue").is_some())
            .reply(|reply, _| edit_items(reply, |items| drop(items.drain(..items.len().min(1)))))
            .tried_on(&["list::paging::pages-add-up-to-the-whole@secrets"]),
        fault(
            "count-includes-its-own-page",
            "`remainingItemCount` counts the page's own items too.",
        )
        .on(&[List])
        .reply(|reply, _| {
            let own = reply.body["items"].as_array().map_or(0, Vec::len) as u64;
            if let Some(count) = reply.body["metadata"]["remainingItemCount"].as_u64() {
                reply.body["metadata"]["remainingItemCount"] = json!(count + own);
            }
        })
        .tried_on(&["list::page-counts"]),
        fault("items-are-sorted-by-locale", "Leases are sorted as if names had no punctuation.")
            .on(&[List])
            .of("leases")
            .reply(|reply, _| {
                let letters =
                    |item: &Value| item["metadata"]["name"].to_string().replace(['-', '.'], "");
                edit_items(reply, |items| items.sort_by_key(letters));
            })
            .tried_on(&["list::order::names-are-sorted-by-their-bytes"]),
        fault(
            "not-equals-needs-the-label",
            "`!=` in a label selector misses objects that lack the label.",
        )
        .on(&[List])
        .request(|request| {
            let selector = request.parameter("labelSelector").unwrap_or_default().to_owned();
            if let Some((key, _)) = selector.split_once("!=").filter(|_| !selector.contains(',')) {
                request.set_parameter("labelSelector", &format!("{selector},{key}"));
            }
        })
        .tried_on(&["list::labels::not-equals"]),
        fault("name-overrides-labels", "A list of one name takes no notice of its label selector.")
            .on(&[List])
            .when(|request| {
                request
                    .parameter("fieldSelector")
                    .is_some_and(|it| it.starts_with("metadata.name="))
            })
            .ignores("labelSelector")
            .tried_on(&["list::fields::fields-and-labels-must-both-match"]),
        fault(
            "table-ignores-an-unknown-field",
            "A Table with an unsupported field selector holds everything.",
        )
        .on(&[List])
        .when(|request| request.header("accept").contains("as=Table"))
        .handles(|request, server| retry_without("fieldSelector", request, server))
        .tried_on(&["list::fields::unsupported-field-is-refused-in-a-table"]),
        fault("bad-token-starts-again", "A token that cannot be read gives the first page.")
            .on(&[List])
            .handles(|request, server| retry_without("continue", request, server))
            .tried_on(&["list::tokens::garbled-token-is-refused"]),
        fault(
            "namespace-is-a-prefix",
            "A list also holds the objects of a namespace whose name extends its own.",
        )
        .on(&[List])
        .of("leases")
        .handles(|request, server| async move {
            let mut wider = request.as_get();
            wider.path = wider.path.replace("/leases", "-other/leases");
            let mut reply = server.send(request).await?;
            if let Value::Array(more) = server.send(wider).await?.body["items"].take() {
                more.iter().for_each(|_| server.fire());
                edit_items(&mut reply, |items| items.extend(more));
            }
            Ok(reply)
        })
        .tried_on(&["list::collections::ends-at-its-namespace@leases"]),
    ]
}

fn edit_items(reply: &mut Reply, edit: impl FnOnce(&mut Vec<Value>)) {
    reply.body.get_mut("items").and_then(Value::as_array_mut).map(edit);
}

/// Answers a bad request as if it lacked `parameter`.
async fn retry_without(
    parameter: &str,
    mut request: Request,
    server: Server,
) -> anyhow::Result<Reply> {
    let reply = server.send(request.clone()).await?;
    if reply.status != 400 {
        return Ok(reply);
    }
    server.fire();
    request.remove_parameter(parameter);
    server.send(request).await
}

/// Upstream's token is JSON in Base64, and a version of -1 in it means the present.
async fn read_afresh(mut request: Request, server: Server) -> anyhow::Result<Reply> {
    let Some(token) = request.parameter("continue") else {
        let first = server.send(request).await?;
        *server.memory() = first.body["metadata"]["resourceVersion"].clone();
        return Ok(first);
    };
    let mut token: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token)?)?;
    token["rv"] = json!(-1);
    request.set_parameter("continue", &BASE64_URL_SAFE_NO_PAD.encode(token.to_string()));
    server.fire();

    let mut reply = server.send(request).await?;
    set(&mut reply.body, "/metadata/resourceVersion", server.memory().clone());
    Ok(reply)
}
