//! From the files and folders that `--sample` names to the objects in them.

use std::path::PathBuf;
use std::{fmt, mem};

use anyhow::Result;
use serde_json::Value;

use crate::system::input;
use crate::system::input::yaml::{SizeBudget, Weight};
use crate::system::input::{Limit, yaml};
use crate::system::usage::usage;

const LIMIT: Limit = Limit { of: "the samples of a run", mebibytes: 16 };
const MOST_OBJECTS: usize = 1000;
/// The most that an API server takes in one request.
const MOST_MEBIBYTES_EACH: usize = 3;
/// A reply may have 50,000 values. With its managedFields, it has up to five for each one sent.
const MOST_VALUES_EACH: usize = 10_000;
/// Of all but CRDs together. Each is looked for in the evidence, to be withheld.
const MOST_VALUES: usize = 150_000;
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

/// Every object under `paths`, in order. A file that is named twice is read once.
pub fn objects(paths: &[PathBuf]) -> Result<Vec<(Place, Value)>> {
    let (mut objects, mut size, mut budget) = (Vec::new(), 0, SizeBudget::default());
    for input::DataFile { path: file, .. } in input::data_files(paths)? {
        let text = input::text(&file, LIMIT)?;
        for yaml::Document { line, value } in yaml::documents_within(&file, &text, &mut budget)? {
            unpack(Place::new(file.clone(), line), value, &mut objects)?;
        }
        size += text.len() as u64;
        if size > LIMIT.bytes() || objects.len() > MOST_OBJECTS {
            return Err(usage!(
                "with {}, the samples are beyond the limit of {} MiB and {MOST_OBJECTS} objects",
                file.display(),
                LIMIT.mebibytes,
            ));
        }
    }
    let mut values = 0;
    for (place, object) in objects.iter().filter(|(_, object)| !is_a_crd(object)) {
        values += Weight::of(object).values;
        if values > MOST_VALUES {
            let limit = format!("the limit of {MOST_VALUES} values");
            return Err(place.fault(format!("with this, the samples are beyond {limit}")));
        }
    }
    if objects.is_empty() && !paths.is_empty() {
        return Err(usage!("--sample: there is no object in {}", paths[0].display()));
    }
    Ok(objects)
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
    let most_values = if is_a_crd(&object) { MOST_VALUES_OF_CRD } else { MOST_VALUES_EACH };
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

fn is_a_crd(object: &Value) -> bool {
    object["kind"] == "CustomResourceDefinition"
}
