//! Getting a CRD served, and changing it while it is.

use std::ops::Deref;
use std::pin::pin;
use std::time::Duration;

use serde_json::json;
use tokio::time::timeout;

use super::Crd;
use crate::harness::{Context, Pending, Verdict};
use crate::model::pattern::{including, one_of};
use crate::model::{Manifest, Ref, Resource, path};

/// So that a CRD that is never served does not make every other check wait out its patience.
const LONGEST_TURN: Duration = Duration::from_secs(2);

const CRD_PATIENCE: Duration = Duration::from_secs(60);

/// The server takes down one CRD after another, and looks every five seconds for what is left.
pub const CRD_REMOVAL_PATIENCE: Duration = Duration::from_secs(45);

/// A CRD that is being served. It dereferences to the resource, at the storage version.
pub struct Definition {
    resource: Resource,
    /// The CustomResourceDefinition itself.
    pub crd: Ref,
}

impl Deref for Definition {
    type Target = Resource;

    fn deref(&self) -> &Resource {
        &self.resource
    }
}

impl Context {
    /// Set-up: creates a CRD, and waits until each of its versions is served.
    pub fn define(&self, crd: Crd) -> Pending<'_, Definition> {
        Box::pin(async move {
            let (manifest, resource) = self.crd_manifest(&crd);
            let establish = self.establish(&manifest, &resource, &crd);
            self.set_up_showing(&crd.heading(), Some(crd.outline()), Box::pin(establish)).await?;
            Ok(Definition { resource, crd: manifest.address })
        })
    }

    pub(super) async fn establish(
        &self,
        manifest: &Manifest,
        resource: &Resource,
        crd: &Crd,
    ) -> Verdict {
        // A shared one may be there from a check that gave up waiting for it.
        self.post(manifest).await?.status().is(one_of([200, 201, 202, 409]))?;
        // This comes first, so that the server's informer has seen it by the first create.
        if self.target.is_ours() {
            self.backdate(&manifest.address).await?;
        }
        self.in_turn(self.wait_until_served(resource, crd)).await
    }

    /// Set-up: replaces the versions of a CRD, and waits until the server goes by the new ones.
    pub async fn redefine(&self, definition: &Definition, crd: Crd) -> Verdict {
        let marker = self.new_marker();
        let marked = crd.with_flag(&marker);
        let version = crd.served_versions().next().unwrap_or(&definition.version);

        let change = self.in_turn(async {
            let patch = json!({"spec": {"versions": marked.versions()}});
            self.merge_patch(&definition.crd, patch).await?.expect_success()?;
            self.wait_for_marker(&definition.at(version), &marker).await?;
            self.wait_until_served(definition, &crd).await
        });
        self.set_up_showing("redefine Widget", Some(crd.outline()), Box::pin(change)).await
    }

    /// The name for a boolean to add at the root of a schema, by which to tell that it is in force.
    pub(in crate::harness) fn new_marker(&self) -> String {
        self.journal.tape.take_now("a marker", || format!("marker{}", self.journal.position()))
    }

    /// Only the new schema knows the marker, and so only it objects to a value of the wrong type.
    pub(in crate::harness) async fn wait_for_marker(&self, of: &Resource, marker: &str) -> Verdict {
        // Its name is not valid, so neither schema lets it in.
        let probe = of.manifest("-").with(&format!("/{marker}"), "text");
        self.on_every_server(async |cx| {
            cx.post(&probe).await?.expect("/details/causes/*/field", including(marker))
        })
        .await
    }

    pub(super) async fn wait_until_served(&self, resource: &Resource, crd: &Crd) -> Verdict {
        for version in crd.served_versions() {
            self.wait_for_storage(&resource.at(version)).await?;
        }
        Ok(())
    }

    /// On each server, a new CRD answers 404, and then 429 until its watch cache has filled.
    pub async fn wait_for_storage(&self, resource: &Resource) -> Verdict {
        let cx = self.patient_with_crds();
        cx.on_every_server(async |cx| cx.list(resource).version(0).await?.status().is(200)).await
    }

    /// The server establishes one CRD after another, and a large one takes it seconds.
    pub fn patient_with_crds(&self) -> Self {
        self.waiting((self.patience * 6).min(CRD_PATIENCE))
    }

    /// Sends requests that may be the first for a CRD, and so make the server build its storage.
    ///
    /// The server holds one lock for that and for its CRD informer. With several builds queued, the
    /// informer falls behind, and its stale events later tear down storage that a check is using.
    pub(crate) async fn in_turn(&self, requests: impl Future<Output = Verdict>) -> Verdict {
        if self.journal.tape.is_playing() {
            return requests.await;
        }
        let turn = self.target.crd_turn.lock().await;
        let mut requests = pin!(requests);
        if let Ok(verdict) = timeout(LONGEST_TURN, &mut requests).await {
            return verdict;
        }
        drop(turn);
        requests.await
    }

    /// The server sleeps for 2 s in each create while a CRD is newly established, so that other
    /// API servers can catch up. kubesem waits for those itself.
    pub(crate) async fn backdate(&self, crd: &Ref) -> Verdict {
        self.patient_with_crds()
            .eventually(|| async {
                let current = self.get(crd).await?.expect_ok()?;
                let mut conditions = current.at("/status/conditions");
                current.expect(
                    "/status/conditions",
                    including(json!({"type": "Established", "status": "True"})),
                )?;
                for condition in conditions.as_array_mut().into_iter().flatten() {
                    path::set(condition, "/lastTransitionTime", json!("2000-01-01T00:00:00Z"));
                }
                let backdated = current.with("/status/conditions", conditions);
                self.put(backdated).subresource("status").await?.status().is(200)
            })
            .await
    }
}
