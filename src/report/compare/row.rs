//! Differences as people read them: a sentence, and the answers side by side.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::{Comparison, Difference, NormalisedResult, Rule};
use crate::model::{CheckId, Outcome};
use crate::report::inline::bare;

/// One difference, however many checks saw it.
pub struct Row<'a> {
    /// A question or a rule, as prose.
    pub sentence: String,
    /// The warning that the sentence asks about, if it does.
    pub warning: Option<Warning<'a>>,
    pub checks: Vec<&'a CheckId>,
    pub answers: Vec<Option<Answer>>,
}

/// A Warning header, which may mean little without the rule that was being tested when it came.
pub struct Warning<'a> {
    pub text: String,
    pub rule: &'a str,
}

/// One server's side of a row.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Answer {
    pub text: String,
    /// How the check ended, in a row where that differs too.
    pub outcome: Option<Outcome>,
    /// The last server before this one to answer, if it answered otherwise.
    pub changed_from: Option<usize>,
}

/// What changes from one server to the next.
pub struct Upgrade<'a> {
    /// `1.29 → 1.30`.
    pub title: String,
    /// Each row that changes, with its answers before and after.
    pub changes: Vec<(&'a Row<'a>, String, String)>,
}

impl<'a> Comparison<'a> {
    /// The differences, those that come soonest first.
    pub fn rows(&self) -> Vec<Row<'a>> {
        let mut alike = IndexMap::<_, Vec<Row>>::new();
        for (topic, row) in self.rules.iter().flat_map(rows_of) {
            alike.entry((topic, row.answers.clone())).or_default().push(row);
        }
        let mut rows: Vec<_> = alike.into_values().filter_map(merge).collect();
        rows.sort_by_key(|row| (0..row.answers.len()).find(|at| row.change_at(*at).is_some()));
        rows
    }

    pub fn upgrades(&self, rows: &'a [Row<'a>]) -> Vec<Upgrade<'a>> {
        let change = |row: &'a Row<'a>, column: usize| {
            let (from, before, after) = row.change_at(column)?;
            let long_ago =
                (from + 1 < column).then(|| format!(" (on {})", self.servers[from].label));
            Some((row, format!("{before}{}", long_ago.unwrap_or_default()), after.to_string()))
        };
        let upgrade = |column: usize| Upgrade {
            title: format!("{} → {}", self.servers[column - 1].label, self.servers[column].label),
            changes: rows.iter().filter_map(|row| change(row, column)).collect(),
        };
        (1..self.servers.len()).map(upgrade).collect()
    }
}

impl Row<'_> {
    /// If the answer changes at `column`: the column that it changes from, and both answers.
    pub fn change_at(&self, column: usize) -> Option<(usize, &Answer, &Answer)> {
        let after = self.answers.get(column)?.as_ref()?;
        let from = after.changed_from?;
        Some((from, self.answers.get(from)?.as_ref()?, after))
    }
}

impl std::fmt::Display for Answer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.outcome, self.text.as_str()) {
            (None, text) => f.write_str(text),
            (Some(outcome), "") => write!(f, "{outcome}"),
            (Some(outcome), text) => write!(f, "{text} ({outcome})"),
        }
    }
}

/// A rule's rows, each with the topic that another check's row must share to be merged with it.
fn rows_of<'a>(rule: &Rule<'a>) -> Vec<(String, Row<'a>)> {
    let statement = &rule.latest.statement;
    let row =
        |sentence, warning, answers| Row { sentence, warning, checks: vec![rule.id], answers };
    let mut verdict = None;
    let mut rows = Vec::new();
    for difference in rule.differences() {
        match difference {
            Difference::Verdict(normalised) => verdict = Some(verdicts(&normalised)),
            Difference::Observation { name, answers } => {
                let mut answers = observed(&answers);
                // Where the answer is what broke the rule, one row shows both.
                if let Some(verdict) = verdict.take_if(|it| change_together(it, &answers)) {
                    let pairs = answers.iter_mut().flatten().zip(verdict.iter().flatten());
                    pairs.for_each(|(answer, ended)| answer.outcome = ended.outcome);
                }
                rows.push((name.to_owned(), row(rule.question(name), None, answers)));
            }
            Difference::Warning { text, answers } => {
                let sentence = "Does the server send this warning?".to_owned();
                let warning = Warning { text: text.to_owned(), rule: statement };
                rows.push((text.to_owned(), row(sentence, Some(warning), observed(&answers))));
            }
        }
    }
    let verdict = verdict.map(|answers| (statement.clone(), row(statement.clone(), None, answers)));
    verdict.into_iter().chain(rows).collect()
}

fn verdicts(normalised: &[Option<&NormalisedResult>]) -> Vec<Option<Answer>> {
    let word = |it: &&NormalisedResult| (it.missed.clone().unwrap_or_default(), Some(it.outcome));
    answers(normalised, word, |a, b| a.ended_like(b))
}

fn observed(values: &[Option<Value>]) -> Vec<Option<Answer>> {
    // `flowcontrol.apiserver.k8s.io/v1` in six columns is mostly group.
    fn group(value: &Value) -> Option<&str> {
        let (group, version) = value.as_str()?.split_once('/')?;
        (version.starts_with('v') && !group.contains(' ')).then_some(group)
    }
    let groups: IndexSet<_> = values.iter().flatten().map(group).collect();
    let plain = |value: &Value| match (value, group(value)) {
        (Value::String(text), Some(group)) if groups.len() == 1 => text[group.len() + 1..].into(),
        (Value::Bool(true), _) => "yes".to_owned(),
        (Value::Bool(false), _) => "no".to_owned(),
        (Value::Null, _) => "none".to_owned(),
        _ => bare(value),
    };
    let distinct = |word: &dyn Fn(&Value) -> String| {
        values.iter().flatten().map(word).collect::<IndexSet<_>>().len()
    };
    // 200 and "200" are a difference, and must look like one.
    let is_ambiguous = distinct(&plain) < distinct(&Value::to_string);
    answers(values, |it| (if is_ambiguous { it.to_string() } else { plain(it) }, None), Value::eq)
}

fn answers<T>(
    given: &[Option<T>],
    word: impl Fn(&T) -> (String, Option<Outcome>),
    alike: impl Fn(&T, &T) -> bool,
) -> Vec<Option<Answer>> {
    let mut last = None;
    let answer = |(column, value): (usize, _)| {
        let value = Option::as_ref(value)?;
        let changed = last.replace((column, value)).filter(|(_, before)| !alike(before, value));
        let (text, outcome) = word(value);
        Some(Answer { text, outcome, changed_from: changed.map(|(column, _)| column) })
    };
    given.iter().enumerate().map(answer).collect()
}

fn change_together(a: &[Option<Answer>], b: &[Option<Answer>]) -> bool {
    let change = |answer: &Option<Answer>| answer.as_ref().map(|answer| answer.changed_from);
    a.iter().map(change).eq(b.iter().map(change))
}

fn merge(rows: Vec<Row<'_>>) -> Option<Row<'_>> {
    let checks = rows.iter().flat_map(|row| row.checks.clone()).collect();
    let sentences: IndexSet<_> = rows.iter().map(|row| row.sentence.as_str()).collect();
    let sentence = one_sentence(&Vec::from_iter(sentences));
    Some(Row { sentence, checks, ..rows.into_iter().next()? })
}

/// "Is it red?" and "Is it blue?" make "Is it red or blue?".
fn one_sentence(sentences: &[&str]) -> String {
    let [first, .., _] = sentences else { return sentences.concat() };
    let ends = first.match_indices(' ').map(|(space, _)| &first[..=space]);
    let is_shared = |start: &&str| {
        start.matches('`').count().is_multiple_of(2)
            && sentences.iter().all(|it| it.starts_with(start))
    };
    let start = ends.filter(is_shared).max().filter(|start| start.len() * 2 >= first.len());
    let rests = start.and_then(|start| {
        sentences.iter().map(|it| it[start.len()..].strip_suffix('?')).collect::<Option<Vec<_>>>()
    });
    match (start, rests.as_deref()) {
        (Some(start), Some([most @ .., last])) => format!("{start}{} or {last}?", most.join(", ")),
        _ => sentences.join(" "),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn words(values: &[Value]) -> Vec<String> {
        let values: Vec<_> = values.iter().cloned().map(Some).collect();
        observed(&values).into_iter().flatten().map(|answer| answer.text).collect()
    }

    #[test]
    fn answers_are_as_short_as_still_shows_the_difference() {
        assert_eq!(words(&[json!("a.io/v1beta1"), json!("a.io/v1")]), ["v1beta1", "v1"]);
        assert_eq!(words(&[json!("a.io/v1"), json!("b.io/v1")]), ["a.io/v1", "b.io/v1"]);
        assert_eq!(words(&[json!(null), json!(true)]), ["none", "yes"]);
        assert_eq!(words(&[json!(200), json!("200")]), ["200", "\"200\""]);
    }

    #[test]
    fn a_change_is_seen_across_a_server_with_no_answer() {
        let answers = observed(&[Some(json!(1)), None, Some(json!(2)), Some(json!(2))]);
        let changes: Vec<_> = answers.iter().flatten().map(|it| it.changed_from).collect();
        assert_eq!(changes, [None, Some(0), None]);
    }

    #[test]
    fn only_questions_that_start_alike_are_merged() {
        let alike = ["Is the box red?", "Is the box blue?", "Is the box `a b`?"];
        assert_eq!(one_sentence(&alike), "Is the box red, blue or `a b`?");
        assert_eq!(one_sentence(&["Is it red?", "Why is that?"]), "Is it red? Why is that?");
    }
}
