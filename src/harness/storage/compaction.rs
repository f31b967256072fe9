//! Compacts etcd's history, and reads how far it has been compacted.

use anyhow::{Context as _, anyhow};
use serde_json::json;

use crate::harness::api::{Object, compare_versions};
use crate::harness::{Context, Seen, Verdict};

/// Where API servers agree on how far they have compacted. It is outside their prefix.
const COMPACTION_KEY: &str = "compact_rev_key";

impl Context {
    /// Set-up: makes etcd forget all that came before the last write of `object`, cluster-wide.
    pub async fn compact_up_to(&self, object: &Object) -> Verdict {
        self.compact_at(&object.version(), object).await
    }

    /// Set-up: compacts at `revision`, such as a delete's, which is no later than `object`'s write.
    pub async fn compact_at(&self, revision: &str, object: &Object) -> Verdict {
        if !self.may_disrupt {
            return Err(anyhow!("only a disruptive check may compact").into());
        }
        let (etcd, written) = (self.etcd()?, object.version());
        // It cannot be undone, so this must be the etcd that the write went to, and its revision.
        let is_the_one = async {
            self.etcd_key(&self.key_of(&object.address)).await?.expect("/modRevision", &written)
        };
        self.set_up("find that write in etcd", is_the_one).await?;
        if compare_versions(revision, &written).is_none_or(|order| order.is_gt()) {
            return Err(anyhow!("the revision `{revision}` is not one up to {written}").into());
        }

        let compact = async {
            etcd.compact(revision.parse().context("etcd's revision is no number")?).await?;
            Ok(json!("compacted"))
        };
        self.ask_etcd(format!("compact {revision}"), compact).await.map(drop)
    }

    /// Reads `compact_rev_key`: its `revision`, which is `null` if it holds no number.
    pub async fn compaction_mark(&self) -> Verdict<Seen> {
        let read = async {
            let entry = self.etcd()?.get(COMPACTION_KEY).await?;
            Ok(json!({"revision": entry.and_then(|entry| entry.value.object()?.as_u64())}))
        };
        self.ask_etcd(format!("get {COMPACTION_KEY}"), read).await
    }

    /// Asks etcd for the revision at which `object` was written: whether it is `compacted`.
    pub async fn etcd_history(&self, object: &Object) -> Verdict<Seen> {
        let (etcd, revision) = (self.etcd()?, object.version());
        let key = format!("{}/{}", etcd.prefix(), self.key_of(&object.address));
        let ask = async {
            let revision = revision.parse().context("etcd's revision is no number")?;
            Ok(json!({"compacted": etcd.is_compacted(&key, revision).await?}))
        };
        self.ask_etcd(format!("get {key} --rev {revision}"), ask).await
    }
}
