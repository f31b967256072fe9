//! Replaces the values that are new on every run, so that two runs can be compared.
//!
//! Baselines and `reference.json` store the output, so a change here makes those files stale.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv6Addr;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::model::pattern::Relation;
use crate::model::{Action, CheckResult, DOMAIN, Expectation, Scope, Step, Subject};

/// What stands in for a value. It is written in angle brackets, as in `<uid>`.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase", prefix = "<", suffix = ">")]
enum Placeholder {
    Address,
    Certificate,
    Hash,
    Id,
    Ip,
    Lease,
    Node,
    Port,
    Random,
    Run,
    Time,
    Token,
    Uid,
    #[strum(serialize = "until now")]
    UntilNow,
    Version,
}

impl Placeholder {
    /// For the fields and query parameters whose values can be recognised only by their name.
    fn for_field(name: &str) -> Option<Self> {
        match name {
            "caBundle" => Some(Self::Certificate),
            "continue" => Some(Self::Token),
            "createRevision" | "modRevision" | "resourceVersion" => Some(Self::Version),
            "healthCheckNodePort" | "nodePort" => Some(Self::Port),
            "lease" => Some(Self::Lease),
            "storageVersionHash" => Some(Self::Hash),
            _ => None,
        }
    }
}

/// Values that can be recognised anywhere by their shape. The groups `keep` and `end` stay.
static SHAPES: LazyLock<[(Regex, Placeholder); 13]> = LazyLock::new(|| {
    use Placeholder::{Address, Certificate, Hash, Id, Ip, Random, Time, Uid, Version};
    let shapes = [
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", Uid),
        (r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(Z|[+-][0-9:]{5})", Time),
        (r"[IWEF][0-9]{4} [0-9:.]{15} +[0-9]+", Time),
        (r"([0-9]{1,3}(\.[0-9]{1,3}){3}|\[[0-9a-f]*:[0-9a-f:]+\]|localhost):[0-9]+", Address),
        (r"(?<keep><address>/)[a-z0-9]{12}", Random),
        (r"[0-9]{1,3}(\.[0-9]{1,3}){3}", Ip),
        (r"LS0tLS1CRUdJTi[A-Za-z0-9+/=]+", Certificate),
        // A run of digits within a hash would pass for an id.
        (r"[0-9A-F]{64,}", Hash),
        (r"[0-9a-f]{16,}", Id),
        (r"(?<keep>kube-api-access-)[a-z0-9]{5}", Random),
        (r"(?<keep>resource version: [0-9]+ \()[0-9]+(?<end>\))", Version),
        (r"(?<keep>resource version: )[0-9]+(?<end> \(<version>\))", Version),
        (r#"(?<keep>(?i-u:version|revision|--rev|current|compact)[:= ("]+)[0-9]{2,}"#, Version),
    ];
    shapes.map(|(shape, placeholder)| (regex(shape), placeholder))
});
static NAME: LazyLock<Regex> = LazyLock::new(|| regex("[a-z0-9]([a-z0-9-]*[a-z0-9])?"));
static GROUP: LazyLock<Regex> = LazyLock::new(|| regex(r"[a-z0-9]{6}-[0-9a-f]{4,}\.kubesem\.test"));

fn regex(literal: &str) -> Regex {
    Regex::new(literal).expect("it is a literal")
}

/// Knows which values were particular to one run of one check.
#[derive(Default)]
pub struct Normaliser<'a> {
    scope: Option<&'a Scope>,
    /// The names that the server generated, each with its replacement.
    generated: BTreeMap<String, String>,
    /// The resourceVersions in the evidence.
    versions: BTreeSet<String>,
    /// The IP addresses that the server may have chosen.
    addresses: BTreeSet<String>,
}

impl<'a> Normaliser<'a> {
    /// `evidence` is the check's own, unpacked.
    pub fn new(check: &'a CheckResult, evidence: &[Step]) -> Self {
        let mut normaliser = Self { scope: check.scope.as_ref(), ..Self::default() };
        for step in evidence {
            match &step.action {
                Action::Http { response: Some(response), .. } => normaliser.learn(&response.body),
                Action::WatchEvent { event, .. } => normaliser.learn(event),
                _ => {}
            }
        }
        normaliser
    }

    /// Replaces only the check's namespaces, prefix and API groups, which needs no evidence.
    pub fn scope_names(scope: Option<&Scope>, text: &str) -> String {
        let Some(scope) = scope else { return text.to_owned() };
        let text = GROUP.replace_all(text, DOMAIN).into_owned();
        let names = [&scope.namespace, &scope.prefix].into_iter().filter(|name| !name.is_empty());
        names.fold(text, |text, name| text.replace(name, "kubesem"))
    }

    /// Replaces only the times in `managedFields`, which change if a second ends between two writes.
    pub fn write_times(object: &Value) -> Value {
        let mut object = object.clone();
        let entries = object.pointer_mut("/metadata/managedFields").and_then(Value::as_array_mut);
        for time in entries.into_iter().flatten().filter_map(|entry| entry.get_mut("time")) {
            *time = Placeholder::Time.to_string().into();
        }
        object
    }

    /// The paths at which two objects differ, other than those same times.
    pub fn differing_paths(&self, a: &Value, b: &Value) -> String {
        let patch = json_patch::diff(a, b);
        let mut paths: Vec<_> = patch.iter().map(|operation| operation.path().as_str()).collect();
        paths.retain(|path| !(path.contains("/managedFields/") && path.ends_with("/time")));
        paths.sort_unstable();
        self.text(&paths.join(", "))
    }

    pub fn text(&self, text: &str) -> String {
        self.text_but(text, |_, _| false)
    }

    /// A warning quotes what was sent, so it keeps each IP address that the server did not choose.
    pub fn warnings(&self, warnings: &Value) -> Value {
        let was_sent = |it, found: &str| it == Placeholder::Ip && !self.addresses.contains(found);
        match warnings {
            Value::Array(items) => items.iter().map(|it| self.warnings(it)).collect(),
            Value::String(text) => self.text_but(text, was_sent).into(),
            other => self.value("", other),
        }
    }

    fn text_but(&self, text: &str, is_spared: impl Fn(Placeholder, &str) -> bool) -> String {
        let mut text = NAME.replace_all(text, |name: &Captures| self.name(&name[0])).into_owned();
        if let Some(scope) = self.scope.filter(|scope| !scope.run.is_empty()) {
            let run = Placeholder::Run.to_string();
            text = Self::scope_names(self.scope, &text).replace(&scope.run, &run);
        }
        SHAPES.iter().fold(text, |text, (shape, placeholder)| {
            let replace = |found: &Captures| {
                let [keep, end] =
                    ["keep", "end"].map(|it| found.name(it).map_or("", |it| it.as_str()));
                if is_spared(*placeholder, &found[0]) {
                    return found[0].to_owned();
                }
                format!("{keep}{placeholder}{end}")
            };
            shape.replace_all(&text, replace).into_owned()
        })
    }

    /// `name` is that of the field, query parameter or expectation's subject that has the value.
    pub fn value(&self, name: &str, value: &Value) -> Value {
        match value {
            Value::Array(items) => {
                let mut items: Vec<_> = items.iter().map(|item| self.value(name, item)).collect();
                // Causes come in any order, and managers are sorted by the time of their writes.
                if name.ends_with("causes") || name.ends_with("managedFields") {
                    items.sort_by_key(Value::to_string);
                }
                Value::Array(items)
            }
            Value::Object(fields) => {
                // The value of a JSON patch operation is named by the path beside it.
                let path = value["path"].as_str();
                let field = |(key, value): (&String, &Value)| {
                    let name = path.filter(|_| key == "value").unwrap_or(key);
                    (self.text(key), self.value(name, value))
                };
                fields.iter().map(field).collect()
            }
            _ if let Some(placeholder) = self.placeholder(name, value) => {
                placeholder.to_string().into()
            }
            Value::String(text) => self.text(text).into(),
            _ => value.clone(),
        }
    }

    pub fn expected(&self, expectation: &Expectation) -> Value {
        let mut expected = self.value(expectation.subject.as_str(), &expectation.expected);
        if let (Relation::AnyOrder, Value::Array(items)) = (expectation.relation, &mut expected) {
            items.sort_by_key(Value::to_string);
        }
        // Its upper bound is read from the server's clock.
        if let (Subject::TimeUntilDue, Some(latest)) = (&expectation.subject, expected.get_mut(1)) {
            *latest = Placeholder::UntilNow.to_string().into();
        }
        expected
    }

    fn placeholder(&self, name: &str, scalar: &Value) -> Option<Placeholder> {
        use Placeholder::{Ip, Version};
        let text = scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned);
        let field = name.rsplit(['/', ' ']).next().unwrap_or(name);
        // A value that a check derived has a phrase for a name, so only the evidence can tell.
        let is_derived = name.contains(' ') && !name.contains('/') && scalar.is_string();
        let seen = (is_derived && self.versions.contains(&text)).then_some(Version);
        match text.as_str() {
            // These mean that a field is unset, or that a check chose an extreme.
            "" | "0" | "1" | "null" | "true" | "false" => None,
            _ if text.parse::<Ipv6Addr>().is_ok() => Some(Ip),
            _ => Placeholder::for_field(field)
                .or(seen)
                .filter(|it| *it != Version || text.parse::<u64>().is_ok()),
        }
    }

    fn name(&self, name: &str) -> String {
        let name = self.generated.get(name).map_or(name, String::as_str);
        let segments = name.split('-').map(|it| self.generated.get(it).map_or(it, String::as_str));
        segments.collect::<Vec<_>>().join("-")
    }

    fn learn(&mut self, value: &Value) {
        use Placeholder::{Hash, Node, Random};
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.learn(item)),
            Value::Object(fields) => {
                let text = |key: &str| value[key].as_str();
                self.versions.extend(text("resourceVersion").map(String::from));
                let addresses = ["clusterIP", "hostIP", "podIP"].into_iter().filter_map(text);
                self.addresses.extend(addresses.map(String::from));
                if let (Some(name), Some(prefix)) = (text("name"), text("generateName")) {
                    self.generated.insert(name.to_owned(), format!("{prefix}{Random}"));
                }
                for (key, placeholder) in [("pod-template-hash", Hash), ("nodeName", Node)] {
                    // A short one was chosen by the check, and may be an ordinary word.
                    if let Some(name) = text(key).filter(|name| name.len() > 6) {
                        self.generated.insert(name.to_owned(), placeholder.to_string());
                    }
                }
                fields.values().for_each(|field| self.learn(field));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests;
