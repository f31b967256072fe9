//! Validating admission policies, which are confined and waited for as webhooks are.

use std::time::Duration;

use serde_json::{Value, json};

use super::confine::{Guard, Probe, Reach, confine, rule_for};
use crate::harness::{Context, Verdict};
use crate::model::Manifest;
use crate::model::resources::{CONFIG_MAPS, POLICIES, POLICY_BINDINGS};

/// The server compiles new policies one after another, and goes by none until it has done them all.
const POLICY_PATIENCE: Duration = Duration::from_secs(45);

impl Context {
    /// The check's policy. Unless `spec` has other rules, it is about writing ConfigMaps.
    ///
    /// Whatever they are, it matches only what is the check's.
    pub fn policy(&self, spec: Value) -> Manifest {
        self.policy_named("policy", &spec)
    }

    /// A binding of the check's policy, which denies unless `spec` has other actions.
    pub fn binding(&self, name: &str, spec: Value) -> Manifest {
        let mut whole = json!({"policyName": self.unique("policy"), "validationActions": ["Deny"]});
        json_patch::merge(&mut whole, &spec);
        POLICY_BINDINGS.manifest(&self.unique(name)).with("/spec", whole)
    }

    /// Set-up: creates a policy and its bindings, and waits until the server goes by them.
    pub async fn enforce(&self, manifests: impl IntoIterator<Item = Manifest>) -> Verdict {
        let manifests = Vec::from_iter(manifests);
        // A guard that this server cannot evaluate would refuse everything under `Fail`.
        let harmless = self.probe_policies(&Probe::TRIAL);
        if manifests.iter().any(|manifest| manifest.json["spec"]["paramKind"].is_object()) {
            let trial = async {
                harmless.await?;
                self.prove_selectors().await
            };
            self.trial("try a harmless policy and its selectors first", Box::pin(trial)).await?;
        } else {
            self.trial("try a harmless policy first", Box::pin(harmless)).await?;
        }

        for manifest in manifests {
            self.given(manifest).await?;
        }
        // The server learns of policies in order, and of bindings too. So this comes last.
        let last = self.probe_policies(&Probe("last"));
        self.set_up("wait for the policy to be in force", last).await
    }

    /// Puts a policy in force that denies only `probe`.
    async fn probe_policies(&self, probe: &Probe) -> Verdict {
        let name = probe.name();
        let spec = json!({
            "matchConstraints": {"resourceRules": [Probe::rule()], "objectSelector": probe.selector()},
            "failurePolicy": "Ignore",
            "validations": [{"expression": format!("object.metadata.name != '{name}'"), "message": Probe::DENIAL}],
        });
        let policy = self.policy_named(&name, &spec);
        let binding = self.binding(&name, json!({"policyName": policy.address.name}));
        self.post(policy).await?.expect_success()?;
        self.post(binding).await?.expect_success()?;
        self.patient_with_policies().until_denied(probe).await
    }

    /// This context, with the patience that a change to a policy or a binding needs.
    pub fn patient_with_policies(&self) -> Self {
        self.waiting(POLICY_PATIENCE)
    }

    fn policy_named(&self, name: &str, spec: &Value) -> Manifest {
        let rule = rule_for(&CONFIG_MAPS, &["CREATE", "UPDATE"]);
        let mut whole = json!({"matchConstraints": {"resourceRules": [rule]}});
        json_patch::merge(&mut whole, spec);
        confine(&mut whole["matchConstraints"], "resourceRules", &self.scope, Reach::Labelled);
        let guard = Guard::new(&self.scope, &whole["matchConstraints"]["resourceRules"]);
        guard.narrow(&mut whole);
        guard.excuse(&mut whole);
        POLICIES.manifest(&self.unique(name)).with("/spec", whole)
    }
}
