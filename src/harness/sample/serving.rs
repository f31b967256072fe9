//! Getting one version of a user's kind served, and learning what may be asked of it.

use std::collections::BTreeSet;

use futures::FutureExt as _;
use http::Method;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::absence::{Absence, Why, kinds_on};
use super::definition::{served_versions, versions};
use super::{SampleCrd, SampleKind};
use crate::harness::{Context, Stop, Unsent, Verdict};
use crate::model::resources::{API_SERVICES, CRDS, api_version, discovery_path};
use crate::model::{DOMAIN, Resource};

const VERBS: [&str; 8] =
    ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];

const NEEDS_CONVERSION: &str =
    "Is not in the storage version of its CRD, so it would take the conversion webhook.";

/// One version of a kind, as the server has it.
#[derive(Clone)]
pub struct Served {
    pub resource: Resource,
    pub served_by: ServedBy,
    /// Each subresource, which is empty for the resource itself, with each verb that it takes.
    verbs: BTreeSet<(String, String)>,
}

/// What serves a kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ServedBy {
    BuiltIn,
    /// A CRD that the cluster has, and perhaps an operator for.
    Crd,
    /// The run's own copy of a CRD among the samples.
    CopyOfCrd,
    Aggregated,
}

impl Served {
    /// Stops a check that is about to ask for what the kind does not claim to do.
    pub fn ensure_advertised(&self, subresource: &str, verb: &str) -> Verdict {
        macro_rules! lacking {
            ($($verb:literal),*) => {
                match verb {
                    _ if !subresource.is_empty() => "Needs a subresource that the kind does not have.",
                    $($verb => concat!("Needs `", $verb, "`, which discovery does not advertise for the kind."),)*
                    // Whatever else a check sends, it sends to be refused.
                    _ => return Ok(()),
                }
            };
        }
        if self.advertises(subresource, verb) {
            return Ok(());
        }
        let why = lacking!(
            "create",
            "delete",
            "deletecollection",
            "get",
            "list",
            "patch",
            "update",
            "watch"
        );
        Err(Stop::NotApplicable(why))
    }

    pub fn is_custom(&self) -> bool {
        matches!(self.served_by, ServedBy::Crd | ServedBy::CopyOfCrd)
    }

    pub fn advertises(&self, subresource: &str, verb: &str) -> bool {
        self.verbs.contains(&(subresource.to_owned(), verb.to_owned()))
    }
}

impl Context {
    /// Set-up: a version of a user's kind, of which objects can be made and removed again.
    pub(super) async fn serve(&self, kind: &SampleKind, version: &str) -> Verdict<Served> {
        let served = match kind.crd() {
            Some(crd) => {
                let group = format!("{}-{}.{DOMAIN}", self.scope.run, fingerprint(kind));
                let served = copy_in(&group, crd, version)?;
                let what = format!("install a copy of {}", crd.name);
                self.set_up(&what, self.install_shared(crd, &served.resource)).await?;
                served
            }
            None => {
                let what = format!("find {} {version} in discovery", kind.kind);
                let once = self.shared.samples.found.of(&format!("{}/{version}", kind.name));
                let found =
                    once.get(self, |cx| async move { cx.find(kind, version).await }.boxed());
                self.set_up(&what, found).await?
            }
        };
        served.ensure_advertised("", "create")?;
        served.ensure_advertised("", "delete")?;
        Ok(served)
    }

    async fn find(&self, kind: &SampleKind, version: &str) -> Verdict<Served> {
        let mut found = self.discover(&kind.group, version, &kind.kind).await;
        if let (Err(Stop::Unsent(Unsent::Unserved(absence))), Some(meant)) =
            (&mut found, &kind.lookalike)
            && matches!(absence.why, Why::NoCrd | Why::NotInTheRelease)
        {
            absence.why = Why::Misspelt(meant.clone());
        }
        found
    }

    pub(super) async fn install_shared(&self, crd: &SampleCrd, resource: &Resource) -> Verdict {
        let mut definer = self.clone();
        definer.scope.group = resource.group.to_string();
        definer.cleanup = self.shared.cleanup.clone();
        let installed = self.shared.samples.installed.of(&definer.scope.group);
        installed
            .get(&definer, |cx| async move { cx.install(crd, resource).await }.boxed())
            .await?;
        // Another version than the one that was waited for may be asked for now.
        self.wait_for_storage(resource).await
    }

    async fn install(&self, crd: &SampleCrd, resource: &Resource) -> Verdict {
        let manifest = crd.to_use(&resource.group);
        let reply = self.post(&manifest).await?;
        // It may be there from a check that gave up waiting for it.
        if reply.code() != 409 {
            reply.expect_success()?;
        }
        // This comes first, so that the server's informer has seen it by the first create.
        if self.target.is_ours() {
            self.backdate(&manifest.address).await?;
        }
        self.in_turn(self.wait_for_storage(resource)).await
    }

    /// A kind that is not served blocks the check, with an [`Absence`] that says why.
    pub(crate) async fn discover(&self, group: &str, version: &str, kind: &str) -> Verdict<Served> {
        let page = self.get_path(&discovery_path(&api_version(group, version))).await?;
        if page.code() == 404 || !kinds_on(page.expect_body()?.json()).any(|it| it == kind) {
            let absence = self.explain_absence(group, version, kind).await?;
            return Err(Unsent::Unserved(Box::new(absence)).into());
        }
        let entries = page.json()["resources"].as_array().cloned().unwrap_or_default();
        let name = |entry: &Value| entry["name"].as_str().unwrap_or_default().to_owned();
        let whole = || entries.iter().filter(|entry| !name(entry).contains('/'));
        let entry = whole().find(|entry| entry["kind"] == kind).unwrap_or(&Value::Null);
        let resource = Resource {
            group: group.to_owned().into(),
            version: version.to_owned().into(),
            plural: name(entry).into(),
            kind: kind.to_owned().into(),
            namespaced: entry["namespaced"] == true,
        };
        let mut verbs = BTreeSet::new();
        for entry in &entries {
            let name = name(entry);
            let (plural, subresource) = name.split_once('/').unwrap_or((&name, ""));
            let its = entry["verbs"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let its = its.map(|verb| (subresource.to_owned(), verb.to_owned()));
            verbs.extend(its.filter(|_| plural == resource.plural));
        }
        Ok(Served { served_by: self.origin_of(&resource).await?, resource, verbs })
    }

    async fn origin_of(&self, resource: &Resource) -> Verdict<ServedBy> {
        let Resource { group, version, plural, .. } = resource;
        let Some(crd) = self.look_up(&CRDS, &format!("{plural}.{group}")).await? else {
            return Ok(if is_of_kubernetes(group) { ServedBy::BuiltIn } else { ServedBy::Crd });
        };
        if crd["kind"] != *CRDS.kind {
            let api = self.look_up(&API_SERVICES, &format!("{version}.{group}")).await?;
            let has_service = api.is_some_and(|api| api["spec"]["service"].is_object());
            return Ok(if has_service { ServedBy::Aggregated } else { ServedBy::BuiltIn });
        }
        let has_service =
            crd["spec"]["conversion"]["webhook"]["clientConfig"]["service"].is_object();
        let is_stored = versions(&crd).any(|it| it["name"] == **version && it["storage"] == true);
        if has_service && !is_stored {
            return Err(Stop::NotApplicable(NEEDS_CONVERSION));
        }
        Ok(ServedBy::Crd)
    }

    /// The answer about an object that is not the run's, and so is not recorded. `None` for a 403.
    async fn look_up(&self, resource: &Resource, name: &str) -> Verdict<Option<Value>> {
        let name: String = url::form_urlencoded::byte_serialize(name.as_bytes()).collect();
        let path = format!("/{}/{name}", resource.path("").join("/"));
        let (status, body) = self.target.client.ask(Method::GET, &path, &Value::Null).await?;
        Ok((status != 403).then_some(body))
    }
}

/// Whether a group's name is of the sort that built-in ones have.
pub fn is_of_kubernetes(group: &str) -> bool {
    !group.contains('.') || group.ends_with(".k8s.io")
}

/// A server that serves less of a CRD than this is wrong, whatever its discovery says.
fn copy_in(group: &str, crd: &SampleCrd, version: &str) -> Verdict<Served> {
    if crd.served(version).is_none() {
        let Resource { group, kind, .. } = &crd.resource;
        let served = served_versions(&crd.json).map(|it| api_version(group, it));
        let why = Why::OtherVersions(served.collect());
        let (api_version, kind) = (api_version(group, version), kind.to_string());
        return Err(Unsent::Unserved(Box::new(Absence { api_version, kind, why })).into());
    }
    if crd.has_webhook() && version != crd.resource.version {
        return Err(Stop::NotApplicable(NEEDS_CONVERSION));
    }
    let subresources = crd.served(version).map_or(json!({}), |it| it["subresources"].clone());
    let subresources = ["status", "scale"].into_iter().filter(|it| subresources[it].is_object());
    let of_parts =
        subresources.flat_map(|part| ["get", "patch", "update"].map(|verb| (part, verb)));
    let verbs = VERBS.map(|verb| ("", verb)).into_iter().chain(of_parts);
    Ok(Served {
        resource: Resource { group: group.to_owned().into(), ..crd.resource.at(version) },
        served_by: ServedBy::CopyOfCrd,
        verbs: verbs.map(|(part, verb)| (part.to_owned(), verb.to_owned())).collect(),
    })
}

fn fingerprint(kind: &SampleKind) -> String {
    hex::encode(&Sha256::digest(&kind.name)[..4])
}
