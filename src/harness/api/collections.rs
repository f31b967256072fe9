//! Requests to a whole collection, narrowed to what is the check's.

use http::Method;

use super::write_target::WriteTarget;
use super::{Call, WatchReply};
use crate::harness::Context;
use crate::model::path::label;
use crate::model::{CHECK_LABEL, Manifest, RUN_LABEL, Resource};

impl Context {
    /// Lists the check's objects of `resource`.
    pub fn list(&self, resource: &Resource) -> Call<'_> {
        self.list_in(resource, self.namespace())
    }

    /// Lists the objects in a namespace from [`Self::another_namespace`].
    pub fn list_in(&self, resource: &Resource, namespace: &str) -> Call<'_> {
        self.collection(Method::GET, resource, namespace)
    }

    /// Watches the check's objects of `resource`.
    pub fn watch(&self, resource: &Resource) -> Call<'_, WatchReply> {
        self.collection(Method::GET, resource, self.namespace()).query("watch", true)
    }

    /// Lists with no selector, where all that the check can reach is its own.
    pub(crate) fn list_all(&self, resource: &Resource) -> Call<'_> {
        Call::new(self, Method::GET, resource.path(self.namespace()))
    }

    /// Watches in the same way.
    pub(crate) fn watch_all(&self, resource: &Resource) -> Call<'_, WatchReply> {
        Call::new(self, Method::GET, resource.path(self.namespace())).query("watch", true)
    }

    /// Lists the check's [findable](Self::findable) objects across all namespaces.
    pub fn list_everywhere(&self, resource: &Resource) -> Call<'_> {
        self.everywhere(resource)
    }

    /// Watches the check's [findable](Self::findable) objects across all namespaces.
    pub fn watch_everywhere(&self, resource: &Resource) -> Call<'_, WatchReply> {
        self.everywhere(resource).query("watch", true)
    }

    /// A manifest with the label that tells it from other checks' objects across namespaces.
    pub fn findable(&self, manifest: impl Into<Manifest>) -> Manifest {
        manifest.into().with(&label(CHECK_LABEL), &self.scope.prefix)
    }

    /// Deletes a collection: one in the check's namespace, or of a kind from [`Self::define`].
    pub fn delete_collection(&self, resource: &Resource) -> Call<'_> {
        self.request_collection(Method::DELETE, resource)
    }

    /// A request of any method to such a collection.
    pub fn request_collection(&self, method: Method, resource: &Resource) -> Call<'_> {
        self.collection(method, resource, self.namespace())
            .writing_to(WriteTarget::Collection(resource.clone()))
    }

    fn collection<Answer>(
        &self,
        method: Method,
        resource: &Resource,
        namespace: &str,
    ) -> Call<'_, Answer> {
        let call = Call::new(self, method, resource.path(namespace));
        if !resource.namespaced {
            call.labelled(&format!("{CHECK_LABEL}={}", self.scope.prefix))
        } else if resource.is_in_every_namespace() {
            call.labelled(&format!("{RUN_LABEL}={}", self.scope.run))
        } else {
            call
        }
    }

    fn everywhere<Answer>(&self, resource: &Resource) -> Call<'_, Answer> {
        let unscoped = Resource { namespaced: false, ..resource.clone() };
        self.collection(Method::GET, &unscoped, "")
    }
}
