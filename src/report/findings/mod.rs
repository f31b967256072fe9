//! Findings: the few things that are wrong with a server, each with the checks that show it.
//!
//! Each red check has a [`Symptom`]. Checks with the same one have the same [`Root`], and roots
//! whose checks share a rare [clue](clues) are one finding. `docs/findings.md` has the method.

mod clues;
mod example;
mod group;
mod proxy;
mod root;
mod symptom;
#[cfg(test)]
mod tests;
mod wording;

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;

use self::root::Root;
pub use self::symptom::{Symptom, Wrong, successes};
use crate::model::{Cause, CheckResult, Results};

/// One thing to mend. Its texts are prose with `code spans`, and may quote the server.
pub struct Finding<'a> {
    pub title: String,
    /// What it would break for a client.
    pub impact: Option<String>,
    /// What usually mends it.
    pub remedy: Option<String>,
    /// The check that shows it in the fewest steps, unless none was started.
    pub example: Option<&'a CheckResult>,
    /// All that it explains, the example among them.
    pub checks: Vec<&'a CheckResult>,
}

/// Works out `results.findings`, and the `cause` of each check. It reads neither, and changes
/// nothing else.
pub fn find_causes(results: &mut Results) {
    let mut groups = group::all(&results.checks);
    // An error casts doubt on all the rest.
    groups.sort_by_key(|it| (!matches!(it.root, Root::Error(_)), Reverse(it.members.len())));

    let (mut causes, mut titles) = (IndexMap::new(), vec![None; results.checks.len()]);
    for group in &groups {
        let cause = wording::cause(group, results);
        group.members.iter().for_each(|it| titles[it.place] = Some(cause.title.clone()));
        causes.entry(cause.title.clone()).or_insert(cause);
    }

    results.findings = causes.into_values().collect();
    results.checks.iter_mut().zip(titles).for_each(|(check, title)| check.cause = title);
}

/// What [`find_causes`] found. Each check that needs attention is in exactly one.
pub fn findings(results: &Results) -> Vec<Finding<'_>> {
    let mut by_title = HashMap::<_, Vec<_>>::new();
    for check in &results.checks {
        by_title.entry(check.cause.as_ref()).or_default().push(check);
    }
    let causes = results.findings.iter();
    let findings = causes.map(|Cause { title, impact, remedy, example }| {
        let checks = by_title.remove(&Some(title)).unwrap_or_default();
        let example = checks.iter().copied().find(|check| Some(&check.id) == example.as_ref());
        let (title, impact, remedy) = (title.clone(), impact.clone(), remedy.clone());
        Finding { title, impact, remedy, example, checks }
    });
    findings.collect()
}
