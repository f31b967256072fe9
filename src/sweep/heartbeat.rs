//! A run's heartbeat: a ConfigMap that keeps changing, so that `clean` leaves the run alone.
//!
//! It lives in the cluster, so any machine can see it. Readers look for a change rather than a
//! timestamp, so no clocks are compared. Before `clean` removes anything, it marks the ConfigMap,
//! so that a run that was only suspended learns why its objects are gone.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;
use http::{Method, StatusCode};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::{Listing, RunObject};
use crate::wire::Client;

const BEAT: Duration = Duration::from_secs(2);

/// A run is dead if so many reads in a row find its heartbeat the same, which takes 12 s or more.
/// Reads are counted, not seconds, because a server that stalls holds up the beats too.
const SILENT_READS: usize = 24;
const BETWEEN_READS: Duration = Duration::from_millis(500);

/// How long a run waits to learn what became of its heartbeat.
const PATIENCE: Duration = Duration::from_secs(5);

/// The keys of the ConfigMap that the run writes, and that `clean` does.
const COUNT: &str = "beat";
const MARK: &str = "cleaned";

/// A run's handle on its heartbeat. Clones share it.
#[derive(Clone)]
pub struct Heartbeat(Arc<State>);

struct State {
    client: Client,
    path: String,
    has_beaten: AtomicBool,
    is_revoked: AtomicBool,
}

impl Heartbeat {
    pub(super) fn new(client: &Client, path: String) -> Self {
        let (has_beaten, is_revoked) = Default::default();
        Self(Arc::new(State { client: client.ahead_of_the_queue(), path, has_beaten, is_revoked }))
    }

    /// Whether `clean` had marked it, or someone had deleted it, when it was last read.
    pub fn is_revoked(&self) -> bool {
        self.0.is_revoked.load(Ordering::Relaxed)
    }

    /// Brings [`Self::is_revoked`] up to date, if the server answers.
    pub async fn refresh(&self) {
        // If the server never stored a beat, a 404 does not mean that someone deleted it.
        if self.0.has_beaten.load(Ordering::Relaxed) && !self.is_revoked() {
            let read = self.0.client.ask(Method::GET, &self.0.path, &Value::Null);
            if let Ok(Ok((status, now))) = timeout(PATIENCE, read).await {
                self.note_revoked(status == StatusCode::NOT_FOUND || now["data"][MARK].is_string());
            }
        }
    }

    pub(super) async fn beat(self, count: u64) {
        let change = json!({"data": {COUNT: count.to_string()}});
        match self.0.client.ask(Method::PATCH, &self.0.path, &change).await {
            Ok((status, now)) if status.is_success() => {
                self.0.has_beaten.fetch_or(now["data"][COUNT].is_string(), Ordering::Relaxed);
                self.note_revoked(now["data"][MARK].is_string());
            }
            Ok((StatusCode::NOT_FOUND, _)) => self.refresh().await,
            _ => {}
        }
    }

    /// No beat waits for the one before, so one slow request does not look like death.
    pub(super) async fn keep_beating(self) {
        let mut beats = JoinSet::new();
        for count in 1.. {
            sleep(BEAT).await;
            while beats.try_join_next().is_some() {}
            beats.spawn(self.clone().beat(count));
        }
    }

    fn note_revoked(&self, is_revoked: bool) {
        self.0.is_revoked.fetch_or(is_revoked, Ordering::Relaxed);
    }
}

/// What a heartbeat shows of its run.
#[derive(PartialEq, Eq)]
pub enum Liveness {
    Alive,
    Dead,
    /// With the reason.
    Unknown(String),
}

impl Liveness {
    /// For a dead run, this takes some seconds.
    async fn shown_by(heartbeat: &RunObject, client: &Client) -> Result<Self> {
        let mut first = None;
        for _ in 0..=SILENT_READS {
            let (status, now) = client.ask(Method::GET, &heartbeat.path(), &Value::Null).await?;
            // It was there a moment ago, so the run has just removed it.
            if status == StatusCode::NOT_FOUND {
                return Ok(Self::Alive);
            }
            if !status.is_success() {
                return Ok(Self::Unknown(format!("a read of its heartbeat answers {status}")));
            }
            let count = &now["data"][COUNT];
            if first.get_or_insert_with(|| count.clone()) != count {
                return Ok(Self::Alive);
            }
            sleep(BETWEEN_READS).await;
        }
        Ok(match first {
            Some(Value::String(_)) => Self::Dead,
            _ => Self::Unknown("its heartbeat has never beaten".to_owned()),
        })
    }
}

impl Listing {
    /// Whether `run` is still alive. A dead run's heartbeat is marked, unless `only_reads`.
    pub async fn liveness_of(
        &self,
        run: &str,
        client: &Client,
        only_reads: bool,
    ) -> Result<Liveness> {
        // Something may have copied the heartbeat to other namespaces, where it never changes.
        let heartbeats = || self.objects.iter().filter(|it| it.run == run && it.is_a_heartbeat());
        let states = try_join_all(heartbeats().map(|it| Liveness::shown_by(it, client))).await?;
        if states.is_empty() {
            return Ok(Liveness::Unknown("it has no heartbeat".to_owned()));
        }
        if let Some(liveness) = states.into_iter().find(|liveness| *liveness != Liveness::Dead) {
            return Ok(liveness);
        }
        for heartbeat in heartbeats().filter(|_| !only_reads) {
            // What refuses this write may be refusing the run's beats too.
            let status = mark(heartbeat, client).await?;
            if !status.is_success() {
                return Ok(Liveness::Unknown(format!("a write to its heartbeat answers {status}")));
            }
        }
        Ok(Liveness::Dead)
    }
}

/// Tells a run that its objects are being removed. Returns the server's answer.
pub async fn mark(heartbeat: &RunObject, client: &Client) -> Result<StatusCode> {
    let change = json!({"data": {MARK: "true"}});
    Ok(client.ask(Method::PATCH, &heartbeat.path(), &change).await?.0)
}
