//! Requests as real clients send them. A server can get every option right alone, and still fail
//! kubectl or an informer, which combine them and bring names, sizes and identities of their own.

mod combinations;
mod components;
mod identity;
mod names;
mod partial_failure;
mod readers;
mod sizes;
mod subresources;
mod types;
mod writers;

use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    [
        readers::checks(),
        writers::checks(),
        components::checks(),
        combinations::checks(),
        names::checks(),
        subresources::checks(),
        types::checks(),
        sizes::checks(),
        partial_failure::checks(),
        identity::checks(),
    ]
    .concat()
}

/// The kinds to leave out, so that a built-in kind of each scope and a custom one remain.
const ALIKE: &[&str] = &["secrets", "services", "pods", "deployments", "leases", "clusterwidgets"];

const JSON: &str = "application/json";

/// What kubectl accepts when it is to print columns.
const TABLE: &str = "application/json;as=Table;v=v1;g=meta.k8s.io,\
    application/json;as=Table;v=v1beta1;g=meta.k8s.io,application/json";

/// What Kubernetes' own components accept.
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf,application/json";

/// Adds the parameters of `query`, which is written as in a URL but not escaped.
fn with_query<'a, Answer>(call: Call<'a, Answer>, query: &str) -> Call<'a, Answer> {
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    pairs.fold(call, |call, (name, value)| call.query(name, value))
}

/// The objects of a list or of a Table, as a list.
fn as_list(answer: &Seen) -> Seen {
    match answer.text("/kind").as_str() {
        "Table" => answer.derive("the rows'", |table| {
            let rows = table["rows"].as_array().into_iter().flatten();
            json!({"items": Vec::from_iter(rows.map(|row| &row["object"]))})
        }),
        _ => answer.clone(),
    }
}

/// Set-up: the `built_in` resource, or else Widgets that have no subresources.
async fn or_widgets(cx: &Context, built_in: Option<Resource>) -> Verdict<Resource> {
    match built_in {
        Some(resource) => Ok(resource),
        None => cx.define_shared(Crd::sized()).await,
    }
}

/// Set-up: waits until a `list` at version 0, which may be stale, has just these objects.
async fn given_cached(
    cx: &Context,
    list: impl Fn(&Context) -> Call<'_> + Send + Sync,
    objects: &[&Object],
) -> Verdict {
    let is_fresh =
        async |cx: Context| list(&cx).version(0).await?.expect_body()?.expect_items(objects);
    cx.set_up("let every server's cache catch up", cx.on_every_server(is_fresh)).await
}
