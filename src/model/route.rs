//! What a request asks for, in the words of an authorizer: a verb, a resource and a name.

use std::fmt;

use super::Request;

/// A method and a URL, read the way that the API server reads them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Route {
    pub verb: Verb,
    pub group: String,
    pub version: String,
    /// Empty for a path that is not a resource, such as `/version`.
    pub resource: String,
    pub subresource: String,
    /// Empty for a request that is not for a single namespace.
    pub namespace: String,
    pub name: String,
    /// Whether it asks for a watch in the deprecated way, with `/watch/` after the version.
    pub has_watch_segment: bool,
    pub path: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Verb {
    Get,
    List,
    Watch,
    Create,
    Update,
    /// Any patch but an apply.
    Patch,
    Apply,
    Delete,
    DeleteCollection,
    Options,
    #[default]
    Other,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString,
)]
pub enum PatchFormat {
    #[strum(to_string = "JSON-patch", serialize = "application/json-patch+json")]
    Json,
    #[strum(to_string = "merge-patch", serialize = "application/merge-patch+json")]
    Merge,
    #[strum(
        to_string = "strategic-merge-patch",
        serialize = "application/strategic-merge-patch+json"
    )]
    Strategic,
}

impl Verb {
    pub fn is_a_read(self) -> bool {
        matches!(self, Self::Get | Self::List | Self::Watch)
    }

    /// As roles and discovery name it. They know an apply as a patch.
    pub fn api_name(self) -> String {
        if self == Self::Apply { Self::Patch } else { self }.to_string()
    }
}

impl Route {
    pub fn new(method: &str, uri: &str, content_type: &str) -> Self {
        let (path, query) = uri.split_once('?').unwrap_or((uri, ""));
        let segments: Vec<_> = path.trim_matches('/').split('/').collect();
        let (group, version, rest) = match &segments[..] {
            ["api", version, rest @ ..] if !rest.is_empty() => ("", *version, rest),
            ["apis", group, version, rest @ ..] if !rest.is_empty() => (*group, *version, rest),
            _ => ("", "", &[][..]),
        };
        let (has_watch_segment, rest) = match rest {
            ["watch", rest @ ..] if !rest.is_empty() => (true, rest),
            _ => (false, rest),
        };
        let (namespace, rest) = match rest {
            ["namespaces", _] | ["namespaces", _, "status" | "finalize"] => ("", rest),
            ["namespaces", namespace, rest @ ..] => (*namespace, rest),
            _ => ("", rest),
        };
        // To the server, any value is true but these two.
        let watch = query.split('&').find_map(|pair| pair.strip_prefix("watch="));
        let asks_to_watch = watch.is_some_and(|it| it != "0" && !it.eq_ignore_ascii_case("false"));
        let verb = match (method, rest.len() == 1) {
            ("GET" | "HEAD", is_collection)
                if has_watch_segment || is_collection && asks_to_watch =>
            {
                Verb::Watch
            }
            ("GET" | "HEAD", true) => Verb::List,
            ("GET" | "HEAD", false) => Verb::Get,
            ("POST", _) => Verb::Create,
            ("PUT", _) => Verb::Update,
            ("PATCH", _) if content_type.contains("apply-patch") => Verb::Apply,
            ("PATCH", _) => Verb::Patch,
            ("DELETE", true) => Verb::DeleteCollection,
            ("DELETE", false) => Verb::Delete,
            ("OPTIONS", _) => Verb::Options,
            _ => Verb::Other,
        };
        let [resource, name] = [0, 1].map(|index| rest.get(index).map_or("", |it| it).to_owned());
        Self {
            verb,
            group: group.to_owned(),
            version: version.to_owned(),
            resource,
            subresource: rest.get(2..).unwrap_or_default().join("/"),
            namespace: namespace.to_owned(),
            name,
            has_watch_segment,
            path: path.to_owned(),
        }
    }

    pub fn is_resource(&self) -> bool {
        !self.resource.is_empty()
    }

    /// Whether the answer may hold many objects.
    pub fn is_for_many(&self) -> bool {
        matches!(self.verb, Verb::List | Verb::Watch | Verb::DeleteCollection)
    }

    /// `pods/status`, or the path if it is not a resource.
    pub fn noun(&self) -> String {
        match self.subresource.as_str() {
            _ if !self.is_resource() => self.path.clone(),
            "" => self.resource.clone(),
            subresource => format!("{}/{subresource}", self.resource),
        }
    }
}

/// One thing that a server either does or does not do, such as to apply ConfigMaps.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature {
    pub operation: Operation,
    pub noun: String,
}

/// A verb, where each format of patch counts as one of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operation {
    Verb(Verb),
    Patch(PatchFormat),
}

impl Request {
    pub fn route(&self) -> Route {
        Route::new(&self.method, &self.uri, self.content_type.as_deref().unwrap_or_default())
    }

    pub fn feature(&self) -> Feature {
        Feature::new(&self.route(), self.content_type.as_deref().unwrap_or_default())
    }
}

impl Feature {
    pub fn new(route: &Route, content_type: &str) -> Self {
        let operation = match (route.verb, content_type.parse()) {
            (Verb::Patch, Ok(format)) => Operation::Patch(format),
            (verb, _) => Operation::Verb(verb),
        };
        Self { operation, noun: route.noun() }
    }

    pub fn is_a_watch(&self) -> bool {
        self.operation == Operation::Verb(Verb::Watch)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Verb(verb) => verb.fmt(f),
            Self::Patch(format) => format.fmt(f),
        }
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.operation, self.noun)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_read_as_the_server_reads_them() {
        let cases = [
            ("GET /version", "get /version in  named "),
            ("GET /apis/apps/v1", "get /apis/apps/v1 in  named "),
            ("POST /api/v1/namespaces", "create namespaces in  named "),
            ("DELETE /api/v1/namespaces/n", "delete namespaces in  named n"),
            ("PUT /api/v1/namespaces/n/finalize", "update namespaces/finalize in  named n"),
            ("GET /api/v1/pods?limit=1", "list pods in  named "),
            ("GET /api/v1/namespaces/n/pods?watch=true", "watch pods in n named "),
            ("GET /api/v1/pods?watch=True", "watch pods in  named "),
            ("GET /api/v1/pods?watch=False", "list pods in  named "),
            ("GET /api/v1/watch/namespaces/n/pods/a", "watch pods in n named a"),
            ("GET /api/v1/namespaces/n/pods/a?watch=true", "get pods in n named a"),
            ("DELETE /api/v1/namespaces/n/pods/", "deletecollection pods in n named "),
            ("PATCH /apis/a/v1/namespaces/n/things/a/scale", "patch things/scale in n named a"),
        ];
        for (request, expected) in cases {
            let (method, uri) = request.split_once(' ').unwrap();
            let route = Route::new(method, uri, "");
            let Route { verb, namespace, name, .. } = &route;
            assert_eq!(format!("{verb} {} in {namespace} named {name}", route.noun()), expected);
        }
    }
}
