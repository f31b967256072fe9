//! The kinds that generic rules are repeated over.

mod each;
mod listed;
mod standard;
mod terms;

use std::ops::Deref;
use std::sync::Arc;

use anyhow::Context as _;
use futures::FutureExt as _;
use futures::future::BoxFuture;
use serde_json::json;

pub use self::listed::ListedKind;
pub(super) use self::standard::built_in_specimens;
pub use self::standard::standard_kinds;
pub use self::terms::Terms;
use super::api::Object;
use super::sample::SampleKind;
use super::{Check, Context, Pending, Stop, Verdict};
use crate::model::resources::PODS;
use crate::model::{Capability, Manifest, Resource, Route};

/// The path of a label that generic rules change when any change will do.
pub const MARK: &str = "/metadata/labels/mark";

/// A kind of object: how to come by a valid one, and its quirks, which generic rules need not know.
pub trait Kind: Send + Sync {
    /// What follows the `@` in an id.
    fn name(&self) -> &str;

    fn needs(&self) -> Option<Capability>;

    fn built_in(&self) -> Option<&Resource> {
        None
    }

    /// Set-up: a valid object to make copies of.
    fn specimen<'a>(&'a self, cx: &'a Context) -> Pending<'a, Manifest>;

    /// Whether a generic rule with these terms is repeated for it.
    fn suits(&self, terms: &Terms) -> bool {
        !terms.left_out.contains(&self.name())
    }

    /// Adds to a check what it takes for the garbage collector to know the kind.
    fn for_the_collector(&self, check: Check) -> Check {
        check
    }

    /// Set-up: `object`, once no controller has anything left to write to it.
    fn settled<'a>(&'a self, _: &'a Context, object: Object) -> Pending<'a, Object> {
        async { Ok(object) }.boxed()
    }

    /// Stops a rule that is about to ask of the kind what it does not claim to do.
    fn ensure_applies(&self, _: &Context, _: &Route) -> Verdict {
        Ok(())
    }

    /// Set-up: gets a second namespace of the check's ready for its objects.
    fn prepare_namespace<'a>(&'a self, _: &'a Context, _name: &'a str) -> Pending<'a> {
        async { Ok(()) }.boxed()
    }

    /// Whether its objects keep a controller busy, and so must go even from a throwaway cluster.
    fn is_tended(&self, _: &Context) -> bool {
        false
    }

    /// What a `stop` means, given what else may have written to the check's objects.
    fn excuse<'a>(&'a self, _: &'a Context, stop: Stop) -> BoxFuture<'a, Stop> {
        async { stop }.boxed()
    }

    fn as_sample(&self) -> Option<&SampleKind> {
        None
    }
}

/// The kind that a generic rule is being tried on. It dereferences to the resource.
pub struct KindUnderTest {
    cx: Context,
    kind: Arc<dyn Kind>,
    sample: Manifest,
}

impl Context {
    /// Set-up: gets ready for objects of the kind that this repeat of a generic rule is for.
    pub fn kind(&self) -> Pending<'_, KindUnderTest> {
        Box::pin(async {
            let kind = self.kind.clone().context("the check must be declared `.generic()`")?;
            let sample = kind.specimen(self).await?;
            self.admit(&sample).await?;
            Ok(KindUnderTest { cx: self.clone(), kind, sample })
        })
    }

    /// The kind from `--sample` that the check is about, if it is about one.
    pub(super) fn sample_kind(&self) -> Option<&SampleKind> {
        self.kind.as_ref()?.as_sample()
    }
}

impl KindUnderTest {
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
    pub fn given<'a>(&'a self, short: &'a str) -> Pending<'a, Object> {
        Box::pin(async move { self.settled(self.cx.given(self.sample(short)).await?).await })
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
    pub fn settled(&self, object: Object) -> Pending<'_, Object> {
        self.kind.settled(&self.cx, object)
    }
}

impl Deref for KindUnderTest {
    type Target = Resource;

    fn deref(&self) -> &Resource {
        &self.sample.address.resource
    }
}
