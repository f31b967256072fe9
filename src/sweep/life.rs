//! Whether a run that has left objects is dead.

use anyhow::Result;
use futures::future::try_join_all;

use super::{Life, Survey, heartbeat};
use crate::wire::Client;

impl Survey {
    /// Unless it `only_reads`, this marks the heartbeat of a run that it finds dead.
    pub async fn life_of(&self, run: &str, client: &Client, only_reads: bool) -> Result<Life> {
        // Something may have copied the heartbeat to other namespaces, where it never changes.
        let heartbeats = || self.remnants.iter().filter(|it| it.run == run && it.is_a_heartbeat());
        let lives = try_join_all(heartbeats().map(|it| Life::shown_by(it, client))).await?;
        if lives.is_empty() {
            return Ok(Life::Unknown("it has no heartbeat".to_owned()));
        }
        if let Some(life) = lives.into_iter().find(|life| *life != Life::Dead) {
            return Ok(life);
        }
        for heartbeat in heartbeats().filter(|_| !only_reads) {
            // What refuses this write may be refusing the run's beats too.
            let status = heartbeat::mark(heartbeat, client).await?;
            if !status.is_success() {
                return Ok(Life::Unknown(format!("a write to its heartbeat answers {status}")));
            }
        }
        Ok(Life::Dead)
    }
}
