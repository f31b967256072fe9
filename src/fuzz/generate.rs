//! Scenarios of a few steps on one kind: mostly valid requests, on objects that exist.

use fastrand::Rng;
use serde_json::{Value, json};

use super::coverage::Coverage;
use super::kinds::FuzzedKind;
use super::values::{Edit, chance, edit, one_of};
use crate::model::path::set;
use crate::scenario::format::{Expect, FROM, Fields, Nothing, Object, PatchType, Scenario, Step};

/// The first of a pair is the scenario's own object.
const NAMES: [[&str; 2]; 5] =
    [["a", "b"], ["a", "ab"], ["a-b", "a.b"], ["watch", "status"], ["b", "a"]];

/// Of this many steps, the one whose like has been tried least is taken.
const CANDIDATES: usize = 3;

/// The most steps of an earlier scenario that a new one goes on from.
const LONGEST_START: usize = 6;

const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

pub struct Generator {
    random: Rng,
    kinds: Vec<FuzzedKind>,
    /// The starts of scenarios whose last step got an answer that its like had not got before.
    starts: Vec<Scenario>,
}

/// A scenario that is being written.
struct Draft<'a> {
    random: &'a mut Rng,
    kind: &'a FuzzedKind,
    names: [&'static str; 2],
    scenario: Scenario,
}

impl Generator {
    pub fn new(seed: u64, kinds: Vec<FuzzedKind>) -> Self {
        Self { random: Rng::with_seed(seed), kinds, starts: Vec::new() }
    }

    /// `None` if the target has none of the kinds.
    pub fn next(&mut self, coverage: &Coverage) -> Option<Scenario> {
        let Self { random, kinds, starts } = self;
        let usable = Vec::from_iter(kinds.iter().filter(|it| coverage.may_try(&it.resource.kind)));
        let kind = random.choice(usable)?;
        let is_of_it = |it: &&Scenario| it.object.kind.as_deref() == Some(&kind.resource.kind);
        let start = random.choice(Vec::from_iter(starts.iter().filter(is_of_it)));
        let start = start.filter(|_| chance(random, 40));
        let mut draft = Draft::new(random, kind, start);

        for _ in 0..draft.random.usize(2..6) {
            let candidates = Vec::from_iter((0..CANDIDATES).map(|_| draft.step()));
            let least =
                candidates.into_iter().min_by_key(|it| coverage.tries(&kind.resource.kind, it));
            draft.scenario.steps.extend(least);
        }
        Some(draft.finish())
    }

    /// `news` is the place of a step that got a new answer.
    pub fn learn(&mut self, scenario: &Scenario, news: Option<usize>) {
        if let Some(place) = news.filter(|place| *place < LONGEST_START) {
            let steps = scenario.steps[..=place].to_vec();
            self.starts.push(Scenario { steps, ..scenario.clone() });
        }
    }
}

impl<'a> Draft<'a> {
    fn new(random: &'a mut Rng, kind: &'a FuzzedKind, start: Option<&Scenario>) -> Self {
        let names = one_of(random, &NAMES);
        let object = Object {
            api_version: Some(kind.resource.api_version()),
            kind: Some(kind.resource.kind.to_string()),
            name: Some(names[0].to_owned()),
        };
        let (name, needs, steps) = ("generated".to_owned(), Vec::new(), Vec::new());
        let scenario = Scenario { name, object, kubernetes: None, needs, steps };
        let mut draft = Self { random, kind, names, scenario };
        if let Some(start) = start {
            let is_its = |it: &[&str; 2]| start.object.name.as_deref() == Some(it[0]);
            draft.names = NAMES.into_iter().find(is_its).unwrap_or(names);
            draft.scenario = start.clone();
            return draft;
        }

        // So that there is a version and a uid to refer to, this one is sure to be valid.
        let mut first = json!(kind.specimen);
        set(&mut first, "/metadata/labels/app", json!("a"));
        let first = Step { create: fields(first), save: Some("first".into()), ..Step::default() };
        draft.scenario.steps.push(first);
        if chance(draft.random, 50) {
            let (create, object) = (draft.manifest(1), draft.other());
            draft.scenario.steps.push(Step { create, object, ..Step::default() });
        }
        draft
    }

    /// Adds a look at all that the steps have left.
    fn finish(mut self) -> Scenario {
        let events = Expect { events: Some(Vec::new()), ..Expect::default() };
        for object in [None, self.other()] {
            let expect = chance(self.random, 40).then(|| events.clone());
            self.scenario.steps.push(Step {
                get: Some(Nothing {}),
                object,
                expect,
                ..Step::default()
            });
        }
        self.scenario.steps.push(Step { list: Some(Nothing {}), ..Step::default() });
        self.scenario
    }

    fn step(&mut self) -> Step {
        let mut step = Step::default();
        match self.random.u8(..100) {
            0..10 => step.create = self.manifest(3),
            10..25 => step.update = self.manifest(2),
            25..43 => step.apply = self.manifest(2),
            43..68 => self.patch(&mut step),
            68..80 => step.delete = fields(self.delete_options()),
            80..86 => step.get = Some(Nothing {}),
            _ => step.list = Some(Nothing {}),
        }
        if step.list.is_none() && chance(self.random, if step.create.is_some() { 60 } else { 15 }) {
            step.object = self.other();
        }
        if step.list.is_some() || step.get.is_some() {
            self.add_read_options(&mut step);
        } else {
            self.add_write_options(&mut step);
        }
        if step.create.is_none() && step.delete.is_none() && step.list.is_none() {
            self.add_subresource(&mut step);
        }
        step
    }

    fn other(&self) -> Option<Object> {
        Some(Object { name: Some(self.names[1].to_owned()), ..Object::default() })
    }

    /// Up to `most` edits of `base`, and at times a precondition.
    fn edited(&mut self, mut base: Value, most: usize) -> Value {
        for _ in 0..self.random.usize(..=most) {
            let Edit { path, value } = edit(self.random, &self.kind.schema);
            set(&mut base, &path, value);
        }
        if chance(self.random, 12) {
            let key = one_of(self.random, &["resourceVersion", "resourceVersion", "uid"]);
            set(&mut base, &format!("/metadata/{key}"), of_the_first(key));
        }
        base
    }

    fn manifest(&mut self, most_edits: usize) -> Option<Fields> {
        fields(self.edited(json!(self.kind.specimen), most_edits))
    }

    fn patch(&mut self, step: &mut Step) {
        use PatchType::{Json, Merge, Strategic};
        let patch_type = one_of(self.random, &[Merge, Merge, Json, Json, Strategic]);
        step.patch_type = Some(patch_type).filter(|it| *it != Merge);
        step.patch = Some(match patch_type {
            Json => (0..self.random.usize(1..4)).map(|_| self.operation()).collect(),
            _ => self.edited(json!({}), 2),
        });
    }

    fn operation(&mut self) -> Value {
        let Edit { path, value } = edit(self.random, &self.kind.schema);
        // The first object has this label, unless a step has taken it away.
        let known = "/metadata/labels/app";
        let path = if path == "/unknown" || chance(self.random, 30) { known } else { &path };
        match one_of(self.random, &["add", "add", "replace", "test", "remove", "move", "copy"]) {
            "remove" => json!({"op": "remove", "path": path}),
            op @ ("move" | "copy") => {
                json!({"op": op, "from": known, "path": "/metadata/labels/a~1b"})
            }
            op if path == known => {
                json!({"op": op, "path": path, "value": one_of(self.random, &["a", "b"])})
            }
            op => json!({"op": op, "path": path, "value": value}),
        }
    }

    fn delete_options(&mut self) -> Value {
        match self.random.u8(..100) {
            0..15 => json!({"preconditions": {"resourceVersion": of_the_first("resourceVersion")}}),
            15..30 => json!({"preconditions": {"uid": of_the_first("uid")}}),
            30..40 => json!({"dryRun": ["All"]}),
            40..50 => json!({"gracePeriodSeconds": one_of(self.random, &[0, -1, 5])}),
            _ => json!({}),
        }
    }

    fn add_write_options(&mut self, step: &mut Step) {
        if chance(self.random, 15) {
            ask(step, "dryRun", json!("All"));
        }
        if step.delete.is_some() {
            return;
        }
        if chance(self.random, 12) {
            ask(step, "fieldValidation", json!(one_of(self.random, &["Strict", "Ignore"])));
        }
        if step.apply.is_some() || chance(self.random, 15) {
            step.manager = Some(one_of(self.random, &["one", "two"]).to_owned());
        }
        match self.random.u8(..100) {
            _ if step.apply.is_none() => {}
            0..35 => step.force = Some(true),
            35..45 => ask(step, "force", json!(false)),
            _ => {}
        }
    }

    fn add_read_options(&mut self, step: &mut Step) {
        let is_a_list = step.list.is_some();
        if chance(self.random, 25) {
            let metadata = if is_a_list { METADATA_LIST } else { METADATA };
            let forms = [TABLE, metadata, "application/yaml", "text/html", "*/*"];
            step.headers =
                Some([("Accept".to_owned(), one_of(self.random, &forms).to_owned())].into());
        }
        if !is_a_list {
            return;
        }
        // A cluster's controllers put objects of some kinds in every namespace.
        let is_furnished = self.kind.resource.is_in_every_namespace();
        if is_furnished || chance(self.random, 40) {
            let selectors =
                ["app", "app=a", "app in (a,b)", "app!=a", "!app", "app notin (b)", "=("];
            let selectors = if is_furnished { &selectors[..3] } else { &selectors };
            ask(step, "labelSelector", json!(one_of(self.random, selectors)));
        }
        if chance(self.random, 30) {
            let [own, other] = self.names;
            let selectors = [
                format!("metadata.name={own}"),
                format!("metadata.name={other}"),
                "spec.no=a".into(),
            ];
            ask(step, "fieldSelector", json!(one_of(self.random, &selectors)));
        }
        if chance(self.random, 40) {
            let limit = if is_furnished { 500 } else { one_of(self.random, &[1, 1, 500]) };
            ask(step, "limit", json!(limit));
        }
        if chance(self.random, 15) {
            ask(step, "resourceVersion", of_the_first("resourceVersion"));
            ask(step, "resourceVersionMatch", json!("Exact"));
        }
    }

    fn add_subresource(&mut self, step: &mut Step) {
        let subresource = self.random.choice(&self.kind.subresources);
        let Some(subresource) = subresource.filter(|_| chance(self.random, 30)) else { return };
        step.subresource = Some((*subresource).to_owned());
        if *subresource != "scale" {
            return;
        }
        let replicas = one_of(self.random, &[0, 2, 3, -1, 10]);
        let scale = self.edited(json!({"spec": {"replicas": replicas}}), 0);
        for manifest in step.update.iter_mut().chain(&mut step.apply) {
            *manifest = fields(scale.clone()).unwrap_or_default();
        }
        if let Some(patch @ Value::Object(_)) = &mut step.patch {
            *patch = scale;
        }
    }
}

fn ask(step: &mut Step, parameter: &str, value: Value) {
    step.query.get_or_insert_default().insert(parameter.to_owned(), value);
}

fn of_the_first(key: &str) -> Value {
    json!({FROM: format!("first/metadata/{key}")})
}

fn fields(value: Value) -> Option<Fields> {
    serde_json::from_value(value).ok()
}
