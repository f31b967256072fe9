//! Removes one object of a run. Other people's finalizers are never taken off.

use std::time::Duration;

use anyhow::{Result, ensure};
use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::finalizers::{CRD_CLEAN_UP, is_foreign, is_ours};
use super::kinds::{ListedKind, is_plain};
use super::{GRACE, RunObject, finalizers};
use crate::wire::Client;

const NUDGE: &str = "kubesem.test/stalled-for";

impl RunObject {
    /// Deletes the object, and takes off more finalizers the longer removal has `stalled`. Refusals
    /// are ignored: the caller finds that the object is still there.
    pub(super) async fn advance_removal(&self, client: &Client, stalled: Duration) -> Result<()> {
        let plural = self.kind.plural.as_str();
        let mut held_by = self.finalizers.clone();
        if self.is_a_definition() {
            self.switch_off_conversion(client).await?;
        }
        if !self.is_terminating || plural == "pods" {
            let options = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
            let (_, reply) = client.ask(Method::DELETE, &self.path(), &options).await?;
            held_by = finalizers::names(&reply["metadata"]["finalizers"]);
        } else if self.is_a_definition() && stalled > GRACE / 4 {
            // After a conflict, the server leaves a CRD for five minutes, or until it changes.
            let nudge = json!({"metadata": {"annotations": {NUDGE: format!("{stalled:?}")}}});
            client.ask(Method::PATCH, &self.path(), &nudge).await?;
        }

        let instances = self.instances(client).await?;
        for instance in &instances {
            instance.release(client, &instance.finalizers, is_foreign).await?;
        }
        let stays = |finalizer: &str| match finalizer {
            // Without this one, a CRD leaves its objects in etcd. So it goes last of all.
            CRD_CLEAN_UP => stalled <= GRACE * 3 || instances.iter().any(Self::is_held),
            _ if stalled <= GRACE => !is_ours(finalizer),
            _ => is_foreign(finalizer),
        };
        self.release(client, &held_by, stays).await?;
        if plural == "namespaces" && stalled > GRACE {
            self.release_namespace(client).await?;
        }
        Ok(())
    }

    /// The object as it is now, or `None` if it is gone.
    pub(super) async fn reread(&self, client: &Client) -> Result<Option<Self>> {
        let (status, object) = client.ask(Method::GET, &self.path(), &Value::Null).await?;
        ensure!(!status.is_server_error(), "a read of {self} answers {status}");
        Ok(match status {
            StatusCode::NOT_FOUND => None,
            _ if status.is_success() => Some(self.clone().in_the_state_of(&object)),
            _ => Some(self.clone()),
        })
    }

    /// If this is a CRD that has been deleted, the deleted objects that it waits for.
    pub(super) async fn instances(&self, client: &Client) -> Result<Vec<Self>> {
        if !self.is_a_definition() || !self.is_terminating {
            return Ok(Vec::new());
        }
        let (_, crd) = client.ask(Method::GET, &self.path(), &Value::Null).await?;
        let Some(kind) = self.defined_kind(&crd) else { return Ok(Vec::new()) };
        let (_, list) = client.ask_for_metadata(&kind.path(None)).await?;
        let items = list["items"].as_array().into_iter().flatten();
        // The kind is the run's, so its objects are too, whatever they are called.
        let instances = items.filter_map(|item| Self::of_run(&self.run, &kind, item));
        Ok(instances.filter(|instance| instance.is_terminating).collect())
    }

    fn is_a_definition(&self) -> bool {
        self.kind.plural == "customresourcedefinitions"
    }

    async fn release(
        &self,
        client: &Client,
        held_by: &[String],
        stays: impl Fn(&str) -> bool,
    ) -> Result<()> {
        if let Some(release) = finalizers::release(held_by, stays) {
            client.ask(Method::PATCH, &self.path(), &release).await?;
        }
        Ok(())
    }

    /// The run's conversion webhook is gone, and the CRD's objects cannot be read while it refers
    /// to it.
    async fn switch_off_conversion(&self, client: &Client) -> Result<()> {
        let (_, crd) = client.ask(Method::GET, &self.path(), &Value::Null).await?;
        if crd["spec"]["conversion"]["strategy"] == "Webhook" {
            let patch = json!({"spec": {"conversion": {"strategy": "None", "webhook": null}}});
            client.ask(Method::PATCH, &self.path(), &patch).await?;
        }
        Ok(())
    }

    fn defined_kind(&self, crd: &Value) -> Option<ListedKind> {
        let (plural, group) = self.name.split_once('.').filter(|_| is_plain(&self.name))?;
        let mut versions = crd["spec"]["versions"].as_array()?.iter();
        let version = versions.find(|version| version["served"] == true)?["name"].as_str()?;
        is_plain(version).then(|| ListedKind {
            api_version: format!("{group}/{version}"),
            plural: plural.to_owned(),
            namespaced: crd["spec"]["scope"] == "Namespaced",
            is_expected: true,
        })
    }

    /// Takes kubesem's finalizers out of a namespace's spec.
    async fn release_namespace(&self, client: &Client) -> Result<()> {
        let (_, mut namespace) = client.ask(Method::GET, &self.path(), &Value::Null).await?;
        let mut held_by = finalizers::names(&namespace["spec"]["finalizers"]);
        if held_by.iter().any(|finalizer| is_ours(finalizer)) {
            held_by.retain(|finalizer| !is_ours(finalizer));
            namespace["spec"]["finalizers"] = held_by.into();
            client.ask(Method::PUT, &format!("{}/finalize", self.path()), &namespace).await?;
        }
        Ok(())
    }
}
