//! Where to look: among what checks are known to create, and what else discovery lists.

use anyhow::{Context as _, Result};
use futures::{StreamExt as _, stream};
use http::Method;
use serde_json::Value;

use super::REQUESTS_AT_ONCE;
use crate::model::footprint::Level;
use crate::model::{DOMAIN, footprint};
use crate::wire::Client;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedKind {
    pub api_version: String,
    pub plural: String,
    pub namespaced: bool,
    /// Whether built-in checks create these. Samples may be of any kind.
    pub is_expected: bool,
}

impl ListedKind {
    pub fn path(&self, namespace: Option<&str>) -> String {
        let root = if self.api_version.contains('/') { "apis" } else { "api" };
        let namespace = namespace.map(|name| format!("/namespaces/{}", segment(name)));
        format!("/{root}/{}{}/{}", self.api_version, namespace.unwrap_or_default(), self.plural)
    }

    fn group(&self) -> &str {
        self.api_version.rsplit_once('/').map_or("", |(group, _)| group)
    }
}

/// A name from a server, as one segment of a path.
pub fn segment(name: &str) -> String {
    url::form_urlencoded::byte_serialize(name.as_bytes()).collect::<String>().replace('+', "%20")
}

pub fn of_a_shared_namespace() -> Vec<ListedKind> {
    expected(Level::Namespace)
}

/// The run's own custom resources are left out: they go with their definitions.
pub async fn of_a_cluster(client: &Client) -> Result<Vec<ListedKind>> {
    let mut kinds = expected(Level::Disruptive);
    let groups = client.ask(Method::GET, "/apis", &Value::Null).await;
    let (_, groups) = groups.context("cannot list the API groups")?;
    let versions = groups["groups"].as_array().into_iter().flatten();
    let versions = versions.filter_map(|group| group["preferredVersion"]["groupVersion"].as_str());
    let versions = versions.filter(|it| it.split('/').all(is_plain) && !it.contains(DOMAIN));

    let lists: Vec<_> = versions.map(|version| served(client, version)).collect();
    for kind in stream::iter(lists).buffered(REQUESTS_AT_ONCE).concat().await {
        let is_known =
            |known: &ListedKind| known.plural == kind.plural && known.group() == kind.group();
        if kind.plural != "events" && !kinds.iter().any(is_known) {
            kinds.push(kind);
        }
    }
    Ok(kinds)
}

fn expected(level: Level) -> Vec<ListedKind> {
    // That group serves the core group's Events a second time.
    let entries = footprint::at(level).filter(|entry| entry.group() != "events.k8s.io");
    let kinds = entries.flat_map(|entry| {
        entry.resources.iter().map(|plural| ListedKind {
            api_version: entry.api_version.to_owned(),
            plural: (*plural).to_owned(),
            namespaced: entry.namespaced,
            is_expected: true,
        })
    });
    kinds.collect()
}

/// What can be listed and deleted in one version of a group. Nothing, if its discovery is broken.
async fn served(client: &Client, api_version: &str) -> Vec<ListedKind> {
    let list = client.ask(Method::GET, &format!("/apis/{api_version}"), &Value::Null).await;
    let list = list.map(|(_, list)| list).unwrap_or_default();
    let kind = |resource: &Value| {
        let verbs = resource["verbs"].as_array()?;
        let can = |verb: &str| verbs.iter().any(|it| it == verb);
        let plural = resource["name"].as_str().filter(|name| is_plain(name))?;
        (can("list") && can("delete")).then(|| ListedKind {
            api_version: api_version.to_owned(),
            plural: plural.to_owned(),
            namespaced: resource["namespaced"] == true,
            is_expected: false,
        })
    };
    list["resources"].as_array().into_iter().flatten().filter_map(kind).collect()
}

pub fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric()) && segment(name) == name
}
