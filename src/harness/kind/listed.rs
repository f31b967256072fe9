//! The kinds that discovery lists.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::harness::{Context, Pending, Verdict};
use crate::model::footprint::CREATED;
use crate::model::resources::{api_version, discovery_path};
use crate::model::{DOMAIN, Resource};

/// Aggregated discovery in either of its versions, or else the older form.
const DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

/// A resource as discovery gives it. It dereferences to the resource.
#[derive(Clone, Serialize, Deserialize)]
pub struct ListedKind {
    resource: Resource,
    verbs: Vec<String>,
}

impl ListedKind {
    pub fn has_verb(&self, verb: &str) -> bool {
        self.verbs.iter().any(|it| it == verb)
    }

    /// Whether its group is one of upstream's own, and not a CRD's or an aggregated API's.
    pub fn is_built_in(&self) -> bool {
        CREATED.iter().any(|entry| entry.group() == self.group)
    }

    /// `entry` is in either form of discovery. `None` for a subresource.
    fn from_entry(group: &str, version: &str, entry: &Value) -> Option<Self> {
        let plural = entry["resource"].as_str().or(entry["name"].as_str())?;
        let kind = entry["responseKind"]["kind"].as_str().or(entry["kind"].as_str())?;
        let [group, version, plural, kind] =
            [group, version, plural, kind].map(|it| it.to_owned().into());
        let namespaced = entry["scope"] == "Namespaced" || entry["namespaced"] == true;
        let resource = Resource { group, version, plural, kind, namespaced };
        let verbs = items(&entry["verbs"]).map(|verb| text(verb).to_owned()).collect();
        (!resource.plural.contains('/')).then_some(Self { resource, verbs })
    }
}

impl Deref for ListedKind {
    type Target = Resource;

    fn deref(&self) -> &Resource {
        &self.resource
    }
}

/// As kubectl names it: `deployments.apps`.
impl fmt::Display for ListedKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{}.{}", self.plural, self.group).trim_end_matches('.'))
    }
}

impl Context {
    /// Set-up: the kinds that have all of `verbs`, by group and name. Those of kubesem's own runs
    /// are left out, since they come and go.
    ///
    /// Each is in its most preferred version. To ask for a deprecated one would show in the
    /// cluster's metrics, and some providers then hold back its upgrade.
    pub fn listed_kinds<'a>(&'a self, verbs: &'a [&str]) -> Pending<'a, Vec<ListedKind>> {
        Box::pin(async move {
            // The documents are large, so only what they come to goes on the tape.
            let cx = self.off_tape();
            let live = cx.set_up("read discovery", cx.read_discovery());
            let mut kinds = self.journal.tape.take(|| "the listed kinds".to_owned(), live).await?;
            kinds.retain(|kind| verbs.iter().all(|verb| kind.has_verb(verb)));
            Ok(kinds)
        })
    }

    /// Whether the document of its version still has `kind`.
    pub(super) async fn is_still_listed(&self, kind: &ListedKind) -> Verdict<bool> {
        let kinds = self.kinds_of_version(&kind.group, &kind.version).await?;
        Ok(kinds.iter().any(|it| it.plural == kind.plural))
    }

    async fn read_discovery(&self) -> Verdict<Vec<ListedKind>> {
        let mut kinds = self.kinds_of_version("", "v1").await?;
        let root = self.get_path("/apis").accept(DISCOVERY).await?.expect_body()?;
        kinds.extend(kinds_in_aggregated(root.json()));
        for group in items(&root.json()["groups"]).filter(|it| !is_of_a_run(&it["name"])) {
            let preferred = &group["preferredVersion"];
            let others = items(&group["versions"]).filter(|it| *it != preferred);
            for version in [preferred].into_iter().chain(others) {
                let Some(version) = version["version"].as_str() else { continue };
                kinds.extend(self.kinds_of_version(text(&group["name"]), version).await?);
            }
        }
        // The sort is stable, so the version that stays is the one that came first.
        kinds.sort_by(|a, b| (&a.group, &a.plural).cmp(&(&b.group, &b.plural)));
        kinds.dedup_by(|a, b| a.group == b.group && a.plural == b.plural);
        Ok(kinds)
    }

    /// A version that is waived or cannot be read has none. The `discovery` suite judges that.
    async fn kinds_of_version(&self, group: &str, version: &str) -> Verdict<Vec<ListedKind>> {
        if self.target.waived_apis.of(group, "").is_some() {
            return Ok(Vec::new());
        }
        let document = self.get_path(&discovery_path(&api_version(group, version))).await?;
        let entries = items(&document.json()["resources"]);
        Ok(entries.filter_map(|entry| ListedKind::from_entry(group, version, entry)).collect())
    }
}

/// A version is stale while its aggregated server is down.
fn kinds_in_aggregated(document: &Value) -> Vec<ListedKind> {
    let mut kinds = Vec::new();
    for group in items(&document["items"]).filter(|it| !is_of_a_run(&it["metadata"]["name"])) {
        for version in items(&group["versions"]).filter(|it| it["freshness"] != "Stale") {
            let (group, name) = (text(&group["metadata"]["name"]), text(&version["version"]));
            let entries = items(&version["resources"]);
            kinds.extend(entries.filter_map(|entry| ListedKind::from_entry(group, name, entry)));
        }
    }
    kinds
}

fn is_of_a_run(group: &Value) -> bool {
    text(group).ends_with(DOMAIN)
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn groups_that_are_down_or_of_a_run_have_no_kinds() {
        let group = |name: &str, freshness: &str| {
            let entry = json!({"resource": "things", "responseKind": {"kind": "Thing"}});
            let version = json!({"version": "v1", "freshness": freshness, "resources": [entry, 7]});
            json!({"metadata": {"name": name}, "versions": [version]})
        };
        let groups = [
            group("up.example", "Current"),
            group("down.example", "Stale"),
            group("bcdfgh-0001.kubesem.test", "Current"),
        ];

        let kinds = kinds_in_aggregated(&json!({"items": groups}));

        assert_eq!(Vec::from_iter(kinds.iter().map(ToString::to_string)), ["things.up.example"]);
    }
}
