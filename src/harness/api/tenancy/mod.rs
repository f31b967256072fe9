//! A namespace of its own for each check, inside one real namespace that others use too.
//!
//! Under `--namespace`, each request is translated on its way out and each answer on its way back,
//! so a check is written, and reads, as it does anywhere else:
//!
//! | The check says | The server sees |
//! |---|---|
//! | its own namespace | the shared one |
//! | the name `a` | `kubesem-RUN0042-a`, so that no write can hit another's object |
//! | the label `app` | `kubesem-RUN0042-app`, so that no controller adopts across the line |
//! | the run's label | `RUN.0042`, by which every list and watch is narrowed |
//!
//! A request for which that would be unsafe, or would change the right answer, is never sent, and
//! its check is skipped. One that escaped translation would meet a namespace that does not exist.

mod body;
mod bounds;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use http::Request;
use regex::{Captures, Regex};
use serde_json::Value;
use url::Url;

use super::reply_filter::{is_foreign_row, withhold};
use crate::harness::{Context, Unsent, Verdict};
use crate::model::{RUN_LABEL, Route, Scope, SkipReason};

/// The labels that Kubernetes itself sets and reads.
const BUILT_IN_LABELS: [&str; 4] =
    ["pod-template-hash", "controller-revision-hash", "controller-uid", "job-name"];

/// The longest that a label's key, or a name that goes into a label, may be.
const LONGEST_LABEL: usize = 63;

/// One check's part of the shared namespace.
#[derive(Clone)]
pub(super) struct Tenancy {
    /// The namespace that the check believes in.
    own: String,
    shared: String,
    run: String,
    /// What starts each name and label on the wire.
    prefix: String,
    /// The value of the run's label on the wire.
    tag: String,
}

impl Context {
    /// For requests that are not translated: the real namespace, what must start each name, and the
    /// value of the run's label.
    pub(crate) fn on_the_wire(&self) -> (String, String, String) {
        match Tenancy::of(self) {
            Some(Tenancy { shared, prefix, tag, .. }) => (shared, prefix, tag),
            None => (self.namespace().to_owned(), String::new(), self.scope.run.clone()),
        }
    }
}

impl Tenancy {
    /// `None` if the check has a real namespace to itself.
    pub fn of(cx: &Context) -> Option<Self> {
        Some(Self::new(&cx.scope, cx.target.isolation.shared_namespace()?))
    }

    fn new(scope: &Scope, shared: &str) -> Self {
        let Scope { run, namespace, .. } = scope;
        let number = namespace.rsplit('-').next().unwrap_or_default();
        Self {
            own: namespace.clone(),
            shared: shared.to_owned(),
            run: run.clone(),
            prefix: format!("kubesem-{run}{number}-"),
            tag: format!("{run}.{number}"),
        }
    }

    /// The request as the server is to see it.
    pub fn outward(&self, request: Request<Vec<u8>>, route: &Route) -> Verdict<Request<Vec<u8>>> {
        if !route.is_resource() && request.method().is_safe() {
            return Ok(request);
        }
        bounds::admit(&request, route, &self.own)?;
        let (mut head, bytes) = request.into_parts();
        head.uri = self.uri(&head.uri.to_string(), route)?.parse().map_err(anyhow::Error::new)?;
        Ok(Request::from_parts(head, self.body(bytes, route)?))
    }

    /// An answer as it would be in a namespace that held nothing else.
    pub fn inward(&self, mut body: Value) -> Value {
        for key in ["items", "rows"] {
            if let Some(many) = body.get_mut(key).and_then(Value::as_array_mut) {
                many.retain(|one| !self.is_neighbours(one));
            }
        }
        if body["metadata"]["name"].is_string() && self.is_neighbours(&body) {
            withhold(&mut body);
        }
        self.restored("", body)
    }

    /// Whether an object, a row or a table of one row is someone else's.
    pub fn is_neighbours(&self, object: &Value) -> bool {
        let row = object["rows"].get(0).unwrap_or(object);
        match (object["metadata"]["name"].as_str(), row.get("cells")) {
            (Some(name), _) if !name.is_empty() => !name.contains(&self.prefix),
            (_, Some(_)) => is_foreign_row(row, &self.prefix),
            _ => false,
        }
    }

    fn restored(&self, key: &str, value: Value) -> Value {
        let plain = |text: &str| text.replace(&self.prefix, "").replace(&self.tag, &self.run);
        match value {
            Value::String(text) if key == "namespace" && text == self.shared => {
                self.own.as_str().into()
            }
            Value::String(text) => plain(&text).into(),
            Value::Array(items) => items.into_iter().map(|it| self.restored("", it)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(key, it)| (plain(&key), self.restored(&key, it))).collect()
            }
            other => other,
        }
    }

    fn uri(&self, uri: &str, route: &Route) -> Verdict<String> {
        let mut url = Url::parse(&format!("http://server{uri}")).map_err(anyhow::Error::new)?;
        let collection = |namespace| format!("/namespaces/{namespace}/{}", route.resource);
        let (mut from, mut to) = (collection(&self.own), collection(&self.shared));
        if !route.name.is_empty() {
            from += &format!("/{}", route.name);
            to += &format!("/{}", self.name(&route.name, route)?);
        }
        url.set_path(&url.path().replacen(&from, &to, 1));

        let mut query: Vec<_> = url.query_pairs().into_owned().collect();
        if route.is_for_many() && !query.iter().any(|(name, _)| name == "labelSelector") {
            query.push(("labelSelector".to_owned(), String::new()));
        }
        for (name, value) in &mut query {
            match name.as_str() {
                "labelSelector" => *value = self.label_selector(value, route),
                "fieldSelector" => *value = self.field_selector(value),
                _ => {}
            }
        }
        if !query.is_empty() {
            url.query_pairs_mut().clear().extend_pairs(query);
        }
        Ok(url[url::Position::BeforePath..].to_owned())
    }

    /// Translates the keys and leaves the rest, so that a malformed selector stays malformed.
    fn label_selector(&self, selector: &str, route: &Route) -> String {
        static KEY_OR_SET: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\([^)]*\)?|((?:^|,) *!? *)([^ ,=!<>()]+)").expect("it is a literal")
        });
        let translated = KEY_OR_SET.replace_all(selector, |found: &Captures| match found.get(2) {
            Some(key) => format!("{}{}", &found[1], self.label_key(key.as_str())),
            None => found[0].to_owned(),
        });
        let ours = format!("{RUN_LABEL}={}", self.tag);
        let translated = translated.replace(&format!("{RUN_LABEL}={}", self.run), &ours);
        match translated.as_str() {
            // What a controller reports has no labels, and is told apart by its name alone.
            _ if route.resource == "events" || translated.contains(&ours) => translated,
            "" => ours,
            _ => format!("{ours},{translated}"),
        }
    }

    fn field_selector(&self, selector: &str) -> String {
        static TERM: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\.(name|namespace)(==|!=|=)([^,]*)").expect("it is a literal")
        });
        let translate = |term: &Captures| {
            let value = match &term[1] {
                "name" => self.reference(&term[3]),
                _ => self.namespace(&term[3]),
            };
            format!(".{}{}{value}", &term[1], &term[2])
        };
        TERM.replace_all(selector, translate).into_owned()
    }

    /// The name of an object that is read or written, which must be just as valid with the prefix.
    fn name(&self, name: &str, route: &Route) -> Result<String, Unsent> {
        let longest = match route.resource.as_str() {
            "cronjobs" | "statefulsets" => 52,
            "services" | "jobs" => LONGEST_LABEL,
            _ => 253,
        };
        let starts_well = name.starts_with(|first: char| {
            first.is_ascii_alphabetic() || (first.is_ascii_digit() && route.resource != "services")
        });
        let outgrows = name.len() <= longest && self.prefix.len() + name.len() > longest;
        if !starts_well || outgrows {
            return Err(cannot_judge("Is about the form of a name, and names carry a prefix"));
        }
        Ok(format!("{}{name}", self.prefix))
    }

    /// The name by which one object points at another. One that nothing could have stays invalid.
    fn reference(&self, name: &str) -> String {
        let could_exist = name.starts_with(|first: char| first.is_ascii_alphanumeric());
        format!("{}{name}", if could_exist { &self.prefix } else { "" })
    }

    fn namespace(&self, name: &str) -> String {
        if name == self.own { self.shared.clone() } else { name.to_owned() }
    }

    /// A key that is odd in any way is there to be validated, and goes as it is.
    fn label_key(&self, key: &str) -> String {
        let is_plain = key.starts_with(|first: char| first.is_ascii_alphanumeric())
            && !key.contains('/')
            && self.prefix.len() + key.len() <= LONGEST_LABEL
            && !BUILT_IN_LABELS.contains(&key);
        format!("{}{key}", if is_plain { &self.prefix } else { "" })
    }
}

fn cannot_judge(why: &str) -> Unsent {
    let message = format!("{why} in a shared namespace. Run it without `--namespace`.");
    Unsent::OutOfBounds(SkipReason::NotApplicable, message)
}
