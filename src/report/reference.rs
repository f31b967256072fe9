//! `reference.json`: what each check finds on upstream's releases, built in for `diff` and `explain`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result};
use indexmap::IndexMap;
use semver::Version;
use serde::{Deserialize, Serialize};

use super::compare::{Comparison, NormalisedResult, Rule, Server, in_words};
use crate::model::{CheckId, Outcome, minor_of};
use crate::system::usage::usage;

const BUILT_IN: &str = include_str!("../../reports/reference.json");

/// The normalised results of one run of each of several minor releases.
#[derive(Serialize, Deserialize)]
pub struct Reference {
    /// By minor version.
    releases: BTreeMap<String, Release>,
    /// Each result is under the minor versions that share it, as in `"1.29 1.30"`.
    checks: BTreeMap<CheckId, BTreeMap<String, NormalisedResult>>,
}

/// Each answer to one question, after the releases that give it, with the checks that get it there.
pub type Answers<'a> = IndexMap<(String, String), Vec<&'a CheckId>>;

#[derive(Serialize, Deserialize)]
struct Release {
    version: Version,
    verified: bool,
}

impl Reference {
    pub fn built_in() -> Result<Self> {
        serde_json::from_str(BUILT_IN).context("this is a bug in kubesem: the reference is broken")
    }

    /// Refuses runs that others could not be held against.
    pub fn of(comparison: &Comparison) -> Result<Self> {
        let mut releases = BTreeMap::new();
        for Server { release, verified, complete, description, .. } in &comparison.servers {
            let Some(version) = release.clone().filter(|_| *complete) else {
                return Err(usage!(
                    "a reference needs whole runs of known releases, unlike that on {description}"
                ));
            };
            let minor = minor_of(&version);
            if releases.insert(minor.clone(), Release { version, verified: *verified }).is_some() {
                return Err(usage!("a reference takes one run of {minor}; leave the others out"));
            }
        }

        let is_untested =
            |it: &NormalisedResult| matches!(it.outcome, Outcome::Error | Outcome::Blocked);
        for rule in &comparison.rules {
            let mut normalised = comparison.servers.iter().zip(&rule.normalised);
            if let Some((server, _)) =
                normalised.find(|(_, it)| it.as_ref().is_some_and(is_untested))
            {
                let (id, release) = (rule.id, &server.label);
                return Err(usage!("`{id}` was blocked or in error on {release}; repeat that run"));
            }
        }

        let entry = |rule: &Rule| (rule.id.clone(), shared_results(rule, &comparison.servers));
        Ok(Self { releases, checks: comparison.rules.iter().map(entry).collect() })
    }

    /// What upstream does about the checks of one rule: whether it holds, and then each question.
    pub fn answers<'a>(&self, ids: &[&'a CheckId]) -> IndexMap<&str, Answers<'a>> {
        let mut questions = IndexMap::<_, Answers>::new();
        for id in ids {
            let mut releases = IndexMap::<_, BTreeSet<_>>::new();
            for (minors, result) in self.checks.get(*id).into_iter().flatten() {
                for answer in answers_of(result) {
                    releases.entry(answer).or_default().extend(minors.split(' '));
                }
            }
            for ((question, answer), minors) in releases {
                let key = (Vec::from_iter(minors).join(" "), answer);
                questions.entry(question).or_default().entry(key).or_default().push(*id);
            }
        }
        questions
    }

    /// The reference's run of the minor release that `wanted` belongs to.
    pub fn into_run(
        self,
        wanted: &Version,
    ) -> Result<(Server, BTreeMap<CheckId, NormalisedResult>)> {
        let minor = minor_of(wanted);
        let Some(Release { version, verified }) = self.releases.get(&minor) else {
            let known = self.releases.keys().cloned().collect::<Vec<_>>().join(", ");
            return Err(usage!(
                "there is no reference for {minor}, only for {known}; \
                 run kubesem on {minor}, and give its results.json instead"
            ));
        };
        let server = Server {
            label: minor.clone(),
            description: format!("Kubernetes {version} (built-in reference)"),
            release: Some(version.clone()),
            verified: *verified,
            complete: true,
        };
        let pick = |(id, normalised): (_, BTreeMap<String, _>)| {
            let mut normalised = normalised.into_iter();
            Some((id, normalised.find(|(minors, _)| minors.split(' ').any(|it| it == minor))?.1))
        };
        Ok((server, self.checks.into_iter().filter_map(pick).collect()))
    }
}

fn answers_of(result: &NormalisedResult) -> impl Iterator<Item = (&str, String)> {
    let verdict = match &result.missed {
        Some(missed) => format!("no, {missed}"),
        None if result.is_judged() => "yes".to_owned(),
        None => "not run".to_owned(),
    };
    let observed = result.observations.iter().map(|(name, answer)| {
        (result.questions.get(name).unwrap_or(name).as_str(), in_words(answer))
    });
    [("Does the rule hold?", verdict)].into_iter().chain(observed)
}

fn shared_results(rule: &Rule, servers: &[Server]) -> BTreeMap<String, NormalisedResult> {
    let with_minors = |result: &NormalisedResult| {
        let sharing =
            servers.iter().zip(&rule.normalised).filter(|(_, it)| it.as_ref() == Some(result));
        let minors: Vec<_> = sharing.map(|(server, _)| server.label.as_str()).collect();
        (minors.join(" "), result.clone())
    };
    rule.normalised.iter().flatten().map(with_minors).collect()
}
