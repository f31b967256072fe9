//! What the pages of one run open with. The Markdown and the HTML are both drawn from this.

mod repeats;
mod scorecard;
mod verdict;

use indexmap::IndexMap;

pub use self::repeats::Repeats;
pub use self::scorecard::{Counts, Scorecard};
pub use self::verdict::Verdict;
use super::{Finding, findings};
use crate::model::{CheckResult, Known, Results};
use crate::system::words::{counted, seconds};

/// How many notes, and how many reasons for skips, a page shows before it folds the rest.
pub const OPEN_NOTES: usize = 3;
pub const OPEN_SKIPS: usize = 6;

pub const UNVERIFIED: &str =
    "kubesem has not been verified on this release. A failure may be a check that is out of date.";

/// Its texts may quote the server.
pub struct Overview<'a> {
    pub results: &'a Results,
    pub verdict: Verdict,
    /// What a reader should know before trusting the verdict, as prose. The gravest come first.
    pub notes: Vec<String>,
    /// What was tested, as labels and plain text.
    pub facts: Vec<(&'static str, String)>,
    /// Each reason for a skip, as prose, with its number of checks. The commonest comes first.
    pub skips: Vec<(&'a str, usize)>,
    pub scorecard: Scorecard<'a>,
    pub findings: Vec<Finding<'a>>,
    pub in_baseline: Vec<Excuse<'a>>,
    pub known_bugs: Vec<Excuse<'a>>,
}

/// A rule that was broken as expected, and why that was expected.
pub struct Excuse<'a> {
    pub known: &'a Known,
    pub repeats: Repeats<'a>,
}

impl<'a> Overview<'a> {
    pub fn of(results: &'a Results) -> Self {
        let (in_baseline, known_bugs) =
            excuses(results).partition(|excuse| excuse.known.baseline.is_some());
        Self {
            results,
            verdict: Verdict::of(results),
            notes: notes(results),
            facts: facts(results),
            skips: results.skips().into_iter().map(|(why, checks)| (why, checks.len())).collect(),
            scorecard: Scorecard::of(&results.checks),
            findings: findings(results),
            in_baseline,
            known_bugs,
        }
    }

    pub fn title(&self) -> String {
        format!("kubesem report: {}", self.results.target.title())
    }

    /// `45 checks skipped`.
    pub fn skipped(&self) -> String {
        format!("{} skipped", counted(self.skips.iter().map(|(_, count)| count).sum(), "check"))
    }
}

/// `12 checks`: those that they excuse.
pub fn excused(excuses: &[Excuse]) -> String {
    counted(excuses.iter().map(|excuse| excuse.repeats.checks.len()).sum(), "check")
}

fn notes(results: &Results) -> Vec<String> {
    let cut_short = (!results.complete)
        .then_some("This run ended early. Only the checks that had finished are here.");
    let unverified = (!results.target.verified).then_some(UNVERIFIED);
    let stale = results.stale_entries.iter().map(|it| format!("The baseline is stale at {it}"));
    let of_the_run = cut_short.into_iter().chain(unverified).map(String::from);
    of_the_run.chain(stale).chain(results.notices.iter().cloned()).collect()
}

fn facts(results: &Results) -> Vec<(&'static str, String)> {
    let Results { target, checks, tool_version, started_at, duration_ms, .. } = results;
    let judged = checks.iter().filter(|check| check.was_judged()).count();
    let components = target.components.iter().map(|(name, version)| format!("{name} {version}"));
    let capabilities = target.capabilities.iter().map(ToString::to_string);
    let mut facts = vec![
        ("Target", target.title()),
        ("Components", Vec::from_iter(components).join(", ")),
        ("Extra API server flags", target.flags.join(" ")),
        ("Only in the namespace", target.namespace.clone().unwrap_or_default()),
        ("Capabilities", Vec::from_iter(capabilities).join(", ")),
        ("Judged", format!("{judged} of {} selected", counted(checks.len(), "check"))),
        ("Run", format!("by kubesem {tool_version} at {started_at:.0}")),
        ("Took", seconds(*duration_ms)),
    ];
    facts.retain(|(_, value)| !value.is_empty());
    facts
}

fn excuses(results: &Results) -> impl Iterator<Item = Excuse<'_>> {
    let mut alike = IndexMap::<_, (&Known, Vec<&CheckResult>)>::new();
    for check in &results.checks {
        let Some(known) = &check.known else { continue };
        let key = (known.label(), &known.summary, &known.link);
        alike.entry(key).or_insert((known, Vec::new())).1.push(check);
    }
    alike.into_values().flat_map(|(known, checks)| {
        Repeats::among(&checks).into_iter().map(move |repeats| Excuse { known, repeats })
    })
}
