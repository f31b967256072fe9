//! The requests that have no place in a shared namespace.

use http::Request;
use http::header::ACCEPT;

use super::cannot_judge;
use crate::harness::Unsent;
use crate::model::{Route, SkipReason, Verb, footprint};

/// What Kubernetes puts in each namespace. The shared one has them, but they are not the check's.
const FURNITURE: [(&str, &str); 2] =
    [("serviceaccounts", "default"), ("configmaps", "kube-root-ca.crt")];

pub fn admit(request: &Request<Vec<u8>>, route: &Route, own: &str) -> Result<(), Unsent> {
    let Route { verb, group, resource, namespace, name, .. } = route;
    let header = |name| request.headers().get(name).and_then(|it| it.to_str().ok());
    let parameter = |name: &str| {
        let query = request.uri().query().unwrap_or_default().split('&');
        query.filter_map(|pair| pair.split_once('=')).find(|(key, _)| *key == name).map(|it| it.1)
    };
    let is_read = verb.is_a_read();

    if namespace != own {
        let message = format!(
            "Needs to {} `{}` outside one namespace. Run it without `--namespace`.",
            verb.api_name(),
            route.noun()
        );
        return Err(Unsent::OutOfBounds(SkipReason::Permission, message));
    }
    let why = if !is_read && name.is_empty() && *verb != Verb::Create {
        "Writes to a whole collection, which is never done".to_owned()
    } else if !is_read && !footprint::may_share_a_namespace(group, resource) {
        format!("Writes `{resource}`, which could affect other objects")
    } else if FURNITURE.contains(&(resource, name)) {
        format!("Is about `{name}`, which is not its own")
    } else if header(ACCEPT).is_some_and(|accept| accept.contains("protobuf")) {
        "Asks for protobuf, which cannot be translated".to_owned()
    } else if request.headers().keys().any(|name| name.as_str().starts_with("impersonate-")) {
        "Acts as another user, which is never done".to_owned()
    } else if parameter("limit").is_some_and(|limit| limit != "0")
        && (parameter("labelSelector").is_none() || resource == "events")
    {
        // A server counts and ends its pages differently once there is a selector.
        "Pages through a list with no selector, and every list has one".to_owned()
    } else {
        return Ok(());
    };
    Err(cannot_judge(&why))
}
