//! `--update-baseline`: the least change that makes a baseline true of some runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use indexmap::{IndexMap, IndexSet};

use super::edit::{Draft, New};
use super::entry::Entry;
use super::{Baseline, LIMIT, can_be_listed};
use crate::harness::Unsent;
use crate::model::Range;
use crate::model::{CheckResult, Outcome, Results};
use crate::report::wrong_answer;
use crate::run::Catalogue;
use crate::system::usage::usage;
use crate::system::{files, input};

/// What an update did. Each line names an entry.
#[derive(Default)]
pub struct Changes {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub narrowed: Vec<String>,
    pub repinned: Vec<String>,
}

/// A check that went wrong in one of the runs.
struct Wrong<'a> {
    check: &'a CheckResult,
    run: usize,
    answer: Option<String>,
    /// The place of the entry that is responsible for it.
    entry: Option<usize>,
}

impl Changes {
    /// Each sort of change, with the word for it.
    pub fn by_sort(&self) -> [(&'static str, &[String]); 4] {
        let Self { added, removed, narrowed, repinned } = self;
        [("added", added), ("removed", removed), ("narrowed", narrowed), ("repinned", repinned)]
    }
}

impl Baseline {
    /// Like [`Self::read`], for a file that need not exist yet and must be one that can be written.
    pub fn read_to_update(path: &Path, catalogue: Arc<Catalogue>) -> Result<Self> {
        if path.exists() && !path.is_file() {
            return Err(usage!("--update-baseline: {} is not a file", path.display()));
        }
        files::prepare_folder(files::folder_of(path))
            .map_err(|error| usage!("--update-baseline: {error:#}"))?;
        let text = current_text(path)?;
        let baseline = Self::of(path, &text, catalogue)?;
        Draft::new(path, &text)?;
        Ok(baseline)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Rewrites the file, and judges `runs` by it.
    pub fn update(&self, runs: &mut [Results]) -> Result<Changes> {
        // It may have been edited while the checks ran.
        let (path, before) = (&self.path, current_text(&self.path)?);
        let current = Self::of(path, &before, Arc::clone(&self.catalogue))?;
        let (mut draft, mut changes) = (Draft::new(path, &before)?, Changes::default());

        let wrongs = current.wrongs(runs);
        current.retire(runs, &mut draft, &mut changes);
        current.repin(runs, &wrongs, &mut draft, &mut changes);
        for (check, new) in current.new_entries(runs, &wrongs) {
            draft.add(check, &new);
            changes.added.push(format!("`{check}`: {}", new.reason));
        }

        let after = draft.finish();
        let is_changed = changes.by_sort().iter().any(|(_, lines)| !lines.is_empty());
        if !is_changed && path.exists() {
            runs.iter_mut().for_each(|results| current.judge(results));
            return Ok(changes);
        }
        ensure!(
            after.len() as u64 <= LIMIT.bytes(),
            "{} is left as it was: it would be larger than {} MiB, the limit for {}. List whole \
             topics in it, or leave them out with --skip",
            path.display(),
            LIMIT.mebibytes,
            LIMIT.of,
        );
        let updated = Self::of(path, &after, current.catalogue)
            .context("this is a bug in kubesem: it cannot read the baseline that it would write")?;
        files::rewrite(path, &after)?;
        runs.iter_mut().for_each(|results| updated.judge(results));
        Ok(changes)
    }

    fn wrongs<'a>(&self, runs: &'a [Results]) -> Vec<Wrong<'a>> {
        let mut wrongs = Vec::new();
        for (run, results) in runs.iter().enumerate() {
            let release = results.target.release();
            for check in results
                .checks
                .iter()
                .filter(|it| can_be_listed(it.own_outcome()) && !was_given_up_on(it))
            {
                let answer = wrong_answer(check);
                let entry = self.entry_for(&check.id, answer.as_deref(), release.as_ref());
                wrongs.push(Wrong { check, run, answer, entry });
            }
        }
        wrongs
    }

    /// Takes from each entry the releases on which all of its checks passed.
    fn retire(&self, runs: &[Results], draft: &mut Draft, changes: &mut Changes) {
        let mut outgrown = BTreeMap::<_, Vec<_>>::new();
        for (run, results) in runs.iter().enumerate() {
            self.outgrown(results)
                .into_iter()
                .for_each(|it| outgrown.entry(it).or_default().push(run));
        }
        for (place, on) in outgrown {
            let entry = &self.entries[place];
            let is_everywhere = entry.releases == Range::all() && on.len() == runs.len();
            let passed = if is_everywhere { Some(Range::all()) } else { releases_of(runs, &on) };
            let Some(rest) = passed.map(|passed| entry.releases.without(&passed)) else { continue };
            let check = entry.check.as_str();
            if rest.is_empty() {
                draft.remove(place);
                changes
                    .removed
                    .push(format!("`{check}`, which passes. Its reason was: {}", entry.reason));
            } else {
                draft.set(place, "kubernetes", rest.to_string());
                changes.narrowed.push(format!("`{check}`, to Kubernetes {rest}"));
            }
        }
    }

    /// Gives new answers to the entries that pin others.
    fn repin(&self, runs: &[Results], wrongs: &[Wrong], draft: &mut Draft, changes: &mut Changes) {
        let mut given = BTreeMap::<_, (_, IndexSet<_>)>::new();
        for wrong in wrongs {
            if let (Some(place), Some(answer)) = (wrong.entry, &wrong.answer) {
                given
                    .entry(place)
                    .or_insert((wrong.check, IndexSet::new()))
                    .1
                    .insert(answer.clone());
            }
        }
        let answered: Vec<_> = runs.iter().map(|it| self.with_all(it, gave_its_answer)).collect();
        let tested = releases_of(runs, &Vec::from_iter(0..runs.len()));

        for (place, (check, given)) in given {
            let entry = &self.entries[place];
            if given.iter().all(|answer| entry.expects(Some(answer))) {
                continue;
            }
            // An answer that did not come may be that of a check, a round or a release not seen here.
            let is_all_seen = !entry.flaky
                && answered.iter().all(|places| places.contains(&place))
                && (entry.releases == Range::all()
                    || tested.as_ref().is_some_and(|it| entry.releases.without(it).is_empty()));
            let answers = if is_all_seen { given } else { &entry.answers | &given };
            if quotes_a_lost_answer(entry, &answers) {
                draft.set(place, "reason", reason_for(check));
            }
            draft.pin(place, &answers);
            let [old, new] = [&entry.answers, &answers].map(quoted);
            changes.repinned.push(format!("`{}`, from {old} to {new}", entry.check.as_str()));
        }
    }

    /// The entries to add, by check id or by prefix.
    fn new_entries<'a>(&self, runs: &[Results], wrongs: &[Wrong<'a>]) -> IndexMap<&'a str, New> {
        let mut unlisted = BTreeMap::<_, Vec<_>>::new();
        for wrong in wrongs.iter().filter(|wrong| wrong.entry.is_none()) {
            unlisted.entry(&wrong.check.id).or_default().push(wrong);
        }
        let runs_of = |id| unlisted.get(id).map(|all| Vec::from_iter(all.iter().map(|it| it.run)));
        let passed = runs.iter().flat_map(|results| results.with_outcome(Outcome::Pass));
        let passed: BTreeSet<_> = passed.map(|check| &check.id).collect();

        let (mut new_entries, mut is_of_all) = (IndexMap::new(), BTreeMap::new());
        for (&id, wrongs) in &unlisted {
            let on = runs_of(id);
            // A rule that goes wrong for every kind takes one entry.
            let is_all = *is_of_all.entry(id.rule()).or_insert_with(|| {
                let mut kinds = self.catalogue.under(id.rule());
                kinds.len() > 1 && kinds.all(|check| runs_of(&check.id) == on)
            });
            let new = new_entries
                .entry(if is_all { id.rule() } else { id.as_str() })
                .or_insert_with(|| {
                    let depends_on_release = self.about(id).next().is_some() || passed.contains(id);
                    let releases =
                        on.filter(|_| depends_on_release).and_then(|on| releases_of(runs, &on));
                    New {
                        reason: reason_for(wrongs[0].check),
                        answers: IndexSet::new(),
                        releases: releases.unwrap_or_else(Range::all),
                        is_flaky: false,
                    }
                });
            new.answers.extend(wrongs.iter().filter_map(|wrong| wrong.answer.clone()));
            new.is_flaky |= wrongs.iter().any(|it| it.check.rounds.contains_key(&Outcome::Pass));
        }
        new_entries
    }
}

/// Whether the result holds every answer that the check gave. Of several rounds, only the worst is
/// kept.
fn gave_its_answer(check: &CheckResult) -> bool {
    check.rounds.is_empty()
        && (check.was_judged() || (check.missed.is_some() && can_be_listed(check.own_outcome())))
}

/// A run with a baseline has no time limit, so such a check may well pass there.
fn was_given_up_on(check: &CheckResult) -> bool {
    check.message == Some(Unsent::OutOfTime.to_string())
}

/// It leaves the wrong answer to `answer`, and so stays true when that changes.
fn reason_for(check: &CheckResult) -> String {
    let rule = &check.statement;
    match (check.own_outcome(), check.missing.first()) {
        (Outcome::Blocked, Some(lacking)) => {
            format!("The server lacks `{lacking}`, which this check needs.")
        }
        (Outcome::Blocked, None) => {
            format!("The server fails a step on the way to this rule: {rule}")
        }
        (Outcome::Differs, _) => format!("The server differs from upstream in this: {rule}"),
        _ => format!("The server breaks this rule: {rule}"),
    }
}

/// Whether the reason is of the form `fail: ANSWER`, with an answer that the entry no longer has.
fn quotes_a_lost_answer(entry: &Entry, answers: &IndexSet<String>) -> bool {
    let quoted = entry.reason.split_once(": ").map(|(_, quoted)| quoted);
    quoted.is_some_and(|quoted| entry.answers.contains(quoted) && !answers.contains(quoted))
}

fn quoted(answers: &IndexSet<String>) -> String {
    answers.iter().map(|answer| format!("`{answer}`")).collect::<Vec<_>>().join(" or ")
}

fn current_text(path: &Path) -> Result<String> {
    if path.exists() { input::text(path, LIMIT) } else { Ok(String::new()) }
}

/// The releases of the `picked` runs, if they are known: whole minor ones, where that takes in no
/// other run.
fn releases_of(runs: &[Results], picked: &[usize]) -> Option<Range> {
    let others = || (0..runs.len()).filter(|run| !picked.contains(run));
    let range = |run: &usize| {
        let release = runs[*run].target.release()?;
        let minor = Range::minor(&release);
        let is_shared = others().any(|other| minor.contains(runs[other].target.release().as_ref()));
        Some(if is_shared { Range::only(&release) } else { minor })
    };
    picked.iter().map(range).collect::<Option<Vec<_>>>().map(Range::union)
}
