//! Baselines: the checks that a server is expected to get wrong, so that only new failures fail a
//! run.

mod edit;
mod entry;
#[cfg(test)]
mod tests;
mod update;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use semver::Version;

use self::entry::Entry;
use super::Catalogue;
use crate::model::{CheckId, CheckResult, Known, Listed, Outcome, Results, StaleEntry};
use crate::report::wrong_answer;
use crate::system::input::{self, Limit};
use crate::system::usage::usage;

const LIMIT: Limit = Limit { of: "a baseline", mebibytes: 1 };
/// Each hint searches the whole catalogue.
const MOST_HINTS: usize = 10;

/// A baseline file.
pub struct Baseline {
    path: PathBuf,
    entries: Vec<Entry>,
    /// The places of the entries that name each prefix.
    index: HashMap<String, Vec<usize>>,
    catalogue: Arc<Catalogue>,
}

impl Baseline {
    pub fn read(path: &Path, catalogue: Arc<Catalogue>) -> Result<Self> {
        if !path.exists() {
            return Err(usage!("there is no {}; `--update-baseline` writes one", path.display()));
        }
        Self::of(path, &input::text(path, LIMIT)?, catalogue)
    }

    fn of(path: &Path, text: &str, catalogue: Arc<Catalogue>) -> Result<Self> {
        let entries = Entry::all_in(path, text)?;
        let mut index = HashMap::<_, Vec<_>>::new();
        for (place, entry) in entries.iter().enumerate() {
            index.entry(entry.check.as_str().to_owned()).or_default().push(place);
        }
        Ok(Self { path: path.to_owned(), entries, index, catalogue })
    }

    /// For checks whose values are generated, and so are never the same twice.
    pub fn for_any_answer(mut self) -> Self {
        self.entries.iter_mut().for_each(|entry| entry.answers.clear());
        self
    }

    /// Makes `known` what an entry expects, and names the entries that are out of date.
    pub fn judge(&self, results: &mut Results) {
        let release = results.target.release();
        results.checks.iter_mut().for_each(|check| self.excuse(check, release.as_ref()));

        let reasons =
            self.unmatched().chain(self.passing(results)).chain(self.contradicted(results));
        let stale = |(place, message): (usize, String)| StaleEntry {
            file: self.path.display().to_string(),
            line: self.entries[place].line,
            message,
        };
        results.stale_entries = BTreeMap::from_iter(reasons).into_iter().map(stale).collect();
    }

    /// Makes a check `known` if it went wrong as expected, whatever a baseline made of it before.
    pub fn excuse(&self, check: &mut CheckResult, release: Option<&Version>) {
        let was = check.own_outcome();
        if !can_be_listed(was) {
            return;
        }
        let answer = wrong_answer(check);
        let entry =
            self.entry_for(&check.id, answer.as_deref(), release).map(|it| &self.entries[it]);
        check.known = entry.filter(|entry| entry.expects(answer.as_deref())).map(|entry| {
            let listed = Listed { entry: entry.check.as_str().to_owned(), was, flaky: entry.flaky };
            Known {
                summary: entry.reason.clone(),
                link: entry.link.clone(),
                baseline: Some(listed),
            }
        });
        check.outcome = if check.known.is_some() { Outcome::Known } else { was };
    }

    /// The place of the narrowest entry that expects the answer, or else of the narrowest that is
    /// about the check.
    fn entry_for(
        &self,
        id: &CheckId,
        answer: Option<&str>,
        release: Option<&Version>,
    ) -> Option<usize> {
        let covering = || self.about(id).filter(|it| self.entries[*it].releases.contains(release));
        covering().find(|place| self.entries[*place].expects(answer)).or_else(|| covering().next())
    }

    /// The places of the entries that a check is under on any release, the narrowest first.
    fn about(&self, id: &CheckId) -> impl Iterator<Item = usize> + use<'_> {
        let prefixes = self.catalogue.prefixes_of(id).into_iter();
        prefixes.filter_map(|prefix| self.index.get(&prefix)).flatten().copied()
    }

    /// The places of the entries that have checks, all of which ended as `is_wanted` in a run.
    fn with_all(&self, results: &Results, is_wanted: fn(&CheckResult) -> bool) -> BTreeSet<usize> {
        let wanted = results.checks.iter().filter(|check| is_wanted(check));
        let wanted: BTreeSet<_> = wanted.map(|check| &check.id).collect();
        let has_all = |prefix: &str| {
            let mut checks = self.catalogue.under(prefix);
            checks.len() > 0 && checks.all(|check| wanted.contains(&check.id))
        };
        let matching = self.index.iter().filter(|(prefix, _)| has_all(prefix));
        matching.flat_map(|(_, places)| places).copied().collect()
    }

    /// The places of the entries that expect something to go wrong in a run where all of it passed.
    fn outgrown(&self, results: &Results) -> BTreeSet<usize> {
        let release = results.target.release();
        let mut places = self.with_all(results, |check| check.outcome == Outcome::Pass);
        places.retain(|place| {
            let entry = &self.entries[*place];
            !entry.flaky
                && !entry.is_about_any_sample()
                && entry.releases.contains(release.as_ref())
        });
        places
    }

    fn unmatched(&self) -> impl Iterator<Item = (usize, String)> {
        let places = self.entries.iter().map(|entry| &entry.check).enumerate();
        let unmatched = places.filter(|(_, check)| self.catalogue.under(check.as_str()).len() == 0);
        unmatched.enumerate().map(|(earlier, (place, check))| {
            let hint = if earlier < MOST_HINTS {
                self.catalogue.hint(check)
            } else {
                "`kubesem list` shows them all.".to_owned()
            };
            (place, format!("`{}` matches no check; {hint}", check.as_str()))
        })
    }

    fn passing(&self, results: &Results) -> impl Iterator<Item = (usize, String)> {
        self.outgrown(results).into_iter().map(|place| {
            let message = format!(
                "`{}` passes on {}. Remove the entry, narrow its `kubernetes`, or mark it \
                 `flaky`; `--update-baseline` does the first two.",
                self.entries[place].check.as_str(),
                results.target.title(),
            );
            (place, message)
        })
    }

    /// The entries whose checks are still red, since they gave another wrong answer.
    fn contradicted(&self, results: &Results) -> impl Iterator<Item = (usize, String)> {
        let release = results.target.release();
        results.checks.iter().filter(|it| can_be_listed(it.outcome)).filter_map(move |check| {
            let answer = wrong_answer(check)?;
            let place = self.entry_for(&check.id, Some(&answer), release.as_ref())?;
            let message = format!(
                "`{}` now goes wrong in another way: {answer}. If that is expected too, add it to \
                 the entry's `answer`, or run `--update-baseline`.",
                check.id,
            );
            Some((place, message))
        })
    }
}

/// An `error` says nothing about the server, so nothing excuses it.
fn can_be_listed(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Fail | Outcome::Differs | Outcome::Blocked)
}
