//! From the files and folders that `--sample` names to the objects in them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fmt, mem, slice};

use anyhow::Result;
use serde_json::Value;

use super::folders::{Folders, PassedOver, real, set_aside_by_content};
use super::{Fate, SampleCrd, SampleObject};
use crate::system::input;
use crate::system::input::yaml::{SizeBudget, Weight};
use crate::system::input::{Limit, yaml};
use crate::system::usage::usage;

const LIMIT: Limit = Limit { of: "the samples of a run", mebibytes: 64 };
const MOST_OBJECTS: usize = 20_000;
const MOST_VALUES: usize = 1_000_000;
/// The most that an API server takes in one request.
const MOST_MEBIBYTES_EACH: usize = 3;
/// A reply may have 50,000 values. With its managedFields, it has up to five for each one sent.
const MOST_VALUES_EACH: usize = 10_000;
/// Different ones, in all but CRDs. Each is looked for in the evidence, to be withheld.
const MOST_SCALARS: usize = 200_000;
/// The managedFields of a CRD do not go into its schemas.
const MOST_VALUES_OF_CRD: usize = 90_000;

/// Where an object was written.
#[derive(Clone)]
pub struct Place {
    file: PathBuf,
    line: usize,
    /// Its number in the list that starts at `line`.
    item: Option<usize>,
}

impl Place {
    pub fn new(file: PathBuf, line: usize) -> Self {
        Self { file, line, item: None }
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn fault(&self, cause: impl fmt::Display) -> anyhow::Error {
        usage!("{self}: {cause}")
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)?;
        self.item.map_or(Ok(()), |item| write!(f, ", item {item}"))
    }
}

/// Every object under the paths, in order, and the files that were passed over. A file that is
/// named twice is read once.
pub fn objects(plain: &[PathBuf], refused: &[PathBuf]) -> Result<(Vec<SampleObject>, PassedOver)> {
    let (mut objects, mut passed_over) = (Vec::new(), PassedOver::default());
    let (mut size, mut budget) = (0, SizeBudget::new(MOST_VALUES, LIMIT.mebibytes as usize));
    let (roles, mut folders) = (roles(plain, refused)?, Folders::default());
    let mut fates_met = HashSet::new();
    for input::DataFile { path: file, .. } in input::data_files(&[plain, refused].concat())? {
        let Some(&Role { fate, was_named }) = roles.get(&real(&file)) else { continue };
        let text = input::text(&file, LIMIT)?;
        size += text.len() as u64;
        let mut aside = if was_named { None } else { folders.set_aside(&file, &text) };
        let mut found = Vec::new();
        if aside.is_none() {
            let documents = yaml::documents_within(&file, &text, &mut budget)?;
            aside = set_aside_by_content(&documents).filter(|_| !was_named);
            for yaml::Document { line, value } in documents.into_iter().filter(|_| aside.is_none())
            {
                unpack(Place::new(file.clone(), line), value, &mut found)?;
            }
        }
        if size > LIMIT.bytes() || objects.len() + found.len() > MOST_OBJECTS {
            return Err(usage!(
                "with {}, the samples are beyond the limit of {} MiB and {MOST_OBJECTS} objects",
                file.display(),
                LIMIT.mebibytes,
            ));
        }
        for (place, json) in found {
            fates_met.insert(fate);
            objects.push(SampleObject::expecting(fate, place, json)?);
        }
        aside.into_iter().for_each(|why| passed_over.add(why, file.clone()));
    }

    let flags = [("--sample", Fate::Accepted, plain), ("--refused-sample", Fate::Refused, refused)];
    for (flag, fate, paths) in flags {
        if let Some(path) = paths.first().filter(|_| !fates_met.contains(&fate)) {
            let notice = passed_over.notice().map(|it| format!(". {it}")).unwrap_or_default();
            return Err(usage!("{flag}: there is no object in {}{notice}", path.display()));
        }
    }
    ensure_few_scalars(&objects)?;
    Ok((objects, passed_over))
}

/// How the command line reaches a file.
#[derive(Clone, Copy)]
struct Role {
    /// That of its objects, unless they are marked with another.
    fate: Fate,
    was_named: bool,
}

/// By the real path of each file. Of the paths that reach one, the deepest decides.
fn roles(plain: &[PathBuf], refused: &[PathBuf]) -> Result<HashMap<PathBuf, Role>> {
    let real_plain: HashSet<_> = plain.iter().map(|path| real(path)).collect();
    if let Some(both) = refused.iter().find(|path| real_plain.contains(&real(path))) {
        return Err(usage!("{} is in both --sample and --refused-sample", both.display()));
    }
    let refused = refused.iter().map(|path| (path, Fate::Refused));
    let mut paths = Vec::from_iter(plain.iter().map(|path| (path, Fate::Accepted)).chain(refused));
    paths.sort_by_cached_key(|(path, _)| real(path).components().count());
    let mut roles = HashMap::new();
    for (path, fate) in paths {
        for input::DataFile { path, was_named } in input::data_files(slice::from_ref(path))? {
            roles.insert(real(&path), Role { fate, was_named });
        }
    }
    Ok(roles)
}

fn ensure_few_scalars(objects: &[SampleObject]) -> Result<()> {
    let mut scalars = HashSet::new();
    for object in objects.iter().filter(|it| !SampleCrd::is_one(it)) {
        let mut values = vec![&object.json];
        while let Some(value) = values.pop() {
            match value {
                Value::Object(fields) => values.extend(fields.values()),
                Value::Array(items) => values.extend(items),
                scalar => _ = scalars.insert((&object.kind, scalar)),
            }
        }
        if scalars.len() > MOST_SCALARS {
            let limit = format!("the limit of {MOST_SCALARS} different strings and numbers");
            return Err(object.place.fault(format!("with this, the samples are beyond {limit}")));
        }
    }
    Ok(())
}

/// Adds an object, or the items of a list. To kubectl, that is anything with `items`.
fn unpack(place: Place, mut value: Value, objects: &mut Vec<(Place, Value)>) -> Result<()> {
    let items =
        match &mut value {
            Value::Array(items) => mem::take(items),
            Value::Object(list) if list.contains_key("kind") && list.contains_key("items") => {
                match list["items"].take() {
                    Value::Null => Vec::new(),
                    Value::Array(items) if items.iter().all(Value::is_object) => items,
                    _ => return Err(place.fault(
                        "kubectl takes whatever has `items` for a list, so they must be objects",
                    )),
                }
            }
            _ => return add(place, value, objects),
        };
    for (item, number) in items.into_iter().zip(1..) {
        let place = Place { item: Some(number), ..place.clone() };
        if objects.len() > MOST_OBJECTS {
            break;
        } else if value.is_array() {
            unpack(place, item, objects)?;
        } else if item["items"].is_array() {
            return Err(place.fault("this has `items`, and kubectl takes no list inside a list"));
        } else {
            add(place, typed_by(&value, item), objects)?;
        }
    }
    Ok(())
}

/// The items of a PodList, unlike those of a List, do not say what they are.
fn typed_by(list: &Value, mut item: Value) -> Value {
    let lacks = |field| item[field].as_str().is_none_or(str::is_empty);
    // What is longer is no name, and would be copied for every item.
    let of_list = |field| list[field].as_str().filter(|name| name.len() < 512);
    if let Some(kind) = of_list("kind").filter(|_| lacks("kind") && lacks("apiVersion")) {
        item["kind"] = kind.strip_suffix("List").unwrap_or(kind).into();
        item["apiVersion"] = of_list("apiVersion").into();
    }
    item
}

/// Adds an object, if it can be sent and read back.
fn add(place: Place, object: Value, objects: &mut Vec<(Place, Value)>) -> Result<()> {
    let is_a_crd = object["kind"] == "CustomResourceDefinition";
    let most_values = if is_a_crd { MOST_VALUES_OF_CRD } else { MOST_VALUES_EACH };
    let why = if Weight::of(&object).values > most_values {
        format!("is beyond the limit of {most_values} values for one sample")
    } else if object.to_string().len() > MOST_MEBIBYTES_EACH << 20 {
        format!("is larger than {MOST_MEBIBYTES_EACH} MiB as JSON, which no API server takes")
    } else {
        objects.push((place, object));
        return Ok(());
    };
    Err(place.fault(match (object["kind"].as_str(), object["metadata"]["name"].as_str()) {
        (Some(kind), Some(name)) => format!("{kind:.63} `{name:.253}` {why}"),
        _ => format!("this {why}"),
    }))
}
