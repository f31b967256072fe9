//! The seeded workload: clients that fight over a few objects, and watchers that follow them.
//!
//! It opens with one write to each collection, and closes with a last write that every watcher must
//! see and a last list. In between it judges nothing: it only records.

mod caller;
mod client;
mod collection;
mod decode;
mod etcd_watcher;
mod watcher;

use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::time::Duration;

use anyhow::{Result, bail};
use fastrand::Rng;
use futures::FutureExt as _;
use futures::future::select_all;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use self::caller::{CallResult, Caller};
use self::client::Worker;
pub use self::collection::Collection;
use self::watcher::{Reconnection, Watcher};
use super::Recorder;
use super::format::{
    Answer, Entry, FORMAT_VERSION, Freshness, Header, How, Key, Request, Side, Version, Write,
};
use crate::target::Target;
use crate::wire;

/// The objects that are fought over. Three more mark the start and the end.
const KEYS: Key = 12;
const FIRST_KEY: Key = KEYS;

/// How long the first and the last requests are tried for.
const PATIENCE: Duration = Duration::from_secs(20);

/// The object whose creation tells a watcher with this selector that nothing more will come.
pub fn last_key(selector: Option<Side>) -> Key {
    if selector == Some(Side::Left) { KEYS + 1 } else { KEYS + 2 }
}

#[derive(Clone, Copy)]
pub struct Settings {
    pub seed: u64,
    pub clients: u16,
    /// How long an event may take to arrive.
    pub promptness: Duration,
}

pub struct Workload {
    shared: Arc<WorkloadState>,
    settings: Settings,
}

/// What all clients share.
struct WorkloadState {
    target: Arc<Target>,
    servers: Vec<wire::Client>,
    collections: Vec<Collection>,
    /// For each object, the slot to write next.
    turns: Vec<[AtomicU8; KEYS as usize]>,
    recorder: Recorder,
}

impl Workload {
    /// Starts a history at `path`. Clients move between the `servers`, of which there is at least
    /// one.
    pub fn new(
        target: Arc<Target>,
        servers: Vec<wire::Client>,
        collections: Vec<Collection>,
        settings: Settings,
        path: &Path,
    ) -> Result<Self> {
        let header = Header {
            kubesem_history: FORMAT_VERSION,
            target: target.info.title(),
            seed: settings.seed,
            collections: collections.iter().map(|it| it.plural.clone()).collect(),
            promptness_ms: crate::system::words::millis(settings.promptness),
            etcd: target.etcd.is_some(),
        };
        let recorder = Recorder::create(path, &header)?;
        let turns = collections.iter().map(|_| Default::default()).collect();
        Ok(Self {
            shared: Arc::new(WorkloadState { target, servers, collections, turns, recorder }),
            settings,
        })
    }

    pub fn recorder(&self) -> &Recorder {
        &self.shared.recorder
    }

    /// Keeps the clients going for as long as `meanwhile` takes. If that fails, or `abort` is
    /// cancelled, or there is a [`wire::ClientFailure`], the history has no `End` line.
    pub async fn run(
        &self,
        meanwhile: impl Future<Output = Result<()>>,
        abort: &CancellationToken,
    ) -> Result<()> {
        let mut work = pin!(self.work(meanwhile, abort));
        let clients = self.shared.servers.iter().chain([&self.shared.target.client]);
        let failure = select_all(clients.map(|client| client.until_failure().boxed()));
        tokio::select! {
            biased;
            (failure, ..) = failure => {
                abort.cancel();
                // Whatever else went wrong follows from that.
                _ = work.await;
                self.recorder().flush().and(Err(failure.into()))
            }
            ending = &mut work => ending,
        }
    }

    async fn work(
        &self,
        meanwhile: impl Future<Output = Result<()>>,
        abort: &CancellationToken,
    ) -> Result<()> {
        let mut coordinator = Caller::new(&self.shared, 0);
        let Some(opened) = abort.run_until_cancelled(self.open(&mut coordinator)).await else {
            return self.recorder().flush();
        };
        let (stop, mut rng) = (abort.child_token(), Rng::with_seed(self.settings.seed));
        let mut watchers = self.start_watchers(&opened?, &mut rng);
        let mut clients = JoinSet::new();
        for number in 1..=self.settings.clients {
            clients.spawn(Worker::run(Caller::new(&self.shared, number), rng.fork(), stop.clone()));
        }

        let mut ending = meanwhile.await;
        // Each finishes its request, so that no write lands after the clean-up.
        stop.cancel();
        clients.join_all().await;
        if ending.is_ok() {
            let close = self.close(&mut coordinator, &mut watchers);
            ending = abort.run_until_cancelled(close).await.unwrap_or(Ok(()));
        }
        watchers.shutdown().await;
        ending.and(self.recorder().flush())
    }

    fn indices(&self) -> impl Iterator<Item = u8> + use<> {
        (0..u8::MAX).take(self.shared.collections.len())
    }

    /// Gives the first version of each collection.
    async fn open(&self, coordinator: &mut Caller) -> Result<Vec<Version>> {
        let mut versions = Vec::new();
        for collection in self.indices() {
            versions.push(mark(coordinator, collection, FIRST_KEY, Side::Left).await?);
        }
        Ok(versions)
    }

    fn start_watchers(&self, first_versions: &[Version], rng: &mut Rng) -> JoinSet<()> {
        let (mut watchers, mut number) = (JoinSet::new(), self.settings.clients);
        for (collection, version) in self.indices().zip(first_versions) {
            watchers.spawn(etcd_watcher::run(Arc::clone(&self.shared), collection, *version));
            for reconnection in [Reconnection::Steady, Reconnection::Timed, Reconnection::Restless]
            {
                number += 1;
                let caller = Caller::new(&self.shared, number);
                watchers.spawn(Watcher::run(caller, collection, reconnection, rng.fork()));
            }
        }
        watchers
    }

    async fn close(&self, coordinator: &mut Caller, watchers: &mut JoinSet<()>) -> Result<()> {
        for collection in self.indices() {
            for side in [Side::Left, Side::Right] {
                mark(coordinator, collection, last_key(Some(side)), side).await?;
            }
        }
        let give_up_at = Instant::now() + self.settings.promptness * 2;
        while !watchers.is_empty() && Instant::now() < give_up_at {
            // A watch is late only while the server is answering, so keep it answering.
            coordinator.call(0, Request::Get { key: FIRST_KEY, stale: false }).await;
            sleep(Duration::from_millis(50)).await;
            while let Some(finished) = watchers.try_join_next() {
                finished?;
            }
        }
        let behind = watchers.len().try_into()?;
        watchers.shutdown().await;

        for collection in self.indices() {
            let give_up_at = Instant::now() + PATIENCE;
            while coordinator.list(collection, None, None, Freshness::Latest).await.is_none() {
                if Instant::now() > give_up_at {
                    bail!(
                        "the server would not list {}",
                        coordinator.collection(collection).plural
                    );
                }
            }
        }
        self.recorder().record(Entry::End { behind });
        Ok(())
    }
}

/// Creates an object that nobody else writes, however many tries it takes, and gives its version.
async fn mark(caller: &mut Caller, collection: u8, key: Key, side: Side) -> Result<Version> {
    let create = Request::Write(Write { key, how: How::Create, slot: 0, side });
    let (give_up_at, mut request) = (Instant::now() + PATIENCE, create);
    loop {
        let CallResult { answer, had_lapsed, .. } = caller.call(collection, request).await;
        let is_final =
            !had_lapsed && matches!(answer, Answer::Garbled(_) | Answer::Refused(401 | 403 | 405));
        request = match answer {
            Answer::Object(state) => return Ok(state.version),
            _ if is_final || Instant::now() > give_up_at => {
                let plural = &caller.collection(collection).plural;
                bail!("the workload cannot write {plural}: its {} got {answer}", request.verb())
            }
            // An earlier try got through after all.
            Answer::Conflict => Request::Get { key, stale: false },
            _ => create,
        };
    }
}
