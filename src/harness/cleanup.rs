//! What a check has written to, and its removal.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::Arc;

use anyhow::ensure;
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::{Duration, Instant, timeout_at};

use super::fixtures::HOLD;
use super::sample::CopyLease;
use super::webhook::Webhook;
use super::{Context, Journal, Verdict};
use crate::model::pattern::one_of;
use crate::model::resources::{
    CLUSTER_ROLES, CRDS, NAMESPACES, PODS, SELF_ACCESS_REVIEWS, SELF_REVIEWS,
};
use crate::model::{DOMAIN, Phase, Ref};
use crate::sweep::{RunObject, finalizers};
use crate::system::process;

const TIME_FOR_ONE: Duration = Duration::from_secs(12);
const TIME_FOR_ALL: Duration = Duration::from_secs(40);

/// The objects and webhooks of one check, in the order of their making.
#[derive(Clone, Default)]
pub struct CleanupList(Arc<Mutex<Inventory>>);

#[derive(Default)]
struct Inventory {
    /// Each with the number of writes to it that were not refused.
    objects: Vec<(Ref, usize)>,
    /// Each with the API group that it converts.
    webhooks: Vec<(String, Webhook)>,
    /// Things that are no API objects, each with the command that removes it.
    commands: Vec<(String, Command)>,
    /// Copies of CRDs that are the check's alone until it has emptied them.
    leases: Vec<CopyLease>,
    /// The finalizers that the check sets under other names than kubesem's.
    finalizers: BTreeSet<String>,
}

impl Inventory {
    fn has_leased(&self, object: &Ref) -> bool {
        self.leases.iter().any(|lease| lease.resource.group == object.resource.group)
    }

    fn has_a_webhook_for(&self, object: &Ref) -> bool {
        self.webhooks.iter().any(|(group, _)| is_of_group(object, group))
    }

    fn is_foreign(&self, finalizer: &str) -> bool {
        finalizers::is_foreign(finalizer) && !self.finalizers.contains(finalizer)
    }

    fn add(&mut self, object: &Ref) {
        match self.objects.iter_mut().find(|(known, _)| known.is_same_object(object)) {
            Some((_, writes)) => *writes += 1,
            None => self.objects.push((object.clone(), 1)),
        }
    }

    fn take_back(&mut self, object: &Ref) {
        self.objects.retain_mut(|(known, writes)| {
            *writes -= usize::from(known.is_same_object(object));
            *writes > 0
        });
    }
}

impl CleanupList {
    pub fn add_webhook(&self, group: &str, webhook: Webhook) {
        self.0.lock().webhooks.push((group.to_owned(), webhook));
    }

    pub(super) fn add_lease(&self, lease: CopyLease) {
        self.0.lock().leases.push(lease);
    }

    /// Lets clean-up take these finalizers off.
    pub fn allow_releasing(&self, finalizers: Vec<String>) {
        self.0.lock().finalizers.extend(finalizers);
    }

    pub fn add_command(&self, what: String, removal: Command) {
        self.0.lock().commands.push((what, removal));
    }
}

/// What the checks leave for the end of the run.
#[derive(Default)]
pub struct Leftovers {
    /// What they could not remove.
    pub objects: Vec<RunObject>,
    /// The same for things that are no API objects.
    pub others: Vec<String>,
    /// Namespaces and CRDs, which take their time to go. Those of the pool are yet to be deleted.
    pub slow_to_go: Vec<RunObject>,
}

impl Context {
    /// Notes an object that is about to be written to, and refuses one that is not the check's.
    ///
    /// It is noted first, because a request may take effect and never be answered.
    pub(crate) fn claim(&self, object: &Ref) -> anyhow::Result<()> {
        let name =
            if object.resource.namespaced { self.namespace_of(object) } else { &object.name };
        ensure!(
            name.starts_with(&self.scope.prefix)
                || self.scope.has_borrowed(name)
                || name.ends_with(&self.scope.group)
                || object.resource.group.ends_with(&self.scope.group)
                || self.cleanup.0.lock().has_leased(object)
                // That takes only what was claimed before, perhaps for the whole run.
                || Journal::phase() == Phase::CleanUp,
            "the check tried to write to {} {}, which is not its own",
            object.resource.kind,
            object.name,
        );
        self.cleanup.0.lock().add(object);
        Ok(())
    }

    /// Takes back a claim, since the write was refused.
    pub(crate) fn disclaim(&self, object: &Ref) {
        self.cleanup.0.lock().take_back(object);
    }

    /// Removes what the check made, newest first, and returns what it could not.
    ///
    /// What is in a cluster that is about to go is left to go with it.
    pub(crate) async fn clean_up(&self, cluster_is_doomed: bool) -> Vec<String> {
        let all = std::mem::take(&mut *self.cleanup.0.lock());
        // A CRD whose objects cannot be converted never finishes deleting, and stalls controllers.
        for (_, webhook) in &all.webhooks {
            _ = webhook.restart().await;
        }

        let empties = self.may_give_back();
        let (mut run_objects, mut others) = (Vec::new(), Vec::new());
        let mut give_up_at = Instant::now() + TIME_FOR_ALL;
        for (object, _) in all.objects.iter().rev().filter(|_| !cluster_is_doomed) {
            let remove = async |give_up_at: Instant| {
                let deadline = give_up_at.min(Instant::now() + TIME_FOR_ONE);
                let removal = timeout_at(deadline, self.remove(object, &all, empties)).await;
                matches!(removal, Ok(Ok(())))
            };
            let interruptions = self.shared.pulse.count();
            let mut is_removed = remove(give_up_at).await;
            if !is_removed && self.shared.pulse.has_recovered_since(interruptions).await {
                give_up_at = Instant::now() + TIME_FOR_ALL;
                is_removed = remove(give_up_at).await;
            }
            run_objects.extend((!is_removed).then(|| self.as_run_object(object)));
        }
        for lease in all.leases.into_iter().filter(|_| !cluster_is_doomed) {
            lease.give_back(self).await;
        }
        for (what, removal) in all.commands {
            others.extend(process::stdout(removal).await.is_err().then_some(what));
        }

        let names = run_objects.iter().map(ToString::to_string).chain(others.clone()).collect();
        let mut of_the_run = self.shared.leftovers.lock();
        of_the_run.objects.extend(run_objects);
        of_the_run.others.extend(others);
        names
    }

    /// What the checks have left for the end of the run, the pool's namespaces included.
    pub(crate) fn take_leftovers(&self) -> Leftovers {
        let mut leftovers = std::mem::take(&mut *self.shared.leftovers.lock());
        let pooled = std::mem::take(&mut self.shared.pool.made.0.lock().objects);
        leftovers.slow_to_go.extend(pooled.iter().map(|(it, _)| self.as_run_object(it)));
        leftovers
    }

    /// An object by the name and namespace that the server knows.
    fn as_run_object(&self, object: &Ref) -> RunObject {
        let (own, prefix, _) = self.on_the_wire();
        let namespace = object.namespace.as_deref().filter(|it| *it != self.namespace());
        let name = format!("{prefix}{}", object.name);
        RunObject::at(&self.scope.run, &object.resource, namespace.unwrap_or(&own), &name)
    }

    /// `empties` is whether the namespace is being emptied for another check.
    async fn remove(&self, object: &Ref, all: &Inventory, empties: bool) -> Verdict {
        let has_webhook = all.has_a_webhook_for(object);
        let is_in_the_way = all.has_leased(object)
            || empties && object.resource.namespaced && object.resource.group != self.scope.group;
        let is_harmless = !is_in_the_way
            && !could_disturb(object, has_webhook)
            && !self.kind.as_ref().is_some_and(|kind| kind.is_tended(self));
        let is_never_stored = [SELF_ACCESS_REVIEWS, SELF_REVIEWS].contains(&object.resource);
        if is_never_stored || self.target.is_throwaway() && is_harmless {
            return Ok(());
        }
        let reply = self.delete(object).options(json!({"gracePeriodSeconds": 0})).await?;
        // The delete of a namespace that is already terminating conflicts.
        reply.status().is(one_of([200, 202, 404, 409]))?;

        if [CRDS, NAMESPACES].contains(&object.resource) && reply.code() != 404 {
            self.shared.leftovers.lock().slow_to_go.push(self.as_run_object(object));
        }
        if object.resource == CRDS {
            // The webhook goes when the check does, and must outlast the CRD.
            return if has_webhook { self.expect_gone(object).await } else { Ok(()) };
        }
        if object.resource == NAMESPACES {
            let is_held = reply.code() == 409 || reply.json().to_string().contains(HOLD);
            return if is_held { self.release_namespace(object).await } else { Ok(()) };
        }
        let held_by = finalizers::names(&reply.at("/metadata/finalizers"));
        if held_by.iter().any(|finalizer| all.is_foreign(finalizer)) {
            return self.leave_to_its_controller(object, all).await;
        }
        if let Some(release) = finalizers::release(&held_by, |it| all.is_foreign(it)) {
            self.merge_patch(object, release).await?.status().is(one_of([200, 404]))?;
        }
        Ok(())
    }

    /// Takes off the finalizers that kubesem may, and waits for the others to be taken off.
    async fn leave_to_its_controller(&self, object: &Ref, all: &Inventory) -> Verdict {
        self.eventually(|| async {
            let reply = self.get(object).await?;
            let held_by = finalizers::names(&reply.at("/metadata/finalizers"));
            if let Some(release) = finalizers::release(&held_by, |it| all.is_foreign(it)) {
                _ = self.merge_patch(object, release).await?;
            }
            reply.status().is(404)
        })
        .await
    }
}

/// Whether an object is in an API group, or is a CRD of it.
fn is_of_group(object: &Ref, group: &str) -> bool {
    object.resource.group == group || (object.resource == CRDS && object.name.ends_with(group))
}

/// Whether other checks might notice an object that stayed. If not, it can go with its cluster,
/// which is far cheaper than emptying its namespace.
fn could_disturb(object: &Ref, has_webhook: bool) -> bool {
    match &object.resource {
        resource if *resource == NAMESPACES => false,
        // It may be holding up a terminating namespace, which would be swept again and again.
        _ if object.namespace.is_some() => true,
        resource if *resource == CRDS || resource.namespaced => has_webhook || *resource == PODS,
        resource => *resource != CLUSTER_ROLES && !resource.group.ends_with(DOMAIN),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_is_forgotten_only_if_every_racing_create_was_refused() {
        let (mut inventory, object) = (Inventory::default(), CLUSTER_ROLES.manifest("a").address);
        (0..2).for_each(|_| inventory.add(&object));
        inventory.take_back(&object);
        assert_eq!(inventory.objects.len(), 1);
        inventory.take_back(&object);
        assert!(inventory.objects.is_empty());
    }
}
