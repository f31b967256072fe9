//! The columns of a comparison.

use std::collections::BTreeSet;

use semver::Version;

use crate::model::{Results, TargetInfo, minor_of};

/// One side of a comparison.
pub struct Server {
    /// The shortest name that tells it from the others.
    pub label: String,
    /// What it was, in full.
    pub description: String,
    pub release: Option<Version>,
    pub verified: bool,
    pub complete: bool,
}

impl Server {
    /// The server of a run that need not be told from another.
    pub fn of(run: &Results) -> Self {
        Self {
            label: minor(&run.target),
            description: describe(&run.target),
            release: run.target.release(),
            verified: run.target.verified,
            complete: run.complete,
        }
    }

    /// What a reader should know before trusting this column.
    pub fn caveats(&self) -> impl Iterator<Item = String> {
        let Self { label, verified, complete, .. } = self;
        let unverified = (!verified).then(|| {
            format!(
                "{label} is not a release that kubesem has been verified on, so a failure there \
                 may be a check that is out of date."
            )
        });
        let cut_short = (!complete).then(|| {
            format!("The run on {label} ended early. Only the checks that finished are here.")
        });
        unverified.into_iter().chain(cut_short)
    }
}

pub fn labelled(runs: &[&Results]) -> Vec<Server> {
    let server = |(run, label): (&&Results, String)| Server { label, ..Server::of(run) };
    runs.iter().zip(labels(runs)).map(server).collect()
}

fn labels(runs: &[&Results]) -> Vec<String> {
    let spellings: [fn(&TargetInfo) -> String; 3] =
        [minor, patch, |target| format!("{} {}", minor(target), target.provider)];
    let spelled = spellings.map(|spell| runs.iter().map(|run| spell(&run.target)).collect());
    let are_distinct =
        |labels: &Vec<String>| labels.iter().collect::<BTreeSet<_>>().len() == labels.len();
    let number = |(at, run): (usize, &&Results)| format!("{} (run {at})", minor(&run.target));
    let numbered = || (1..).zip(runs).map(number).collect();
    spelled.into_iter().find(are_distinct).unwrap_or_else(numbered)
}

fn minor(target: &TargetInfo) -> String {
    target.release().map_or_else(|| patch(target), |it| minor_of(&it))
}

fn patch(target: &TargetInfo) -> String {
    target.release().map_or("unknown".to_owned(), |release| release.to_string())
}

fn describe(target: &TargetInfo) -> String {
    let named = |name| Some(format!("{name} {}", target.components.get(name)?));
    let store = ["etcd", "kine", "store"].into_iter().find_map(named);
    let parts = [target.title()].into_iter().chain(store).chain(target.flags.iter().cloned());
    parts.collect::<Vec<_>>().join(", ")
}
