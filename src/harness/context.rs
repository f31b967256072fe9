//! All that a check can see of the world.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use super::api::{Crd, SharedCrds};
use super::cleanup::Leftovers;
use super::foreign_admission::ForeignAdmission;
use super::latency::Latency;
use super::pool::{Loan, NamespacePool, Traces};
use super::pulse::Pulse;
use super::sample::{EmptyCopies, ReadyKinds};
use super::webhook::Trials;
use super::workload::SharedWorkload;
use super::{Check, CleanupList, Journal, Kind, Pending, Seen, ServerHealth, Stop, Terms, Verdict};
use crate::model::{Action, Capability, Phase, ProxyFault, Resource, Scope, Subject};
use crate::sweep::Heartbeat;
use crate::system::words::millis;
use crate::target::Target;
use crate::wire::connection::Link;

/// How long the API server alone may take to show an effect.
const SERVER_PATIENCE: Duration = Duration::from_secs(10);

/// How long a controller may take. Up to 1.31, the collector rests for as much as 30 s when a CRD
/// goes away while it is looking for new ones.
const CONTROLLER_PATIENCE: Duration = Duration::from_secs(45);

/// One check's handle on the target.
#[derive(Clone)]
pub struct Context {
    pub(crate) target: Arc<Target>,
    pub(super) link: Link,
    pub(crate) scope: Scope,
    pub(crate) journal: Journal,
    pub(crate) cleanup: CleanupList,
    pub(super) traces: Traces,
    pub(super) loan: Loan,
    pub(crate) shared: Arc<Shared>,
    /// What a generic rule is being tried on.
    pub(crate) kind: Option<Arc<dyn Kind>>,
    /// What that rule has declared.
    pub(crate) terms: Terms,
    /// The CRDs that the check has declared for the garbage collector.
    pub(crate) collected: Arc<[Crd]>,
    /// How long an effect may take to show.
    pub(crate) patience: Duration,
    pub(crate) may_disrupt: bool,
}

/// What the checks of one run have in common.
#[derive(Default)]
pub struct Shared {
    /// Whether checks use their namespaces without creating them.
    pub makes_no_namespaces: bool,
    /// Whether the user has allowed what may disturb the whole cluster.
    pub allows_disruption: bool,
    /// On a cluster that outlives the run, if the server stored it.
    pub heartbeat: Option<Heartbeat>,
    pub health: ServerHealth,
    pub pulse: Pulse,
    pub latency: Latency,
    pub admission: OnceLock<Arc<ForeignAdmission>>,
    /// Removed when the run ends.
    pub cleanup: CleanupList,
    pub leftovers: Mutex<Leftovers>,
    pub pool: NamespacePool,
    pub trials: Trials,
    pub crds: SharedCrds,
    pub workload: SharedWorkload,
    pub samples: ReadyKinds,
    pub empty_copies: EmptyCopies,
}

impl Context {
    /// The context of a run itself, to which the shared objects belong.
    pub(crate) fn of_run(target: Arc<Target>, run: &str, shared: Shared) -> Self {
        Self {
            target,
            link: Link::Any,
            scope: Scope::new(run, 0),
            journal: Journal::default(),
            cleanup: shared.cleanup.clone(),
            traces: Traces::default(),
            loan: Loan::ForGood,
            shared: Arc::new(shared),
            kind: None,
            terms: Terms::default(),
            collected: Arc::default(),
            patience: SERVER_PATIENCE,
            may_disrupt: false,
        }
    }

    /// The context of one check of this run.
    pub(crate) fn for_check(&self, check: &Check, scope: Scope, journal: Journal) -> Self {
        let waits_on_others = check.capabilities().any(Capability::acts_in_background);
        Self {
            target: Arc::clone(&self.target),
            link: Link::Any,
            scope,
            journal: journal.overlooking(self.shared.admission.get().map(|it| &it.additions)),
            cleanup: CleanupList::default(),
            traces: Traces::default(),
            loan: check.loan,
            shared: Arc::clone(&self.shared),
            kind: check.kind.clone(),
            terms: check.terms(),
            collected: check.collected.as_slice().into(),
            patience: if waits_on_others { CONTROLLER_PATIENCE } else { SERVER_PATIENCE },
            may_disrupt: check.disruptive,
        }
    }

    /// The namespace that is this check's alone while it runs.
    pub fn namespace(&self) -> &str {
        &self.scope.namespace
    }

    /// The API group that is this check's alone.
    pub fn group(&self) -> &str {
        &self.scope.group
    }

    /// The minor number of the release that the server is judged as, if that is known. One that is
    /// emulated does not count: it gives some of that release's answers, and some of its own.
    pub fn minor_release(&self) -> Option<u64> {
        self.target.release.as_ref().filter(|_| self.target.emulator.is_none()).map(|it| it.minor)
    }

    /// Whether the server has turned out to have neither namespaces nor ConfigMaps.
    pub(crate) fn has_no_core_group(&self) -> bool {
        let Shared { makes_no_namespaces, heartbeat, .. } = &*self.shared;
        *makes_no_namespaces && heartbeat.is_none() && !self.target.isolation.is_shared()
    }

    /// Skips the check if `resource` is waived. Only one that sends no request for it has to ask.
    pub fn relies_on(&self, resource: &Resource) -> Verdict {
        self.target.waived_apis.of_resource(resource).map_or(Ok(()), |waived| Err(waived.into()))
    }

    /// Those of `resources` that are not waived. Skips the check if all are.
    pub fn unwaived<const N: usize>(&self, resources: [Resource; N]) -> Verdict<Vec<Resource>> {
        let kept =
            Vec::from_iter(resources.iter().filter(|it| self.relies_on(it).is_ok()).cloned());
        if kept.is_empty() {
            resources.iter().try_for_each(|it| self.relies_on(it))?;
        }
        Ok(kept)
    }

    /// A name that is this check's alone, for an object that has no namespace.
    pub fn unique(&self, name: &str) -> String {
        format!("{}-{name}", self.scope.prefix)
    }

    /// Tells the reader of the transcript what comes next, or why.
    pub fn note(&self, text: &str) {
        self.journal.record(Action::Note { text: text.to_owned() });
    }

    /// Records an answer that is worth comparing between servers, whatever the verdict.
    ///
    /// It must be the same on every run against the same server.
    pub fn observe(&self, name: &str, question: &str, answer: impl Serialize) {
        self.journal.observe(name, question, json!(answer));
    }

    /// Says what the answers show, ahead of the expectation that they miss.
    pub fn diagnose(&self, fault: ProxyFault) {
        self.journal.diagnose(fault);
    }

    /// Runs steps that are not the subject: if one of them misses, the check is blocked.
    pub fn set_up<'a, T: 'a>(
        &'a self,
        what: &'a str,
        steps: impl Future<Output = Verdict<T>> + Send + 'a,
    ) -> Pending<'a, T> {
        Box::pin(self.set_up_showing(what, None, Box::pin(steps)))
    }

    /// Like [`Self::set_up`], with the `detail` that a reader needs to follow the experiment.
    pub(crate) async fn set_up_showing<T>(
        &self,
        what: &str,
        detail: Option<Value>,
        steps: Pending<'_, T>,
    ) -> Verdict<T> {
        self.journal.record(Action::SetUp { what: what.to_owned(), detail });
        Journal::during(Phase::SetUp, steps).await.map_err(|stop| stop.in_set_up(what))
    }

    /// The same context, with this much patience for an effect that is known to take long.
    pub fn waiting(&self, patience: Duration) -> Self {
        Self { patience, ..self.clone() }
    }

    /// The same context, for set-up that goes on the tape as a whole.
    pub(crate) fn off_tape(&self) -> Self {
        Self { journal: self.journal.off_tape(), ..self.clone() }
    }

    /// Repeats `attempt` until its expectations hold, or until patience runs out.
    pub fn eventually<'a, T, F>(
        &'a self,
        mut attempt: impl FnMut() -> F + Send + 'a,
    ) -> Pending<'a, T>
    where
        T: Send + 'a,
        F: Future<Output = Verdict<T>> + Send + 'a,
    {
        Box::pin(self.poll(Box::new(move || Box::pin(attempt()))))
    }

    async fn poll<'a, T>(
        &self,
        mut attempt: Box<dyn FnMut() -> Pending<'a, T> + Send + 'a>,
    ) -> Verdict<T> {
        let started = Instant::now();
        loop {
            let position = self.journal.position();
            match attempt().await {
                Err(Stop::Missed(_)) if self.has_patience_since(started) => {
                    self.journal.supersede(position);
                    // Quick effects are seen quickly, and slow ones cost the server little.
                    let (shortest, longest) =
                        (Duration::from_millis(15), Duration::from_millis(500));
                    self.sleep((started.elapsed() / 4).clamp(shortest, longest)).await;
                }
                Err(Stop::Missed(mut missed)) => {
                    missed.waited_ms = Some(millis(started.elapsed()));
                    return Err(Stop::Missed(missed));
                }
                verdict => return verdict,
            }
        }
    }

    /// Lets time pass, where time itself is the subject. To wait for an effect, poll for it.
    pub async fn let_pass(&self, time: Duration, why: &str) {
        self.note(&format!("{} s pass, {why}.", time.as_secs()));
        self.sleep(time).await;
    }

    /// Does `steps`, and also gives the seconds that they took, to make expectations about.
    pub async fn timed<T>(&self, steps: impl Future<Output = Verdict<T>>) -> Verdict<(T, Seen)> {
        let started = Instant::now();
        let done = steps.await?;
        let seconds = self.journal.tape.take_now("a time", || started.elapsed().as_secs_f64());
        let origin = self.journal.record(Action::Note { text: "That was timed.".to_owned() });
        Ok((done, Seen::new(origin, Subject::TimeTaken.as_str(), json!(seconds))))
    }

    fn has_patience_since(&self, started: Instant) -> bool {
        let tape = &self.journal.tape;
        !tape.has_just_tried() && tape.take_now("patience", || started.elapsed() < self.patience)
    }

    async fn sleep(&self, time: Duration) {
        if !self.journal.tape.is_playing() {
            tokio::time::sleep(time).await;
        }
    }
}
