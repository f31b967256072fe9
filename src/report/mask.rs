//! Placeholders for the values that are new on every run.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::model::{Action, Scope, Step};

const VERSION: &str = "<version>";

/// Fields and query parameters whose values nothing but their name gives away.
const VOLATILE_FIELDS: &[(&str, &str)] = &[
    ("caBundle", "<certificate>"),
    ("continue", "<token>"),
    ("createRevision", VERSION),
    ("healthCheckNodePort", "<port>"),
    ("lease", "<lease>"),
    ("modRevision", VERSION),
    ("nodePort", "<port>"),
    ("resourceVersion", VERSION),
    ("storageVersionHash", "<hash>"),
];

/// Values that their shape gives away, wherever they are.
static VOLATILE_SHAPES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let shapes = [
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<uid>"),
        (r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(Z|[+-][0-9:]{5})", "<time>"),
        (r"[IWEF][0-9]{4} [0-9:.]{15} +[0-9]+", "<time>"),
        (r"([0-9]{1,3}(\.[0-9]{1,3}){3}|\[[0-9a-f]*:[0-9a-f:]+\]|localhost):[0-9]+", "<address>"),
        (r"(<address>/)[a-z0-9]{12}", "$1<random>"),
        (r"[0-9]{1,3}(\.[0-9]{1,3}){3}", "<ip>"),
        (r"LS0tLS1CRUdJTi[A-Za-z0-9+/=]+", "<certificate>"),
        (r"[0-9a-f]{16,}", "<id>"),
        (r"[0-9A-F]{64,}", "<hash>"),
        (r"(kube-api-access-)[a-z0-9]{5}", "$1<random>"),
        (r"(resource version: )[0-9]+ \([0-9]+\)", "$1<version> (<version>)"),
        (r#"((?i-u:version|revision|--rev|current|compact)[:= ("]+)[0-9]{2,}"#, "$1<version>"),
    ];
    let compile = |(shape, mask)| (Regex::new(shape).expect("shapes are literals"), mask);
    shapes.into_iter().map(compile).collect()
});

static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[a-z0-9]([a-z0-9-]*[a-z0-9])?").expect("the shape is a literal"));

/// Hides what was particular to one run of one check.
pub struct Mask<'a> {
    scope: Option<&'a Scope>,
    /// The names that the server made up, each with what to call it instead.
    generated: BTreeMap<String, String>,
}

impl<'a> Mask<'a> {
    pub fn new(scope: Option<&'a Scope>, evidence: &[Step]) -> Self {
        let mut mask = Self { scope, generated: BTreeMap::new() };
        for step in evidence {
            match &step.action {
                Action::Http { response: Some(response), .. } => mask.learn(&response.body),
                Action::WatchEvent { event, .. } => mask.learn(event),
                _ => {}
            }
        }
        mask
    }

    pub fn text(&self, text: &str) -> String {
        let text = NAME.replace_all(text, |name: &Captures| self.name(&name[0])).into_owned();
        let text = match self.scope {
            Some(scope) if !scope.run.is_empty() => {
                scope.anonymize(&text).replace(&scope.run, "<run>")
            }
            _ => text,
        };
        let hide = |text: String, (shape, mask): &(Regex, &str)| {
            shape.replace_all(&text, *mask).into_owned()
        };
        VOLATILE_SHAPES.iter().fold(text, hide)
    }

    /// `value`, which goes by `name`: a field, a query parameter, or an expectation's subject.
    pub fn value(&self, name: &str, value: &Value) -> Value {
        match value {
            Value::Array(items) => {
                let mut items: Vec<_> = items.iter().map(|item| self.value(name, item)).collect();
                // Causes come in any order, and managers in that of the seconds that they wrote in.
                if name.ends_with("causes") || name.ends_with("managedFields") {
                    items.sort_by_key(Value::to_string);
                }
                Value::Array(items)
            }
            Value::Object(fields) => {
                // The value of a JSON patch operation goes by the path beside it.
                let path = value["path"].as_str();
                let field = |(key, value): (&String, &Value)| {
                    let name = path.filter(|_| key == "value").unwrap_or(key);
                    (self.text(key), self.value(name, value))
                };
                fields.iter().map(field).collect()
            }
            _ if let Some(placeholder) = placeholder(name, value) => placeholder.into(),
            Value::String(text) => self.text(text).into(),
            _ => value.clone(),
        }
    }

    fn name(&self, name: &str) -> String {
        let name = self.generated.get(name).map_or(name, String::as_str);
        let segments = name.split('-').map(|it| self.generated.get(it).map_or(it, String::as_str));
        segments.collect::<Vec<_>>().join("-")
    }

    fn learn(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.learn(item)),
            Value::Object(fields) => {
                let text = |key: &str| value[key].as_str();
                if let (Some(name), Some(prefix)) = (text("name"), text("generateName")) {
                    self.generated.insert(name.to_owned(), format!("{prefix}<random>"));
                }
                for (key, mask) in [("pod-template-hash", "<hash>"), ("nodeName", "<node>")] {
                    // A short one was chosen by the check, and may be an ordinary word.
                    if let Some(name) = text(key).filter(|name| name.len() > 6) {
                        self.generated.insert(name.to_owned(), mask.to_owned());
                    }
                }
                fields.values().for_each(|field| self.learn(field));
            }
            _ => {}
        }
    }
}

fn placeholder(name: &str, scalar: &Value) -> Option<&'static str> {
    let text = scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned);
    // These say something: that a field is unset, or that a check chose an extreme.
    if matches!(text.as_str(), "" | "0" | "1" | "null" | "true" | "false") {
        return None;
    }
    if text.parse::<Ipv6Addr>().is_ok() {
        return Some("<ip>");
    }
    let is_number = text.parse::<u64>().is_ok();
    let field = name.rsplit(['/', ' ']).next().unwrap_or(name);
    match VOLATILE_FIELDS.iter().find(|(volatile, _)| *volatile == field) {
        Some((_, VERSION)) => is_number.then_some(VERSION),
        Some((_, placeholder)) => Some(placeholder),
        None => {
            let is_version = name.contains(' ') && name.contains("version");
            (is_version && is_number && scalar.is_string()).then_some(VERSION)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn blank() -> Mask<'static> {
        Mask { scope: None, generated: BTreeMap::new() }
    }

    #[test]
    fn volatile_values_are_known_by_their_shape() {
        let cases = [
            ("uid de8329e8-3f3a-43c5-a7dd-76cd08753826", "uid <uid>"),
            ("https://127.0.0.1:40123/gtxvsgssg6v5", "https://<address>/<random>"),
            ("get /registry/a --rev 14379", "get /registry/a --rev <version>"),
            ("at 2025-12-25T06:54:12.5Z", "at <time>"),
            ("dial tcp 127.0.0.1:40123: refused", "dial tcp <address>: refused"),
            ("old resource version: 7 (812)", "old resource version: <version> (<version>)"),
            ("compact 1767", "compact <version>"),
            ("v1.34.3 answers 410 on port 443", "v1.34.3 answers 410 on port 443"),
        ];
        for (text, masked) in cases {
            assert_eq!(blank().text(text), masked);
        }
    }

    #[test]
    fn versions_are_known_by_their_name_unless_a_check_chose_them() {
        let masked = |name, value| blank().value(name, &value);
        assert_eq!(masked("etcd's /modRevision", json!("812")), VERSION);
        assert_eq!(masked("the list's version", json!("812")), VERSION);
        let patch = json!([{"path": "/metadata/resourceVersion", "value": "812"}]);
        assert_eq!(masked("", patch)[0]["value"], VERSION);
        for chosen in ["", "0", "abc"] {
            assert_eq!(masked("resourceVersion", json!(chosen)), chosen);
        }
        assert_eq!(masked("size", json!("812")), "812");
    }

    #[test]
    fn the_order_of_managers_is_masked_with_their_times() {
        let of =
            |names: [&str; 2]| json!({"managedFields": names.map(|it| json!({"manager": it}))});
        assert_eq!(blank().value("", &of(["b", "a"])), of(["a", "b"]));
    }

    #[test]
    fn generated_names_are_learned_from_replies() {
        let mut mask = blank();
        mask.learn(&json!({"items": [{
            "metadata": {
                "name": "web-7c5ddbdf54-x2x9k",
                "generateName": "web-7c5ddbdf54-",
                "labels": {"pod-template-hash": "7c5ddbdf54"},
            },
            "spec": {"nodeName": "one-control-plane"},
        }]}));
        assert_eq!(
            mask.text("pods/web-7c5ddbdf54-x2x9k of web-7c5ddbdf54 on one-control-plane"),
            "pods/web-<hash>-<random> of web-<hash> on <node>"
        );
    }
}
