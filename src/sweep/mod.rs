//! Finding what runs have left in a cluster, and removing it. This needs no memory of the run:
//! everything that a run creates says so in its name or its namespace.

pub mod finalizers;
pub mod heartbeat;
mod kinds;
mod life;
mod presence;
mod remnant;
mod removal;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail};
use futures::{StreamExt as _, TryStreamExt as _, stream};
use http::StatusCode;
use serde_json::Value;
use tokio::time::sleep;

pub use self::heartbeat::{Heartbeat, Life};
use self::kinds::Kind;
pub use self::presence::Presence;
pub use self::remnant::Remnant;
use crate::model::RUN_LABEL;
use crate::wire::Client;

const REQUESTS_AT_ONCE: usize = 8;
const PAUSE: Duration = Duration::from_millis(500);

/// How many of the namespaces that will not go are searched at a time.
const NAMESPACES_AT_ONCE: usize = 8;

/// How long Kubernetes gets to take off its own finalizers.
const GRACE: Duration = Duration::from_secs(8);

/// For how long nothing must have gone before the rest is given up on.
const PATIENCE: Duration = Duration::from_secs(40);

/// A whole cluster, or one namespace of it.
pub struct Sweep<'a> {
    client: &'a Client,
    namespace: Option<&'a str>,
    kinds: Vec<Kind>,
}

/// What one look at a cluster found.
#[derive(Default)]
pub struct Survey {
    pub remnants: Vec<Remnant>,
    /// What has a run's label and not its name. Someone may have copied or taken over these.
    pub doubtful: Vec<String>,
    /// The resources that runs create, and that this user may not list.
    pub hidden: BTreeSet<String>,
}

impl<'a> Sweep<'a> {
    pub async fn new(client: &'a Client, namespace: Option<&'a str>) -> Result<Self> {
        let kinds = match namespace {
            Some(_) => kinds::of_a_shared_namespace(),
            None => kinds::of_a_cluster(client).await?,
        };
        Ok(Self { client, namespace, kinds })
    }

    pub async fn survey(&self) -> Result<Survey> {
        self.look(self.kinds.iter().map(|kind| (kind, self.namespace)).collect()).await
    }

    /// Removes what `runs` left, but for their heartbeats, and waits for it to go. Returns what is
    /// still there, with what holds it up from inside.
    pub async fn remove(&self, runs: &BTreeSet<String>) -> Result<Vec<Remnant>> {
        self.remove_all(|remnant| runs.contains(&remnant.run) && !remnant.goes_last()).await
    }

    /// Removes the heartbeats of `runs`, which must have nothing else left.
    pub async fn remove_heartbeats(&self, runs: &BTreeSet<String>) -> Result<Vec<Remnant>> {
        self.remove_all(|remnant| runs.contains(&remnant.run)).await
    }

    /// Deletes what `runs` left, but for their heartbeats, and waits for nothing.
    pub async fn set_going(&self, runs: &BTreeSet<String>) -> Result<()> {
        let left = self.survey().await?.only(|it| runs.contains(&it.run) && !it.goes_last());
        prod(self.client, &left, Duration::ZERO).await
    }

    async fn remove_all(&self, is_due: impl Fn(&Remnant) -> bool) -> Result<Vec<Remnant>> {
        let (mut fewest, mut progressed, mut searched) = (usize::MAX, Instant::now(), 0);
        let mut left = self.survey().await?.only(&is_due);
        while !left.is_empty() {
            if left.len() < fewest {
                (fewest, progressed) = (left.len(), Instant::now());
            }
            let stalled = progressed.elapsed();
            let is_hopeless = |remnant: &Remnant| !remnant.is_going && stalled > GRACE;
            if stalled > PATIENCE || left.iter().all(is_hopeless) {
                return self.what_stays(left).await;
            }
            if stalled > GRACE {
                // In turn, since the first few may be held by others for good.
                left.extend(self.look_inside(&left, searched).await?.only(&is_due));
                searched += NAMESPACES_AT_ONCE;
            }
            prod(self.client, &left, stalled).await?;
            sleep(PAUSE.max(stalled / 8)).await;

            let kinds = self.kinds.iter().filter(|kind| left.iter().any(|it| it.kind == **kind));
            let again = self.look(kinds.map(|kind| (kind, self.namespace)).collect()).await?;
            left = again.only(&is_due);
            if left.is_empty() {
                // A controller may have made something meanwhile.
                left = self.survey().await?.only(&is_due);
            }
        }
        Ok(left)
    }

    /// `left` as it is now, and the objects in its namespaces and of its CRDs that others hold.
    async fn what_stays(&self, mut left: Vec<Remnant>) -> Result<Vec<Remnant>> {
        let mut inside = self.look_inside(&left, 0).await?.remnants;
        for remnant in &left {
            inside.extend(remnant.instances(self.client).await?);
        }
        let mut named: BTreeSet<_> = left.iter().map(Remnant::path).collect();
        left.extend(inside.into_iter().filter(|it| it.is_held() && named.insert(it.path())));
        look_again(self.client, &left).await
    }

    /// What is in a few of the namespaces that will not go, whether it is labelled or not.
    async fn look_inside(&self, left: &[Remnant], skip: usize) -> Result<Survey> {
        let stuck: Vec<_> = left.iter().filter(|it| it.kind.plural == "namespaces").collect();
        let few = stuck.iter().cycle().skip(skip).take(stuck.len().min(NAMESPACES_AT_ONCE));
        let mut places = Vec::new();
        for namespace in few {
            let kinds = self.kinds.iter().filter(|kind| kind.namespaced);
            places.extend(kinds.map(|kind| (kind, Some(namespace.name.as_str()))));
        }
        self.look(places).await
    }

    async fn look(&self, places: Vec<(&Kind, Option<&str>)>) -> Result<Survey> {
        let lists = places.into_iter().map(|(kind, namespace)| self.list(kind, namespace));
        let lists = stream::iter(lists.collect::<Vec<_>>()).buffered(REQUESTS_AT_ONCE);
        let mut whole = Survey::default();
        for part in lists.try_collect::<Vec<_>>().await? {
            whole.remnants.extend(part.remnants);
            whole.doubtful.extend(part.doubtful);
            whole.hidden.extend(part.hidden);
        }
        Ok(whole)
    }

    async fn list(&self, kind: &Kind, namespace: Option<&str>) -> Result<Survey> {
        const MOST_PAGES: usize = 2000;
        // A check may take the label off. Where the objects are few enough, go by name alone.
        let by_name = namespace.is_some() || (kind.is_expected && !kind.namespaced);
        let (mut survey, mut token) = (Survey::default(), String::new());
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
                Err(_) if !kind.is_expected => return Ok(survey),
                page => page.with_context(|| format!("cannot list {}", kind.plural))?,
            };
            if kind.is_expected && !status.is_success() && status != StatusCode::NOT_FOUND {
                survey.hidden.insert(kind.plural.clone());
            }
            for item in page["items"].as_array().into_iter().flatten() {
                survey.note(kind, item, self.namespace.is_some());
            }
            match page["metadata"]["continue"].as_str() {
                Some(next) if !next.is_empty() && next != token => token = next.to_owned(),
                _ => return Ok(survey),
            }
        }
        bail!("the list of {} does not end", kind.plural)
    }
}

/// Deletes `remnants` once more, without waiting. Returns those that are still there afterwards.
pub async fn try_again(client: &Client, remnants: &[Remnant]) -> Result<Vec<Remnant>> {
    let left = look_again(client, remnants).await?;
    // Kubernetes has had its time to take off its own finalizers.
    prod(client, &left, GRACE * 2).await?;
    look_again(client, &left).await
}

async fn prod(client: &Client, remnants: &[Remnant], stalled: Duration) -> Result<()> {
    let removals: Vec<_> = remnants.iter().map(|it| Ok(it.prod(client, stalled))).collect();
    stream::iter(removals).try_buffer_unordered(REQUESTS_AT_ONCE).try_collect().await
}

async fn look_again(client: &Client, remnants: &[Remnant]) -> Result<Vec<Remnant>> {
    let reads: Vec<_> = remnants.iter().map(|remnant| remnant.look_again(client)).collect();
    let now: Vec<_> = stream::iter(reads).buffered(REQUESTS_AT_ONCE).try_collect().await?;
    Ok(now.into_iter().flatten().collect())
}

impl Survey {
    /// The runs that left something with both their name and their label.
    pub fn runs(&self) -> BTreeSet<String> {
        let certain = self.remnants.iter().filter(|remnant| remnant.is_labelled);
        certain.map(|remnant| remnant.run.clone()).collect()
    }

    /// Whether all that `run` left has been deleted, or is in a namespace that has, and no one
    /// else's finalizer keeps any of it.
    pub fn is_all_going(&self, run: &str) -> bool {
        let all = || self.remnants.iter().filter(|remnant| remnant.run == run);
        let going = all().filter(|it| it.kind.plural == "namespaces" && it.is_going);
        let going: BTreeSet<_> = going.map(|namespace| &namespace.name).collect();
        let is_taken_along = |it: &Remnant| it.namespace.iter().any(|name| going.contains(name));
        all().all(|remnant| !remnant.is_held() && (remnant.is_going || is_taken_along(remnant)))
    }

    fn only(self, is_wanted: impl Fn(&Remnant) -> bool) -> Vec<Remnant> {
        self.remnants.into_iter().filter(is_wanted).collect()
    }

    fn note(&mut self, kind: &Kind, object: &Value, is_in_a_given_namespace: bool) {
        let metadata = &object["metadata"];
        match Remnant::new(kind, object, is_in_a_given_namespace) {
            Some(remnant) => self.remnants.push(remnant),
            None if metadata["labels"][RUN_LABEL].is_string() => {
                self.doubtful.push(remnant::describe(kind, metadata));
            }
            None => {}
        }
    }
}
