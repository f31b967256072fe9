//! Admission happens behind the proxy, so most of these change what a check registers.

use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    vec![
        fault("webhooks-fail-open", "`failurePolicy: Fail` is taken for `Ignore`.")
            .request(each_webhook(|webhook| webhook["failurePolicy"] = json!("Ignore")))
            .tried_on(&["admission::failures::http-error-is-a-failure"]),
        fault("versions-match-exactly", "A write through another version passes a webhook by.")
            .request(each_webhook(|webhook| webhook["matchPolicy"] = json!("Exact")))
            .tried_on(&["admission::matching::equivalent-version-is-converted"]),
        fault("no-webhook-is-reinvoked", "`reinvocationPolicy` is ignored.")
            .of("mutatingwebhookconfigurations")
            .drops_every("reinvocationPolicy")
            .tried_on(&["admission::reinvocation"]),
        fault("only-the-first-condition-counts", "A webhook's later match conditions are ignored.")
            .request(each_webhook(|webhook| {
                if let Some(Value::Array(conditions)) = webhook.get_mut("matchConditions") {
                    conditions.truncate(1);
                }
            }))
            .tried_on(&["admission::conditions"]),
        fault("namespace-labels-are-ignored", "A `namespaceSelector`'s `matchLabels` are ignored.")
            .request(each_webhook(|webhook| remove(webhook, "/namespaceSelector/matchLabels")))
            .tried_on(&["admission::selectors::namespace-selector-reads-the-namespace"]),
        fault("star-takes-in-subresources", "The resource `*` also matches subresources.")
            .request(each_webhook(|webhook| {
                if webhook["rules"][0]["resources"] == json!(["*"]) {
                    set(webhook, "/rules/0/resources", json!(["*/*"]));
                }
            }))
            .tried_on(&["admission::matching::subresource-must-be-named"]),
        fault(
            "mutations-go-by-name",
            "A configuration's webhooks are called in the order of their names.",
        )
        .of("mutatingwebhookconfigurations")
        .request(|request| {
            if let Some(Value::Array(webhooks)) = request.body.get_mut("webhooks") {
                webhooks.sort_by_key(|webhook| webhook["name"].to_string());
            }
        })
        .tried_on(&["admission::order"]),
        fault("secret-deletes-skip-admission", "No webhook hears of a Secret's deletion.")
            .request(each_webhook(|webhook| {
                if webhook["rules"][0]["resources"] == json!(["secrets"]) {
                    set(webhook, "/rules/0/operations", json!(["CREATE", "UPDATE"]));
                }
            }))
            .tried_on(&["admission::responses::denial-stops-every-write@secrets"]),
        fault("refusals-lose-their-warnings", "Warnings are sent only with a success.")
            .on(&[Create])
            .reply(|reply, _| {
                if !reply.is_success() {
                    reply.headers.remove("warning");
                }
            })
            .tried_on(&["admission::responses::warnings-come-with-either-answer"]),
        fault("policy-reasons-are-ignored", "Every denial by a policy is `Invalid`.")
            .of("validatingadmissionpolicies")
            .drops_every("reason")
            .tried_on(&["admission::policies::first-failure-gives-the-reason"]),
        fault("bindings-match-everything", "A binding's `matchResources` is ignored.")
            .of("validatingadmissionpolicybindings")
            .drops("/spec/matchResources")
            .tried_on(&["admission::policies::binding-narrows-the-policy"]),
        fault("missing-parameter-allows", "`parameterNotFoundAction: Deny` is taken for `Allow`.")
            .of("validatingadmissionpolicybindings")
            .request(|request| {
                if let Some(action) =
                    request.body.pointer_mut("/spec/paramRef/parameterNotFoundAction")
                {
                    *action = json!("Allow");
                }
            })
            .tried_on(&["admission::parameters::missing-parameter-goes-by-its-action"]),
    ]
}

fn each_webhook(change: fn(&mut Value)) -> impl Fn(&mut Request) {
    move |request| {
        if let Some(Value::Array(webhooks)) = request.body.get_mut("webhooks") {
            webhooks.iter_mut().for_each(change);
        }
    }
}
