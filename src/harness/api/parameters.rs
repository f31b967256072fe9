//! The query parameters and headers that refine a request.

use serde_json::Value;

use super::{Call, Reply, WatchReply};

impl<Answer> Call<'_, Answer> {
    /// Adds a query parameter.
    pub fn query(mut self, name: &str, value: impl ToString) -> Self {
        self.query.push((name.to_owned(), value.to_string()));
        self
    }

    /// Sets a header, whose `name` is in lower case. One with no `value` is left out.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Sends a header once for each of `values`. No value can hold a line break, so they are kept
    /// as lines.
    pub fn repeated_header(self, name: &str, values: &[&str]) -> Self {
        self.header(name, &values.join("\n"))
    }

    /// Asks for something other than plain JSON.
    pub fn accept(self, media_types: &str) -> Self {
        self.header("accept", media_types)
    }

    /// Sets the `resourceVersion` parameter.
    pub fn version(self, version: impl ToString) -> Self {
        self.query("resourceVersion", version)
    }

    /// Narrows a list or a watch by labels.
    pub fn labelled(mut self, selector: &str) -> Self {
        match self.query.iter_mut().find(|(name, _)| *name == "labelSelector") {
            Some((_, existing)) => *existing = format!("{existing},{selector}"),
            None => self.query.push(("labelSelector".to_owned(), selector.to_owned())),
        }
        self
    }

    /// Narrows a list or a watch to one name.
    pub fn only(self, name: &str) -> Self {
        self.query("fieldSelector", format!("metadata.name={name}"))
    }
}

impl Call<'_, Reply> {
    /// Aims the request at a subresource, such as `status`.
    pub fn subresource(mut self, name: &str) -> Self {
        self.path.push(name.to_owned());
        self
    }

    /// Asks for a list as it was at exactly `version`.
    pub fn exactly_at(self, version: impl ToString) -> Self {
        self.version(version).query("resourceVersionMatch", "Exact")
    }

    /// Asks for a list that is at least as new as `version`.
    pub fn not_older_than(self, version: impl ToString) -> Self {
        self.version(version).query("resourceVersionMatch", "NotOlderThan")
    }

    /// Names the field manager of a write.
    pub fn by(self, manager: &str) -> Self {
        self.query("fieldManager", manager)
    }

    /// Makes an apply take the fields that it conflicts on.
    pub fn force(self) -> Self {
        self.query("force", true)
    }

    /// Asks that a write be judged and not stored.
    pub fn dry_run(self) -> Self {
        self.query("dryRun", "All")
    }

    /// Sets `fieldValidation`: `Strict`, `Warn` or `Ignore`.
    pub fn validation(self, level: &str) -> Self {
        self.query("fieldValidation", level)
    }

    /// Sends `DeleteOptions` with a delete.
    pub fn options(self, options: Value) -> Self {
        self.body("application/json", options)
    }
}

impl Call<'_, WatchReply> {
    /// Sets `allowWatchBookmarks`.
    pub fn with_bookmarks(self) -> Self {
        self.query("allowWatchBookmarks", true)
    }
}
