//! A user's kind as the subject of generic rules: an object to copy, and what its copies do.

use std::sync::Arc;

use futures::FutureExt as _;
use serde_json::{Value, json};

use super::once::Onces;
use super::serving::{Served, ServedBy};
use super::{Fate, SampleKind, SampleObject, harmless, is_never_copied};
use crate::harness::api::{Object, TIME_TO_LEARN};
use crate::harness::{Context, Stop, Unsent, Verdict, unpromised};
use crate::model::resources::POLICIES;
use crate::model::{Capability, Manifest};
use crate::system::json::count;

/// A list of all the copies that a rule makes must be well within the limits of a reply.
const MOST_VALUES: usize = 2000;
const MOST_BYTES: usize = 100 << 10;
/// Each rule may have to try them all again, to have the evidence.
const MOST_CANDIDATES: usize = 20;

/// What a run has learnt of the user's kinds.
#[derive(Default)]
pub struct ReadyKinds {
    /// By the API group of the copy.
    pub(super) installed: Onces<()>,
    /// By the name of the kind, and a version.
    pub(super) found: Onces<Served>,
    /// By the name of the kind.
    tried: Onces<Arc<ReadyKind>>,
}

/// A kind of the user's that is ready for generic rules.
pub struct ReadyKind {
    specimen: Manifest,
    pub(super) served: Served,
    /// What others have written once they are done with a new object, if they write anything.
    pub(super) at_rest: Option<Value>,
    /// Whether the server or a controller gives each object a finalizer.
    pub(super) lingers: bool,
}

impl Context {
    /// Set-up: an object of a user's kind to make copies of, unless the rule is not for its like.
    pub(super) async fn specimen(&self, kind: &SampleKind) -> Verdict<Manifest> {
        let needs_our_cluster = kind.crd().is_none() && is_never_copied(&kind.group, &kind.kind);
        if needs_our_cluster && !self.target.is_ours() {
            return Err(Stop::NotApplicable(ONLY_ON_OURS));
        }
        let (once, terms) = (self.shared.samples.tried.of(&kind.name), &self.terms);
        let ready = once.get(self, |cx| async move { cx.try_out(kind).await }.boxed());
        let ready = self.set_up(&format!("get ready for {}", kind.kind), ready).await?;

        let Served { resource, served_by, .. } = &ready.served;
        if terms.leave_out(resource, ready.served.is_custom()) {
            return Err(Stop::NotApplicable("Is not a rule for this sort of kind."));
        }
        if *served_by == ServedBy::Aggregated && terms.needs.contains(&Capability::Etcd) {
            return Err(Stop::NotApplicable(
                "Reads etcd, and an aggregated API has its own store.",
            ));
        }
        if resource.group == POLICIES.group && terms.needs.contains(&Capability::Webhook) {
            return Err(Stop::NotApplicable("Needs a webhook, and none is called for this kind."));
        }
        self.guard_against_operators(self.namespace(), &ready.served).await?;
        if terms.needs.contains(&Capability::Gc) {
            ready.served.ensure_advertised("", "watch")?;
        }
        if terms.needs.contains(&Capability::Gc) && kind.crd().is_some() {
            let canary = ready.specimen.renamed(&self.unique("canary"));
            self.waiting(TIME_TO_LEARN).let_collector_catch_up(canary).await?;
        }
        Ok(ready.specimen.clone())
    }

    /// The user's kind that this check is about, once it is ready.
    pub(super) fn ready_kind(&self) -> Option<Arc<ReadyKind>> {
        self.shared.samples.tried.of(&self.sample_kind()?.name).peek()
    }

    /// Takes the first object that will do. Where none does, the first one's reason is given.
    async fn try_out(&self, kind: &SampleKind) -> Verdict<Arc<ReadyKind>> {
        let mut first_stop = None;
        let candidates = kind.objects.iter().filter(|it| it.expected != Fate::Refused);
        for object in candidates.take(MOST_CANDIDATES) {
            match self.try_with(kind, &object.version, Some(object)).await {
                Err(
                    stop @ (Stop::Missed(_)
                    | Stop::Blocked { .. }
                    | Stop::NotApplicable(_)
                    | Stop::Unsent(Unsent::Unserved(_))),
                ) => {
                    first_stop.get_or_insert(stop);
                }
                decisive => return decisive,
            }
        }
        let bare = match kind.crd() {
            Some(crd) => self.try_with(kind, &crd.resource.version, None).await,
            None => Err(Stop::NotApplicable(NO_SPECIMEN)),
        };
        bare.map_err(|stop| first_stop.unwrap_or(stop))
    }

    /// Without an `object`, this tries one that has nothing but a name.
    async fn try_with(
        &self,
        kind: &SampleKind,
        version: &str,
        object: Option<&SampleObject>,
    ) -> Verdict<Arc<ReadyKind>> {
        let served = self.serve(kind, version).await?;
        let resource = &served.resource;
        let whole = object.map_or(resource.manifest(""), |it| harmless::copy(it, &served));
        if count(&whole.json) > MOST_VALUES || whole.json.to_string().len() > MOST_BYTES {
            return Err(Stop::NotApplicable(TOO_LARGE));
        }
        self.admit(&whole).await?;
        self.guard_against_operators(self.namespace(), &served).await?;
        let named = |specimen: &Manifest, name: &str| {
            specimen.renamed(&if resource.namespaced { name.to_owned() } else { self.unique(name) })
        };

        // Rules count on there being no labels and annotations but theirs, if the kind allows.
        let mut specimen = whole.without("/metadata/labels").without("/metadata/annotations");
        let mut reply = self.post(named(&specimen, "trial-a")).await?;
        if reply.code() == 422 && specimen.json != whole.json {
            (reply, specimen) = (self.post(named(&whole, "trial-a")).await?, whole);
        }
        if reply.code() == 422 {
            let is_for_its_name = kind.crd().is_some_and(|crd| crd.constrains_names())
                || reply.at("/details/causes/*/field") == json!(["metadata.name"]);
            if object.is_none() || is_for_its_name {
                return Err(Stop::NotApplicable(if object.is_none() {
                    NO_SPECIMEN
                } else {
                    NAMED
                }));
            }
        }
        let was_defused = object.is_some_and(|it| it.json["spec"] != specimen.json["spec"]);
        if matches!(reply.code(), 400 | 403 | 422)
            && was_defused
            && served.served_by != ServedBy::BuiltIn
        {
            return Err(Stop::NotApplicable(NOT_HARMLESS));
        }
        let what = format!("create a copy of the sample {}", kind.kind);
        let first = reply.expect_success().map_err(|stop| stop.in_set_up(&what))?;
        let second = self.post(named(&specimen, "trial-b")).await?;

        let is_ours = kind.crd().is_some();
        let look = async {
            let at_rest = if is_ours { None } else { self.learn_its_rest(&first, &served).await? };
            let lingers = self.remove_trial(&first, &served).await?;
            if let Ok(second) = second.expect_success() {
                self.remove_trial(&second, &served).await?;
            }
            Ok((at_rest, lingers))
        };
        let (at_rest, lingers) = self.set_up(&format!("try a {} out", kind.kind), look).await?;
        if matches!(second.code(), 409 | 422) {
            // Nothing but its name can be unique to an object of the run's own copy of a CRD.
            if kind.crd().is_some_and(|crd| !crd.constrains_names()) {
                second.expect_success().map_err(|stop| stop.in_set_up(&what))?;
            }
            return Err(Stop::NotApplicable(ONLY_ONE));
        }
        Ok(Arc::new(ReadyKind { specimen, served, at_rest, lingers }))
    }

    /// Removes an object for good, and returns whether it took more than a delete.
    async fn remove_trial(&self, object: &Object, served: &Served) -> Verdict<bool> {
        let reply = self.delete(object).await?.expect_success()?;
        let lingers = reply.at("/metadata/finalizers").as_array().is_some_and(|it| !it.is_empty());
        if served.advertises("", "list") {
            // So that no list of the check that did this shows it, even one from the cache.
            let is_listed = |list: &Value| {
                let mut items = list["items"].as_array().into_iter().flatten();
                items.any(|item| item["metadata"]["name"] == *object.address.name)
            };
            let gone = self.eventually(|| async {
                let list = self.list(&served.resource).version(0).await?;
                list.derive("whether it is still listed", is_listed).is(false)
            });
            // A server that keeps it is wrong, and a rule will say so.
            unpromised(gone.await)?;
        }
        Ok(lingers)
    }
}

const NO_SPECIMEN: &str = "Needs a valid object of the kind. Give one with `--sample`.";
const ONLY_ON_OURS: &str = "Makes copies of a kind that acts on the whole cluster, so it runs only \
    on one that kubesem booted.";
const NAMED: &str = "Chooses the names of its objects, and the kind allows only some.";
const ONLY_ONE: &str = "Makes several objects, and the server refuses a second copy of the sample. \
    Give one that holds nothing unique, such as a port or an address.";
const TOO_LARGE: &str = "Makes many copies, and the sample is over 100 KiB or 2,000 values. Give a \
    smaller one too.";
const NOT_HARMLESS: &str = "Makes copies whose Pods cannot be scheduled, and the server refuses \
    such a copy of the sample.";
