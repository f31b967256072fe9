//! What a check's namespace must hold before a sample goes into it.

use serde_json::json;

use super::serving::{Origin, Served};
use crate::api::Manifest;
use crate::api::resources::{PODS, QUOTAS, SERVICE_ACCOUNTS};
use crate::check::{Context, Verdict};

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
    pub(super) async fn guard_against_operators(&self, served: &Served) -> Verdict {
        if self.target.is_ours() || matches!(served.origin, Origin::BuiltIn | Origin::CopyOfCrd) {
            return Ok(());
        }
        let nothing = json!({
            "pods": 0, "persistentvolumeclaims": 0, "services.loadbalancers": 0, "services.nodeports": 0,
        });
        // An aggregated API that is reached directly has no quotas, and no Pods either.
        let create = async {
            let reply = self.post(QUOTAS.manifest("nothing").with("/spec/hard", nothing)).await?;
            if matches!(reply.code(), 404 | 409) {
                Ok(())
            } else {
                reply.expect_success().map(drop)
            }
        };
        self.set_up("keep operators from making Pods, claims and load balancers", create).await
    }
}
