//! What must hold of the catalogue as a whole.

use std::collections::BTreeSet;

use clap::ValueEnum as _;
use semver::Version;

use crate::prelude::*;
use crate::{known_bugs, listing, outlines};

/// Outside scripts select checks by these names.
const SUITES: &[&str] = &[
    "admission",
    "apply",
    "clients",
    "consistency",
    "controllers",
    "conversion",
    "crd",
    "discovery",
    "finalizers",
    "gc",
    "image",
    "kinds",
    "list",
    "namespaces",
    "patch",
    "probes",
    "resource-version",
    "resources",
    "storage",
    "transport",
    "verbs",
    "versions",
    "watch",
];

pub fn catalogue() -> Vec<Check> {
    crate::checks(Vec::new())
}

/// Fails with the id of every check that breaks `rule`.
#[track_caller]
fn assert_all(mut rule: impl FnMut(&Check) -> bool) {
    let offenders = catalogue().into_iter().filter(|check| !rule(check));
    let ids: Vec<_> = offenders.map(|check| check.id.to_string()).collect();
    assert!(ids.is_empty(), "does not hold for {ids:#?}");
}

fn is_lower_case_with_hyphens(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.split('-').all(|word| !word.is_empty() && word.chars().all(is_allowed))
}

#[test]
fn ids_are_unique() {
    let mut seen = BTreeSet::new();
    assert_all(|check| seen.insert(check.id.clone()));
}

#[test]
fn an_id_selects_only_its_own_check() {
    let checks = catalogue();
    let mut groups = BTreeSet::new();
    for check in &checks {
        groups.extend(check.id.prefixes().filter(|prefix| *prefix != check.id.as_str()));
    }
    assert_all(|check| !groups.contains(check.id.as_str()));
}

#[test]
fn ids_are_two_or_three_lower_case_segments() {
    assert_all(|check| {
        let id = check.id.as_str();
        let (rule, resource) = id.split_once('@').map_or((id, None), |(a, b)| (a, Some(b)));
        matches!(rule.split("::").count(), 2 | 3)
            && rule.split("::").chain(resource).all(is_lower_case_with_hyphens)
    });
}

#[test]
fn suites_have_the_published_names() {
    assert_all(|check| SUITES.contains(&check.id.suite()));
}

#[test]
fn statements_are_sentences() {
    assert_all(|check| check.statement.strip_suffix('.').is_some_and(|words| !words.is_empty()));
}

#[test]
fn sources_are_links() {
    assert_all(|check| check.source.as_ref().is_none_or(|source| source.starts_with("https://")));
}

#[test]
fn each_listed_section_has_checks_or_a_reason_and_not_both() {
    let sources: BTreeSet<_> = catalogue().into_iter().filter_map(|check| check.source).collect();
    let mut seen = BTreeSet::new();
    for outline in &outlines() {
        for section in &outline.sections {
            let link = outline.link_to(section);
            let checks = [sources.contains(link.as_str()), !section.tested_by.is_empty()];
            let reasons = [section.no_rule.is_some(), section.not_covered.is_some()];
            let accounts = checks.into_iter().chain(reasons).filter(|given| *given).count();
            assert_eq!(accounts, 1, "{link} needs just one of a check, `tested_by` and a reason");
            assert!(section.left_out.is_none() || checks.contains(&true), "{link} has no check");
            assert!(seen.insert(link.clone()), "{link} is listed twice");
        }
    }
}

#[test]
fn listed_sections_name_checks_that_exist() {
    let checks = catalogue();
    let prefixes: BTreeSet<_> = checks.iter().flat_map(|check| check.id.prefixes()).collect();
    for outline in &outlines() {
        for named in outline.sections.iter().flat_map(|section| &section.tested_by) {
            assert!(prefixes.contains(named.as_str()), "`{named}` selects no check");
        }
    }
}

#[test]
fn sources_on_a_listed_page_are_listed_sections() {
    for outline in &outlines() {
        let links: BTreeSet<_> = outline.sections.iter().map(|it| outline.link_to(it)).collect();
        assert_all(|check| {
            check.source.as_deref().is_none_or(|it| !outline.holds(it) || links.contains(it))
        });
    }
}

#[test]
fn suites_and_topics_have_an_introduction_and_an_impact() {
    let is_introduced = |name: &str| listing::introduction(name).is_some_and(|it| !it.is_empty());
    for check in &catalogue() {
        for section in [check.id.suite(), check.id.topic()] {
            assert!(is_introduced(section), "`{section}` has no `//!` comment");
            assert!(listing::impact(section).is_some(), "`{section}` is not in impacts.toml");
        }
    }
}

#[test]
fn assumed_capabilities_have_one_canary_and_others_none() {
    let checks = catalogue();
    for capability in Capability::value_variants() {
        let canaries = checks.iter().filter(|check| check.proves == Some(*capability)).count();
        assert_eq!(canaries, usize::from(capability.is_assumed()), "canaries for `{capability}`");
    }
}

/// Every run starts with the canaries, on anybody's cluster.
#[test]
fn canaries_are_neither_slow_nor_disruptive() {
    assert_all(|check| check.proves.is_none() || !(check.slow || check.disruptive));
}

#[test]
fn the_ranges_of_known_bugs_parse_and_match_some_release() {
    for Releases(ranges) in known_bugs().into_iter().map(|bug| bug.releases) {
        assert!(!ranges.is_empty());
        // One at a time, because a range that matches hides those after it.
        for range in ranges.chunks(1).map(Releases) {
            let mut releases =
                (0..60).flat_map(|minor| (0..30).map(move |patch| Version::new(1, minor, patch)));
            assert!(releases.any(|release| range.contains(&release)), "nothing is {range}");
        }
    }
}

/// Upstream cannot be wrong about a rule that only its own behaviour sets.
#[test]
fn known_bugs_name_documented_checks() {
    let checks = catalogue();
    for bug in known_bugs() {
        let check = checks.iter().find(|check| check.id.prefixes().any(|it| it == bug.check));
        assert_eq!(check.map(Check::basis), Some(Basis::Documented), "{}", bug.check);
    }
}

#[test]
fn one_profile_gives_each_check_all_that_it_needs() {
    for check in catalogue() {
        let profile = check.profile();
        let is_given = |need: &Capability| match Profile::giving(*need) {
            Some(giver) => giver == profile,
            None => (*need, profile) != (WatchCache, Profile::NoWatchCache),
        };
        assert!(check.needs.iter().all(is_given), "{}", check.id);
    }
}

#[test]
fn the_built_in_reference_has_the_checks_of_today() {
    let reference: Value = serde_json::from_str(include_str!("../reports/reference.json")).unwrap();
    let known = BTreeSet::from_iter(reference["checks"].as_object().unwrap().keys().cloned());
    let today = catalogue().iter().map(|check| check.id.to_string()).collect();
    let changed: Vec<_> = known.symmetric_difference(&today).collect();
    assert!(changed.is_empty(), "run `make matrix`: {changed:?}");
}
