//! Differences as people read them: a sentence, and the answers side by side.

use indexmap::{IndexMap, IndexSet};
use strum::IntoEnumIterator as _;

use super::answer::{Answer, worst_impact};
use super::difference::subject_of;
use super::{Compared, Difference, Impact, NormalisedResult};
use crate::model::CheckId;
use crate::system::words::{counted, first_few};

/// In bytes. A longer answer is not written out again in the next column.
const REPEATED: usize = 24;

/// One difference, however many checks saw it.
pub struct Row {
    /// A question or a rule, as prose.
    pub sentence: String,
    /// The warning that comes where the answer is yes.
    pub warning: Option<String>,
    /// The rule that was being tested, if the sentence is only about a warning that came meanwhile.
    pub while_testing: Option<String>,
    pub checks: Vec<CheckId>,
    pub answers: Vec<Option<Answer>>,
}

/// The differences that `checks` found, those that come soonest first.
pub fn rows<'a>(checks: impl Iterator<Item = Compared<'a>>) -> Vec<Row> {
    let mut alike = IndexMap::<_, Vec<Row>>::new();
    for check in checks {
        // Each of the user's objects is a subject of its own.
        let sample = check.id.is_the_users().then_some(check.id.as_str());
        for row in rows_of(check) {
            let subject = row.warning.as_ref().unwrap_or(&row.sentence).clone();
            alike.entry((sample, subject, row.answers.clone())).or_default().push(row);
        }
    }
    let mut rows: Vec<_> = alike.into_values().filter_map(merge).collect();
    rows.sort_by_key(|row| row.answers.iter().position(|it| changed_from(it).is_some()));
    rows
}

/// The rows under the worst impact that each has. An impact that has none is left out.
pub fn by_impact(rows: &[Row]) -> Vec<(Impact, Vec<&Row>)> {
    let having = |impact| rows.iter().filter(move |it| worst_impact(&it.answers) == Some(impact));
    let groups = Impact::iter().map(|impact| (impact, Vec::from_iter(having(impact))));
    groups.filter(|(_, rows)| !rows.is_empty()).collect()
}

/// `3 differences (1 breaking, 2 new)`.
pub fn tally(rows: &[Row]) -> String {
    let groups = by_impact(rows).into_iter();
    let counts = groups.map(|(impact, rows)| format!("{} {}", rows.len(), impact.adjective()));
    format!("{} ({})", counted(rows.len(), "difference"), Vec::from_iter(counts).join(", "))
}

/// The first check of each rule, with a name for it and its repeats: `rule@pods, leases`.
pub fn by_rule<'a>(checks: impl IntoIterator<Item = &'a CheckId>) -> Vec<(&'a CheckId, String)> {
    let mut rules = IndexMap::<_, Vec<_>>::new();
    checks.into_iter().for_each(|id| rules.entry(id.rule()).or_default().push(id));
    let named = |(rule, ids): (&str, Vec<&'a CheckId>)| {
        let kinds = first_few(ids.iter().filter_map(|id| id.kind()), ", ");
        (ids[0], if kinds.is_empty() { rule.to_owned() } else { format!("{rule}@{kinds}") })
    };
    rules.into_iter().map(named).collect()
}

impl Row {
    pub fn rules(&self) -> Vec<(&CheckId, String)> {
        by_rule(&self.checks)
    }

    /// If the answer changes at `column`: the answers before and after.
    pub fn change_at(&self, column: usize) -> Option<(&Answer, &Answer)> {
        let after = self.answers.get(column)?.as_ref()?;
        Some((self.answers.get(after.change?.from)?.as_ref()?, after))
    }

    /// The answers as a table has them, each with whether it is a change.
    pub fn cells(&self) -> Vec<(&str, bool)> {
        let mut last = None;
        let cells = self.answers.iter().map(|answer| {
            let Some(Answer { text, change }) = answer else { return ("–", false) };
            let is_repeated = last.replace(text) == Some(text) && change.is_none();
            (if is_repeated && text.len() > REPEATED { "same" } else { text }, change.is_some())
        });
        cells.collect()
    }
}

fn rows_of(check: Compared) -> Vec<Row> {
    let row = |sentence: &str, answers| Row {
        sentence: sentence.to_owned(),
        warning: None,
        while_testing: None,
        checks: vec![check.id.clone()],
        answers,
    };
    let (mut verdict, mut observed, mut warned) = (None, Vec::new(), Vec::new());
    for difference in check.differences() {
        let mut answers = difference.answers();
        match difference {
            Difference::Verdict(results) => verdict = Some((results, answers)),
            Difference::Observation { question, .. } => {
                // Where the answer is what broke the rule, one row shows both.
                let same = verdict.take_if(|(_, ended)| change_together(ended, &answers));
                if let Some((results, ended)) = same {
                    add_verdicts(&mut answers, &ended, &results);
                }
                observed.push(row(question, answers));
            }
            Difference::Warning { wordings, .. } => {
                let row = match wordings[..] {
                    [text] => Row {
                        warning: Some(text.to_owned()),
                        ..row("Does the server send this warning?", answers)
                    },
                    _ => {
                        let subject = subject_of(wordings[0]);
                        row(&format!("How is the warning about `{subject}` worded?"), answers)
                    }
                };
                warned.push(Row { while_testing: Some(check.statement.to_owned()), ..row });
            }
        }
    }
    // A lone warning that comes just where a question is answered with yes is part of that answer.
    if let [only] = &warned[..]
        && let Some(row) = observed.iter_mut().find(|it| it.cells() == only.cells())
    {
        row.warning = warned.remove(0).warning;
    }
    let verdict = verdict.map(|(_, answers)| row(check.statement, answers));
    verdict.into_iter().chain(observed).chain(warned).collect()
}

fn add_verdicts(
    answers: &mut [Option<Answer>],
    verdicts: &[Option<Answer>],
    results: &[Option<&NormalisedResult>],
) {
    let ended = verdicts.iter().flatten().zip(results.iter().flatten());
    for (answer, (verdict, result)) in answers.iter_mut().flatten().zip(ended) {
        answer.text = format!("{} ({})", answer.text, result.outcome);
        if let (Some(change), Some(of_rule)) = (&mut answer.change, verdict.change)
            && (of_rule.impact == Impact::Breaks || change.impact == Impact::Reworded)
        {
            *change = of_rule;
        }
    }
}

fn changed_from(answer: &Option<Answer>) -> Option<usize> {
    Some(answer.as_ref()?.change?.from)
}

fn change_together(a: &[Option<Answer>], b: &[Option<Answer>]) -> bool {
    let change = |answer: &Option<Answer>| (answer.is_some(), changed_from(answer));
    a.iter().map(change).eq(b.iter().map(change))
}

fn merge(rows: Vec<Row>) -> Option<Row> {
    let checks: Vec<_> = rows.iter().flat_map(|row| row.checks.clone()).collect();
    // A check's own question says more than that a warning came.
    let mut row = rows.into_iter().min_by_key(|row| row.while_testing.is_some())?;
    let kinds: Option<IndexSet<_>> = checks.iter().map(CheckId::kind).collect();
    if let Some(kinds) = kinds
        && row.while_testing.is_none()
        && !kinds.iter().all(|kind| mentions(&row.sentence, kind))
    {
        row.sentence = format!("For {}: {}", first_few(kinds, ", "), row.sentence);
    }
    Some(Row { checks, ..row })
}

/// Whether `sentence` has the kind whose resource is such as `networkpolicies` or `services.core`.
fn mentions(sentence: &str, resource: &str) -> bool {
    let plural = resource.split('.').next().unwrap_or(resource);
    sentence.to_lowercase().contains(plural.trim_end_matches('s').trim_end_matches(['i', 'e']))
}
