//! The kinds that generic rules are repeated over.
//!
//! A server may get a rule right for one kind and wrong for the next, so these differ where servers
//! tend to have code of their own: in scope, in storage, and in what a controller does with them.

use std::ops::Deref;
use std::sync::Arc;

use anyhow::Context as _;
use serde_json::json;

use super::resources::{CLUSTER_ROLES, DEPLOYMENTS, LEASES, PODS, SECRETS, SERVICES};
use super::samples::{config_map, deployment, pod};
use super::{Crd, CrdVersion, Manifest, Object, Resource};
use crate::check::pattern::present;
use crate::check::{Capability, Context, Stop, Verdict};
use crate::sample::{SampleKind, Terms};

/// The path of a label that generic rules change when any change will do.
pub const MARK: &str = "/metadata/labels/mark";

/// A kind of object, and how to come by a valid one.
#[derive(Clone)]
pub struct Kind {
    /// What follows the `@` in an id.
    pub name: String,
    sample: Sample,
}

#[derive(Clone)]
enum Sample {
    BuiltIn(Manifest),
    Custom(Crd),
    Users(Arc<SampleKind>, Terms),
}

impl Kind {
    /// The kinds that every run tests.
    pub fn standard() -> Vec<Self> {
        let built_in = [
            config_map(""),
            SECRETS.manifest("").with("/data/k", "MQ=="),
            SERVICES.manifest("").with("/spec/clusterIP", "None"),
            pod(""),
            // The controller writes the status of this one once, and makes no ReplicaSet for it.
            deployment("")
                .with("/spec/paused", true)
                .with("/spec/progressDeadlineSeconds", i32::MAX),
            LEASES.manifest("").with("/spec/holderIdentity", "nobody"),
            CLUSTER_ROLES.manifest(""),
        ];
        let built_in = built_in.into_iter().map(|sample| Self {
            name: sample.address.resource.plural.to_owned(),
            sample: Sample::BuiltIn(sample),
        });
        let custom = [Self::widgets(), Self::widgets().cluster_wide()]
            .map(|crd| Self { name: crd.plural().to_owned(), sample: Sample::Custom(crd) });
        built_in.chain(custom).collect()
    }

    /// A kind from `--sample`.
    pub fn of_user(kind: &Arc<SampleKind>) -> Self {
        Self { name: kind.name.clone(), sample: Sample::Users(Arc::clone(kind), Terms::default()) }
    }

    pub fn users(&self) -> Option<&SampleKind> {
        match &self.sample {
            Sample::Users(kind, _) => Some(kind),
            _ => None,
        }
    }

    /// This kind for a generic rule that leaves some out, unless it is one of them.
    pub fn for_rule(
        self: &Arc<Self>,
        left_out: &'static [&'static str],
        needs: &[Capability],
    ) -> Option<Arc<Self>> {
        let Sample::Users(users, _) = &self.sample else {
            return (!left_out.contains(&self.name.as_str())).then(|| Arc::clone(self));
        };
        let terms = Terms { left_out, needs: needs.to_vec() };
        // Without a CRD, only the server can say what sort of kind it is.
        let is_left_out = users.crd().is_some_and(|crd| terms.leave_out(&crd.resource, true));
        let kind =
            Self { name: self.name.clone(), sample: Sample::Users(Arc::clone(users), terms) };
        (users.has_specimens() && !is_left_out).then(|| Arc::new(kind))
    }

    /// A resource of a standard kind, and whether it is custom.
    pub fn sort(&self) -> Option<(Resource, bool)> {
        match &self.sample {
            Sample::BuiltIn(sample) => Some((sample.address.resource.clone(), false)),
            Sample::Custom(crd) => Some((crd.at_boot().1, true)),
            Sample::Users(..) => None,
        }
    }

    /// The definition behind `@widgets`: `spec.size`, and `status.phase` in a subresource.
    pub fn widgets() -> Crd {
        let status = json!({"type": "object", "properties": {"phase": {"type": "string"}}});
        let version = CrdVersion::new("v1", json!({"size": {"type": "integer"}}))
            .with_schema("/properties/status", status)
            .with("/subresources/status", json!({}));
        Crd::stored_as(version)
    }

    /// The CRD that kubesem makes for this kind, if it makes one.
    pub fn definition(&self) -> Option<&Crd> {
        if let Sample::Custom(crd) = &self.sample { Some(crd) } else { None }
    }

    pub fn needs(&self) -> Option<Capability> {
        match &self.sample {
            Sample::Custom(_) => Some(Capability::Crds),
            Sample::Users(kind, _) if !kind.crds.is_empty() => Some(Capability::Crds),
            // Their controllers must be at work when kubesem learns what those write.
            Sample::Users(kind, _) => ["apps", "batch", "policy"]
                .contains(&&*kind.group)
                .then_some(Capability::Controllers),
            Sample::BuiltIn(sample) => {
                (sample.address.resource == DEPLOYMENTS).then_some(Capability::Controllers)
            }
        }
    }
}

/// The kind that a generic rule is being tried on. It dereferences to the resource.
pub struct Things {
    cx: Context,
    sample: Manifest,
}

impl Context {
    /// Set-up: gets ready for objects of the kind that this repeat of a generic rule is for.
    pub async fn things(&self) -> Verdict<Things> {
        let kind = self.kind.as_ref().context("the check must be declared `.generic()`")?;
        let sample = match &kind.sample {
            Sample::BuiltIn(sample) => sample.clone(),
            Sample::Custom(crd) => {
                let resource = if self.collected.is_empty() {
                    self.define_shared(crd.clone()).await?
                } else {
                    self.define_collected(crd.clone()).await?
                };
                resource.manifest("").with("/spec/size", 1)
            }
            Sample::Users(users, terms) => self.specimen(users, terms).await?,
        };
        self.admit(&sample).await?;
        Ok(Things { cx: self.clone(), sample })
    }
}

impl Things {
    /// The name of the object that the check thinks of as `short`. Names sort as their `short`s do.
    pub fn name(&self, short: &str) -> String {
        if self.namespaced { short.to_owned() } else { self.cx.unique(short) }
    }

    /// Skips the check if the kind is cluster-scoped.
    pub fn if_namespaced(self) -> Verdict<Self> {
        let skip = Stop::NotApplicable("Is about namespaced kinds, and this one is not.");
        if self.namespaced { Ok(self) } else { Err(skip) }
    }

    /// A valid object.
    pub fn sample(&self, short: &str) -> Manifest {
        self.sample.renamed(&self.name(short))
    }

    /// Set-up: creates an object, and returns it once no controller has anything left to write.
    pub async fn given(&self, short: &str) -> Verdict<Object> {
        self.settled(self.cx.given(self.sample(short)).await?).await
    }

    /// Set-up: like [`Self::given`], for an object whose deletion the check is going to follow.
    pub async fn given_to_delete(&self, short: &str) -> Verdict<Object> {
        self.left_alone(self.cx.given(self.sample(short)).await?).await
    }

    /// Set-up: `object`, once no controller has anything to write to it, even after it is deleted.
    pub async fn left_alone(&self, object: Object) -> Verdict<Object> {
        if **self != PODS {
            return self.settled(object).await;
        }
        // Every 20 s, a controller does this to each terminating Pod that has no node.
        let fail = self.cx.merge_patch(&object, json!({"status": {"phase": "Failed"}}));
        let fail = async { fail.subresource("status").await?.expect_success() };
        self.cx.set_up("let the Pod fail", fail).await
    }

    /// Set-up: an object that has just been created or had more than its labels changed, once no
    /// controller has anything left to write to it.
    pub async fn settled(&self, object: Object) -> Verdict<Object> {
        if self.cx.kind.as_ref().is_some_and(|kind| kind.users().is_some()) {
            return self.cx.at_rest(object).await;
        }
        if **self != DEPLOYMENTS {
            return Ok(object);
        }
        let is_observed = |current: &Object| {
            current.expect("/status/conditions", present())?;
            current.expect("/status/observedGeneration", current.at("/metadata/generation"))
        };
        self.cx.set_up("let its controller see it", self.cx.expect_soon(&object, is_observed)).await
    }
}

impl Deref for Things {
    type Target = Resource;

    fn deref(&self) -> &Resource {
        &self.sample.address.resource
    }
}
