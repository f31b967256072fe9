//! What a check sent, in one line.

use serde_json::{Map, Value};

use crate::model::{
    Action, CHECK_LABEL, Operation, PatchFormat, RUN_LABEL, Request, Route, Step, Verb,
};
use crate::report::Normaliser;
use crate::report::inline::{inline, summarise};

/// The body of a request, or as much of it as the check itself wrote.
pub enum Body {
    Whole(Value),
    /// What a PUT changes in an object that the server returned, as a merge patch.
    Edit {
        version: Option<String>,
        changes: Value,
    },
}

/// `earlier` are the steps that came before the request.
pub fn body(request: &Request, earlier: &[Step]) -> Option<Body> {
    let sent = request.body.as_ref()?;
    let copies: Vec<_> = earlier.iter().rev().filter_map(|step| copy_of(sent, step)).collect();
    let version = &sent["metadata"]["resourceVersion"];
    let original = copies.iter().find(|copy| copy["metadata"]["resourceVersion"] == *version);
    Some(match original.or(copies.first()) {
        Some(original) if request.method == "PUT" => Body::Edit {
            version: version.as_str().map(String::from),
            changes: changes(&Normaliser::write_times(original), &Normaliser::write_times(sent)),
        },
        _ => Body::Whole(sent.clone()),
    })
}

fn copy_of<'a>(object: &Value, step: &'a Step) -> Option<&'a Value> {
    let Action::Http { response: Some(response), .. } = &step.action else { return None };
    let uid = object["metadata"].get("uid")?;
    let items = response.body["items"].as_array().into_iter().flatten();
    items.chain([&response.body]).find(|copy| copy["metadata"]["uid"] == *uid)
}

fn changes(old: &Value, new: &Value) -> Value {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return new.clone() };
    let removed = old.keys().filter(|key| !new.contains_key(*key));
    let mut patch: Map<_, _> = removed.map(|key| (key.clone(), Value::Null)).collect();
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        patch.insert(key.clone(), old.get(key).map_or(value.clone(), |old| changes(old, value)));
    }
    Value::Object(patch)
}

/// `PUT v1/widgets/a  as read @812, with {spec: {size: 4}}`.
///
/// `parameter` gives what to show for a query parameter's name and value.
pub fn line(
    request: &Request,
    body: Option<&Body>,
    parameter: impl Fn(&str, &str) -> String,
) -> String {
    let body = match body {
        None => String::new(),
        Some(Body::Whole(body)) if request.method == "POST" => {
            let name = body["metadata"]["name"].as_str().unwrap_or_default();
            format!("{name} {}", summarise(body))
        }
        Some(Body::Whole(body)) => summarise(body),
        Some(Body::Edit { version, changes }) => {
            let at = version.as_ref().map(|version| format!(" @{version}")).unwrap_or_default();
            match inline(changes).as_str() {
                "{}" => format!("as read{at}"),
                changes => format!("as read{at}, with {changes}"),
            }
        }
    };
    let headers = request.headers.iter().flat_map(|(name, values)| {
        values.split('\n').map(move |value| format!("  [{name}: {value}]"))
    });
    let headers: String = headers.collect();
    format!("{} {}{headers}  {}", verb(request), short_uri(&request.uri, parameter), body.trim())
}

/// The method, or for a patch its kind.
pub fn verb(request: &Request) -> &str {
    match request.feature().operation {
        Operation::Verb(Verb::Apply) => "APPLY",
        Operation::Patch(PatchFormat::Merge) => "MERGE-PATCH",
        Operation::Patch(PatchFormat::Json) => "JSON-PATCH",
        Operation::Patch(PatchFormat::Strategic) => "STRATEGIC-PATCH",
        Operation::Verb(_) => &request.method,
    }
}

/// `v1/configmaps/a?watch=true`, decoded, without the group, the namespace and the run's selector.
fn short_uri(uri: &str, parameter: impl Fn(&str, &str) -> String) -> String {
    let (route, query) = (Route::new("", uri, ""), uri.split_once('?').unwrap_or_default().1);
    let watch = if route.has_watch_segment { "watch" } else { "" };
    let segments = [&route.version, watch, &route.resource, &route.name, &route.subresource];
    let segments: Vec<_> = segments.into_iter().filter(|it| !it.is_empty()).collect();
    let end = if route.path.ends_with('/') { "/" } else { "" };
    let path = if route.is_resource() { segments.join("/") + end } else { route.path };
    let parameters = url::form_urlencoded::parse(query.as_bytes()).filter_map(|(name, value)| {
        let is_ours = |term: &&str| term.starts_with(RUN_LABEL) || term.starts_with(CHECK_LABEL);
        let terms: Vec<_> = value.split(',').filter(|term| !is_ours(term)).collect();
        (!terms.is_empty()).then(|| format!("{name}={}", parameter(&name, &terms.join(","))))
    });
    match parameters.collect::<Vec<_>>().join("&").as_str() {
        "" => path,
        query => format!("{path}?{query}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn uris_keep_only_what_the_check_chose() {
        let cases = [
            ("/api/v1/namespaces/n/configmaps/a", "v1/configmaps/a"),
            ("/api/v1/namespaces/n", "v1/namespaces/n"),
            (
                "/apis/g/v2/namespaces/n/widgets/a/status?force=true",
                "v2/widgets/a/status?force=true",
            ),
            ("/api/v1/nodes?labelSelector=kubesem.test%2Frun%3Dr", "v1/nodes"),
            (
                "/api/v1/nodes?labelSelector=kubesem.test%2Frun%3Dr%2Ca%3Db",
                "v1/nodes?labelSelector=a=b",
            ),
            ("/metrics", "/metrics"),
        ];
        for (uri, short) in cases {
            assert_eq!(short_uri(uri, |_, value| value.into()), short);
        }
    }

    #[test]
    fn an_edit_leaves_out_what_a_controller_wrote() {
        let read = json!({"spec": {"size": 1, "color": "red"}, "status": {"ready": 2}});
        let sent = json!({"spec": {"size": 2}, "status": {"ready": 2}});
        assert_eq!(changes(&read, &sent), json!({"spec": {"size": 2, "color": null}}));
    }

    #[test]
    fn a_later_time_in_managed_fields_is_no_change() {
        let at = |time| {
            Normaliser::write_times(&json!({"metadata": {"managedFields": [{"time": time}]}}))
        };
        assert_eq!(changes(&at("10:00:00"), &at("10:00:01")), json!({}));
    }
}
