//! The names and labels that keep a check's objects apart from everything else.

use serde::{Deserialize, Serialize};

/// The label that carries the run's id on everything that a run creates.
pub const RUN_LABEL: &str = "kubesem.test/run";

/// The label that tells one check's objects from another's, where no namespace does.
pub const CHECK_LABEL: &str = "kubesem.test/check";

/// The end of every API group that kubesem makes up.
pub const DOMAIN: &str = "kubesem.test";

/// The names that belong to one check of one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    pub run: String,
    /// The check's namespace, and the start of the name of anything cluster-wide that it creates.
    pub namespace: String,
    /// The API group of the check's custom resources.
    pub group: String,
}

impl Scope {
    pub fn new(run: &str, number: usize) -> Self {
        Self {
            run: run.to_owned(),
            // Padded, so that no namespace is the start of another.
            namespace: format!("kubesem-{run}-{number:04}"),
            group: format!("{run}-{number:04}.{DOMAIN}"),
        }
    }

    /// Whether `namespace` is that of another check of this run.
    pub fn is_of_another_check(&self, namespace: &str) -> bool {
        let after_run =
            namespace.strip_prefix("kubesem-").and_then(|it| it.strip_prefix(&self.run));
        after_run.is_some() && !namespace.starts_with(&self.namespace)
    }
}
