//! Asking the server what becomes of a user's object or CRD, just as it was written.
//!
//! An object is stored only if that is harmless. Otherwise the answer is that of a dry run.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::LazyLock;

use anyhow::Context as _;
use regex::Regex;
use serde_json::{Value, json};

use super::absence::{Absence, Why, kinds_on};
use super::definition::served_versions;
use super::harmless::is_never_copied;
use super::pruning::dropped;
use super::serving::{Served, ServedBy};
use super::{Fate, SampleCrd, SampleKind, SampleObject, harmless};
use crate::harness::api::Reply;
use crate::harness::fixtures::config_map;
use crate::harness::{Context, Seen, Stop, Unsent, Verdict};
use crate::model::pattern::including;
use crate::model::resources::{CRDS, SERVICES, discovery_path};
use crate::model::{DOMAIN, FATE, Manifest, SampleFate};

/// A little less than etcd takes. A dry run never gets as far as the store.
const SURE_TO_FIT: usize = 1 << 20;

/// The answer to the creation of a sample.
pub struct Offer {
    pub reply: Reply,
    /// The fields that the reply lacks.
    pub dropped: Seen,
}

impl Offer {
    fn new(sent: &Manifest, reply: Reply, is_custom: bool, keeps_status: bool) -> Self {
        let sent = if keeps_status { sent.clone() } else { sent.without("/status") };
        let unknown = unknown_fields(&reply.warnings().json().to_string().replace('\\', ""));
        let dropped = reply.derive("the fields that were dropped", |stored| {
            dropped(&sent.json, stored, is_custom)
                .into_iter()
                .chain(unknown)
                .collect::<BTreeSet<_>>()
        });
        Self { reply, dropped }
    }

    /// `accepted`, `pruned: spec.colour`, or `refused (422): spec.size`.
    pub fn fate(&self) -> String {
        let (word, fields) = match self.reply.code() {
            200..300 if *self.dropped.json() == json!([]) => {
                (SampleFate::Accepted, BTreeSet::new())
            }
            200..300 => (SampleFate::Pruned, texts(self.dropped.json())),
            code => (SampleFate::Refused(code), self.refused_fields()),
        };
        let fields = Vec::from_iter(fields).join(", ");
        if fields.is_empty() { word.to_string() } else { format!("{word}: {fields}") }
    }

    /// The server's own words for a refusal, less the Go values that it prints whole.
    pub fn reason(&self) -> Option<String> {
        static GO_VALUE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?s)^Invalid value: (?:\[\])?(?:\w+\.\w+)?\{.*?\}: ")
                .expect("it is a literal")
        });
        let causes = texts(&self.reply.at("/details/causes/*/message"));
        let causes = BTreeSet::from_iter(causes.iter().map(|it| GO_VALUE.replace(it, "")));
        let reason = match Vec::from_iter(causes).join("; ") {
            none if none.is_empty() => self.reply.text("/message"),
            causes => causes,
        };
        (!self.is_accepted() && !reason.is_empty()).then_some(reason)
    }

    /// Expects the refusal to be for what `object` says that it must be.
    pub fn expect_grounds(&self, object: &SampleObject) -> Verdict {
        if let Some(field) = &object.grounds.field {
            let fields = self.reply.derive("the refused fields", |_| self.refused_fields());
            fields.is(including(field))?;
        }
        let Some(part) = &object.grounds.message else { return Ok(()) };
        // The user knows the kind by its real group, and not by that of the CRD's copy.
        let (message, group) = (self.reply.text("/message"), self.reply.text("/details/group"));
        let is_a_copy = group.ends_with(DOMAIN);
        let message = if is_a_copy { message.replace(&group, &object.group) } else { message };
        self.reply.derive("the message", |_| message).is(including(part))
    }

    fn refused_fields(&self) -> BTreeSet<String> {
        let mut fields = texts(&self.reply.at("/details/causes/*/field"));
        fields.remove("<nil>");
        fields.extend(unknown_fields(&self.reply.text("/message")));
        fields
    }

    fn is_accepted(&self) -> bool {
        (200..300).contains(&self.reply.code())
    }
}

fn texts(array: &Value) -> BTreeSet<String> {
    array.as_array().into_iter().flatten().filter_map(Value::as_str).map(String::from).collect()
}

fn unknown_fields(message: &str) -> Vec<String> {
    static UNKNOWN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"unknown field "([^"]+)""#).expect("it is a literal"));
    UNKNOWN.captures_iter(message).map(|found| found[1].to_owned()).collect()
}

/// kubectl has the server refuse a field that it does not know.
fn validation(object: &SampleObject) -> &'static str {
    if object.expected == Fate::Pruned { "Warn" } else { "Strict" }
}

impl Context {
    /// Offers an object of the kind that this check is about.
    pub async fn offer(&self, object: &SampleObject) -> Verdict<Offer> {
        let kind = self.sample_kind().context("the check has no sample")?;
        let may_be_copied = !is_never_copied(&object.group, &object.kind);
        if !may_be_copied && !self.target.is_ours() {
            return Err(Stop::NotApplicable(ACTS_ON_THE_CLUSTER));
        }
        let served = match self.serve(kind, &object.version).await {
            Err(Stop::Unsent(Unsent::Unserved(absence))) => {
                self.observe_fate(object, &absence.why.to_string());
                self.expect_served(kind, object, &absence).await?;
                return Err(Unsent::Unserved(absence).into());
            }
            served => served?,
        };
        if served.resource.namespaced && !object.has_a_valid_namespace() {
            return Err(Stop::NotApplicable(BAD_NAMESPACE));
        }
        let (original, copy) =
            (object.as_written(&served.resource), harmless::copy(object, &served));
        self.admit(&original).await?;

        let is_stored = may_be_copied && original.json == copy.json && self.may_store(&served);
        let reply = if is_stored {
            self.post_unmarked(&original).validation(validation(object)).await?
        } else {
            self.guard_against_operators(self.namespace(), &served).await?;
            self.prove_dry_run(&self.with_own_name(&copy), served.served_by).await?;
            self.rehearse(&original).validation(validation(object)).await?
        };
        let reply = self.unless_it_exists(reply, object, &copy, served.served_by).await?;

        let keeps_status = served.is_custom() && !served.advertises("status", "update");
        let offer = Offer::new(&original, reply, served.is_custom(), keeps_status);
        if offer.is_accepted() && !is_stored {
            return self.look_past_the_dry_run(&original, offer).await;
        }
        if object.expected != Fate::Refused && lacks_its_own_cluster(object, &offer) {
            return Err(Stop::NotApplicable(NEEDS_ITS_CLUSTER));
        }
        Ok(offer)
    }

    pub fn observe_fate(&self, object: &SampleObject, fate: &str) {
        self.observe(
            FATE,
            &format!("What becomes of the {} `{}`?", object.kind, object.name),
            fate,
        );
    }

    /// Fails an object that no CRD would mend. One that only lacks its CRD may be right.
    async fn expect_served(
        &self,
        kind: &SampleKind,
        object: &SampleObject,
        absence: &Absence,
    ) -> Verdict {
        if matches!(absence.why, Why::NoCrd) {
            return Ok(());
        }
        self.give_reason(&absence.to_string());
        if let Some(crd) = kind.crd() {
            let taken = async { self.offer_definition(crd).await?.reply.expect_success() };
            let crd = self.set_up("have its CRD accepted", taken).await?;
            let versions = |crd: &Value| Value::from_iter(served_versions(crd));
            return crd.derive("the served versions", versions).is(including(&object.version));
        }
        let page = self.get_path(&discovery_path(&absence.api_version)).await?;
        let has_it = |page: &Value| kinds_on(page).any(|it| it == object.kind);
        page.derive(&format!("whether {} is served", object.kind), has_it).is(true)
    }

    /// Offers a CRD. Nothing is installed.
    pub async fn offer_definition(&self, crd: &SampleCrd) -> Verdict<Offer> {
        let (original, copy) = (crd.as_written(&CRDS), crd.to_install(self.group()));
        self.prove_dry_run(&copy, ServedBy::BuiltIn).await?;
        let reply = self.rehearse(&original).validation(validation(crd)).await?;
        // That it exists is the last thing that a server finds out, so all else was in order.
        let (sent, reply) = match reply.code() {
            409 => (&copy, self.rehearse(&copy).validation(validation(crd)).await?),
            _ => (&original, reply),
        };
        Ok(Offer::new(sent, reply, false, false))
    }

    /// Whether an object that needed no defusing can be stored under its own name.
    fn may_store(&self, served: &Served) -> bool {
        let has_no_operator = matches!(served.served_by, ServedBy::BuiltIn | ServedBy::CopyOfCrd);
        served.resource.namespaced && (has_no_operator || self.target.is_ours())
    }

    fn with_own_name(&self, manifest: &Manifest) -> Manifest {
        manifest.renamed(&self.unique("copy"))
    }

    /// Set-up: on a cluster of the user's, sees that a dry run of a `harmless` object stores nothing.
    async fn prove_dry_run(&self, harmless: &Manifest, served_by: ServedBy) -> Verdict {
        if self.target.is_ours() {
            return Ok(());
        }
        // A refusal shows nothing, but one server serves all kinds that are not aggregated.
        let stand_in = (served_by != ServedBy::Aggregated).then(|| config_map("dry-run"));
        let proof = async {
            for manifest in [harmless].into_iter().chain(&stand_in) {
                if (200..300).contains(&self.post(manifest).dry_run().await?.code()) {
                    return Ok(self.get(manifest).await?.code() == 404);
                }
            }
            Ok(false)
        };
        match self.set_up("see that a dry run stores nothing", proof).await? {
            true => Ok(()),
            false => Err(Stop::NotApplicable(NO_DRY_RUN)),
        }
    }

    /// A conflict comes last, so the object is valid. Under another name, it shows what is dropped.
    async fn unless_it_exists(
        &self,
        reply: Reply,
        object: &SampleObject,
        copy: &Manifest,
        served_by: ServedBy,
    ) -> Verdict<Reply> {
        if reply.code() != 409 {
            return Ok(reply);
        }
        self.prove_dry_run(&self.with_own_name(copy), served_by).await?;
        let renamed = self.with_own_name(&object.as_written(&copy.address.resource));
        let again = self.rehearse(&renamed).validation(validation(object)).await?;
        if (200..300).contains(&again.code()) {
            Ok(again)
        } else {
            Err(Stop::NotApplicable(EXISTS))
        }
    }

    /// What only a real create finds out: whether the object fits, and whether its node ports do.
    async fn look_past_the_dry_run(&self, original: &Manifest, offer: Offer) -> Verdict<Offer> {
        if original.json.to_string().len() > SURE_TO_FIT {
            return Err(Stop::NotApplicable(MAY_NOT_FIT));
        }
        let address = original.json["spec"]["clusterIP"].as_str().unwrap_or_default();
        if original.address.resource == SERVICES && address.parse::<IpAddr>().is_ok() {
            return Err(Stop::NotApplicable(NAMES_AN_ADDRESS));
        }
        let Some(service) = with_its_node_ports_alone(original) else { return Ok(offer) };
        if !self.target.is_ours() {
            return Err(Stop::NotApplicable(TAKES_NODE_PORTS));
        }
        let reply = self.post(&service).await?;
        if reply.code() == 201 {
            self.given_deleted(&reply.expect_created()?).await?;
            return Ok(offer);
        }
        // Another sample may have the port just now, which shows that it is a valid one.
        if reply.text("/message").contains("already allocated") {
            return Ok(offer);
        }
        Ok(Offer::new(&service, reply, false, false))
    }
}

fn with_its_node_ports_alone(original: &Manifest) -> Option<Manifest> {
    let spec = original.json.get("spec").filter(|_| original.address.resource == SERVICES)?;
    let is_given = |port: &Value| port.as_u64().is_some_and(|number| number > 0);
    let mut ports = spec["ports"].as_array()?.clone();
    if let Some(port) = spec.get("healthCheckNodePort").filter(|it| is_given(it)) {
        ports.push(json!({"port": port, "nodePort": port}));
    }
    for (index, port) in ports.iter_mut().enumerate() {
        crate::model::path::set(port, "/name", json!(format!("port-{index}")));
    }
    let has_any = ports.iter().any(|port| is_given(&port["nodePort"]));
    has_any.then(|| {
        SERVICES.manifest("ports").with("/spec", json!({"type": "NodePort", "ports": ports}))
    })
}

/// Whether a refusal is only for what the object's own cluster gave it, or has for it.
fn lacks_its_own_cluster(object: &SampleObject, offer: &Offer) -> bool {
    const ASSIGNED: [&str; 3] =
        ["spec.clusterIP", "spec.selector", "spec.template.metadata.labels"];
    let (fields, message) = (offer.refused_fields(), offer.reply.text("/message"));
    let is_assigned = |field: &String| ASSIGNED.iter().any(|it| field.starts_with(it));
    match (offer.reply.code(), object.kind.as_str()) {
        (422, "Service" | "Job") => {
            object.is_an_export() && !fields.is_empty() && fields.iter().all(is_assigned)
        }
        (403, "Pod") => message.contains("no PriorityClass") || message.contains("RuntimeClass \""),
        _ => false,
    }
}

const ACTS_ON_THE_CLUSTER: &str = "Was not judged: it would act on the whole cluster, so it is \
    sent only to one that kubesem booted.";
const BAD_NAMESPACE: &str = "Was not judged: no namespace can have the name that it gives.";
const NO_DRY_RUN: &str = "Was not judged: it is not safe to store as it is, and the server was not \
    seen to keep to a dry run. Try it on a cluster that kubesem boots.";
const EXISTS: &str = "Was not judged: the cluster already has an object of its name.";
const MAY_NOT_FIT: &str = "Was not judged: it is over 1 MiB, and a dry run does not show whether \
    the store takes it.";
const NAMES_AN_ADDRESS: &str = "Was not judged: it names its cluster IP, and a dry run does not \
    show whether that is free.";
const TAKES_NODE_PORTS: &str = "Was not judged: only a real create tries its node ports. Try it on \
    a cluster that kubesem boots.";
const NEEDS_ITS_CLUSTER: &str = "Was not judged: it holds an address, a selector or the name of a \
    class that only its own cluster would take.";
