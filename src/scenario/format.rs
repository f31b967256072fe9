//! A file of scenarios, as it is written. Editors show the doc comments, through
//! `docs/scenarios.schema.json`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::model::Range;

pub const VERSION: u32 = 1;

/// The only key of a map that stands for a part of an earlier reply.
pub const FROM: &str = "$from";

/// What an object is called if no one has said.
const DEFAULT_NAME: &str = "example";

pub type Fields = Map<String, Value>;

/// Experiments for `kubesem run --scenario`.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ScenarioFile {
    /// The version of the format.
    #[cfg_attr(test, schemars(extend("const" = VERSION)))]
    pub kubesem_scenarios: u32,
    /// Files or folders of CRDs, relative to this file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub crds: Vec<PathBuf>,
    #[cfg_attr(test, schemars(length(min = 1)))]
    pub scenarios: Vec<Scenario>,
}

/// One experiment. It starts with none of its objects, and ends at the first step that goes wrong.
#[skip_serializing_none]
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// What it shows. Its id is made from this and from the name of the file.
    pub name: String,
    /// What the steps act on, unless they say otherwise.
    pub object: Object,
    /// The releases that it is for, such as `">=1.30"`. On any other it is skipped.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub kubernetes: Option<Range>,
    /// What it waits for. Owner references and propagation policies imply `gc`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Component>,
    #[cfg_attr(test, schemars(length(min = 1)))]
    pub steps: Vec<Step>,
}

/// Which object. A step takes what it leaves out from its manifest, and then from the scenario.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Object {
    pub api_version: Option<String>,
    pub kind: Option<String>,
    pub name: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Component {
    Gc,
    Controllers,
    Scheduler,
}

/// One request, with its options and what is expected of it.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// POST this manifest. `apiVersion`, `kind` and the name are filled in.
    pub create: Option<Fields>,
    /// PUT this manifest in the place of the object, at its present `resourceVersion`.
    pub update: Option<Fields>,
    /// A merge patch, unless `type` says otherwise.
    pub patch: Option<Value>,
    /// Apply this manifest on the server.
    pub apply: Option<Fields>,
    /// Delete the object, with these `DeleteOptions`.
    pub delete: Option<Fields>,
    /// Read the object.
    pub get: Option<Nothing>,
    /// List the scenario's objects of this kind.
    pub list: Option<Nothing>,
    /// Change the CRD of the object, and wait until that is in force. `{}` changes it back.
    pub crd: Option<CrdChange>,

    /// Another object than the scenario's.
    pub object: Option<Object>,
    /// Such as `status` or `scale`.
    pub subresource: Option<String>,
    /// The format of a `patch`.
    #[serde(rename = "type")]
    pub patch_type: Option<PatchType>,
    /// The field manager of a write.
    pub manager: Option<String>,
    /// Whether an `apply` takes the fields that it conflicts on.
    pub force: Option<bool>,
    /// Parameters, such as `dryRun: All`.
    pub query: Option<Fields>,
    pub headers: Option<BTreeMap<String, String>>,
    /// Repeat a `get` or a `list` until its expectations hold, for up to this long: `30s`.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub within: Option<SignedDuration>,
    /// A name for the reply, so that a later step can say `{$from: NAME/metadata/uid}`.
    pub save: Option<String>,
    /// The releases that this step is for. On any other it is left out.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub kubernetes: Option<Range>,
    /// Without this, the request must succeed.
    pub expect: Option<Expect>,
}

/// Write `{}`.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

#[skip_serializing_none]
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CrdChange {
    /// A file that has another form of the CRD, relative to this one.
    pub file: Option<PathBuf>,
    /// A JSON patch of the CRD as its file has it.
    #[cfg_attr(test, schemars(with = "Option<Vec<Fields>>"))]
    pub patch: Option<json_patch::Patch>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum PatchType {
    #[default]
    Merge,
    Json,
    Strategic,
}

/// All of these must hold. A path is a JSON pointer, such as `/spec/ports/0/name`.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("minProperties" = 1)))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Expect {
    /// The HTTP status. Without it, `message` and `field` expect any refusal, and the rest any success.
    pub code: Option<u16>,
    /// A part of the refusal's message.
    pub message: Option<String>,
    /// The field that a cause of the refusal names, such as `spec.size`.
    pub field: Option<String>,
    /// A part of one of the warnings.
    pub warning: Option<String>,
    /// The whole reply, but for `apiVersion`, `kind` and `metadata`.
    pub equals: Option<Fields>,
    /// A part of the reply. A list needs each of these items, and `null` stands for no value.
    pub has: Option<Fields>,
    /// For each path, exactly its value.
    pub is: Option<Fields>,
    /// For each path, a value that it must not have. It must have another of that type.
    pub is_not: Option<Fields>,
    /// Paths that are there.
    pub present: Option<Vec<String>>,
    /// Paths that are not.
    pub absent: Option<Vec<String>>,
    /// For each path, all the field managers that own it.
    pub owners: Option<BTreeMap<String, Vec<String>>>,
    /// All the events of the object since the scenario began.
    pub events: Option<Vec<EventType>>,
    /// A part of what etcd holds, as for `has`.
    pub stored: Option<Fields>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "UPPERCASE")]
pub enum EventType {
    Added,
    Modified,
    Deleted,
}

/// What a step does.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Action<'a> {
    Create(&'a Fields),
    Update(&'a Fields),
    Patch(&'a Value),
    Apply(&'a Fields),
    Delete(&'a Fields),
    Get,
    List,
    Crd(&'a CrdChange),
}

/// The object of a step, by the names that the user knows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
}

impl Scenario {
    pub fn subject<'a>(&'a self, step: &'a Step) -> Subject<'a> {
        let find = |of: fn(&Object) -> Option<&str>, path| {
            let in_manifest = || step.manifest_says(path);
            step.object.as_ref().and_then(of).or_else(in_manifest).or_else(|| of(&self.object))
        };
        let api_version = find(|it| it.api_version.as_deref(), &["apiVersion"]).unwrap_or_default();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let kind = find(|it| it.kind.as_deref(), &["kind"]).unwrap_or_default();
        let name = find(|it| it.name.as_deref(), &["metadata", "name"]).unwrap_or(DEFAULT_NAME);
        Subject { group, version, kind, name }
    }

    /// Each step that has an action, with its place among all.
    pub fn requests(&self) -> impl Iterator<Item = (usize, &Step, Action<'_>, Subject<'_>)> {
        let steps = self.steps.iter().enumerate();
        steps.filter_map(|(at, step)| Some((at, step, step.actions().next()?, self.subject(step))))
    }

    /// Gives an object with no name the first that a manifest of its kind has.
    pub fn adopt_a_name(&mut self) {
        let is_its_own = |step: &&Step| {
            step.object.is_none() && Some(self.subject(step).kind) == self.object.kind.as_deref()
        };
        let mut manifests = self.steps.iter().filter(is_its_own);
        let name = manifests.find_map(|step| step.manifest_says(&["metadata", "name"]));
        self.object.name = self.object.name.clone().or(name.map(String::from));
    }
}

impl Step {
    /// A valid step has just one.
    pub fn actions(&self) -> impl Iterator<Item = Action<'_>> {
        [
            self.create.as_ref().map(Action::Create),
            self.update.as_ref().map(Action::Update),
            self.patch.as_ref().map(Action::Patch),
            self.apply.as_ref().map(Action::Apply),
            self.delete.as_ref().map(Action::Delete),
            self.get.as_ref().map(|_| Action::Get),
            self.list.as_ref().map(|_| Action::List),
            self.crd.as_ref().map(Action::Crd),
        ]
        .into_iter()
        .flatten()
    }

    /// Whether its body and its reply are of the object's own kind.
    pub fn is_about_the_whole_object(&self) -> bool {
        self.subresource.as_deref().is_none_or(|it| it == "status")
    }

    pub fn is_a_dry_run(&self) -> bool {
        self.query.as_ref().is_some_and(|query| query.contains_key("dryRun"))
    }

    fn manifest_says(&self, path: &[&str]) -> Option<&str> {
        let manifest = self.create.as_ref().or(self.update.as_ref()).or(self.apply.as_ref())?;
        let (first, rest) = path.split_first().filter(|_| self.is_about_the_whole_object())?;
        rest.iter().try_fold(manifest.get(*first)?, |value, key| value.get(key))?.as_str()
    }
}

impl Action<'_> {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn writes_the_object(self) -> bool {
        !matches!(self, Self::Get | Self::List | Self::Crd(_))
    }

    /// What it sends, as it was written.
    pub fn body(self) -> Value {
        match self {
            Self::Create(it) | Self::Update(it) | Self::Apply(it) | Self::Delete(it) => {
                it.clone().into()
            }
            Self::Patch(patch) => patch.clone(),
            Self::Get | Self::List | Self::Crd(_) => Value::Null,
        }
    }
}

impl Expect {
    pub fn is_a_refusal(&self) -> bool {
        self.code.map_or(self.message.is_some() || self.field.is_some(), |code| code >= 400)
    }
}

/// `owner/metadata/uid` as the name of a reply and a path in it.
pub fn split_reference(reference: &str) -> (&str, &str) {
    reference.split_at(reference.find('/').unwrap_or(reference.len()))
}
