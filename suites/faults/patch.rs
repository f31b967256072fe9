use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        fault("strategic-is-merge", "A strategic merge patch is applied as a merge patch.")
            .when(is_strategic)
            .request(|request| request.set_header("content-type", MERGE))
            .tried_on(&[
                "patch::lists",
                "patch::kinds::strategic-patch-is-for-built-in-kinds@widgets",
            ]),
        fault("plain-json-is-merge", "A Lease takes `application/json` for a merge patch.")
            .on(&[Patch])
            .of("leases")
            .when(|request| request.header("content-type") == "application/json")
            .request(|request| request.set_header("content-type", MERGE))
            .tried_on(&["patch::kinds::plain-json-is-no-patch@leases"]),
        fault("element-order-is-ignored", "`$setElementOrder` is ignored for containers.")
            .when(is_strategic)
            .drops_every("$setElementOrder/containers")
            .tried_on(&["patch::directives::order-of-items-can-be-set"]),
        fault("retain-keys-is-ignored", "`$retainKeys` is ignored.")
            .when(is_strategic)
            .drops_every("$retainKeys")
            .tried_on(&["patch::directives::retain-keys-must-name-what-is-patched"]),
        fault(
            "operations-are-stored-one-by-one",
            "A JSON patch that fails keeps its earlier operations.",
        )
        .on(&[Patch])
        .when(|request| request.body.as_array().is_some_and(|operations| operations.len() > 1))
        .handles(|mut request, server| async move {
            let reply = server.send(request.clone()).await?;
            if !reply.is_success() {
                server.fire();
                request.body = json!([request.body[0]]);
                server.send(request).await?;
            }
            Ok(reply)
        })
        .tried_on(&["patch::random::spoiled-json-patches-change-nothing"]),
        fault("tests-are-skipped", "A JSON patch's `test` operations are skipped.")
            .on(&[Patch])
            .request(|request| {
                if let Some(operations) = request.body.as_array_mut() {
                    operations.retain(|operation| operation["op"] != "test");
                }
            })
            .tried_on(&["patch::json::one-of-several-racing-tests-wins"]),
        fault("move-is-copy", "`move` leaves the value where it was.")
            .on(&[Patch])
            .request(each_operation(|operation| {
                if operation["op"] == "move" {
                    operation["op"] = json!("copy");
                }
            }))
            .tried_on(&["patch::random::json-patches-agree-with-the-oracle"]),
        fault("escapes-are-read-in-the-wrong-order", "`~01` in a path is read as a slash.")
            .on(&[Patch])
            .request(each_operation(|operation| {
                if let Some(Value::String(path)) = operation.get_mut("path") {
                    *path = path.replace("~01", "~1");
                }
            }))
            .tried_on(&["patch::pointers"]),
        fault("numbers-are-floats", "A merge patch's integers pass through a 64-bit float.")
            .on(&[Patch])
            .of_custom_resources()
            .request(|request| {
                let spec = request.body.get_mut("spec").and_then(Value::as_object_mut);
                for value in spec.into_iter().flat_map(|spec| spec.values_mut()) {
                    if let Some(large) = value.as_i64().filter(|number| *number > 1 << 53) {
                        *value = json!(large as f64 as u64);
                    }
                }
            })
            .tried_on(&["patch::merge::large-integers-keep-every-digit"]),
        fault(
            "patch-is-answered-and-not-stored",
            "A patch of a Pod gets the right reply, and is lost.",
        )
        .on(&[Patch])
        .of("pods")
        .request(|request| request.set_parameter("dryRun", "All"))
        .tried_on(&["patch::kinds::merge-patch-changes-only-its-keys@pods"]),
        fault("patch-creates", "A merge patch of a missing Secret creates it.")
            .on(&[Patch])
            .of("secrets")
            .handles(|mut request, server| async move {
                let reply = server.send(request.clone()).await?;
                if reply.status != 404 || !request.body.is_object() {
                    return Ok(reply);
                }
                server.fire();
                request.set_header("content-type", "application/apply-patch+yaml");
                request.set_parameter("fieldManager", "unknown");
                server.send(request).await
            })
            .tried_on(&["patch::kinds::missing-object-is-not-created@secrets"]),
    ]
}

const MERGE: &str = "application/merge-patch+json";

fn is_strategic(request: &Request) -> bool {
    request.header("content-type").contains("strategic")
}

fn each_operation(change: fn(&mut Value)) -> impl Fn(&mut Request) {
    move |request| request.body.as_array_mut().into_iter().flatten().for_each(change)
}
