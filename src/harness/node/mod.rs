//! What checks need of a real node: containers to run, and a look at what they were given.

mod cgroup;
mod image;
mod oci;

use anyhow::Context as _;
use serde_json::{Value, json};

pub use self::image::Image;
use super::api::Object;
use super::{Context, Seen, Verdict, fixtures};
use crate::model::pattern::present;
use crate::model::resources::PODS;
use crate::model::{Action, Manifest, abridged};
use crate::target::NodeAccess;

impl Context {
    /// A container of the workload image that runs a shell `script` and then idles.
    ///
    /// It exits with status 1 as soon as it is told to stop.
    pub fn shell(&self, name: &str, script: &str) -> Value {
        let mut container = fixtures::container(name);
        container["image"] =
            json!(self.target.access.node.as_ref().map(|node| &node.workload_image));
        // With no request it would have the least weight, and starve beside the control plane.
        container["resources"] = json!({"requests": {"cpu": "50m"}});
        let idle = "trap 'exit 1' TERM; sleep 3600 & wait";
        container["command"] = json!(["sh", "-c", format!("{script}\n{idle}").trim()]);
        container
    }

    /// Set-up: creates a Pod, and returns it once a node has started each of its containers.
    pub async fn given_running(&self, pod: Manifest) -> Verdict<Object> {
        self.allow_pods().await?;
        let pod = self.given(pod).await?;
        let count = pod.at("/spec/containers").as_array().map_or(0, Vec::len);
        let has_started = |pod: &Object| {
            (0..count).try_for_each(|index| {
                pod.expect(&format!("/status/containerStatuses/{index}/containerID"), present())
            })
        };
        self.set_up("let a node start it", self.expect_soon(&pod, has_started)).await
    }

    /// Runs a shell `script` in a container, and expects it to succeed. Returns its output.
    pub async fn exec(&self, pod: &Object, container: &str, script: &str) -> Verdict<Seen> {
        let exit = self
            .kubectl(&["exec", &pod.address.name, "-c", container, "--", "sh", "-c", script])
            .await?;
        exit.expect_success()?;
        Ok(exit.derive("the output", |exit| exit["stdout"].clone()))
    }

    /// The lines that a container has printed.
    pub async fn log(&self, pod: &Object, container: &str) -> Verdict<Seen> {
        let request = self
            .get(PODS.named(&pod.address.name))
            .subresource("log")
            .query("container", container);
        let lines = |log: &Value| match log {
            Value::String(text) => text.lines().map(String::from).collect(),
            // A log of one number was taken for JSON.
            other => vec![other.to_string()],
        };
        Ok(request.await?.expect_body()?.derive("the log", lines))
    }

    fn node_access(&self) -> anyhow::Result<&NodeAccess> {
        self.target.access.node.as_ref().context("the check must declare `Node` or `Engine`")
    }

    /// Learns something from a command, and records it for expectations to be about.
    async fn find_out(
        &self,
        shown: &str,
        name: &str,
        live: impl Future<Output = anyhow::Result<Value>>,
    ) -> Verdict<Seen> {
        let finding = self.journal.tape.take(|| shown.to_owned(), live).await?;
        let result = json!({"exitCode": 0, "found": abridged(&finding)});
        let origin =
            self.journal.record(Action::Command { command: shown.to_owned(), input: None, result });
        Ok(Seen::new(origin, name, finding))
    }
}
