//! Whether a server of the user's can call this machine, found out before any check relies on it.
//!
//! A CRD whose webhook cannot be reached stalls a cluster's controllers. The probe is harmless: an
//! admission webhook for a kind that is made for it, so that no selector has to protect anything.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use crate::model::{DOMAIN, RUN_LABEL};
use crate::system::ports;
use crate::target::WebhookRoute;
use crate::wire::Client;

const CONFIGURATIONS: &str =
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const PATIENCE: Duration = Duration::from_secs(12);

/// The server's error message, if it tried to call and no connection arrived. A server that does
/// not even try is broken, and is left for the checks to judge.
pub async fn obstacle(
    client: &Client,
    route: &WebhookRoute,
    run: &str,
    namespace: &str,
) -> Option<String> {
    let address = SocketAddr::new(route.listen, ports::free_port(route.listen).ok()?);
    let listener = TcpListener::bind(address).await.ok()?;
    let configuration = configuration(&format!("{}/", route.url(address.port())), run, namespace);

    let attempt = async {
        tokio::select! {
            biased;
            _ = listener.accept() => None,
            complaint = provoke(client, &configuration, run, namespace) => complaint.ok().flatten(),
        }
    };
    let complaint = timeout(PATIENCE, attempt).await;
    for path in [format!("{CONFIGURATIONS}/{namespace}"), format!("{CRDS}/widgets.{}", group(run))]
    {
        _ = timeout(PATIENCE, client.ask(Method::DELETE, &path, &Value::Null)).await;
    }
    complaint.ok().flatten()
}

/// Registers the webhook, and writes until the server complains of it.
async fn provoke(
    client: &Client,
    configuration: &Value,
    run: &str,
    namespace: &str,
) -> Result<Option<String>> {
    for (path, manifest) in [(CRDS, &definition(run)), (CONFIGURATIONS, configuration)] {
        if !client.ask(Method::POST, path, manifest).await?.0.is_success() {
            return Ok(None);
        }
    }
    let api_version = format!("{}/v1", group(run));
    let metadata = json!({"name": "probe", "labels": {RUN_LABEL: run}});
    let probe = json!({"apiVersion": api_version, "kind": "Widget", "metadata": metadata});
    let path = format!("/apis/{api_version}/namespaces/{namespace}/widgets");
    loop {
        let (_, reply) = client.ask(Method::POST, &path, &probe).await?;
        let message = reply["message"].as_str().unwrap_or_default();
        if message.contains("failed calling webhook") {
            return Ok(message.rsplit(": ").next().map(String::from));
        }
        sleep(Duration::from_millis(100)).await;
    }
}

/// It has the form of a check's group, so `clean` knows it, and a number that no check has.
fn group(run: &str) -> String {
    format!("{run}-00000.{DOMAIN}")
}

fn definition(run: &str) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{}", group(run)), "labels": {RUN_LABEL: run}},
        "spec": {
            "group": group(run),
            "scope": "Namespaced",
            "names": {"plural": "widgets", "kind": "Widget"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

fn configuration(url: &str, run: &str, namespace: &str) -> Value {
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": namespace, "labels": {RUN_LABEL: run}},
        "webhooks": [{
            "name": "reach.kubesem.test",
            "clientConfig": {"url": url},
            "rules": [{
                "operations": ["CREATE"],
                "apiGroups": [group(run)],
                "apiVersions": ["v1"],
                "resources": ["widgets"],
            }],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Fail",
            "timeoutSeconds": 5,
        }],
    })
}
