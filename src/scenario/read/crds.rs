//! The CRDs that files of scenarios name, each read once.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use json_patch::PatchOperation;
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use super::shape::did_you_mean;
use super::{Flaw, Input, LIMIT, ensure};
use crate::harness::sample::{Place, SampleCrd, SampleObject};
use crate::model::resources::CRDS;
use crate::scenario::Definition;
use crate::scenario::format::{CrdChange, Scenario};
use crate::system::input::yaml::Weight;
use crate::system::input::{self, DataFile};
use crate::system::usage::usage;

/// Of all the patched CRDs together, each of which is kept whole.
const MOST_PATCHED_VALUES: usize = 1_000_000;
const MOST_PATCHED_MEBIBYTES: usize = 128;

/// The longest path in a patch, which keeps the result shallow enough to walk.
const MOST_LEVELS: usize = 100;

#[derive(Default)]
pub struct CrdFiles {
    by_path: HashMap<PathBuf, Arc<[Arc<Definition>]>>,
    patched: Weight,
}

/// Those of one file of scenarios, by group and kind.
#[derive(Default)]
pub struct Available(BTreeMap<String, BTreeMap<String, Arc<Definition>>>);

impl CrdFiles {
    pub(super) fn named(
        &mut self,
        folder: &Path,
        paths: &[PathBuf],
        input: &mut Input,
    ) -> Result<Available, Flaw> {
        let mut available = Available::default();
        for (number, path) in paths.iter().enumerate() {
            let at = format!("/crds/{number}");
            let found = self.under(&folder.join(path), input);
            for new in found.map_err(|error| Flaw::new(&at, error.to_string()))?.iter() {
                let (group, kind) = (&new.crd.resource.group, &new.crd.resource.kind);
                let of_group = available.0.entry(group.to_string()).or_default();
                let first = of_group.entry(kind.to_string()).or_insert_with(|| Arc::clone(new));
                ensure(first.fingerprint == new.fingerprint, &at, || {
                    let (first, second) = (&first.crd.place, &new.crd.place);
                    format!("{kind} is defined at {first}, and otherwise at {second}")
                })?;
            }
        }
        Ok(available)
    }

    /// What a `crd` step makes of `original`.
    pub(super) fn changed(
        &mut self,
        folder: &Path,
        original: Option<&Arc<Definition>>,
        change: &CrdChange,
        input: &mut Input,
    ) -> Result<Arc<Definition>, Flaw> {
        let cause = "this can change only a CRD that the file names under `crds`";
        let mut changed = Arc::clone(original.ok_or_else(|| Flaw::new("", cause))?);
        let name = changed.crd.name.clone();
        if let Some(file) = &change.file {
            let found = self.under(&folder.join(file), input);
            let found = found.map_err(|error| Flaw::new("/file", error.to_string()))?;
            let found = found.iter().find(|it| it.crd.name == name).cloned();
            changed =
                found.ok_or_else(|| Flaw::new("/file", format!("this has no CRD `{name}`")))?;
        }
        let Some(patch) = &change.patch else { return Ok(changed) };
        let patched = self.patch(&changed, patch).map_err(|flaw| flaw.under("/patch"))?;
        ensure(patched.crd.name == name, "/patch", || "this renames the CRD".into())?;
        Ok(patched)
    }

    fn patch(
        &mut self,
        of: &Definition,
        patch: &[PatchOperation],
    ) -> Result<Arc<Definition>, Flaw> {
        let mut json = of.crd.json.clone();
        for (number, operation) in patch.iter().enumerate() {
            // A few of these could make a CRD of any size.
            let copies = matches!(operation, PatchOperation::Copy(_) | PatchOperation::Move(_));
            ensure(
                !copies && operation.path().count() <= MOST_LEVELS,
                &format!("/{number}"),
                || {
                    format!(
                        "this can `add`, `remove`, `replace` or `test`, {MOST_LEVELS} levels deep"
                    )
                },
            )?;
        }
        json_patch::patch(&mut json, patch).map_err(|error| {
            let cause = format!("this does not fit the CRD at {}: {}", of.crd.place, error.kind);
            Flaw::new(format!("/{}", error.operation), cause)
        })?;

        let (Weight { values, bytes, .. }, all) = (Weight::of(&json), &mut self.patched);
        (all.values, all.bytes) = (all.values + values, all.bytes + bytes);
        let fits = all.values <= MOST_PATCHED_VALUES && all.bytes <= MOST_PATCHED_MEBIBYTES << 20;
        ensure(fits, "", || {
            format!(
                "with this, the patched CRDs are beyond the limit of {MOST_PATCHED_VALUES} values \
                 or {MOST_PATCHED_MEBIBYTES} MiB"
            )
        })?;
        Definition::new(of.crd.place.clone(), json).map_err(|it| Flaw::new("", it.to_string()))
    }

    /// The CRDs in a file or a folder. Other objects there are passed over.
    fn under(&mut self, path: &Path, input: &mut Input) -> Result<Arc<[Arc<Definition>]>> {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if let Some(known) = self.by_path.get(&real) {
            return Ok(Arc::clone(known));
        }
        let mut found = Vec::new();
        for DataFile { path: file, was_named } in input::data_files(&[path.to_owned()])? {
            let text = input::text(&file, LIMIT)?;
            if !was_named && !text.contains("openAPIV3Schema") {
                continue;
            }
            for mut document in input.documents(&file, &text)? {
                let items = document.value.get_mut("items").and_then(Value::as_array_mut);
                let objects = items.map(std::mem::take).unwrap_or_else(|| vec![document.value]);
                for object in objects.into_iter().filter(|it| it["kind"] == *CRDS.kind) {
                    found.push(Definition::new(Place::new(file.clone(), document.line), object)?);
                }
            }
        }
        if found.is_empty() {
            return Err(usage!("there is no CRD in {}", path.display()));
        }
        Ok(Arc::clone(self.by_path.entry(real).or_insert(found.into())))
    }
}

impl Available {
    pub(in crate::scenario) fn all(&self) -> impl Iterator<Item = &Arc<Definition>> {
        self.0.values().flat_map(BTreeMap::values)
    }

    pub(super) fn used_by(&self, scenario: &Scenario) -> Result<Vec<Arc<Definition>>, Flaw> {
        let mut used = BTreeMap::new();
        for (place, _, _, subject) in scenario.requests() {
            let Some(kinds) = self.0.get(subject.group) else { continue };
            if let Some(definition) = kinds.get(subject.kind) {
                used.insert((subject.group, subject.kind), Arc::clone(definition));
                continue;
            }
            // Any other kind of the group may be installed in the cluster.
            let typed = subject.kind.to_lowercase();
            let is_near = |it: &&str| strsim::damerau_levenshtein(&it.to_lowercase(), &typed) < 3;
            if let Some(near) = kinds.keys().map(String::as_str).find(is_near) {
                let hint = did_you_mean(subject.kind, [near]);
                let cause = format!("no CRD under `crds` defines {}; {hint}", subject.kind);
                return Err(Flaw::new(format!("/steps/{place}"), cause));
            }
        }
        Ok(used.into_values().collect())
    }
}

impl Definition {
    fn new(place: Place, json: Value) -> Result<Arc<Self>> {
        let crd = SampleCrd::new(SampleObject::new(place, json)?)?;
        let fingerprint = hex::encode(&Sha256::digest(crd.json["spec"].to_string())[..6]);
        Ok(Arc::new(Self { crd, fingerprint }))
    }
}
