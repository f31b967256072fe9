//! Decides whether a check may start, or is skipped or blocked.

use std::collections::BTreeMap;

use super::{Settings, blank_result};
use crate::harness::{Check, Unsent};
use crate::model::{Capability, CheckId, CheckResult, Outcome, SkipReason};
use crate::target::Target;

#[derive(Clone)]
pub struct Gate<'a> {
    target: &'a Target,
    settings: &'a Settings,
    /// The canaries that did not pass, by the capability that each tests.
    failed_canaries: BTreeMap<Capability, CheckId>,
    /// Why the server cannot call this process, in its own words.
    pub webhook_obstacle: Option<String>,
    /// Why etcd does not seem to be the server's.
    pub etcd_obstacle: Option<String>,
    /// Why no check can have a namespace.
    pub namespace_obstacle: Option<String>,
}

/// A run confined to one namespace lacks permission for these, or would see other tenants' objects
/// through them.
const BEYOND_A_NAMESPACE: [Capability; 5] = [
    Capability::Crds,
    Capability::Webhook,
    Capability::Etcd,
    Capability::Metrics,
    Capability::Kubectl,
];

impl<'a> Gate<'a> {
    pub fn new(target: &'a Target, settings: &'a Settings) -> Self {
        let (failed_canaries, webhook_obstacle, etcd_obstacle, namespace_obstacle) =
            Default::default();
        Self {
            target,
            settings,
            failed_canaries,
            webhook_obstacle,
            etcd_obstacle,
            namespace_obstacle,
        }
    }

    /// The canaries and probes that `selected` relies on but does not include.
    pub fn extra_canaries(&self, selected: &[Check], catalogue: &[Check]) -> Vec<Check> {
        let is_relied_on = |capability| {
            let admitted = || selected.iter().filter(|check| self.reject(check).is_none());
            admitted().any(|check| check.needs.contains(&capability))
                && !admitted().any(|check| check.proves == Some(capability))
        };
        let precedes_one = |probe: &Check| {
            !self.target.is_ours()
                && selected.iter().any(|check| probe.precedes == Some(check.id.suite()))
                && selected.iter().all(|check| check.id != probe.id)
        };
        let is_extra = |it: &&Check| it.proves.is_some_and(is_relied_on) || precedes_one(it);
        catalogue.iter().filter(is_extra).cloned().collect()
    }

    pub fn note_canary(&mut self, canary: &Check, result: &CheckResult) {
        if let (Some(capability), Outcome::Fail | Outcome::Differs | Outcome::Blocked) =
            (canary.proves, result.outcome)
        {
            self.failed_canaries.insert(capability, canary.id.clone());
        }
    }

    /// Whether nothing has ruled `capability` out.
    pub fn has(&self, capability: Capability) -> bool {
        self.why_lacking(capability).is_none() && !self.failed_canaries.contains_key(&capability)
    }

    /// The result of a check that may not start.
    pub fn reject(&self, check: &Check) -> Option<CheckResult> {
        if let Some((reason, message)) = self.why_skipped(check) {
            let lacks = |capability: &_| {
                matches!(reason, SkipReason::Capability | SkipReason::Permission)
                    && self.why_lacking(*capability).is_some()
            };
            let missing: Vec<_> = check.capabilities().filter(lacks).collect();
            let is_a_fault = |it: &Capability| {
                self.target.should_have(*it) && !self.settings.waived.contains(it)
            };
            let (outcome, skip_reason) = if missing.first().is_some_and(is_a_fault) {
                (Outcome::Error, None)
            } else {
                (Outcome::Skipped, Some(reason))
            };
            return Some(CheckResult {
                skip_reason,
                message: Some(message),
                missing,
                ..blank_result(check, outcome)
            });
        }
        let (capability, canary) =
            check.needs.iter().find_map(|need| self.failed_canaries.get_key_value(need))?;
        Some(CheckResult {
            message: Some(format!(
                "Needs `{capability}`, and its canary `{canary}` did not pass. \
                 If the server is not meant to have that, waive it with `--without {capability}`."
            )),
            missing: vec![*capability],
            ..blank_result(check, Outcome::Blocked)
        })
    }

    fn why_skipped(&self, check: &Check) -> Option<(SkipReason, String)> {
        if let Some(obstacle) = &self.namespace_obstacle {
            return Some((SkipReason::Permission, obstacle.clone()));
        }
        let kind = check.kind.as_ref().and_then(|kind| kind.built_in());
        if let Some(waived) = kind.and_then(|it| self.target.waived_apis.of_resource(it)) {
            return Some((SkipReason::Waived, waived.excuse()));
        }
        match (&check.releases, self.target.release.as_ref()) {
            (Some(releases), Some(release)) if !releases.contains(Some(release)) => {
                let message = format!("Holds only on Kubernetes {releases}.");
                return Some((SkipReason::Version, message));
            }
            (Some(_), None) => return Some((SkipReason::Version, Unsent::UNKNOWN_RELEASE.into())),
            _ => {}
        }
        if let Some(lacking) = check.capabilities().find(|it| self.why_lacking(*it).is_some()) {
            let is_forbidden =
                self.is_beyond_the_namespace(lacking) && lacking != Capability::Kubectl;
            let reason = if is_forbidden { SkipReason::Permission } else { SkipReason::Capability };
            return Some((reason, self.why_lacking(lacking)?));
        }
        if check.disruptive && self.target.isolation.is_shared() {
            let message = "Disturbs the whole cluster. Run it with `--disruptive`, and without `--namespace`.";
            return Some((SkipReason::Disruptive, message.to_owned()));
        }
        let wakes_operators = check.is_on_a_sample() || check.wakes_operators();
        if wakes_operators && self.target.isolation.is_shared() {
            let message = "Makes objects that a neighbour's selector may match. Run it with `--allow-samples`, and without `--namespace`.";
            return Some((SkipReason::Disruptive, message.to_owned()));
        }
        if check.slow && !self.settings.slow && (self.target.is_ours() || !check.is_probe) {
            let message = "Waits for a long time. Run it with `--slow`.";
            return Some((SkipReason::Slow, message.to_owned()));
        }
        if check.disruptive && !self.settings.disruptive && !self.target.is_ours() {
            let message = "Disturbs other users of the cluster. Allow that with `--disruptive`.";
            return Some((SkipReason::Disruptive, message.to_owned()));
        }
        if wakes_operators && !self.settings.allows_samples && !self.target.is_ours() {
            let message = "Makes objects that the cluster's operators may act on. Allow that with `--allow-samples`.";
            return Some((SkipReason::Disruptive, message.to_owned()));
        }
        let reaches_the_store = check.disruptive && check.needs.contains(&Capability::Etcd);
        if reaches_the_store && !self.settings.disruptive && self.target.info.is_on_own_store() {
            let message = "May compact the whole store. Allow that with `--disruptive`.";
            return Some((SkipReason::Disruptive, message.to_owned()));
        }
        None
    }

    fn why_lacking(&self, capability: Capability) -> Option<String> {
        if self.settings.waived.contains(&capability) {
            return Some(format!("Needs `{capability}`, which `--without {capability}` waives."));
        }
        if self.is_beyond_the_namespace(capability) {
            return Some(format!(
                "Needs `{capability}`, which reaches beyond one namespace. Run it without `--namespace`."
            ));
        }
        if let (Capability::Webhook, Some(obstacle)) = (capability, &self.webhook_obstacle) {
            return Some(format!(
                "Needs `webhook`, and the server cannot reach this machine: {obstacle}. \
                 Check `--webhook-listen`, `--webhook-host` and the firewall."
            ));
        }
        if let (Capability::Etcd, Some(obstacle)) = (capability, &self.etcd_obstacle) {
            return Some(format!(
                "Needs `etcd`, and {obstacle}. Give the API server's own prefix with `--etcd-prefix`."
            ));
        }
        let remedy = self.target.lacks.get(&capability)?;
        Some(format!("Needs `{capability}`. {remedy}"))
    }

    fn is_beyond_the_namespace(&self, capability: Capability) -> bool {
        self.target.isolation.is_shared() && BEYOND_A_NAMESPACE.contains(&capability)
    }
}
