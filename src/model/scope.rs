//! The names and labels that keep a check's objects apart from everything else.

use serde::{Deserialize, Serialize};

/// The label that carries the run's id on everything that a run creates.
pub const RUN_LABEL: &str = "kubesem.test/run";

/// The label that tells one check's objects from another's, where no namespace does.
pub const CHECK_LABEL: &str = "kubesem.test/check";

/// The end of every API group that kubesem makes up.
pub const DOMAIN: &str = "kubesem.test";

/// What the name of a check's second namespace adds to that of its first.
const SECOND: &str = "-other";

/// The names that belong to one check of one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    pub run: String,
    /// The start of the name of anything cluster-wide that the check creates, and the value of its
    /// [`CHECK_LABEL`]. It is empty if the results have none: then the namespace served as that.
    #[serde(default)]
    pub prefix: String,
    /// The namespace that the check has to itself while it runs. It is named after the prefix of
    /// the first check that had it.
    pub namespace: String,
    /// The API group of the check's custom resources.
    pub group: String,
}

impl Scope {
    /// The scope of the check that has the place `number` in `run`, with a new namespace.
    pub fn new(run: &str, number: usize) -> Self {
        // No prefix is the start of another: the first digit tells how many there are.
        let digits = if number < 9000 { format!("{number:04}") } else { format!("9{number:06}") };
        let prefix = format!("kubesem-{run}-{digits}");
        Self {
            run: run.to_owned(),
            namespace: prefix.clone(),
            prefix,
            group: format!("{run}-{digits}.{DOMAIN}"),
        }
    }

    pub fn has_a_new_namespace(&self) -> bool {
        self.namespace == self.prefix
    }

    /// It is lent along with the first. Its name starts with that of the first, which a careless
    /// search by key prefix would mix up.
    pub fn second_namespace(&self) -> String {
        format!("{}{SECOND}", self.namespace)
    }

    /// Whether `namespace` is one that the run has lent to this check.
    pub fn has_borrowed(&self, namespace: &str) -> bool {
        matches!(namespace.strip_prefix(&self.namespace), Some("" | SECOND))
    }

    /// Whether `name`, that of a namespace or a [`CHECK_LABEL`], is another check's of this run.
    pub fn is_of_another_check(&self, name: &str) -> bool {
        let after_run = name.strip_prefix("kubesem-").and_then(|it| it.strip_prefix(&self.run));
        after_run.is_some() && !name.starts_with(&self.prefix) && !self.has_borrowed(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_prefix_starts_another() {
        let mut prefixes = Vec::from_iter((0..200_000).map(|it| Scope::new("run", it).prefix));
        prefixes.sort();
        assert!(prefixes.is_sorted_by(|a, b| !b.starts_with(a.as_str())));
    }
}
