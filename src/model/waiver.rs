//! What `--without` can name: a capability, or a part of the API that a server is not meant to have.

use std::str::FromStr;

use clap::ValueEnum as _;

use super::footprint::CREATED;
use super::resources::CRDS;
use super::{Capability, Resource, Route};
use crate::system::usage::nearest;

const BUILT_IN: &str = "built-in";
const CORE: &str = "core";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Waiver {
    Capability(Capability),
    Api(ApiPart),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ApiPart {
    /// Every kind of upstream's but CRDs.
    BuiltIn,
    /// What goes with the capability of that name.
    Crds,
    /// The core group's name is empty.
    Group(String),
    /// A built-in resource, by its plural.
    Resource(&'static str),
}

/// The parts of the API to which no check sends a request.
#[derive(Clone, Default)]
pub struct WaivedApis(Vec<ApiPart>);

impl Waiver {
    pub fn capability(&self) -> Option<Capability> {
        match self {
            Self::Capability(capability) => Some(*capability),
            Self::Api(_) => None,
        }
    }
}

impl FromStr for Waiver {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let capability = Capability::from_str(typed, false).ok().map(Self::Capability);
        let name = typed.to_lowercase();
        capability.or_else(|| ApiPart::named(&name).map(Self::Api)).ok_or_else(|| {
            let capabilities = Capability::value_variants().iter().map(<&str>::from);
            let apis = resources().flat_map(|(group, plural)| [shown(group), plural]);
            let nearest = nearest(&name, capabilities.chain([BUILT_IN]).chain(apis));
            let hint = nearest.map(|it| format!("; the nearest is `{it}`")).unwrap_or_default();
            format!("it is no capability, and no kind or group that a check uses{hint}")
        })
    }
}

/// Those that checks create, each after its group.
fn resources() -> impl Iterator<Item = (&'static str, &'static str)> {
    CREATED.iter().flat_map(|entry| entry.resources.iter().map(|plural| (entry.group(), *plural)))
}

fn shown(group: &str) -> &str {
    if group.is_empty() { CORE } else { group }
}

/// A longer name under `k8s.io` may be a CRD's, as that of the Gateway API is.
fn is_built_in(group: &str) -> bool {
    !group.trim_end_matches(".k8s.io").contains('.') || resources().any(|it| it.0 == group)
}

fn is_plural_of(plural: &str, name: &str) -> bool {
    let name = name.strip_suffix('y').unwrap_or(name);
    plural.strip_prefix(name).is_some_and(|ending| ["", "s", "es", "ies"].contains(&ending))
}

impl ApiPart {
    /// A kind is `KIND[.VERSION][.GROUP]`, as for kubectl.
    fn named(name: &str) -> Option<Self> {
        if name == BUILT_IN {
            return Some(Self::BuiltIn);
        }
        if let Some((group, _)) = resources().find(|(group, _)| shown(group) == name) {
            return Some(Self::Group(group.to_owned()));
        }
        if name.ends_with(".k8s.io") && is_built_in(name) {
            return Some(Self::Group(name.to_owned()));
        }
        let is_a_version = |it: &&str| matches!(it.as_bytes(), [b'v', b'0'..=b'9', ..]);
        let mut labels = name.split('.').filter(|it| !is_a_version(it));
        let (kind, named_group) = (labels.next()?, Vec::from_iter(labels).join("."));
        let is_it = |(group, plural): &(&str, &str)| {
            is_plural_of(plural, kind) && ["", shown(group)].contains(&named_group.as_str())
        };
        resources().find(is_it).map(|(_, plural)| Self::Resource(plural))
    }

    /// `resource` is empty for a request about the group itself.
    fn covers(&self, group: &str, resource: &str) -> bool {
        match self {
            Self::BuiltIn => is_built_in(group) && group != CRDS.group,
            Self::Crds => group == CRDS.group,
            Self::Group(name) => name == group,
            Self::Resource(plural) => *plural == resource && is_built_in(group),
        }
    }

    /// Why a check that needs this is skipped.
    pub fn excuse(&self) -> String {
        let name = match self {
            Self::BuiltIn => BUILT_IN,
            Self::Crds => Capability::Crds.into(),
            Self::Group(name) => shown(name),
            Self::Resource(plural) => plural,
        };
        format!("Needs what `--without {name}` waives.")
    }
}

impl<'a> FromIterator<&'a Waiver> for WaivedApis {
    fn from_iter<I: IntoIterator<Item = &'a Waiver>>(waivers: I) -> Self {
        let part = |waiver: &Waiver| match waiver {
            Waiver::Capability(Capability::Crds) => Some(ApiPart::Crds),
            Waiver::Capability(_) => None,
            Waiver::Api(part) => Some(part.clone()),
        };
        Self(waivers.into_iter().filter_map(part).collect())
    }
}

impl WaivedApis {
    pub fn of(&self, group: &str, plural: &str) -> Option<&ApiPart> {
        self.0.iter().find(|part| part.covers(group, plural))
    }

    pub fn of_resource(&self, resource: &Resource) -> Option<&ApiPart> {
        self.of(&resource.group, &resource.plural)
    }

    /// A group's discovery and OpenAPI go with the group.
    pub fn of_route(&self, route: &Route) -> Option<&ApiPart> {
        let path = route.path.trim_start_matches("/openapi/v3");
        let group = match Vec::from_iter(path.split('/'))[..] {
            ["", "api", ..] => "",
            ["", "apis", group, ..] if !group.is_empty() => group,
            _ => return None,
        };
        self.of(group, &route.resource)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waives(typed: &str, path: &str) -> bool {
        WaivedApis::from_iter([&typed.parse().unwrap()])
            .of_route(&Route::new("GET", path, ""))
            .is_some()
    }

    #[test]
    fn a_kind_is_named_as_kubectl_would_take_it() {
        for typed in ["deployments", "Deployment", "deployment.v1.apps", "apps", "built-in"] {
            assert!(waives(typed, "/apis/apps/v1/namespaces/n/deployments/a/scale"), "{typed}");
            assert!(!waives(typed, "/apis/example.com/v1/deployments"), "{typed}");
        }
        assert!(waives("NetworkPolicy", "/apis/networking.k8s.io/v1/networkpolicies"));
        assert!(waives("Ingress", "/apis/networking.k8s.io/v1/ingresses"));
        assert!(waives("pods.v1", "/api/v1/pods") && waives("pods.core", "/api/v1/pods"));
        assert!(!waives("namespaces", "/api/v1/namespaces/n/pods"));
    }

    #[test]
    fn a_group_takes_its_documents_with_it() {
        for path in ["/api", "/api/v1", "/openapi/v3/api/v1", "/api/v1/pods"] {
            assert!(waives("core", path) && !waives("apps", path), "{path}");
        }
        for path in ["/apis", "/version", "/openapi/v3", "/apis/apiextensions.k8s.io/v1"] {
            assert!(!waives("built-in", path), "{path}");
        }
        assert!(!waives("pods", "/api/v1"));
        assert!(waives("authorization.k8s.io", "/apis/authorization.k8s.io/v1"));
        assert!(!waives("built-in", "/apis/gateway.networking.k8s.io/v1"));
    }

    #[test]
    fn a_misspelt_name_is_refused() {
        assert_eq!("crds".parse(), Ok(Waiver::Capability(Capability::Crds)));
        for (typed, meant) in [("crd", "`crds`"), ("deploymnets", "`deployments`"), ("", "")] {
            assert!(typed.parse::<Waiver>().unwrap_err().contains(meant), "{typed}");
        }
        for wrong in ["apps/v1", "deployments.app", "pods.apps", "example.com"] {
            assert!(wrong.parse::<Waiver>().is_err(), "{wrong}");
        }
    }
}
