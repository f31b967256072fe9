//! What a check has to do with, whether it passed or not. A clue that many red checks have, and few
//! green ones, points at one fault.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher as _, BuildHasherDefault, DefaultHasher, Hash};

use serde_json::Value;

use super::symptom::{event_type_in, exchange_of, options, wanted_status};
use crate::model::{Action, CheckResult, DOMAIN, Operation, Phase, Step, Verb};

/// No check of the suites has nearly as many. A results file may come from anywhere.
const MOST_DETAILS: usize = 500;

/// A topic, a source, or any of the operation, the resource and one detail of a request.
///
/// It is only ever compared, so it is kept as a hash.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Clue(u64);

#[derive(Hash)]
enum Part<'a> {
    Topic(&'a str),
    Source(&'a str),
    Operation(Operation),
    Resource(&'a str),
    Subresource(&'a str),
    Parameter(&'a str),
    Header(&'a str),
    /// A key at any depth of the body, or an operation of a JSON patch.
    Key(&'a str),
    /// The request was to be refused, with any status or with this one.
    Refusal(Option<u16>),
    /// A word of what the check looked at in the answer.
    Subject(&'a str),
    Event(&'a str),
}

impl Clue {
    pub fn topic(check: &CheckResult) -> Self {
        Self::of(Part::Topic(check.id.topic()))
    }

    pub fn of(part: impl Hash) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::default().hash_one(part))
    }

    fn and(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

pub fn clues(check: &CheckResult, steps: &[Step]) -> HashSet<Clue> {
    let mut clues = HashSet::from([Clue::topic(check)]);
    clues.extend(check.source.as_deref().map(|source| Clue::of(Part::Source(source))));
    for ((operation, resource), details) in details_by_request(steps) {
        let operation = Clue::of(Part::Operation(operation));
        let resource = Clue::of(Part::Resource(&resource));
        let requests = [operation, resource, operation.and(resource)];
        clues.extend(requests);
        for detail in details {
            clues.extend(requests.map(|request| request.and(detail)));
            clues.insert(detail);
        }
    }
    clues
}

fn details_by_request(steps: &[Step]) -> BTreeMap<(Operation, String), HashSet<Clue>> {
    let mut all = BTreeMap::<_, HashSet<_>>::new();
    for (index, step) in steps.iter().enumerate() {
        let (about, mut parts) = match &step.action {
            _ if matches!(step.phase, Phase::CleanUp | Phase::Polling) => continue,
            // Only the first check to need a shared CRD creates it, but each shows its schema.
            Action::SetUp { detail: Some(detail), .. } => {
                let keys = keys_in(detail).into_iter().map(Clue::of);
                all.entry((Operation::Verb(Verb::Other), String::new())).or_default().extend(keys);
                continue;
            }
            Action::Http { .. } => (index, Vec::new()),
            Action::Expectation(expectation) => {
                let parts = match wanted_status(expectation) {
                    Some(status @ 400..) => vec![Part::Refusal(None), Part::Refusal(Some(status))],
                    Some(_) => Vec::new(),
                    None => {
                        let words = expectation.subject.as_str().split([' ', '/']);
                        let event = event_type_in(&expectation.expected);
                        words.map(Part::Subject).chain(event.map(Part::Event)).collect()
                    }
                };
                (expectation.about, parts)
            }
            _ => continue,
        };
        let Some((request, _)) = exchange_of(steps, about) else { continue };
        let (route, options) = (request.route(), options(request));
        if about == index {
            parts.extend(options.iter().map(|name| Part::Parameter(name)));
            parts.extend(request.headers.keys().map(|name| Part::Header(name)));
            parts.extend(request.body.iter().flat_map(keys_in));
            parts.extend(
                (!route.subresource.is_empty()).then(|| Part::Subresource(&route.subresource)),
            );
        }
        let resource = match () {
            () if route.group.ends_with(DOMAIN) => DOMAIN,
            () if route.is_resource() => &route.resource,
            () => &route.path,
        };
        // Whether a check has to make its namespace depends on those before it.
        if resource != "namespaces" || step.phase == Phase::Experiment {
            let details =
                all.entry((request.feature().operation, resource.to_owned())).or_default();
            let room = MOST_DETAILS.saturating_sub(details.len());
            details.extend(parts.into_iter().take(room).map(Clue::of));
        }
    }
    all
}

fn keys_in(body: &Value) -> Vec<Part<'_>> {
    let (mut keys, mut values) = (Vec::new(), vec![body]);
    while let Some(value) = values.pop().filter(|_| keys.len() < MOST_DETAILS) {
        values.extend(value.as_array().into_iter().flatten());
        for (key, field) in value.as_object().into_iter().flatten() {
            keys.push(Part::Key(field.as_str().filter(|_| key == "op").unwrap_or(key)));
            values.push(field);
        }
    }
    keys
}
