//! One kind of object on the wire: the requests for it.

use std::collections::BTreeMap;

use http::Method;
use serde_json::{Value, json};
use url::form_urlencoded;

use crate::history::format::{Freshness, How, Key, OpId, Request, SLOTS, Side, Version, Write};

pub const SIDE_LABEL: &str = "side";
pub const SLOT_FIELDS: [&str; SLOTS] = ["slot0", "slot1", "slot2", "slot3"];

/// The workload's objects of one resource.
#[cfg_attr(test, derive(Default))]
pub struct Collection {
    pub plural: String,
    pub path: String,
    pub api_version: String,
    pub kind: String,
    /// `data` or `spec`: a map of strings.
    pub field: &'static str,
    /// Followed by its key, the name of each object.
    pub name_prefix: String,
    /// Those that tell the objects from anyone else's.
    pub labels: BTreeMap<&'static str, String>,
    /// Where etcd has them, below the server's prefix.
    pub etcd_folder: String,
}

/// What a request needs that is of no interest to a checker.
#[derive(Default)]
pub struct Extras {
    /// The slots that an update leaves as they are.
    pub slots: [OpId; SLOTS],
    pub query: Vec<(&'static str, String)>,
}

impl Collection {
    pub fn name(&self, key: Key) -> String {
        format!("{}{key}", self.name_prefix)
    }

    pub fn key(&self, name: &str) -> Option<Key> {
        name.strip_prefix(&self.name_prefix)?.parse().ok()
    }

    /// The parameter that narrows a list or a watch to the workload's objects on one side.
    pub fn selector(&self, side: Option<Side>) -> (&'static str, String) {
        let own = self.labels.iter().map(|(name, value)| format!("{name}={value}"));
        let terms: Vec<_> = own.chain(side.map(|side| format!("{SIDE_LABEL}={side}"))).collect();
        ("labelSelector", terms.join(","))
    }

    pub fn encode(
        &self,
        id: OpId,
        request: Request,
        Extras { slots, mut query }: Extras,
    ) -> http::Result<http::Request<Vec<u8>>> {
        let version = |version: Version| ("resourceVersion", version.to_string());
        let matching = |how: &str| ("resourceVersionMatch", how.to_owned());
        let (method, key, body) = match request {
            Request::Write(write) => {
                if write.how == How::Apply {
                    // One manager for each slot, so that no apply drops another slot.
                    let manager = format!("kubesem-{}", SLOT_FIELDS[usize::from(write.slot)]);
                    query.extend([("fieldManager", manager), ("force", "true".to_owned())]);
                }
                let (method, content_type, body) = self.write(id, write, slots);
                let key = (write.how != How::Create).then_some(write.key);
                (method, key, Some((content_type, body)))
            }
            Request::Delete { key, version } => {
                let options = json!({"preconditions": {"resourceVersion": version.to_string()}});
                (Method::DELETE, Some(key), Some(("application/json", options)))
            }
            Request::Get { key, stale } => {
                query.extend(stale.then(|| version(0)));
                (Method::GET, Some(key), None)
            }
            Request::List { side, limit, at } => {
                query.push(self.selector(side));
                query.extend(limit.map(|limit| ("limit", limit.to_string())));
                query.extend(match at {
                    Freshness::Latest => vec![],
                    Freshness::Any => vec![version(0)],
                    Freshness::NotOlderThan(at) => vec![version(at), matching("NotOlderThan")],
                    Freshness::Exact(at) => vec![version(at), matching("Exact")],
                });
                (Method::GET, None, None)
            }
            Request::Continue { .. } => (Method::GET, None, None),
            Request::Watch { side, from, .. } => {
                query.extend([self.selector(side), version(from)]);
                query.extend(["watch", "allowWatchBookmarks"].map(|it| (it, "true".to_owned())));
                (Method::GET, None, None)
            }
        };

        let name = key.map(|key| format!("/{}", self.name(key))).unwrap_or_default();
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        let uri = format!("{}{name}?{query}", self.path);
        let request = http::Request::builder().method(method).uri(uri.trim_end_matches('?'));
        let request = request.header("accept", "application/json");
        match body {
            Some((kind, body)) => {
                request.header("content-type", kind).body(body.to_string().into())
            }
            None => request.body(Vec::new()),
        }
    }

    /// Every write stores its own id, so none is a no-op, which might or might not get a version.
    fn write(&self, id: OpId, write: Write, kept: [OpId; SLOTS]) -> (Method, &'static str, Value) {
        let (id, slot) = (id.to_string(), SLOT_FIELDS[usize::from(write.slot)]);
        let mut fields: BTreeMap<_, _> = (SLOT_FIELDS.into_iter().zip(kept))
            .filter(|(_, write)| *write != 0)
            .map(|(field, write)| (field, write.to_string()))
            .collect();
        fields.extend([("write", id.clone()), (slot, id.clone())]);
        let mut labels = self.labels.clone();
        labels.insert(SIDE_LABEL, write.side.to_string());
        let mut object = json!({
            "apiVersion": self.api_version,
            "kind": self.kind,
            "metadata": {"name": self.name(write.key), "labels": labels},
            self.field: fields,
        });

        match write.how {
            How::Create => (Method::POST, "application/json", object),
            How::Update(version) => {
                object["metadata"]["resourceVersion"] = version.to_string().into();
                (Method::PUT, "application/json", object)
            }
            How::Apply => (Method::PATCH, "application/apply-patch+yaml", object),
            How::MergePatch => (Method::PATCH, "application/merge-patch+json", object),
            How::JsonPatch => {
                let add = |path: String, value| json!({"op": "add", "path": path, "value": value});
                let patch = json!([
                    add(format!("/{}/write", self.field), id.clone()),
                    add(format!("/{}/{slot}", self.field), id),
                    add(format!("/metadata/labels/{SIDE_LABEL}"), write.side.to_string()),
                ]);
                (Method::PATCH, "application/json-patch+json", patch)
            }
        }
    }
}
