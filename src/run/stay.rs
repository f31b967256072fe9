//! What a run does on arriving at a cluster that outlives it, and on leaving.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::reach;
use crate::check::Context;
use crate::sweep::{self, Heartbeat, Presence, Remnant, Sweep};

#[derive(Default)]
pub struct Stay {
    presence: Option<Presence>,
    /// What a reader of the report should know.
    pub notices: Vec<String>,
}

impl Stay {
    pub async fn begin(cx: &Context) -> Self {
        let Context { target, scope, shared, .. } = cx;
        if target.is_throwaway() {
            return Self::default();
        }
        let namespace = target.info.namespace.as_deref();
        let presence = Presence::announce(&target.client, &scope.run, namespace).await;
        if let Some(heartbeat) = &presence.heartbeat {
            shared.heartbeat.get_or_init(|| heartbeat.clone());
        }

        let mut notices = Vec::new();
        if let Some(namespace) = namespace {
            notices.push(format!(
                "The run stayed in the namespace `{namespace}`. Each check's names and label keys had \
                 a prefix there, and its lists a selector. The evidence is shown without them."
            ));
        } else if presence.needs_no_namespaces {
            let notice = "The server creates no namespaces, but stores objects in any. \
                          Each check used a name of its own without creating it.";
            notices.push(notice.to_owned());
        }
        let makes_none = namespace.is_some() || presence.needs_no_namespaces;
        shared.makes_no_namespaces.store(makes_none, Ordering::Relaxed);
        Self { presence: Some(presence), notices }
    }

    /// Why the server cannot call this process, if it has tried and could not.
    pub async fn webhook_obstacle(&self, cx: &Context) -> Option<String> {
        let route = cx.target.webhook.as_ref().filter(|_| !cx.target.is_ours())?;
        let namespace = self.presence.as_ref()?.namespace.as_ref()?;
        reach::obstacle(&cx.target.client, route, &cx.scope.run, namespace).await
    }

    /// Whether someone is removing the run's objects, so that what went wrong since is not the
    /// server's fault. After a miss, the server is asked. Otherwise the last beat's answer will do.
    pub async fn is_cut_short(cx: &Context, after_a_miss: bool) -> bool {
        let Some(heartbeat) = cx.shared.heartbeat.get() else { return false };
        if after_a_miss && !cx.shared.vitals.is_lost() {
            heartbeat.look().await;
        }
        heartbeat.is_taken()
    }

    /// Removes what no check could, and returns all that stays. `None` if the server is lost, so
    /// that nothing can be added to what the checks said.
    ///
    /// While anything stays, so does the heartbeat, by which `clean` can tell that the run is over.
    pub async fn end(
        &mut self,
        cx: &Context,
        stop: &CancellationToken,
        has_leftovers: bool,
    ) -> Option<Vec<String>> {
        let presence = self.presence.take();
        if cx.shared.heartbeat.get().is_some_and(Heartbeat::is_taken) {
            let notice = "The run's heartbeat was taken away, as `kubesem clean` does before it \
                          removes a run's objects.";
            self.notices.push(notice.to_owned());
        }
        if cx.shared.vitals.is_lost() {
            self.advise(cx, "The run could not clean up.");
            return None;
        }

        let (objects, mut left) = cx.shared.leftovers.take();
        match remove_the_rest(cx, stop, objects).await {
            Ok(staying) if staying.is_empty() => {
                if let Some(presence) = presence {
                    presence.withdraw().await;
                }
            }
            Ok(staying) => {
                self.advise(cx, "Some of the run's objects are still there.");
                left.extend(staying.iter().map(Remnant::with_its_holders));
            }
            Err(error) => {
                self.advise(cx, &format!("The run could not finish cleaning up: {error:#}."));
            }
        }
        (has_leftovers || !left.is_empty()).then_some(left)
    }

    fn advise(&mut self, cx: &Context, trouble: &str) {
        if !cx.target.is_throwaway() {
            let command =
                format!("kubesem clean --run {} {}", cx.scope.run, cx.target.flags_for_clean);
            self.notices.push(format!("{trouble} `{command}` removes what it left."));
        }
    }
}

/// `leftovers` are what the checks could not remove. Returns what is not on its way out.
async fn remove_the_rest(
    cx: &Context,
    stop: &CancellationToken,
    leftovers: Vec<Remnant>,
) -> Result<Vec<Remnant>> {
    let (client, runs) = (&cx.target.client, BTreeSet::from([cx.scope.run.clone()]));
    let mut left = match cx.target.info.namespace.as_deref() {
        // No namespace takes along what controllers made for the checks' objects.
        Some(namespace) => Sweep::new(client, Some(namespace)).await?.remove(&runs).await?,
        None => {
            // A request that was cut off may have taken effect after its check's clean-up.
            if stop.is_cancelled() && !cx.target.is_throwaway() {
                Sweep::new(client, None).await?.set_going(&runs).await?;
            }
            // What stood in the way of a check's clean-up may have passed.
            sweep::try_again(client, &leftovers).await?
        }
    };
    left.retain(|remnant| !remnant.will_go());
    Ok(left)
}
