//! What generic rules need not know about a user's kind: that it may lack a verb, and that a
//! controller may write to its objects too.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::SampleKind;
use super::serving::Served;
use crate::harness::api::Object;
use crate::harness::{Check, Context, Journal, Kind, Pending, Stop, Terms, Verdict};
use crate::model::pattern::at_least;
use crate::model::{Action, Capability, Manifest, Phase, REASON, Route, Step, Verb};
use crate::system::words::first_few;

/// An object that nobody has written to for this long is taken to be at rest.
const QUIET: Duration = Duration::from_secs(3);
const LONGEST_UNREST: Duration = Duration::from_secs(30);
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

impl Kind for SampleKind {
    fn name(&self) -> &str {
        &self.name
    }

    fn needs(&self) -> Option<Capability> {
        if !self.crds.is_empty() {
            return Some(Capability::Crds);
        }
        // Their controllers must be at work when kubesem learns what those write.
        ["apps", "batch", "policy"].contains(&&*self.group).then_some(Capability::Controllers)
    }

    fn specimen<'a>(&'a self, cx: &'a Context) -> Pending<'a, Manifest> {
        Box::pin(cx.specimen(self))
    }

    fn suits(&self, terms: &Terms) -> bool {
        // Without a CRD, only the server can say what sort of kind it is.
        self.has_specimens() && !self.crd().is_some_and(|crd| terms.leave_out(&crd.resource, true))
    }

    fn for_the_collector(&self, check: Check) -> Check {
        if self.crd().is_some() { check.slow() } else { check }
    }

    fn settled<'a>(&'a self, cx: &'a Context, object: Object) -> Pending<'a, Object> {
        Box::pin(async {
            let Some(rest) = cx.ready_kind().and_then(|it| it.at_rest.clone()) else {
                return Ok(object);
            };
            cx.set_up("let its controller see it", cx.wait_for_rest(object, Some(rest))).await
        })
    }

    fn ensure_applies(&self, cx: &Context, route: &Route) -> Verdict {
        let Some(ready) = cx.ready_kind().filter(|_| Journal::phase() != Phase::CleanUp) else {
            return Ok(());
        };
        let resource = &ready.served.resource;
        if route.group != resource.group || route.resource != resource.plural {
            return Ok(());
        }
        if matches!(route.verb, Verb::Delete | Verb::DeleteCollection) {
            cx.relies_on_a_plain_delete()?;
        }
        ready.served.ensure_advertised(&route.subresource, &route.verb.api_name())
    }

    fn prepare_namespace<'a>(&'a self, cx: &'a Context, name: &'a str) -> Pending<'a> {
        Box::pin(async {
            let Some(ready) = cx.ready_kind() else { return Ok(()) };
            cx.guard_against_operators(name, &ready.served).await
        })
    }

    fn is_tended(&self, cx: &Context) -> bool {
        // Thousands of Services would use up the cluster's addresses.
        let holds_an_address = self.group.is_empty() && self.kind == "Service";
        holds_an_address || cx.ready_kind().is_some_and(|ready| ready.at_rest.is_some())
    }

    fn excuse<'a>(&'a self, cx: &'a Context, stop: Stop) -> BoxFuture<'a, Stop> {
        // No operator acts on the run's own copy of a CRD.
        Box::pin(async {
            if self.crd().is_some() { stop } else { cx.unless_disturbed(stop).await }
        })
    }

    fn as_sample(&self) -> Option<&SampleKind> {
        Some(self)
    }
}

impl Context {
    /// Skips the check if its kind has a finalizer of its own. Only one that would go wrong before
    /// it gets to its delete has to ask.
    pub fn relies_on_a_plain_delete(&self) -> Verdict {
        if self.ready_kind().is_some_and(|ready| ready.lingers) {
            return Err(Stop::NotApplicable("Deletes, and the kind has a finalizer of its own."));
        }
        Ok(())
    }

    /// Says why a write that changed nothing has moved only the version, if the user's CRD shows why.
    pub fn explain_a_needless_write(&self, before: &Object, after: &Object) {
        let as_before = after.with("/metadata/resourceVersion", before.version()).json;
        if after.version() == before.version() || as_before != *before.json() {
            return;
        }
        let has_own_status = |it: &Served| it.is_custom() && it.advertises("status", "update");
        let written_through = before.at("/metadata/managedFields/*/subresource");
        let was_written =
            written_through.as_array().is_some_and(|it| it.contains(&json!("status")));
        // A create drops the status, so one that nobody has written comes from the schema.
        let Value::Object(status) = before.at("/status") else { return };
        if was_written || !self.ready_kind().is_some_and(|it| has_own_status(&it.served)) {
            return;
        }
        let fields = first_few(status.keys().map(|key| format!("`status.{key}`")), ", ");
        let fields = if status.is_empty() { "`status`" } else { &fields };
        self.give_reason(&format!(
            "The write stored {fields}, which the CRD gives a `default`. A create stores no \
             status, so reads fill that in until the first write stores it."
        ));
    }

    /// Says why the check goes wrong, for reports to show ahead of the evidence.
    pub fn give_reason(&self, reason: &str) {
        self.observe(REASON, "How is the reason worded?", reason);
    }

    /// What others write to a new object before they leave it alone, if anything.
    pub(super) async fn learn_its_rest(
        &self,
        new: &Object,
        served: &Served,
    ) -> Verdict<Option<Value>> {
        if !served.advertises("", "get") {
            return Ok(None);
        }
        let last = self.wait_for_rest(new.clone(), None).await?;
        Ok((last.version() != new.version()).then(|| progress(last.json())))
    }

    async fn wait_for_rest(&self, mut object: Object, rest: Option<Value>) -> Verdict<Object> {
        let (started, mut changed) = (Instant::now(), Instant::now());
        loop {
            sleep(BETWEEN_LOOKS).await;
            let position = self.journal.position();
            let now = self.get(&object).await?.expect_ok()?;
            if now.version() != object.version() {
                changed = Instant::now();
            } else if changed.elapsed() > QUIET || rest == Some(progress(now.json())) {
                return Ok(now);
            }
            if started.elapsed() > LONGEST_UNREST {
                let quiet =
                    now.derive("the seconds without a write", |_| changed.elapsed().as_secs());
                return quiet.is(at_least(QUIET.as_secs() as f64)).map(|()| now);
            }
            self.journal.supersede(position);
            object = now;
        }
    }

    /// A rule counts on being the only writer. Where it provably was not, its miss says nothing.
    async fn unless_disturbed(&self, stop: Stop) -> Stop {
        let has_missed = matches!(stop, Stop::Missed(_) | Stop::Blocked { .. });
        let Some(ready) = self.ready_kind().filter(|_| has_missed) else {
            return stop;
        };
        let last_look = async { self.list(&ready.served.resource).await };
        if ready.served.advertises("", "list") {
            _ = Journal::during(Phase::CleanUp, last_look).await;
        }
        if has_another_writer(&self.journal.steps()) {
            return Stop::NotApplicable(
                "A controller wrote to the object in the midst of the rule.",
            );
        }
        stop
    }
}

/// How far controllers have got with an object, without what varies from one object to the next.
fn progress(object: &Value) -> Value {
    fn state(key: &str, value: &Value) -> Value {
        match value {
            Value::Object(fields) => fields.iter().map(|(key, it)| (key, state(key, it))).collect(),
            Value::Array(items) => items.iter().map(|item| state(key, item)).collect(),
            Value::String(_) if !matches!(key, "type" | "status" | "reason" | "phase") => json!(""),
            _ if key == "observedGeneration" => json!(0),
            other => other.clone(),
        }
    }
    let (metadata, status) = (&object["metadata"], &object["status"]);
    let has_caught_up = status["observedGeneration"] == metadata["generation"];
    json!([state("", status), has_caught_up, metadata["finalizers"].is_array()])
}

/// Whether `managedFields` shows a write, after set-up, by a manager that the check never named.
fn has_another_writer(steps: &[Step]) -> bool {
    let requests = steps.iter().filter_map(|step| match &step.action {
        Action::Http { request, .. } => Some(format!("{} {:?}\n", request.uri, request.headers)),
        _ => None,
    });
    let named: String = requests.chain(["kubesem kubectl before-first-apply".to_owned()]).collect();
    let trace = |object: &Value| {
        let entries = object["metadata"]["managedFields"].as_array().into_iter().flatten();
        let is_other =
            |entry: &&Value| entry["manager"].as_str().is_some_and(|it| !named.contains(it));
        let others: Vec<_> = entries.filter(is_other).collect();
        (!others.is_empty()).then(|| json!([others, object["status"]]))
    };

    let mut traces = BTreeMap::new();
    steps.iter().any(|step| {
        let body = match &step.action {
            Action::Http { response: Some(response), .. } => &response.body,
            Action::WatchEvent { event, .. } => &event["object"],
            _ => return false,
        };
        let objects = body["items"].as_array().map_or(std::slice::from_ref(body), Vec::as_slice);
        objects.iter().any(|object| {
            let Some(uid) = object["metadata"]["uid"].as_str() else { return false };
            let now = trace(object);
            let is_new = traces
                .insert(uid, now.clone())
                .is_some_and(|before| now.is_some() && before != now);
            is_new && matches!(step.phase, Phase::Experiment | Phase::CleanUp)
        })
    })
}
