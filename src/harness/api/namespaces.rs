//! What namespaces need beyond other objects, in set-up and in clean-up.

use serde_json::{Value, json};

use crate::harness::fixtures::HOLD;
use crate::harness::{Context, Journal, Pending, Verdict};
use crate::model::pattern::one_of;
use crate::model::resources::{NAMESPACES, SERVICE_ACCOUNTS};
use crate::model::{Manifest, Phase, Ref};

impl Context {
    /// Set-up: creates the check's own namespace, where checks have one to create.
    pub(crate) async fn create_namespace(&self) -> Verdict {
        if !self.shared.makes_no_namespaces {
            let create =
                async { self.post(NAMESPACES.manifest(self.namespace())).await?.expect_success() };
            // Filed as set-up whole, so that not every transcript starts with it.
            Journal::during(Phase::SetUp, self.set_up("create a namespace", create)).await?;
        }
        Ok(())
    }

    /// Set-up: makes sure of the ServiceAccount without which no Pod is admitted.
    pub fn allow_pods(&self) -> Pending<'_> {
        Box::pin(async move { self.make_sure_of(SERVICE_ACCOUNTS.manifest("default")).await })
    }

    /// The same in another namespace.
    pub async fn allow_pods_in(&self, namespace: &str) -> Verdict {
        self.make_sure_of(SERVICE_ACCOUNTS.manifest("default").in_namespace(namespace)).await
    }

    async fn make_sure_of(&self, account: Manifest) -> Verdict {
        // A controller may have got there first.
        let create = async { self.post(account).await?.status().is(one_of([200, 201, 409])) };
        self.set_up("make sure of the default ServiceAccount", create).await
    }

    /// Takes [`HOLD`] off a namespace, in both places where it can be. Other finalizers stay: they
    /// are what empties it.
    pub(crate) async fn release_namespace(&self, address: &Ref) -> Verdict {
        for (list, subresource) in
            [("/spec/finalizers", Some("finalize")), ("/metadata/finalizers", None)]
        {
            // The namespace controller writes too, so an update may conflict.
            self.eventually(|| async {
                let reply = self.get(address).await?;
                let Value::Array(mut names) = reply.at(list) else { return Ok(()) };
                if !names.contains(&json!(HOLD)) {
                    return Ok(());
                }
                names.retain(|name| name != HOLD);
                let update = self.put(reply.expect_ok()?.with(list, names));
                let update = subresource.into_iter().fold(update, |call, it| call.subresource(it));
                update.await?.status().is(one_of([200, 404]))
            })
            .await?;
        }
        Ok(())
    }
}
