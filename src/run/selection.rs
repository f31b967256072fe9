//! From prefixes on the command line to checks.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use indexmap::IndexSet;

use super::components_for;
use crate::cluster::RequiredComponents;
use crate::harness::{Check, sample};
use crate::model::{CheckId, CheckResult, Prefix, SCENARIO_SUITE, results};
use crate::system::terminal;
use crate::system::usage::{nearest, usage};

/// Every check that could be selected.
pub struct Catalogue {
    checks: Vec<Check>,
    /// The places of the checks under each prefix that has any.
    index: HashMap<String, Vec<usize>>,
    introduce: Describe,
    impact: Describe,
}

/// Says something of a suite or a topic.
pub type Describe = fn(&str) -> Option<String>;

/// No id is nearly as long, and the cost of a hint grows with what was typed.
const LONGEST_TYPO: usize = 200;

fn described(checks: &[CheckResult], describe: Describe) -> BTreeMap<String, String> {
    let prefixes = BTreeSet::from_iter(checks.iter().flat_map(|it| [it.id.suite(), it.id.topic()]));
    prefixes.into_iter().filter_map(|it| Some((it.to_owned(), describe(it)?))).collect()
}

impl Catalogue {
    pub fn new(checks: Vec<Check>, introduce: Describe, impact: Describe) -> Self {
        let mut index = HashMap::<_, Vec<_>>::new();
        for (place, check) in checks.iter().enumerate() {
            selectors(check).into_iter().for_each(|it| index.entry(it).or_default().push(place));
        }
        Self { checks, index, introduce, impact }
    }

    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    /// What it takes to run any check at all.
    pub fn all_components(&self) -> RequiredComponents {
        components_for(&self.checks, &BTreeSet::new())
    }

    /// The introduction of each suite and topic that `checks` are in.
    pub(super) fn sections(&self, checks: &[CheckResult]) -> BTreeMap<String, String> {
        described(checks, self.introduce)
    }

    /// What a broken rule would break, for each suite and topic that `checks` are in.
    pub(super) fn impacts(&self, checks: &[CheckResult]) -> BTreeMap<String, String> {
        described(checks, self.impact)
    }

    pub fn under(&self, prefix: &str) -> impl ExactSizeIterator<Item = &Check> + use<'_> {
        self.places(prefix).iter().map(|place| &self.checks[*place])
    }

    fn has(&self, id: &CheckId) -> bool {
        self.under(id.as_str()).any(|check| check.id == *id)
    }

    /// Every prefix that a check is under, the narrowest first.
    pub fn prefixes_of(&self, id: &CheckId) -> Vec<String> {
        let check = self.under(id.as_str()).find(|check| check.id == *id);
        let mut prefixes = Vec::from_iter(check.map(selectors).unwrap_or_default());
        prefixes.sort_by_key(|prefix| self.places(prefix).len());
        prefixes
    }

    fn places(&self, prefix: &str) -> &[usize] {
        self.index.get(prefix).map_or(&[], Vec::as_slice)
    }

    /// The checks under any of `wanted`, or all if there are none, less those under any `skipped`.
    pub fn select(&self, wanted: &[Prefix], skipped: &[Prefix]) -> Result<Vec<Check>> {
        // A mistyped prefix beside a good one would quietly test less than was asked for.
        let is_unknown = |prefix: &&Prefix| self.places(prefix.as_str()).is_empty();
        if let Some(unknown) = wanted.iter().chain(skipped).find(is_unknown) {
            return Err(no_such("check, topic or suite", unknown, &self.hint(unknown)));
        }

        let places = |prefixes: &[Prefix]| -> BTreeSet<usize> {
            prefixes.iter().flat_map(|prefix| self.places(prefix.as_str())).copied().collect()
        };
        let wanted =
            if wanted.is_empty() { (0..self.checks.len()).collect() } else { places(wanted) };
        let checks: Vec<_> =
            wanted.difference(&places(skipped)).map(|place| self.checks[*place].clone()).collect();
        if checks.is_empty() {
            return Err(usage!("`--skip` leaves no check to run"));
        }
        Ok(checks)
    }

    /// `given`, or else what the user has brought if that has scenarios: whoever names a scenario
    /// is waiting for its answer.
    pub fn or_the_users(&self, given: &[Prefix]) -> Vec<Prefix> {
        if !given.is_empty() || self.places(SCENARIO_SUITE).is_empty() {
            return given.to_vec();
        }
        let own = [SCENARIO_SUITE.to_owned(), format!("@{}", sample::ALL)];
        own.iter().filter(|it| !self.places(it).is_empty()).flat_map(|it| it.parse()).collect()
    }

    /// Those of the checks that `wanted` selected which went wrong in the results at `path`.
    pub fn those_that_failed(
        &self,
        mut checks: Vec<Check>,
        path: &Path,
        wanted: &[Prefix],
    ) -> Result<Vec<Check>> {
        let (earlier, name) = (results::read(path)?, path.display());
        let failed = earlier.checks.iter().filter(|check| check.outcome.needs_attention());
        let failed: BTreeSet<_> = failed.map(|check| &check.id).collect();
        if failed.is_empty() {
            return Err(usage!("nothing went wrong in {name}, so there is nothing to run again"));
        }
        // Passing over it would make a run green that has not tried what was red.
        let is_wanted = |id| wanted.is_empty() || wanted.iter().any(|it| it.matches(id));
        if let Some(unknown) = failed.iter().find(|id| is_wanted(id) && !self.has(id)) {
            return Err(usage!(
                "`{unknown}` went wrong in {name}, and there is no such check. Give the `--sample` \
                 and `--scenario` of that run, or name the suites to run again"
            ));
        }
        if !earlier.complete {
            terminal::warn(format!("{name} is of a run that ended early; the rest is not run"));
        }

        checks.retain(|check| failed.contains(&check.id));
        if checks.is_empty() {
            return Err(usage!("none of the selected checks went wrong in {name}"));
        }
        Ok(checks)
    }

    /// One check, or all the repeats of one rule.
    pub fn find(&self, id: &Prefix) -> Result<Vec<&Check>> {
        let under: Vec<_> = self.under(id.as_str()).collect();
        match under[..] {
            [] => {
                let ids = self.checks.iter().map(|check| check.id.as_str());
                Err(no_such("check", id, &did_you_mean(id, ids)))
            }
            [first, ..] if under.iter().all(|it| it.id.rule() == first.id.rule()) => Ok(under),
            [first, ..] => Err(usage!(
                "`{}` names {} checks, such as `{}`; `kubesem list {0}` shows them",
                id.as_str(),
                under.len(),
                first.id,
            )),
        }
    }

    /// What a prefix that matches nothing may have been meant to be.
    pub fn hint(&self, unknown: &Prefix) -> String {
        let ids = || self.checks.iter().map(|check| &check.id);
        let suite = unknown.as_str().split("::").next();
        let is_for_samples =
            unknown.as_str().ends_with(&format!("@{}", sample::ALL)) || suite == Some("sample");
        if is_for_samples && !self.checks.iter().any(Check::is_on_a_sample) {
            "it takes `--sample`.".to_owned()
        } else if suite == Some(SCENARIO_SUITE) && self.places(SCENARIO_SUITE).is_empty() {
            "it takes `--scenario`.".to_owned()
        } else if unknown.as_str().starts_with('@') {
            did_you_mean(unknown, ids().map(|id| &id.as_str()[id.rule().len()..]))
        } else {
            did_you_mean(unknown, ids().flat_map(CheckId::prefixes))
        }
    }
}

/// Each start of an id, alone and before each name that the check's kind goes by.
fn selectors(check: &Check) -> BTreeSet<String> {
    let id = &check.id;
    let starts = || id.prefixes().filter(|prefix| !prefix.contains('@'));
    let resource = id.as_str().split_once('@').map(|(_, resource)| resource);
    let kinds = resource.into_iter().chain(check.is_on_a_sample().then_some(sample::ALL));
    let on_kinds =
        kinds.flat_map(|kind| starts().chain([""]).map(move |it| format!("{it}@{kind}")));
    starts().map(String::from).chain(on_kinds).collect()
}

fn did_you_mean<'a>(typed: &Prefix, known: impl Iterator<Item = &'a str>) -> String {
    let known: IndexSet<_> = known.filter(|it| !it.is_empty()).collect();
    let typed: String = typed.as_str().chars().take(LONGEST_TYPO).collect();
    format!("did you mean `{}`?", nearest(&typed, known).unwrap_or_default())
}

fn no_such(what: &str, typed: &Prefix, hint: &str) -> anyhow::Error {
    usage!("there is no {what} `{}`; {hint} `kubesem list` shows them all", typed.as_str())
}
