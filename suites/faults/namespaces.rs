//! Servers whose namespaces leak, or end without a word.

use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        fault(
            "lists-go-by-prefix",
            "A list of Leases takes in each namespace whose name starts with the one asked for.",
        )
        .on(&[List])
        .of("leases")
        .handles(|mut request, server| async move {
            let namespace = request.route().namespace;
            request.path = request.path.replace(&format!("/namespaces/{namespace}"), "");
            let mut reply = server.send(request).await?;
            let namespace_of = |item: &Value| {
                item["metadata"]["namespace"].as_str().unwrap_or_default().to_owned()
            };
            if let Some(items) = reply.body.get_mut("items").and_then(Value::as_array_mut) {
                items.retain(|item| namespace_of(item).starts_with(&namespace));
                if items.iter().any(|item| namespace_of(item) != namespace) {
                    server.fire();
                }
            }
            Ok(reply)
        })
        .tried_on(&["namespaces::scope::collection-ends-at-its-namespace@leases"]),
        fault(
            "missing-namespace-is-forbidden",
            "A create in a namespace that does not exist gets 403.",
        )
        .on(&[Create])
        .of_custom_resources()
        .answers(404, 403, "Forbidden")
        .tried_on(&["namespaces::scope::missing-namespace-takes-nothing@widgets"]),
        fault(
            "apply-gets-past-termination",
            "An apply in a terminating namespace is answered as if it had created.",
        )
        .on(&[Apply])
        .reply(|reply, request| {
            if reply.status == 403 {
                *reply = Reply::new(201, request.body.clone());
            }
        })
        .tried_on(&["namespaces::terminating"]),
        fault(
            "termination-has-no-cause",
            "The refusal in a terminating namespace lacks its cause.",
        )
        .on(&[Create])
        .reply(|reply, _| remove(&mut reply.body, "/details/causes"))
        .tried_on(&["namespaces::terminating::takes-no-new-objects"]),
        fault("phase-stays-active", "A deleted namespace is still `Active`.")
            .on(&[Get])
            .of("namespaces")
            .reply(|reply, _| {
                if let Some(phase) = reply.body.pointer_mut("/status/phase") {
                    *phase = json!("Active");
                }
            })
            .tried_on(&["namespaces::terminating::delete-only-changes-the-phase"]),
    ]
}
