//! A cluster of the selftest's own, to be reached directly or through a proxy.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::fault::Fault;
use super::proxy::Proxy;
use crate::check::Check;
use crate::cluster::{self, Access, Blueprint, Target, Tenure, kubeconfig};
use crate::report::Results;
use crate::run::{Playback, Run, Settings};
use crate::system::scratch::Scratch;

pub struct Rig {
    target: Arc<Target>,
    access: Access,
    folder: Scratch,
    stop: CancellationToken,
}

impl Rig {
    /// Boots a cluster, does `work` on it, and takes it down.
    pub async fn with<T>(
        blueprint: &Blueprint,
        stop: &CancellationToken,
        work: impl AsyncFnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let folder = cluster::workspace()?;
        let boot = stop.run_until_cancelled(blueprint.boot_to_throw_away(folder.path())).await;
        let (booted, access) = boot.ok_or_else(|| anyhow::anyhow!("interrupted"))??;
        let target = Target::connect(access.clone(), Tenure::Throwaway, folder.path()).await?;
        let rig = Self { target: Arc::new(target), access, folder, stop: stop.clone() };
        // Declared last, so that it goes before its folder does.
        let mut booted = booted;
        tokio::select! {
            done = work(&rig) => done,
            death = booted.death() => Err(death),
        }
    }

    /// Runs checks directly, and keeps their tapes.
    ///
    /// The disruptive ones, which mostly wait, go first. The run through a proxy has them last, so
    /// that one of the two can use the machine while the other waits.
    pub async fn record(&self, checks: &[Check], jobs: NonZeroUsize) -> (Results, Vec<Playback>) {
        let playbacks = Mutex::new(Vec::new());
        let keep = |tape| playbacks.lock().unwrap_or_else(PoisonError::into_inner).push(tape);
        let settings = settings(jobs);
        let record = async |checks: &[Check]| {
            let run = Run::new(Arc::clone(&self.target), &settings, &self.stop, &|_| {});
            run.without_canaries().recording(&keep).all(checks).await
        };
        let (disruptive, others): (Vec<_>, Vec<_>) =
            checks.iter().cloned().partition(|check| check.disruptive);
        let (first, mut results) = (record(&disruptive).await, record(&others).await);
        results.checks.extend(first.checks);
        results.duration_ms += first.duration_ms;
        (results, playbacks.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// Runs checks through a proxy that has `fault`.
    pub async fn run_through(
        &self,
        fault: Fault,
        checks: &[Check],
        jobs: NonZeroUsize,
    ) -> Result<(Results, Proxy)> {
        let proxy = Proxy::start(self.target.client.clone(), fault).await?;
        let folder = Scratch::new(self.folder.path())?;
        let kubeconfig =
            kubeconfig::write(folder.path(), &json!({"server": proxy.url}), &json!({}))?;
        let access = Access { kubeconfig, context: None, ..self.access.clone() };
        let mut target = Target::connect(access, Tenure::Throwaway, folder.path()).await?;
        target.crd_turn = Arc::clone(&self.target.crd_turn);

        // Only now, so that the fault cannot change which release the server is judged as.
        proxy.arm();
        let settings = settings(jobs);
        let run = Run::new(Arc::new(target), &settings, &self.stop, &|_| {});
        Ok((run.without_canaries().all(checks).await, proxy))
    }
}

fn settings(jobs: NonZeroUsize) -> Settings {
    Settings { slow: true, disruptive: true, allows_samples: true, waived: BTreeSet::new(), jobs }
}
