//! Copies of a user's CRD for checks that give their objects names of their own choosing.
//!
//! Namespaces keep those apart, so one copy serves all such checks at once. If the kind has no
//! namespaces, they take turns with it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::OwnedMutexGuard;
use tokio::time::timeout;

use super::SampleCrd;
use super::definition::served_versions;
use crate::harness::api::Reply;
use crate::harness::{Context, Verdict};
use crate::model::{DOMAIN, Resource, path};

/// A check that has waited this long for its turn makes a copy of its own.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// For each cluster-scoped CRD, the API group of a copy that has no objects.
#[derive(Default)]
pub struct EmptyCopies(Mutex<HashMap<String, Arc<tokio::sync::Mutex<Option<String>>>>>);

/// A check's turn with a copy. Unless that is given back, the next check makes a new one.
pub struct CopyLease {
    empty: OwnedMutexGuard<Option<String>>,
    pub resource: Resource,
}

/// A change to a copy that may not be in force yet.
pub struct CopyChange {
    /// At each version that is served now.
    served: Vec<Resource>,
    /// At each that was, and is not.
    withdrawn: Vec<Resource>,
    marker: String,
}

impl Context {
    /// Set-up: the resource of a copy that has no objects where this check looks. Only a copy that
    /// `is_to_change` may be changed.
    pub(crate) async fn borrow_copy(
        &self,
        crd: &SampleCrd,
        fingerprint: &str,
        is_to_change: bool,
    ) -> Verdict<Resource> {
        let in_group = |group: String| Resource { group: group.into(), ..crd.resource.clone() };
        let own = format!("{fingerprint}.{}", self.scope.group);
        let choose = async {
            anyhow::Ok(if is_to_change {
                own
            } else if crd.resource.namespaced {
                format!("{fingerprint}.{}.{DOMAIN}", self.scope.run)
            } else {
                let copies = &self.shared.empty_copies.0;
                let empty = Arc::clone(copies.lock().entry(fingerprint.to_owned()).or_default());
                let Ok(mut empty) = timeout(LONGEST_WAIT, empty.lock_owned()).await else {
                    return Ok(own);
                };
                let group = empty.take().unwrap_or(own);
                self.cleanup.add_lease(CopyLease { empty, resource: in_group(group.clone()) });
                group
            })
        };
        let resource = in_group(self.journal.tape.take(|| "a copy".to_owned(), choose).await?);

        let install = async {
            for version in served(crd, &resource) {
                self.install_shared(crd, &version).await?;
            }
            Ok(())
        };
        self.set_up(&format!("install a copy of {}", crd.name), install).await?;
        self.traces.add_versions(served(crd, &resource));
        Ok(resource)
    }

    /// Asks for the copy of `resource` to become one of `crd`.
    pub(crate) async fn change_copy(
        &self,
        resource: &Resource,
        crd: &SampleCrd,
        earlier: &[&SampleCrd],
    ) -> Verdict<(Reply, CopyChange)> {
        let (mut copy, marker) = (crd.to_use(&resource.group), self.new_marker());
        let all = copy.json.pointer_mut("/spec/versions").and_then(|it| it.as_array_mut());
        for schema in all.into_iter().flatten().filter_map(|it| it.pointer_mut(SCHEMA)) {
            path::set(schema, &format!("/properties/{marker}"), json!({"type": "boolean"}));
        }
        let replace = json!([{"op": "replace", "path": "/spec", "value": copy.json["spec"]}]);
        let once_served =
            BTreeSet::from_iter(earlier.iter().flat_map(|it| served_versions(&it.json)));
        let withdrawn = once_served.into_iter().filter(|version| crd.served(version).is_none());
        let withdrawn = withdrawn.map(|version| resource.at(version)).collect();
        let reply = self.json_patch(&copy, replace).await?;
        Ok((reply, CopyChange { served: served(crd, resource), withdrawn, marker }))
    }

    /// Set-up: waits until the server goes by the changed copy.
    pub(crate) async fn wait_for_change(
        &self,
        CopyChange { served, withdrawn, marker }: CopyChange,
    ) -> Verdict {
        let cx = self.patient_with_crds();
        let wait = self.in_turn(async {
            for resource in &served {
                cx.wait_for_marker(resource, &marker).await?;
                self.wait_for_storage(resource).await?;
            }
            for resource in &withdrawn {
                cx.on_every_server(async |cx| cx.list(resource).await?.status().is(404)).await?;
            }
            Ok(())
        });
        self.set_up("wait until the change is in force", wait).await
    }
}

const SCHEMA: &str = "/schema/openAPIV3Schema";

impl CopyLease {
    /// After clean-up. The answers to its deletes prove nothing, since deletes are under test.
    pub(in crate::harness) async fn give_back(mut self, cx: &Context) {
        let uri = format!("/{}", self.resource.path("").join("/"));
        let list = timeout(LONGEST_WAIT, cx.target.client.ask_for_metadata(&uri)).await;
        if matches!(list, Ok(Ok((status, list))) if status == 200 && list["items"][0].is_null()) {
            *self.empty = Some(self.resource.group.into_owned());
        }
    }
}

fn served(crd: &SampleCrd, copy: &Resource) -> Vec<Resource> {
    served_versions(&crd.json).map(|version| copy.at(version)).collect()
}
