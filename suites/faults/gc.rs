//! Servers that lose a policy or a reference.

use super::prelude::*;

const OWNERS: &str = "/metadata/ownerReferences";

pub fn faults() -> Vec<Fault> {
    vec![
        fault(
            "foreground-is-background",
            "A foreground delete of a custom resource does not wait.",
        )
        .on(&[Delete])
        .of_custom_resources()
        .when(|request| request.body["propagationPolicy"] == "Foreground")
        .ignores("propagationPolicy")
        .tried_on(&["gc::any-kind::foreground@clusterwidgets"]),
        fault("policy-in-the-query-is-ignored", "Only the body of a delete can name a policy.")
            .on(&[Delete])
            .request(|request| request.remove_parameter("propagationPolicy"))
            .tried_on(&["gc::policy::can-be-given-in-the-query"]),
        fault("collections-have-no-policy", "A collection delete ignores its policy.")
            .on(&[DeleteCollection])
            .ignores("propagationPolicy")
            .tried_on(&["gc::policy::applies-to-a-collection"]),
        fault(
            "default-is-always-background",
            "Neither a finalizer nor the kind decides the default policy.",
        )
        .on(&[Delete])
        .when(|request| request.body.is_null() && request.query.is_empty())
        .request(|request| {
            *request = request.instead(Method::DELETE, json!({"propagationPolicy": "Background"}));
        })
        .tried_on(&[
            "gc::policy::orphan-finalizer-is-the-default",
            "gc::workloads::old-kinds-orphan-by-default",
        ]),
        fault("nothing-blocks", "`blockOwnerDeletion` is accepted and forgotten.")
            .on(&[Create])
            .drops_every("blockOwnerDeletion")
            .tried_on(&[
                "gc::foreground::owner-waits-for-blocking-dependents",
                "gc::foreground::owner-waits-for-every-blocker",
            ]),
        fault("only-the-first-owner-counts", "Owner references after the first are forgotten.")
            .on(&[Create])
            .request(|request| {
                if let Some(Value::Array(owners)) = request.body.pointer_mut(OWNERS) {
                    owners.truncate(1);
                }
            })
            .tried_on(&["gc::references::dependent-stays-while-any-owner-does"]),
        fault(
            "references-are-fixed-at-creation",
            "An update keeps the owner references that were there.",
        )
        .on(&[Update])
        .of("configmaps")
        .handles(|mut request, server| async move {
            let current = server.send(request.as_get()).await?.body;
            if let Some(old) =
                current.pointer(OWNERS).filter(|it| Some(*it) != request.body.pointer(OWNERS))
            {
                server.fire();
                set(&mut request.body, OWNERS, old.clone());
            }
            server.send(request).await
        })
        .tried_on(&["gc::references::can-be-moved-to-another-owner"]),
    ]
}
