//! Taking a run's keys out of a store of the user's, which may lack some of etcd's calls.

use anyhow::{Result, ensure};

use super::EtcdAccess;
use super::messages::{DeleteRange, Range, Txn};
use super::rpc::Refusal;

impl EtcdAccess {
    /// Deletes every key under the prefix, which must be kubesem's own. Returns how many there were.
    pub async fn remove_all(&self) -> Result<usize> {
        let (store, folder) = (self.rpc()?, format!("{}/", self.prefix));
        let mut removed = match store.call(DeleteRange::under(&folder)).await {
            Ok(reply) => usize::try_from(reply.deleted).unwrap_or_default(),
            Err(error) => error.downcast::<Refusal>().map(|_| 0)?,
        };
        // Some stores delete only as the API server does.
        let mut last_page = Vec::new();
        loop {
            let reply = store.call(Range { limit: 100, ..Range::under(&folder) }).await?;
            // A store that gets ranges wrong must not have its other keys deleted.
            let ours = reply.kvs.into_iter().filter(|it| it.key.starts_with(folder.as_bytes()));
            let page: Vec<_> = ours.map(|it| (it.key, it.mod_revision)).collect();
            if page.is_empty() {
                return Ok(removed);
            }
            ensure!(page != last_page, "the store keeps keys that it was told to delete");
            for (key, revision) in &page {
                removed += usize::from(store.call(Txn::delete(key, *revision)).await?.succeeded);
            }
            last_page = page;
        }
    }
}
