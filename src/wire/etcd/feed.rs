//! etcd's own history of a folder of keys, as it is made.

use std::collections::VecDeque;

use anyhow::{Context as _, Result, ensure};
use tonic::Streaming;

use super::Etcd;
use super::messages::{Range, Watch, WatchReply};
use super::rpc::plain;
use super::value::{Decoded, decode};

pub struct Feed {
    stream: Streaming<WatchReply>,
    folder: String,
    pending: VecDeque<Update>,
}

pub enum Update {
    /// A deletion has no `value`.
    Change { name: String, revision: u64, value: Option<Decoded> },
    /// The history up to this revision is gone, and the feed has ended.
    CompactedTo(u64),
}

impl Etcd {
    /// The changes after the revision `since` to the keys in `folder`, which ends in a slash and is
    /// given without the server's prefix.
    pub async fn follow(&self, folder: &str, since: u64) -> Result<Feed> {
        let folder = format!("{}/{folder}", self.prefix());
        let start = i64::try_from(since)?.saturating_add(1);
        let stream = self.rpc.watch(Watch::under(&folder, start)).await?;
        Ok(Feed { stream, folder, pending: VecDeque::new() })
    }

    /// The revision that etcd is at.
    pub async fn revision(&self) -> Result<i64> {
        let reply = self.rpc.call(Range { count_only: true, ..Range::of_key("/") }).await;
        Ok(reply.context("cannot read etcd")?.header.context("etcd sent no header")?.revision)
    }
}

impl Feed {
    pub async fn next(&mut self) -> Result<Update> {
        loop {
            if let Some(update) = self.pending.pop_front() {
                return Ok(update);
            }
            let batch = self.stream.message().await.map_err(plain)?.context("etcd hung up")?;
            if batch.compact_revision > 0 {
                return Ok(Update::CompactedTo(batch.compact_revision.try_into()?));
            }
            ensure!(!batch.canceled, "etcd ended the watch");
            for event in batch.events {
                let entry = event.kv.context("etcd sent an event with no key")?;
                let key = String::from_utf8_lossy(&entry.key);
                self.pending.push_back(Update::Change {
                    name: key.strip_prefix(&self.folder).unwrap_or_default().to_owned(),
                    revision: entry.mod_revision.try_into()?,
                    value: (!event.is_a_delete).then(|| decode(&entry.value)),
                });
            }
        }
    }
}
