//! What a run keeps in a cluster for as long as it has anything there: its heartbeat, and the
//! namespace that holds it.

use std::time::Duration;

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::Heartbeat;
use super::kinds::segment;
use super::object::bare_name;
use crate::model::RUN_LABEL;
use crate::wire::Client;

/// If the server takes longer, the run goes ahead, and its checks report the problem.
const PATIENCE: Duration = Duration::from_secs(10);

/// Dropping it stops the beats, and leaves the silent heartbeat for `clean` to find.
pub struct RunMarker {
    client: Client,
    /// The namespace that was made for it, if one was.
    pub namespace: Option<String>,
    /// The ConfigMap, unless the server refused it.
    path: Option<String>,
    /// Whether the server refused a namespace, and stored an object in it all the same.
    pub needs_no_namespaces: bool,
    pub heartbeat: Option<Heartbeat>,
    beating: JoinSet<()>,
}

impl RunMarker {
    /// Creates as much of the marker as the server allows. `shared` is the namespace that the run
    /// is confined to.
    pub async fn create(client: &Client, run: &str, shared: Option<&str>) -> Self {
        let mut marker = Self {
            client: client.clone(),
            namespace: None,
            path: None,
            needs_no_namespaces: false,
            heartbeat: None,
            beating: JoinSet::new(),
        };
        _ = timeout(PATIENCE, marker.create_objects(run, shared)).await;
        marker
    }

    /// Each object is noted first, because a request may take effect and never be answered.
    async fn create_objects(&mut self, run: &str, shared: Option<&str>) -> Result<()> {
        let name = bare_name(run);
        let metadata = json!({"name": name, "labels": {RUN_LABEL: run}});
        let manifest = |kind| json!({"apiVersion": "v1", "kind": kind, "metadata": metadata});
        let mut was_refused = false;
        if shared.is_none() {
            let namespace = manifest("Namespace");
            self.namespace = Some(name.clone());
            let (status, _) =
                self.client.ask(Method::POST, "/api/v1/namespaces", &namespace).await?;
            was_refused = !status.is_success();
            self.namespace.take_if(|_| was_refused);
        }

        let collection =
            format!("/api/v1/namespaces/{}/configmaps", segment(shared.unwrap_or(&name)));
        let path = self.path.insert(format!("{collection}/{name}")).clone();
        let (status, _) =
            self.client.ask(Method::POST, &collection, &manifest("ConfigMap")).await?;
        if !status.is_success() {
            self.path = None;
            return Ok(());
        }
        self.needs_no_namespaces = was_refused;
        let heartbeat = self.heartbeat.insert(Heartbeat::new(&self.client, path)).clone();
        self.beating.spawn(heartbeat.clone().keep_beating());
        // Beat at once: `clean` can show a run to be dead only if its heartbeat has beaten.
        heartbeat.beat(0).await;
        Ok(())
    }

    pub async fn remove(mut self) {
        self.beating.abort_all();
        let namespace = self.namespace.as_ref().map(|name| format!("/api/v1/namespaces/{name}"));
        let removal = async {
            for path in self.path.iter().chain(&namespace) {
                _ = self.client.ask(Method::DELETE, path, &Value::Null).await;
            }
        };
        _ = timeout(PATIENCE, removal).await;
    }
}
