//! The request of a step.

use http::Method;
use serde_json::{Value, json};

use super::{Player, Turn};
use crate::harness::api::{Call, Reply};
use crate::harness::{Journal, Verdict};
use crate::model::path::{remove, set};
use crate::model::resources::api_version;
use crate::model::{Manifest, Phase};
use crate::scenario::format::{Action, PatchType, Subject};

const JSON: &str = "application/json";
const VERSION: &str = "/metadata/resourceVersion";

/// How often an update is made afresh, while a controller keeps getting in before it.
const MOST_UPDATES: usize = 5;

impl<'a> Player<'a> {
    /// Sends the request, and returns the reply in the scenario's names.
    pub(super) async fn send(&self, turn: Turn<'a>) -> Verdict<Reply> {
        let (cx, address) = (self.cx, self.stage.address(turn.subject));
        let mut body = self.resolved(turn.action.body())?;
        cx.cleanup.allow_releasing(finalizers_in(&body));
        let call = match turn.action {
            Action::Create(_) => self.create(turn, body).await?,
            Action::Update(_) => return self.update(turn, body).await,
            Action::Apply(_) => {
                let manifest = self.manifest(turn, body).json;
                cx.request(Method::PATCH, address).body("application/apply-patch+yaml", manifest)
            }
            Action::Patch(_) => {
                self.stage.outward(&mut body);
                match turn.step.patch_type.unwrap_or_default() {
                    PatchType::Merge => cx.merge_patch(address, body),
                    PatchType::Json => cx.json_patch(address, body),
                    PatchType::Strategic => cx.strategic_patch(address, body),
                }
            }
            Action::Delete(options) if options.is_empty() => cx.delete(address),
            Action::Delete(_) => cx.delete(address).options(body),
            Action::Get | Action::Crd(_) => cx.get(address),
            Action::List => self.stage.list(turn.subject),
        };
        self.with_options(turn, call).await
    }

    async fn create(&self, turn: Turn<'a>, body: Value) -> Verdict<Call<'a>> {
        let metadata = &body["metadata"];
        let stem = metadata["generateName"].as_str().filter(|_| metadata.get("name").is_none());
        let stem = stem.map(|stem| self.stage.address_of(turn.subject, stem));
        let mut manifest = self.manifest(turn, body);
        let call = match (&turn.step.subresource, stem) {
            (Some(_), _) => self.cx.request(Method::POST, &manifest),
            (None, Some(address)) => {
                manifest = Manifest { address, ..manifest.without("/metadata/name") };
                self.cx.post_generated(&manifest)
            }
            (None, None) => self.cx.post(&manifest),
        };
        self.cx.admit(&manifest).await?;
        Ok(call.body(JSON, manifest.json))
    }

    /// Unless the step gives a version, the update has the present one. If it then conflicts, and
    /// the object has really moved on, that was another writer's doing and not the answer.
    async fn update(&self, turn: Turn<'a>, body: Value) -> Verdict<Reply> {
        let put = |mut manifest: Manifest| {
            if manifest.json.pointer(VERSION) == Some(&Value::Null) {
                remove(&mut manifest.json, VERSION);
            }
            self.with_options(
                turn,
                self.cx.request(Method::PUT, &manifest).body(JSON, manifest.json),
            )
        };
        let manifest = self.manifest(turn, body);
        if manifest.json.pointer(VERSION).is_some() {
            return put(manifest).await;
        }
        let present = async || {
            let read = async { self.cx.get(&manifest).await };
            Journal::during(Phase::SetUp, read).await.map(|object| object.at(VERSION))
        };
        let mut version = present().await?;
        for _ in 1..MOST_UPDATES {
            let position = self.cx.journal.position();
            let reply = put(manifest.with(VERSION, &version)).await?;
            if reply.code() != 409 || std::mem::replace(&mut version, present().await?) == version {
                return Ok(reply);
            }
            self.cx.journal.supersede(position);
        }
        put(manifest.with(VERSION, version)).await
    }

    /// `body`, with the type and the name that it leaves out.
    fn manifest(&self, Turn { step, subject, .. }: Turn<'a>, mut body: Value) -> Manifest {
        let Subject { group, version, kind, .. } = subject;
        let api_version = api_version(group, version);
        let mut implied = vec![("/metadata/name", self.stage.name(subject))];
        if step.is_about_the_whole_object() {
            implied.extend([("/apiVersion", &*api_version), ("/kind", kind)]);
        } else if step.subresource.as_deref() == Some("scale") {
            implied.extend([("/apiVersion", "autoscaling/v1"), ("/kind", "Scale")]);
        }
        for (path, value) in implied {
            if body.pointer(path).is_none() {
                set(&mut body, path, json!(value));
            }
        }
        self.stage.manifest(subject, body)
    }

    async fn with_options(&self, turn: Turn<'a>, mut call: Call<'a>) -> Verdict<Reply> {
        let Turn { step, action, subject, .. } = turn;
        if let Some(subresource) = &step.subresource {
            call = call.subresource(subresource);
        }
        let query = self.resolved(&step.query)?;
        let needs_a_manager = matches!(action, Action::Apply(_)) && query["fieldManager"].is_null();
        if let Some(manager) = step.manager.as_deref().or(needs_a_manager.then_some("kubesem")) {
            call = call.by(manager);
        }
        if step.force == Some(true) {
            call = call.force();
        }
        for (name, value) in query.as_object().into_iter().flatten() {
            let value = value.as_str().map_or_else(|| value.to_string(), String::from);
            call = match (name.as_str(), value.strip_prefix("metadata.name=")) {
                ("labelSelector", _) => call.labelled(&value),
                ("fieldSelector", Some(name)) if !name.starts_with('=') => {
                    call.only(&self.stage.address_of(subject, name).name)
                }
                _ => call.query(name, value),
            };
        }
        for (name, value) in step.headers.iter().flatten() {
            call = match name.to_lowercase().as_str() {
                "content-type" => call.content_type(value),
                name => call.header(name, value),
            };
        }
        Ok(call.await?.translated(|value| self.stage.inward(value)))
    }
}

/// Those that a manifest or a patch sets.
fn finalizers_in(body: &Value) -> Vec<String> {
    let operations = body.as_array().into_iter().flatten();
    let of_operations = operations.flat_map(|operation| {
        let (path, value) = (operation["path"].as_str().unwrap_or_default(), &operation["value"]);
        [&value["finalizers"]].into_iter().chain(path.contains("/finalizers").then_some(value))
    });
    let lists = of_operations.chain([&body["metadata"]["finalizers"]]);
    let names = lists.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    names.filter_map(Value::as_str).map(String::from).collect()
}
