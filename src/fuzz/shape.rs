//! What a difference is, apart from its kind and its values. Those of one shape are told once.

use std::collections::BTreeSet;
use std::fmt;

use super::compare::Difference;
use crate::scenario::format::{Action, PatchType, Scenario, Step};

/// A request, less its object and its values.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request {
    pub verb: String,
    options: BTreeSet<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    pub request: Request,
    /// The writes before it, but for plain creates.
    after: Vec<Request>,
    claim: String,
}

impl Request {
    pub fn of(step: &Step) -> Self {
        let action = step.actions().next().unwrap_or(Action::Get);
        let verb = match step.patch_type {
            Some(PatchType::Json) => "JSON patch",
            Some(PatchType::Strategic) => "strategic patch",
            _ => action.name(),
        };
        let of = step.subresource.as_ref().map(|it| format!(" of `{it}`")).unwrap_or_default();

        let mut options = BTreeSet::from_iter(step.query.iter().flat_map(|it| it.keys().cloned()));
        options.extend(step.delete.iter().flat_map(|it| it.keys().cloned()));
        options.extend(step.headers.iter().flat_map(|it| it.keys().cloned()));
        options.extend(step.force.map(|_| "force".to_owned()));
        let metadata = &action.body()["metadata"];
        let telling = ["finalizers", "managedFields", "resourceVersion", "uid"].into_iter();
        options.extend(telling.filter(|key| metadata.get(key).is_some()).map(String::from));
        Self { verb: format!("{verb}{of}"), options }
    }

    fn is_a_plain_create(&self) -> bool {
        self.verb == "create" && self.options.is_empty()
    }

    fn covers(&self, other: &Self) -> bool {
        self.verb == other.verb && self.options.is_subset(&other.options)
    }
}

impl Shape {
    pub fn of(scenario: &Scenario, difference: &Difference) -> Self {
        let (before, step) = (&scenario.steps[..difference.step], &scenario.steps[difference.step]);
        let writes = before.iter().filter(|it| it.actions().any(Action::writes_the_object));
        let after = writes.map(Request::of).filter(|it| !it.is_a_plain_create());
        Self { request: Request::of(step), after: after.collect(), claim: difference.claim.clone() }
    }

    /// Whether this is how every object of a kind looks, and `other` only shows that again.
    pub fn is_always_there_in(&self, other: &Self) -> bool {
        self.claim == other.claim && self.after.is_empty() && self.request.is_a_plain_create()
    }

    /// Whether `other` has all that makes this one, and so shows nothing new.
    pub fn covers(&self, other: &Self) -> bool {
        let mut theirs = other.after.iter();
        self.claim == other.claim
            && self.request.covers(&other.request)
            && self.after.iter().all(|ours| theirs.any(|it| ours.covers(it)))
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let article = if self.verb.starts_with(['a', 'u']) { "an" } else { "a" };
        write!(f, "{article} {}", self.verb)?;
        let mut options = self.options.iter();
        options.next().map_or(Ok(()), |first| write!(f, " with `{first}`"))?;
        options.try_for_each(|option| write!(f, " and `{option}`"))
    }
}

/// What the reference does: `after a patch with `dryRun`, a get has no /data/a`.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let after = Vec::from_iter(self.after.iter().map(Request::to_string));
        if !after.is_empty() {
            write!(f, "after {}, ", after.join(", then "))?;
        }
        write!(f, "{} {}", self.request, self.claim)
    }
}
