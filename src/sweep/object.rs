//! An object that is named after a run.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::finalizers::{self, is_foreign};
use super::kinds::{ListedKind, segment};
use crate::model::{RUN_LABEL, Resource};

#[derive(Clone, Debug)]
pub struct RunObject {
    pub run: String,
    pub(super) kind: ListedKind,
    pub(super) namespace: Option<String>,
    pub(super) name: String,
    pub(super) finalizers: Vec<String>,
    /// Other people's finalizers, those in a namespace's spec included.
    foreign_finalizers: Vec<String>,
    /// Whether its label names the run too.
    pub(super) is_labelled: bool,
    /// Whether it has a `deletionTimestamp`.
    pub(super) is_terminating: bool,
}

impl RunObject {
    /// An object that `run` is known to have written, and that has not been looked at.
    pub fn at(run: &str, resource: &Resource, namespace: &str, name: &str) -> Self {
        let kind = ListedKind {
            api_version: resource.api_version(),
            plural: resource.plural.to_string(),
            namespaced: resource.namespaced,
            is_expected: true,
        };
        Self::unseen(run, &kind, Some(namespace), name)
    }

    /// `None` for an object that is no run's. The name of a namespace that the user has given says
    /// nothing of its objects, so there only their own names count.
    pub(super) fn new(
        kind: &ListedKind,
        object: &Value,
        is_in_a_given_namespace: bool,
    ) -> Option<Self> {
        let metadata = &object["metadata"];
        let label = metadata["labels"][RUN_LABEL].as_str().unwrap_or_default();
        let namespace = kind.namespaced && !is_in_a_given_namespace;
        let names =
            [metadata["name"].as_str(), metadata["namespace"].as_str().filter(|_| namespace)];
        let run = names.into_iter().flatten().find_map(|name| {
            // People give such names too, as in `kubesem-pr4567`.
            run_in(name).filter(|run| name != bare_name(run) || label.starts_with(run))
        })?;
        Some(Self { is_labelled: label.starts_with(run), ..Self::of_run(run, kind, object)? })
    }

    pub(super) fn of_run(run: &str, kind: &ListedKind, object: &Value) -> Option<Self> {
        let metadata = &object["metadata"];
        let name = metadata["name"].as_str().filter(|name| !matches!(*name, "" | "." | ".."))?;
        Some(Self::unseen(run, kind, metadata["namespace"].as_str(), name).in_the_state_of(object))
    }

    fn unseen(run: &str, kind: &ListedKind, namespace: Option<&str>, name: &str) -> Self {
        Self {
            run: run.to_owned(),
            kind: kind.clone(),
            namespace: namespace.filter(|_| kind.namespaced).map(String::from),
            name: name.to_owned(),
            finalizers: Vec::new(),
            foreign_finalizers: Vec::new(),
            is_labelled: false,
            is_terminating: false,
        }
    }

    pub(super) fn in_the_state_of(self, object: &Value) -> Self {
        let finalizers = finalizers::names(&object["metadata"]["finalizers"]);
        let mut in_spec = finalizers::names(&object["spec"]["finalizers"]);
        in_spec.retain(|name| self.kind.plural == "namespaces" && name != "kubernetes");
        let foreign_finalizers = finalizers.iter().chain(&in_spec).filter(|it| is_foreign(it));
        Self {
            foreign_finalizers: foreign_finalizers.cloned().collect(),
            finalizers,
            is_terminating: object["metadata"]["deletionTimestamp"].is_string(),
            ..self
        }
    }

    pub(super) fn path(&self) -> String {
        format!("{}/{}", self.kind.path(self.namespace.as_deref()), segment(&self.name))
    }

    pub fn is_a_heartbeat(&self) -> bool {
        self.kind.plural == "configmaps" && self.name == bare_name(&self.run)
    }

    /// Whether it is its run's heartbeat, or the namespace that was made for that.
    pub(super) fn goes_last(&self) -> bool {
        self.is_a_heartbeat()
            || self.kind.plural == "namespaces" && self.name == bare_name(&self.run)
    }

    pub(super) fn is_held(&self) -> bool {
        !self.foreign_finalizers.is_empty()
    }

    /// Whether it has been deleted, and waits for nobody but Kubernetes.
    pub fn will_disappear(&self) -> bool {
        self.is_terminating && !self.is_held()
    }

    /// Its name, and the finalizers of others that keep it.
    pub fn with_finalizers(&self) -> String {
        match self.is_terminating && self.is_held() {
            true => format!("{self}, held by {}", self.foreign_finalizers.join(", ")),
            false => self.to_string(),
        }
    }
}

impl fmt::Display for RunObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind.plural, self.name)?;
        self.namespace.iter().try_for_each(|namespace| write!(f, " in {namespace}"))
    }
}

pub(super) fn describe(kind: &ListedKind, metadata: &Value) -> String {
    let namespace = metadata["namespace"].as_str().map(|it| format!(" in {it}"));
    let name = metadata["name"].as_str().unwrap_or_default();
    format!("{}/{name}{}", kind.plural, namespace.unwrap_or_default())
}

/// The name of what belongs to a run as a whole, such as its heartbeat.
pub(super) fn bare_name(run: &str) -> String {
    format!("kubesem-{run}")
}

/// The id in a name that a run gave: to a namespace, an API group, or an object in either sort of
/// namespace.
fn run_in(name: &str) -> Option<&str> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        let id = "([b-df-hj-np-tv-xz24-9]{6})";
        let names = format!(r"^kubesem-{id}(?:$|-(?:other-)?[0-9]{{4}}|[0-9]{{4,}}-)");
        // The copy of a CRD in a group of Kubernetes' own keeps that group's ending.
        let end = r"(?:\.k8s\.io|\.kubernetes\.io)?$";
        Regex::new(&format!(r"{names}|(?:^|[.-]){id}-[0-9a-f]{{4,}}\.kubesem\.test{end}"))
            .expect("it is a literal")
    });
    let found = NAMED.captures(name)?;
    found.get(1).or_else(|| found.get(2)).map(|id| id.as_str())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Scope;
    use crate::model::resources::CONFIG_MAPS;

    #[test]
    fn every_name_that_a_run_gives_is_known_by_its_id() {
        for number in 0..500 {
            let run = crate::system::random_id();
            let scope = Scope::new(&run, number * 30);
            let Scope { namespace, group, .. } = scope.clone();
            let names = [
                format!("kubesem-{run}"),
                format!("{namespace}-a"),
                format!("kubesem-{run}{number:04}-web-5d9c"),
                format!("widgets.{group}"),
                format!("widgets.{group}.k8s.io"),
                format!("widgets.{group}.kubernetes.io"),
                format!("widgets.{run}-0a1b2c3d.kubesem.test"),
                namespace,
                scope.second_namespace(),
            ];
            names.iter().for_each(|name| assert_eq!(run_in(name), Some(&*run), "{name}"));
        }
    }

    #[test]
    fn an_object_goes_by_its_own_name_first_and_a_bare_name_needs_the_label() {
        let kind = RunObject::at("", &CONFIG_MAPS, "", "").kind;
        let run_of = |namespace: &str, name: &str, label: &str, is_given| {
            let metadata =
                json!({"namespace": namespace, "name": name, "labels": {RUN_LABEL: label}});
            RunObject::new(&kind, &json!({"metadata": metadata}), is_given).map(|it| it.run)
        };
        let ours = Some("bcdfgh".to_owned());

        assert_eq!(run_of("kubesem-pr4567-2024", "kubesem-bcdfgh0001-a", "", false), ours);
        assert_eq!(run_of("kubesem-bcdfgh-0001", "a", "", false), ours);
        assert_eq!(run_of("kubesem-bcdfgh-0001", "a", "", true), None);
        assert_eq!(run_of("kubesem-pr4567", "a", "bcdfgh", false), None);
        assert_eq!(run_of("team", "kubesem-bcdfgh", "bcdfgh", true), ours);
        assert_eq!(run_of("team", "kubesem-pr4567", "", true), None);
    }

    #[test]
    fn names_that_only_resemble_them_are_not() {
        let names = [
            "kubesem",
            "kubesem-runner",
            "kubesem-others-0000",
            "kubesem-bcdfgh-backup",
            "my-kubesem-bcdfgh-0001",
            "widgets.boot-0a1b2c3d.kubesem.test",
            "widgets.bcdfgh-0001.kubesem.test.example.com",
        ];
        names.iter().for_each(|name| assert_eq!(run_in(name), None, "{name}"));
    }
}
