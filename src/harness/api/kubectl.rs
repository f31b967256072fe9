//! The real kubectl, for the rules that live in it rather than in the server.

use std::ops::Deref;

use anyhow::Context as _;
use serde_json::{Value, json};
use tokio::time::{Duration, timeout};

use crate::harness::{Context, Seen, Verdict};
use crate::model::{Action, Manifest, abridged};
use crate::system::process;
use crate::target::Access;

/// kubectl itself would wait for ever for a server that hangs.
const PATIENCE: Duration = Duration::from_secs(45);

const LOG_BODIES: &str = "--v=8";

/// How a command ended. It dereferences to its `exitCode`, `stdout` and `stderr`.
pub struct Exit(Seen);

impl Exit {
    pub fn expect_success(&self) -> Verdict {
        self.expect("/exitCode", 0)
    }
}

impl Deref for Exit {
    type Target = Seen;

    fn deref(&self) -> &Seen {
        &self.0
    }
}

impl Context {
    /// Runs kubectl in the check's namespace.
    pub async fn kubectl(&self, arguments: &[&str]) -> Verdict<Exit> {
        // It watches for the object to go.
        if matches!(arguments, ["delete", ..]) && !arguments.contains(&"--wait=false") {
            self.shared.health.ensure_watches_flow()?;
        }
        if !matches!(arguments, ["get" | "delete", ..]) {
            self.retire_namespaces();
        }
        self.run_kubectl(arguments, None).await
    }

    /// Runs kubectl with `manifest` as its `-f` file.
    pub async fn kubectl_with(&self, arguments: &[&str], manifest: &Manifest) -> Verdict<Exit> {
        self.relies_on(&manifest.address.resource)?;
        self.claim(&manifest.address)?;
        let (write, input) = (self.begin_write(&manifest.address), self.stamp(manifest));
        let exit = self.run_kubectl(&[arguments, &["-f", "-"]].concat(), Some(input)).await?;
        if let Some(write) = write.filter(|_| exit.at("/exitCode").is_number()) {
            write.stored(&manifest.json);
        }
        Ok(exit)
    }

    /// Like [`Self::kubectl_with`], with the `bodies` of kubectl's requests in place of its
    /// `stderr`.
    pub async fn kubectl_logging_bodies(
        &self,
        arguments: &[&str],
        manifest: &Manifest,
    ) -> Verdict<Exit> {
        self.kubectl_with(&[arguments, &[LOG_BODIES]].concat(), manifest).await
    }

    async fn run_kubectl(&self, arguments: &[&str], input: Option<Manifest>) -> Verdict<Exit> {
        let command = format!("kubectl {}", process::command_line(arguments));
        let input = input.map(|manifest| manifest.json);
        let live = self.exit_of_kubectl(arguments, input.as_ref());
        let exit = self.journal.tape.take(|| format!("kubectl? {command}"), live).await?;
        let origin = self.journal.record(Action::Command {
            command,
            input: input.as_ref().map(abridged),
            result: abridged(&exit),
        });
        Ok(Exit(Seen::new(origin, "kubectl's", exit)))
    }

    async fn exit_of_kubectl(&self, arguments: &[&str], input: Option<&Value>) -> Verdict<Value> {
        let Access { kubectl, kubeconfig, context, .. } = &self.target.access;
        let mut command =
            process::command(kubectl.as_ref().context("the check must declare `Kubectl`")?);
        // Aliases and default flags of the user's would change what is being tested.
        command.env("KUBERC", "off").env_remove("KUBECONFIG");
        if self.target.is_ours() {
            command.env_remove("HTTPS_PROXY").env_remove("https_proxy");
        }
        command.arg("--kubeconfig").arg(kubeconfig);
        // Keeps discovery documents out of the user's home folder.
        command.arg("--cache-dir").arg(self.target.workspace.join("kubectl-cache"));
        command.args(context.iter().map(|context| format!("--context={context}")));
        command.args(["--namespace", self.namespace()]).args(arguments);

        let stdin = input.map(ToString::to_string).unwrap_or_default();
        let Ok(output) = timeout(PATIENCE, process::run(command, stdin.as_bytes())).await else {
            let stderr = format!("(it did not end within {} s)", PATIENCE.as_secs());
            return Ok(json!({"exitCode": null, "stdout": "", "stderr": stderr}));
        };
        let output = output?;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let mut exit = json!({"exitCode": output.status.code(), "stdout": stdout.trim()});
        if arguments.contains(&LOG_BODIES) {
            // The rest of that log has headers and discovery documents, which no report should
            // hold.
            exit["bodies"] = stderr.lines().filter_map(logged_body).collect();
        } else {
            exit["stderr"] = stderr.trim().into();
        }
        Ok(exit)
    }
}

/// The JSON in `Request Body: {...}`, or from 1.32 on in `"Request Body" body="{...}"`.
fn logged_body(line: &str) -> Option<Value> {
    let (_, rest) = line.split_once("Request Body")?;
    match rest.strip_prefix("\" body=") {
        Some(quoted) => serde_json::from_str(&serde_json::from_str::<String>(quoted).ok()?).ok(),
        None => serde_json::from_str(rest.strip_prefix(':')?).ok(),
    }
}
