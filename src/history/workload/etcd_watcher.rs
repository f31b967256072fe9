//! Recording etcd's own history of a collection.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::{WorkloadState, last_key};
use crate::history::format::{Entry, Stored, StoredValue, Version};
use crate::wire::etcd::{Etcd, Update};

/// Follows etcd from the revision after `since`, until it has the workload's last write.
pub async fn run(shared: Arc<WorkloadState>, collection: u8, mut since: Version) {
    let Some(etcd) = &shared.target.etcd else { return };
    // An etcd that is down comes back. One that never does leaves this behind, which is reported.
    while follow(&shared, etcd, collection, &mut since).await.is_err() {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

async fn follow(shared: &WorkloadState, etcd: &Etcd, index: u8, since: &mut Version) -> Result<()> {
    let collection = &shared.collections[usize::from(index)];
    let mut feed = etcd.follow(&collection.etcd_folder, *since).await?;
    loop {
        let (name, revision, value) = match feed.next().await? {
            Update::Change { name, revision, value } => (name, revision, value),
            Update::CompactedTo(revision) => {
                *since = revision;
                feed = etcd.follow(&collection.etcd_folder, revision).await?;
                continue;
            }
        };
        let Some(key) = collection.key(&name) else { continue };
        let value = value.map_or(StoredValue::Deleted, |value| {
            let write = value.object().and_then(|it| it[collection.field]["write"].as_str());
            write.and_then(|id| id.parse().ok()).map_or(StoredValue::Opaque, StoredValue::Write)
        });
        let stored = Stored { collection: index, since: *since, revision, key, value };
        shared.recorder.record(Entry::Stored(stored));
        *since = revision;
        if key == last_key(None) {
            return Ok(());
        }
    }
}
