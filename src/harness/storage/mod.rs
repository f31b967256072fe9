//! What is really stored: etcd, read directly.

mod compaction;

use anyhow::Context as _;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::{Context, Journal, Seen, Stop, Unsent, Verdict};
use crate::model::pattern::{absent, present};
use crate::model::{Action, DOMAIN, Phase, Ref, Resource, SkipReason, abridged};
use crate::wire::etcd::{Denial, Etcd, Refusal};

/// The built-in resources whose keys do not start with their own name.
const RENAMED: [(&str, &str); 5] = [
    ("endpoints", "services/endpoints"),
    ("ingresses", "ingress"),
    ("nodes", "minions"),
    ("replicationcontrollers", "controllers"),
    ("services", "services/specs"),
];

/// The `storageVersionHash` that upstream's discovery gives for a kind stored in `api_version`.
pub fn storage_version_hash(api_version: &str, kind: &str) -> String {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    BASE64_STANDARD.encode(&Sha256::digest(format!("{group}/{version}/{kind}"))[..8])
}

impl Context {
    /// The [entry](Self::etcd_key) of an object, for a rule about what is in it.
    ///
    /// Where the key is, and whether it can be read, is not that rule's subject.
    pub async fn stored(&self, object: impl Into<Ref>) -> Verdict<Seen> {
        self.stored_at(&self.key_of(&object.into())).await
    }

    /// The same for a key from [`Self::find_key`].
    pub(crate) async fn stored_at(&self, key: &str) -> Verdict<Seen> {
        let entry = self.etcd_key(key).await?;
        let obstacle = match entry.text("/encoding").as_str() {
            "encrypted" => Some("Looks into a stored value, and this server encrypts it."),
            "opaque" => Some("Looks into a stored value, which is neither JSON nor Protobuf here."),
            _ => None,
        };
        obstacle.map_or(Ok(()), |why| Err(Stop::NotApplicable(why)))?;
        let find = Journal::during(Phase::SetUp, async { entry.expect("/modRevision", present()) });
        find.await.map_err(|stop| stop.in_set_up("find the object in etcd"))?;
        Ok(entry)
    }

    /// Reads a key, given without the server's prefix. The entry is `null` if there is none.
    ///
    /// It has `createRevision`, `modRevision` and `lease` as strings, `encoding`, and the decoded
    /// `object`.
    pub async fn etcd_key(&self, key: &str) -> Verdict<Seen> {
        let etcd = self.etcd()?;
        let key = format!("{}/{key}", etcd.prefix());
        self.ask_etcd(format!("get {key}"), async { Ok(json!(etcd.get(&key).await?)) }).await
    }

    /// Reads the lease of an entry: its `grantedSeconds`, if the store will tell.
    ///
    /// The API server never asks that, so a store need not answer.
    pub async fn etcd_lease(&self, entry: &Seen) -> Verdict<Option<Seen>> {
        let id = entry.text("/lease").parse().context("the entry has no lease")?;
        let ask = async { Ok(json!({"grantedSeconds": self.etcd()?.granted_seconds(id).await?})) };
        let seen = self.record_etcd("lease timetolive", ask).await?;
        Ok((seen.at("/refusal").is_null() && seen.at("/denial").is_null()).then_some(seen))
    }

    /// The key of a custom resource or of most built-in kinds. `storage::keys` has the exceptions.
    pub fn key_of(&self, object: &Ref) -> String {
        let resource = &object.resource;
        if resource.group.ends_with(DOMAIN) {
            self.key_under(&format!("{}/{}", resource.group, resource.plural), object)
        } else {
            self.key_under(&resource.plural, object)
        }
    }

    /// The key of an object whose resource is kept in `folder`.
    pub fn key_under(&self, folder: &str, object: &Ref) -> String {
        if object.resource.namespaced {
            format!("{folder}/{}/{}", self.namespace_of(object), object.name)
        } else {
            format!("{folder}/{}", object.name)
        }
    }

    /// Set-up: the key of an object of any kind, from among the places where servers keep one.
    pub async fn find_key(&self, object: impl Into<Ref>) -> Verdict<String> {
        let object = object.into();
        let Resource { group, plural, .. } = &object.resource;
        let built_in =
            RENAMED.iter().find(|(it, _)| it == plural).map_or(&**plural, |(_, folder)| folder);
        let [first, second] = [built_in, format!("{group}/{plural}").trim_start_matches('/')]
            .map(|it| self.key_under(it, &object));
        self.set_up("find the object in etcd", async {
            if !self.etcd_key(&first).await?.json().is_null() {
                return Ok(first);
            }
            self.etcd_key(&second).await?.expect("/modRevision", present()).map(|()| second)
        })
        .await
    }

    fn etcd(&self) -> anyhow::Result<&Etcd> {
        self.target.etcd.as_ref().context("the check must declare `Etcd`")
    }

    /// An answer that the check cannot do without.
    async fn ask_etcd(
        &self,
        operation: String,
        live: impl Future<Output = anyhow::Result<Value>>,
    ) -> Verdict<Seen> {
        let seen = self.record_etcd(&operation, live).await?;
        if seen.at("/denial").is_string() {
            // Without a revision, so that all who lack the same right give the same reason.
            let call = operation.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end();
            let why = format!("etcd does not give this user the right to `{call}`.");
            return Err(Unsent::OutOfBounds(SkipReason::Permission, why).into());
        }
        // A call that a store lacks is news about that store, and no fault of kubesem's.
        if seen.at("/refusal").is_string() {
            let step = format!("get the store to answer `{operation}`");
            seen.expect("/refusal", absent()).map_err(|stop| stop.in_set_up(&step))?;
        }
        Ok(seen)
    }

    /// The store's answer, which may be a `refusal` or a `denial`.
    async fn record_etcd(
        &self,
        operation: &str,
        live: impl Future<Output = anyhow::Result<Value>>,
    ) -> Verdict<Seen> {
        let answer = async {
            live.await.or_else(|error| match error.root_cause() {
                cause if cause.is::<Refusal>() => Ok(json!({"refusal": cause.to_string()})),
                cause if cause.is::<Denial>() => Ok(json!({"denial": cause.to_string()})),
                _ => Err(error),
            })
        };
        let result = self.journal.tape.take(|| format!("etcd? {operation}"), answer).await?;
        let step = Action::Etcd { operation: operation.to_owned(), result: abridged(&result) };
        Ok(Seen::new(self.journal.record(step), "etcd's", result))
    }
}
