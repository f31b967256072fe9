//! What a check's namespace must hold before a sample goes into it.

use serde_json::json;

use super::serving::{Served, ServedBy};
use crate::harness::{Context, Stop, Verdict};
use crate::model::Manifest;
use crate::model::resources::{PODS, QUOTAS, SERVICE_ACCOUNTS};

impl Context {
    /// Set-up: makes sure of the ServiceAccount without which a Pod is not admitted.
    pub(crate) async fn admit(&self, manifest: &Manifest) -> Verdict {
        if manifest.address.resource != PODS {
            return Ok(());
        }
        self.allow_pods().await?;
        match manifest.json["spec"]["serviceAccountName"].as_str() {
            // If it cannot be made, the Pod is refused, and the answer says why.
            Some(name) if !name.is_empty() && name != "default" => {
                let create = async { self.post(SERVICE_ACCOUNTS.manifest(name)).await.map(drop) };
                self.set_up("make sure of the Pod's ServiceAccount", create).await
            }
            _ => Ok(()),
        }
    }

    /// Set-up: what an operator makes of its kind cannot be foreseen, so a quota refuses it.
    pub(crate) async fn guard_against_operators(
        &self,
        namespace: &str,
        served: &Served,
    ) -> Verdict {
        if self.target.is_ours()
            || matches!(served.served_by, ServedBy::BuiltIn | ServedBy::CopyOfCrd)
        {
            return Ok(());
        }
        if !served.resource.namespaced && !self.shared.allows_disruption {
            return Err(Stop::NotApplicable(BEYOND_ANY_QUOTA));
        }
        if self.unwaived([QUOTAS, PODS]).is_err() {
            return Ok(());
        }
        let nothing = json!({
            "pods": 0, "persistentvolumeclaims": 0, "services.loadbalancers": 0, "services.nodeports": 0,
        });
        let quota = QUOTAS.manifest("nothing").in_namespace(namespace).with("/spec/hard", &nothing);
        let create = async {
            let reply = self.post(&quota).await?;
            match reply.code() {
                // An aggregated API that is reached directly has no quotas, and no Pods either.
                404 => return Ok(()),
                409 => {}
                _ => _ = reply.expect_success()?,
            }
            // Admission goes by the status, which a controller would write only later.
            let status = json!({"status": {"hard": nothing, "used": nothing}});
            self.merge_patch(&quota, status).subresource("status").await?.expect_success().map(drop)
        };
        self.set_up("keep operators from making Pods, claims and load balancers", create).await
    }
}

const BEYOND_ANY_QUOTA: &str = "Is about a cluster-scoped kind of your cluster's, whose operator \
    could act anywhere. Give its CRD among the samples, or allow it with `--disruptive`.";
