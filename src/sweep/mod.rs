//! Finding what runs have left in a cluster, and removing it. This needs no memory of the run:
//! everything that a run creates says so in its name or its namespace.

mod departures;
pub mod finalizers;
pub mod heartbeat;
mod kinds;
mod marker;
mod object;
mod removal;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail};
use futures::{StreamExt as _, TryStreamExt as _, stream};
use http::StatusCode;
use serde_json::Value;
use tokio::time::sleep;

pub use self::departures::Departures;
pub use self::heartbeat::{Heartbeat, Liveness};
use self::kinds::ListedKind;
pub use self::marker::RunMarker;
pub use self::object::RunObject;
use crate::model::RUN_LABEL;
use crate::wire::Client;

const REQUESTS_AT_ONCE: usize = 8;
const PAUSE: Duration = Duration::from_millis(500);

/// How many of the namespaces that will not go are searched at a time.
const NAMESPACES_AT_ONCE: usize = 8;

/// How long Kubernetes gets to take off its own finalizers.
const GRACE: Duration = Duration::from_secs(8);

/// Removal gives up when no object has disappeared for this long.
pub const PATIENCE: Duration = Duration::from_secs(40);

/// A whole cluster, or one namespace of it.
pub struct Sweep<'a> {
    client: &'a Client,
    namespace: Option<&'a str>,
    kinds: Vec<ListedKind>,
}

/// The objects of runs that listing a cluster found.
#[derive(Default)]
pub struct Listing {
    pub objects: Vec<RunObject>,
    /// Objects with a run's label but not its name. Someone may have copied or adopted them, so
    /// they are left alone.
    pub label_only: Vec<String>,
    /// The resources that runs create, and that this user may not list.
    pub unlistable: BTreeSet<String>,
}

impl<'a> Sweep<'a> {
    pub async fn new(client: &'a Client, namespace: Option<&'a str>) -> Result<Self> {
        let kinds = match namespace {
            Some(_) => kinds::of_a_shared_namespace(),
            None => kinds::of_a_cluster(client).await?,
        };
        Ok(Self { client, namespace, kinds })
    }

    pub async fn list_all(&self) -> Result<Listing> {
        self.list_each(self.kinds.iter().map(|kind| (kind, self.namespace)).collect()).await
    }

    /// Removes what `runs` left, but for their heartbeats, and waits for it to go. Returns what is
    /// still there, with what holds it up from inside.
    pub async fn remove(&self, runs: &BTreeSet<String>) -> Result<Vec<RunObject>> {
        self.remove_all(|object| runs.contains(&object.run) && !object.goes_last()).await
    }

    /// Removes the heartbeats of `runs`, which must have nothing else left.
    pub async fn remove_heartbeats(&self, runs: &BTreeSet<String>) -> Result<Vec<RunObject>> {
        self.remove_all(|object| runs.contains(&object.run)).await
    }

    /// Deletes what `runs` left, but for their heartbeats, and waits for nothing.
    pub async fn delete_without_waiting(&self, runs: &BTreeSet<String>) -> Result<()> {
        let left = self.list_all().await?.only(|it| runs.contains(&it.run) && !it.goes_last());
        advance_removal(self.client, &left, Duration::ZERO).await
    }

    async fn remove_all(&self, is_due: impl Fn(&RunObject) -> bool) -> Result<Vec<RunObject>> {
        let (mut fewest, mut progressed, mut searched) = (usize::MAX, Instant::now(), 0);
        let mut left = self.list_all().await?.only(&is_due);
        while !left.is_empty() {
            if left.len() < fewest {
                (fewest, progressed) = (left.len(), Instant::now());
            }
            let stalled = progressed.elapsed();
            let resists_deletion = |object: &RunObject| !object.is_terminating && stalled > GRACE;
            if stalled > PATIENCE || left.iter().all(resists_deletion) {
                return self.remaining(left).await;
            }
            if stalled > GRACE {
                // Rotate through the namespaces, since other people's finalizers may hold the first
                // few for ever.
                left.extend(self.list_inside(&left, searched).await?.only(&is_due));
                searched += NAMESPACES_AT_ONCE;
            }
            advance_removal(self.client, &left, stalled).await?;
            sleep(PAUSE.max(stalled / 8)).await;

            let kinds = self.kinds.iter().filter(|kind| left.iter().any(|it| it.kind == **kind));
            let again = self.list_each(kinds.map(|kind| (kind, self.namespace)).collect()).await?;
            left = again.only(&is_due);
            if left.is_empty() {
                // A controller may have made something meanwhile.
                left = self.list_all().await?.only(&is_due);
            }
        }
        Ok(left)
    }

    /// Reads `left` again, and adds the objects in its namespaces and of its CRDs that other
    /// people's finalizers hold.
    async fn remaining(&self, mut left: Vec<RunObject>) -> Result<Vec<RunObject>> {
        let mut inside = self.list_inside(&left, 0).await?.objects;
        for object in &left {
            inside.extend(object.instances(self.client).await?);
        }
        let mut named: BTreeSet<_> = left.iter().map(RunObject::path).collect();
        left.extend(inside.into_iter().filter(|it| it.is_held() && named.insert(it.path())));
        reread(self.client, &left).await
    }

    /// Lists everything in a few of the namespaces in `left`, labelled or not.
    async fn list_inside(&self, left: &[RunObject], skip: usize) -> Result<Listing> {
        let stuck: Vec<_> = left.iter().filter(|it| it.kind.plural == "namespaces").collect();
        let few = stuck.iter().cycle().skip(skip).take(stuck.len().min(NAMESPACES_AT_ONCE));
        let mut places = Vec::new();
        for namespace in few {
            let kinds = self.kinds.iter().filter(|kind| kind.namespaced);
            places.extend(kinds.map(|kind| (kind, Some(namespace.name.as_str()))));
        }
        self.list_each(places).await
    }

    async fn list_each(&self, places: Vec<(&ListedKind, Option<&str>)>) -> Result<Listing> {
        let lists = places.into_iter().map(|(kind, namespace)| self.list(kind, namespace));
        let lists = stream::iter(lists.collect::<Vec<_>>()).buffered(REQUESTS_AT_ONCE);
        let mut whole = Listing::default();
        for part in lists.try_collect::<Vec<_>>().await? {
            whole.objects.extend(part.objects);
            whole.label_only.extend(part.label_only);
            whole.unlistable.extend(part.unlistable);
        }
        Ok(whole)
    }

    async fn list(&self, kind: &ListedKind, namespace: Option<&str>) -> Result<Listing> {
        const MOST_PAGES: usize = 2000;
        // A check may take the label off. Where the objects are few enough, go by name alone.
        let by_name = namespace.is_some() || (kind.is_expected && !kind.namespaced);
        let (mut listing, mut token) = (Listing::default(), String::new());
        for _ in 0..MOST_PAGES {
            let uri = {
                let mut query = url::form_urlencoded::Serializer::new(String::new());
                query.append_pair("limit", "500");
                query.extend_pairs((!by_name).then_some(("labelSelector", RUN_LABEL)));
                query.extend_pairs((!token.is_empty()).then_some(("continue", &token)));
                format!("{}?{}", kind.path(namespace), query.finish())
            };
            let page = self.client.ask_for_metadata(&uri).await;
            let (status, page) = match page {
                Err(_) if !kind.is_expected => return Ok(listing),
                page => page.with_context(|| format!("cannot list {}", kind.plural))?,
            };
            if kind.is_expected && !status.is_success() && status != StatusCode::NOT_FOUND {
                listing.unlistable.insert(kind.plural.clone());
            }
            for item in page["items"].as_array().into_iter().flatten() {
                listing.note(kind, item, self.namespace.is_some());
            }
            match page["metadata"]["continue"].as_str() {
                Some(next) if !next.is_empty() && next != token => token = next.to_owned(),
                _ => return Ok(listing),
            }
        }
        bail!("the list of {} does not end", kind.plural)
    }
}

/// Deletes `objects` once more, without waiting. Returns those that are still there afterwards.
pub async fn try_again(client: &Client, objects: &[RunObject]) -> Result<Vec<RunObject>> {
    let left = reread(client, objects).await?;
    // Kubernetes has had its time to take off its own finalizers.
    advance_removal(client, &left, GRACE * 2).await?;
    reread(client, &left).await
}

async fn advance_removal(client: &Client, objects: &[RunObject], stalled: Duration) -> Result<()> {
    let removals: Vec<_> =
        objects.iter().map(|it| Ok(it.advance_removal(client, stalled))).collect();
    stream::iter(removals).try_buffer_unordered(REQUESTS_AT_ONCE).try_collect().await
}

async fn reread(client: &Client, objects: &[RunObject]) -> Result<Vec<RunObject>> {
    let reads: Vec<_> = objects.iter().map(|object| object.reread(client)).collect();
    let now: Vec<_> = stream::iter(reads).buffered(REQUESTS_AT_ONCE).try_collect().await?;
    Ok(now.into_iter().flatten().collect())
}

impl Listing {
    /// The runs that left something with both their name and their label.
    pub fn runs(&self) -> BTreeSet<String> {
        let certain = self.objects.iter().filter(|object| object.is_labelled);
        certain.map(|object| object.run.clone()).collect()
    }

    /// Whether all that `run` left has been deleted, or is in a namespace that has, and no one
    /// else's finalizer keeps any of it.
    pub fn is_all_terminating(&self, run: &str) -> bool {
        let all = || self.objects.iter().filter(|object| object.run == run);
        let terminating = all().filter(|it| it.kind.plural == "namespaces" && it.is_terminating);
        let terminating: BTreeSet<_> = terminating.map(|namespace| &namespace.name).collect();
        let is_in_terminating_namespace =
            |it: &RunObject| it.namespace.iter().any(|name| terminating.contains(name));
        all().all(|object| {
            !object.is_held() && (object.is_terminating || is_in_terminating_namespace(object))
        })
    }

    fn only(self, is_wanted: impl Fn(&RunObject) -> bool) -> Vec<RunObject> {
        self.objects.into_iter().filter(is_wanted).collect()
    }

    fn note(&mut self, kind: &ListedKind, object: &Value, is_in_a_given_namespace: bool) {
        let metadata = &object["metadata"];
        match RunObject::new(kind, object, is_in_a_given_namespace) {
            Some(object) => self.objects.push(object),
            None if metadata["labels"][RUN_LABEL].is_string() => {
                self.label_only.push(object::describe(kind, metadata));
            }
            None => {}
        }
    }
}
