//! The short workload that the checks of the `consistency` suite share.

mod collections;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::{Context, Seen, Stop, Verdict};
use crate::history::findings::broken_verbs;
use crate::history::{Collection, Guarantee, Settings, StressResults, Workload, read};
use crate::model::resources::CONFIG_MAPS;
use crate::model::{Action, Capability};

const SETTINGS: Settings = Settings { seed: 1, clients: 4, promptness: Duration::from_secs(10) };
const DURATION: Duration = Duration::from_secs(2);

/// On a slow server the workload goes on until it has had this many answers, and a bookmark. With
/// fewer, clients seldom meet, and a pass would mean little.
const ENOUGH_CALLS: u64 = 300;
const TIME_FOR_CALLS: Duration = Duration::from_secs(90);
const TIME_FOR_A_BOOKMARK: Duration = Duration::from_secs(10);

/// With a lower `--qps`, the clients would queue among the other checks, and never meet.
const LOWEST_RATE: u32 = 50;

/// What a run's one workload showed, once some check has asked.
#[derive(Default)]
pub struct SharedWorkload(OnceCell<BTreeMap<Guarantee, Judgement>>);

#[derive(Clone, Serialize, Deserialize)]
struct Judgement {
    /// Why the workload did not run to its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    obstacle: Option<String>,
    judged: usize,
    violations: Violations,
}

#[derive(Clone, Serialize, Deserialize)]
struct Violations {
    count: usize,
    /// The first few, each as a sentence and then the operations that show it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    examples: Vec<Vec<String>>,
}

impl Context {
    /// What the run's workload shows about `guarantee`: the `violations`, how much was `judged`,
    /// and the `obstacle` if the workload met one. The first check to ask runs it.
    pub async fn stressed(&self, guarantee: Guarantee) -> Verdict<Seen> {
        if self.target.client.per_second().is_some_and(|rate| rate.get() < LOWEST_RATE) {
            return Err(Stop::NotApplicable("Needs concurrent requests. Allow a `--qps` of 50."));
        }
        self.shared.health.ensure_watches_flow()?;
        let live = async {
            let all = self.shared.workload.0.get_or_try_init(|| self.stress_briefly()).await?;
            Verdict::Ok(all[&guarantee].clone())
        };
        let evidence = self.journal.tape.take(|| "the workload's history".to_owned(), live).await?;
        let text = "Four clients fight over a dozen objects for two seconds, while three watch.";
        let origin = self.journal.record(Action::Note { text: text.to_owned() });
        Ok(Seen::new(origin, "the history's", json!(evidence)))
    }

    async fn stress_briefly(&self) -> Verdict<BTreeMap<Guarantee, Judgement>> {
        let collection = match self.relies_on(&CONFIG_MAPS) {
            Ok(()) => Collection::of_config_maps(self)?,
            Err(_) => Collection::of_widgets(self).await?,
        };
        Ok(self.judge_workload_on(collection).await?)
    }

    async fn judge_workload_on(
        &self,
        collection: Collection,
    ) -> Result<BTreeMap<Guarantee, Judgement>> {
        let (target, file) =
            (&self.target, tempfile::NamedTempFile::new_in(&self.target.workspace)?);
        let (servers, collections) = (vec![target.client.clone()], vec![collection]);
        let workload =
            Workload::new(Arc::clone(target), servers, collections, SETTINGS, file.path())?;

        let until_enough = async {
            let started = Instant::now();
            let sends_bookmarks = !target.lacks.contains_key(&Capability::WatchCache);
            sleep(DURATION).await;
            loop {
                let (counts, time) = (workload.recorder().counts(), started.elapsed());
                let wants_calls = counts.served() < ENOUGH_CALLS && time < TIME_FOR_CALLS;
                let wants_bookmark = counts.bookmarks == 0 && time < TIME_FOR_A_BOOKMARK;
                if !(wants_calls || sends_bookmarks && wants_bookmark) {
                    return Ok(());
                }
                sleep(Duration::from_millis(50)).await;
            }
        };
        let interruptions = self.shared.pulse.count();
        let ending = workload.run(until_enough, &CancellationToken::new()).await;
        workload.recorder().flush()?;

        let history = read(file.path())?;
        let findings = StressResults::of(&history);
        // A violation explains a watcher that fell behind. An observed one would not fail the run.
        let is_explained = findings.guarantees.iter().any(|it| {
            it.violations > 0
                && ![Guarantee::WatchIsPrompt, Guarantee::WatchIsTruthful, Guarantee::EtcdAgrees]
                    .contains(&it.name)
        });
        if !is_explained && self.shared.pulse.has_recovered_since(interruptions).await {
            anyhow::bail!("the server was interrupted during the workload");
        }
        let is_behind = history.behind.is_some_and(|it| it > 0) && !is_explained;
        let behind = is_behind.then(|| "a watcher never caught up with the last write".to_owned());
        let is_thin = workload.recorder().counts().served() < ENOUGH_CALLS;
        let thin = is_thin.then(|| format!("fewer than {ENOUGH_CALLS} requests were served"));
        let broken = broken_verbs(&history).first().map(|verb| format!("no {verb} succeeded"));
        let obstacle = ending.err().map(|why| format!("{why:#}")).or(behind).or(broken).or(thin);
        let evidence = findings.guarantees.iter().map(|finding| {
            let examples = finding.examples.iter();
            let examples =
                examples.map(|it| [vec![it.what.clone()], it.lines()].concat()).collect();
            let violations = Violations { count: finding.violations, examples };
            let (obstacle, judged) = (obstacle.clone(), finding.judged);
            (finding.name, Judgement { obstacle, judged, violations })
        });
        Ok(evidence.collect())
    }
}
