//! On which of a matrix's servers each file of the user's works.

use indexmap::IndexMap;

use super::Matrix;
use super::compare::Rule;
use crate::model::{CheckResult, Outcome};

pub struct FileVerdict<'a> {
    pub file: &'a str,
    /// Such as `works from 1.32`.
    pub verdict: String,
    /// Whether it was judged on every server, and worked.
    pub works_on_all: bool,
}

/// What one server made of a check, or the greatest of those for a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Unjudged,
    Works,
    Fails,
}

impl Standing {
    fn of(check: Option<&CheckResult>) -> Self {
        let Some(check) = check else { return Self::Unjudged };
        // A baseline makes the run green, but not the manifest work.
        match check.listed().map_or(check.outcome, |listed| listed.was) {
            Outcome::Pass => Self::Works,
            Outcome::Skipped | Outcome::Error => Self::Unjudged,
            // Otherwise the server refused something that it needs, such as its CRD.
            Outcome::Blocked if check.missed.is_none() => Self::Unjudged,
            _ => Self::Fails,
        }
    }
}

impl<'a> Matrix<'a> {
    /// Those that work on all come last.
    pub fn file_verdicts(&self) -> Vec<FileVerdict<'a>> {
        let mut files = IndexMap::<_, Vec<_>>::new();
        for rule in &self.comparison.rules {
            let latest: &'a CheckResult = rule.latest;
            latest.file.iter().for_each(|file| files.entry(file.as_str()).or_default().push(rule));
        }
        let mut verdicts = Vec::from_iter(files.iter().map(|(file, it)| self.verdict(file, it)));
        verdicts.sort_by_key(|it| (it.works_on_all, it.file));
        verdicts
    }

    fn verdict(&self, file: &'a str, rules: &[&Rule]) -> FileVerdict<'a> {
        use Standing::{Fails, Unjudged, Works};
        let servers = &self.comparison.servers;
        let on = |column: usize| rules.iter().map(move |it| Standing::of(it.results[column]));
        let columns = Vec::from_iter((0..servers.len()).filter_map(|column| on(column).max()));
        let span = |standing| self.span(|column| columns[column] == standing);

        let not_run = self.not_run.iter().map(|(version, _)| version.clone());
        let unjudged = [span(Unjudged)].into_iter().filter(|it| !it.is_empty()).chain(not_run);
        let unjudged = Vec::from_iter(unjudged).join(", ");
        let is_a_range = unjudged.is_empty() && self.comparison.is_of_releases();
        let stretches = Vec::from_iter(columns.chunk_by(|a, b| a == b));
        let mut verdict = match stretches[..] {
            [[Unjudged, ..]] => {
                return FileVerdict { file, verdict: "was not judged".into(), works_on_all: false };
            }
            _ if !columns.contains(&Works) => "works on none".to_owned(),
            [[Works, ..]] if unjudged.is_empty() => "works on all".to_owned(),
            [old @ [Fails, ..], _] if is_a_range => {
                format!("works from {}", servers[old.len()].label)
            }
            [old, [Fails, ..]] if is_a_range => {
                format!("works up to {}", servers[old.len() - 1].label)
            }
            _ => format!("works on {}", span(Works)),
        };
        if !unjudged.is_empty() {
            verdict += &format!("; not judged on {unjudged}");
        }
        let working = (0..columns.len()).filter(|column| columns[*column] == Works);
        let gaps = working.map(|column| on(column).filter(|it| *it == Unjudged).count());
        let gaps = gaps.max().unwrap_or_default();
        if gaps > 0 {
            verdict += &format!("; {gaps} of {} in it not judged", rules.len());
        }
        let works_on_all = unjudged.is_empty() && gaps == 0 && !columns.contains(&Fails);
        FileVerdict { file, verdict, works_on_all }
    }
}
