//! What a repository keeps beside its manifests: the files of Helm and kustomize, and other data.
//!
//! Whatever may be a broken manifest is none of these, so that it is refused with its cause.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::path::{annotation, select};
use crate::system::input::{self, Limit, yaml};
use crate::system::words::{counted, first_few};

const KUSTOMIZATION: Limit = Limit { of: "a kustomization", mebibytes: 1 };

/// Where a kustomization names the files that it does not send to a server as they are.
const INGREDIENTS: [&str; 11] = [
    "/patches",
    "/patches/*/path",
    "/patchesStrategicMerge",
    "/patchesJson6902/*/path",
    "/replacements/*/path",
    "/configurations",
    "/transformers",
    "/generators",
    "/openapi/path",
    "/configMapGenerator/*/files",
    "/secretGenerator/*/files",
];

/// Why a file in a folder is not tested.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Aside {
    #[strum(to_string = "no manifest")]
    OtherData,
    #[strum(to_string = "input for kustomize")]
    ForKustomize,
    #[strum(to_string = "a Helm template")]
    Template,
}

/// The files that were passed over.
#[derive(Default)]
pub struct PassedOver(BTreeMap<Aside, Vec<PathBuf>>);

impl PassedOver {
    pub fn add(&mut self, why: Aside, file: PathBuf) {
        self.0.entry(why).or_default().push(file);
    }

    pub fn notice(&self) -> Option<String> {
        let sort = |(why, files): (&Aside, &Vec<PathBuf>)| {
            format!("as {why}, {}", first_few(files.iter().map(|it| it.display()), ", "))
        };
        let (count, sorts) = (self.0.values().map(Vec::len).sum(), self.0.iter().map(sort));
        let needs_rendering = self.0.keys().any(|why| *why != Aside::OtherData);
        let advice = if needs_rendering { " To test those, give the rendered output." } else { "" };
        (count > 0).then(|| {
            let sorts = Vec::from_iter(sorts).join("; ");
            format!("Passed over {}: {sorts}.{advice}", counted(count, "file"))
        })
    }
}

/// What the folders around a file say of it. Each kustomization is read once.
#[derive(Default)]
pub struct Folders(HashMap<PathBuf, Option<Kustomization>>);

impl Folders {
    /// This comes before parsing, since a template is no YAML.
    pub fn set_aside(&mut self, file: &Path, text: &str) -> Option<Aside> {
        let file = &real(file);
        let is_chart = |folder: &Path| folder.join("Chart.yaml").is_file();
        let is_for_templates =
            |folder: &Path| folder.ends_with("templates") && folder.parent().is_some_and(is_chart);
        if text.contains("{{") && file.ancestors().any(is_for_templates) {
            return Some(Aside::Template);
        }
        // These may have an `apiVersion` or a `kind` of their own.
        let name = file.file_stem()?.to_string_lossy();
        if (name == "Chart" || name.contains("values")) && file.parent().is_some_and(is_chart) {
            return Some(Aside::OtherData);
        }
        self.is_for_kustomize(file).then_some(Aside::ForKustomize)
    }

    fn is_for_kustomize(&mut self, file: &Path) -> bool {
        let mut is_aside = false;
        for folder in file.ancestors().skip(1) {
            let known = self.0.entry(folder.to_owned());
            let Some(it) = known.or_insert_with(|| Kustomization::read(folder)) else { continue };
            if it.resources.contains(file) {
                return false;
            }
            // Kubebuilder ships patches whose lines in the kustomization are commented out.
            is_aside |= it.ingredients.contains(file)
                || file.strip_prefix(folder).is_ok_and(is_named_like_a_patch);
        }
        is_aside
    }
}

struct Kustomization {
    resources: HashSet<PathBuf>,
    ingredients: HashSet<PathBuf>,
}

impl Kustomization {
    /// One that cannot be read sets nothing aside.
    fn read(folder: &Path) -> Option<Self> {
        let names = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
        let file = names.map(|name| folder.join(name)).into_iter().find(|it| it.is_file())?;
        let json = yaml::first_document(&file, &input::text(&file, KUSTOMIZATION).ok()?).ok()??;
        let files_at = |paths: &[&str]| {
            let named = Value::from_iter(paths.iter().filter_map(|path| select(&json, path)));
            // A generator's file may follow a key, as in `config.yaml=local.yaml`.
            let names = texts(&named).into_iter().filter_map(|it| it.rsplit('=').next());
            names.map(|name| real(&folder.join(name))).collect()
        };
        Some(Self { resources: files_at(&["/resources"]), ingredients: files_at(&INGREDIENTS) })
    }
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

/// `patches/webhook_in_things.yaml`, or `manager_webhook_patch.yaml`.
fn is_named_like_a_patch(file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    file.starts_with("patches") || stem.ends_with("_patch") || stem.ends_with("-patch")
}

/// Why a file with these documents is not tested, if none of them is meant for a server.
pub fn set_aside_by_content(documents: &[yaml::Document]) -> Option<Aside> {
    let mut values = documents.iter().map(|document| &document.value);
    if documents.is_empty() {
        None
    } else if values.clone().all(is_local_to_kustomize) {
        Some(Aside::ForKustomize)
    } else {
        (!values.any(may_be_a_manifest)).then_some(Aside::OtherData)
    }
}

fn is_local_to_kustomize(value: &Value) -> bool {
    let api_version = value["apiVersion"].as_str().unwrap_or_default();
    let is_local = value.pointer(&annotation("config.kubernetes.io/local-config"));
    api_version.starts_with("kustomize.config.k8s.io/") || is_local.is_some_and(|it| it == "true")
}

/// Any one of these keys will do, in any case, since the others may be what is misspelt.
fn may_be_a_manifest(value: &Value) -> bool {
    const KEYS: [&str; 4] = ["apiversion", "kind", "metadata", "spec"];
    match value {
        Value::Object(fields) => fields.keys().any(|key| KEYS.contains(&&*key.to_lowercase())),
        Value::Array(items) => items.iter().any(may_be_a_manifest),
        // Without a space after its colons, a manifest is one string.
        other => other.as_str().is_some_and(|text| text.contains("apiVersion")),
    }
}

/// Without links and `..`, so that two names for one file are equal.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
