//! Which values are private: all that a user's manifest holds, and what a server adds in the places
//! where secrets are kept.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Map, Value};

use crate::harness::sample::SampleKind;
use crate::model::DOMAIN;
use crate::system::input::yaml;
use crate::system::secrets::{SHORTEST, Secrets};

/// Of `metadata`, these say which object it is, and nothing of what it holds.
const IDENTITY: [&str; 8] = [
    "creationTimestamp",
    "generateName",
    "managedFields",
    "name",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "uid",
];

/// The rest of a CRD is its schema, without which no refusal could be understood.
const FREE_TEXT_IN_A_CRD: [&str; 7] =
    ["annotations", "clientConfig", "default", "description", "example", "externalDocs", "labels"];

/// Values that no report may show.
#[derive(Default)]
pub struct Private {
    /// Those that can be told from other text.
    pub in_text: Secrets,
    /// Malformed keys such as `password:sesame`, where a YAML typo has joined a value to its key.
    pub odd_keys: Secrets,
    /// All of them, by the key that they stand under.
    in_fields: BTreeMap<String, BTreeSet<String>>,
}

impl Private {
    pub fn written_in(kind: &SampleKind) -> Self {
        let (mut found, mut words) = (Found::new(), BTreeSet::new());
        for object in &kind.objects {
            gather(&object.json, &mut found, |field| {
                words.insert(field.key);
                match field.parent_key {
                    "" => field.is_content() && field.key != "type",
                    "metadata" => !IDENTITY.contains(&field.key),
                    _ => false,
                }
            });
        }
        // A warning about an address makes no sense without it.
        found.retain(|(_, value)| !is_an_address(value));
        kind.objects.iter().for_each(|it| gather(&it.json, &mut found, Field::is_for_secrets));
        for crd in &kind.crds {
            gather(&crd.json, &mut found, |field| {
                FREE_TEXT_IN_A_CRD.contains(&field.key) && field.parent_key != "properties"
            });
        }
        let is_odd =
            |key: &&str| !key.chars().all(|it| it.is_alphanumeric() || "-_./".contains(it));
        let odd_keys = words.iter().copied().filter(is_odd).collect();
        words.extend(
            kind.objects.iter().flat_map(|it| it.name.split(['-', '.']).chain([&*it.name])),
        );
        Self { odd_keys, ..Self::new(found, &words) }
    }

    pub fn in_secrets(secrets: &[Value]) -> Self {
        let mut found = Found::new();
        let is_data = |field: &Field| matches!(field.key, "data" | "stringData");
        secrets.iter().for_each(|secret| gather(secret, &mut found, is_data));
        Self::new(found, &BTreeSet::new())
    }

    /// The values that the server put in fields where secrets are kept, except those that the check
    /// sent itself.
    pub fn added<'a>(
        answers: impl Iterator<Item = &'a Value>,
        ours: &SentValues,
        sample: Option<&SampleKind>,
    ) -> Self {
        let is_of_a_sample = |field: &Field| {
            let kind = field.object.get("kind");
            sample.is_some_and(|sample| kind.is_none_or(|kind| *kind == sample.kind))
                && field.object.get("metadata").is_some_and(|it| it["uid"].is_string())
                && field.is_content()
        };
        let mut found = Found::new();
        let mut uids = BTreeSet::new();
        for answer in answers {
            gather(answer, &mut found, |field| field.is_for_secrets() || is_of_a_sample(field));
            uids.extend(answer["metadata"]["uid"].as_str());
        }
        found.retain(|(_, value)| !uids.contains(value.as_str()) && !ours.holds(value));
        Self::new(found, &BTreeSet::new())
    }

    /// `words` are in the report anyway, as the names of objects and fields.
    fn new(found: Found, words: &BTreeSet<&str>) -> Self {
        let (mut texts, mut in_fields) = (Vec::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for (key, value) in found {
            texts.extend(decoded(&value));
            if value.len() >= SHORTEST && !words.contains(&*value) {
                texts.push(value.clone());
            } else {
                // This is how a refusal quotes it.
                texts.push(format!("\"{value}\""));
            }
            let spellings = [BASE64_STANDARD.encode(&value), value];
            in_fields.entry(key.to_owned()).or_default().extend(spellings);
        }
        Self { in_text: texts.iter().map(String::as_str).collect(), in_fields, ..Self::default() }
    }

    pub fn has_field(&self, key: &str, value: &Value) -> bool {
        self.in_fields.get(key).is_some_and(|values| match value {
            Value::String(text) => values.contains(text),
            other => values.contains(&other.to_string()),
        })
    }
}

/// All that a check has sent, as one text.
pub struct SentValues(String);

impl SentValues {
    pub fn new<'a>(
        sent: impl Iterator<Item = &'a Value>,
        words: impl Iterator<Item = &'a str>,
    ) -> Self {
        let (sent, mut found) = (Vec::from_iter(sent), Found::new());
        // A body that is about its very bytes is sent as text.
        let texts = sent.iter().filter_map(|body| body.as_str());
        let read: Vec<_> =
            texts.flat_map(|it| yaml::documents("".as_ref(), it)).flatten().collect();
        for value in sent.into_iter().chain(read.iter().map(|document| &document.value)) {
            visit(value, "", true, &mut found, &mut |_| true);
        }
        // A webhook's patch is in base64, and so is what the server makes of `stringData`.
        let texts = found.into_iter().flat_map(|(_, text)| [decoded(&text), Some(text)]).flatten();
        Self(texts.chain(words.map(String::from)).collect::<Vec<_>>().join("\n"))
    }

    fn holds(&self, value: &str) -> bool {
        self.0.contains(value) || decoded(value).is_some_and(|text| self.0.contains(&text))
    }
}

/// An IP address, or a range of them.
fn is_an_address(text: &str) -> bool {
    let (address, length) = text.split_once('/').unwrap_or((text, "0"));
    address.parse::<IpAddr>().is_ok() && length.parse::<u8>().is_ok()
}

fn decoded(base64: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(base64).ok()?).ok()
}

/// Values, each with the key that it stands under.
type Found<'a> = BTreeSet<(&'a str, String)>;

struct Field<'a> {
    object: &'a Map<String, Value>,
    /// The key that `object` stands under.
    parent_key: &'a str,
    key: &'a str,
}

impl Field<'_> {
    fn is_content(&self) -> bool {
        !matches!(self.key, "apiVersion" | "kind" | "metadata")
    }

    fn is_for_secrets(&self) -> bool {
        let ends_with = |end: &&str| {
            let start = self.key.len().saturating_sub(end.len());
            self.key.get(start..).is_some_and(|it| it.eq_ignore_ascii_case(end))
        };
        match (self.parent_key, self.key) {
            // In a schema, these describe a field.
            ("properties", _) => false,
            (_, "data" | "stringData" | "binaryData" | "args" | "command") | ("env", "value") => {
                true
            }
            ("annotations", key) => {
                let domain = key.split_once('/').map_or("", |(domain, _)| domain);
                !["kubernetes.io", "k8s.io", DOMAIN].iter().any(|known| domain.ends_with(known))
            }
            _ => ["password", "token", "secret", "apiKey", "privateKey"].iter().any(ends_with),
        }
    }
}

/// Adds every value that is, at any depth, inside a field that `is_private`.
fn gather<'a>(
    value: &'a Value,
    found: &mut Found<'a>,
    mut is_private: impl FnMut(&Field<'a>) -> bool,
) {
    visit(value, "", false, found, &mut is_private);
}

fn visit<'a>(
    value: &'a Value,
    parent_key: &'a str,
    is_inside: bool,
    found: &mut Found<'a>,
    is_private: &mut dyn FnMut(&Field<'a>) -> bool,
) {
    match value {
        Value::Object(object) => {
            for (key, value) in object {
                let field = Field { object, parent_key, key };
                let is_inside = is_private(&field) || is_inside;
                // A small number is a port or a count, unless it is where only secrets are.
                let is_a_pin =
                    || matches!(parent_key, "data" | "stringData") || field.is_for_secrets();
                if is_inside && value.is_number() && is_a_pin() {
                    found.insert((key, value.to_string()));
                }
                visit(value, key, is_inside, found, is_private);
            }
        }
        Value::Array(items) => {
            items.iter().for_each(|item| visit(item, parent_key, is_inside, found, is_private));
        }
        Value::String(text) if is_inside && !text.is_empty() => {
            found.insert((parent_key, text.clone()));
        }
        Value::Number(number) if is_inside && number.to_string().len() >= SHORTEST => {
            found.insert((parent_key, number.to_string()));
        }
        _ => {}
    }
}
