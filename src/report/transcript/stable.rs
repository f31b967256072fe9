//! A transcript that is the same on every run.
//!
//! A reply holds whatever controllers and other clients happened to have done by then, so none is
//! quoted. It shows what the check sent, and only those parts of replies that it expected.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::request::Body;
use super::{claim, claim_at, experiment, fit, is_open_watch, request, watch_name};
use crate::model::pattern::Relation;
use crate::model::{Action, CheckResult, Expectation, Request, Step, Subject};
use crate::report::Normaliser;
use crate::report::compare::describe_miss;
use crate::report::inline::{bare, summarise};

/// What a check sent and what it expected, with placeholders for what is new on every run.
pub fn stable_transcript(check: &CheckResult) -> Vec<String> {
    let evidence = &*check.evidence.steps();
    let formatter = StepFormatter { evidence, normaliser: Normaliser::new(check, evidence) };
    let mut steps: Vec<_> = experiment(evidence).collect();
    steps.sort_by_cached_key(|(index, action)| (place(evidence, *index, action), *index));

    let mut lines = Vec::new();
    let mut last_alone = None;
    let races = steps.chunk_by(|(_, a), (_, b)| are_racing(a, b)).filter(|race| race.len() > 1);
    let racers: BTreeSet<_> = races.flatten().map(|(index, _)| *index).collect();
    let judges_a_racer =
        |action: &Action| matches!(action, Action::Expectation(it) if racers.contains(&it.about));
    let belong_together = |a, b| are_racing(a, b) || judges_a_racer(a) && judges_a_racer(b);
    for group in steps.chunk_by(|(_, a), (_, b)| belong_together(a, b)) {
        let batch = group.iter().filter_map(|(index, it)| formatter.line(*index, it, last_alone));
        let mut batch: Vec<_> = batch.map(|line| fit(&formatter.normaliser.text(&line))).collect();
        // Racers finish in any order.
        batch.sort();
        lines.append(&mut batch);
        last_alone = if let [(index, _)] = group { Some(*index) } else { None };
    }
    lines
}

/// A command may run beside other steps, so it is shown where the check first looks at its result.
fn place(evidence: &[Step], index: usize, action: &Action) -> usize {
    let Action::Command { .. } = action else { return index };
    let is_about_it = |it: &Action| matches!(it, Action::Expectation(it) if it.about == index);
    experiment(evidence).find(|(_, it)| is_about_it(it)).map_or(index, |(first, _)| first)
}

/// Writes of one sort with no expectation between them are taken to have been sent at once.
fn are_racing(a: &Action, b: &Action) -> bool {
    matches!((a, b), (Action::Http { request: a, .. }, Action::Http { request: b, .. })
        if a.method == b.method && a.method != "GET")
}

struct StepFormatter<'a> {
    evidence: &'a [Step],
    normaliser: Normaliser<'a>,
}

impl StepFormatter<'_> {
    /// `previous` is the step just before, unless that was one of several racers.
    fn line(&self, index: usize, action: &Action, previous: Option<usize>) -> Option<String> {
        let summarise = |body: &Option<Value>| {
            body.as_ref()
                .map(|body| summarise(&self.normaliser.value("", body)))
                .unwrap_or_default()
        };
        match action {
            Action::Note { text } => Some(format!("# {text}")),
            Action::SetUp { what, detail } => Some(format!("· {what} {}", summarise(detail))),
            Action::Http { request, .. } => Some(format!("→ {}", self.request(index, request))),
            Action::Etcd { operation, .. } => Some(format!("→ etcd {operation}")),
            Action::Command { command, input, .. } => {
                Some(format!("$ {command}  {}", summarise(input)))
            }
            Action::Expectation(expectation) => self.expectation(index, expectation, previous),
            Action::WatchEvent { .. }
            | Action::Webhook { .. }
            | Action::WebhookCount { .. }
            | Action::Unknown => None,
        }
    }

    fn request(&self, index: usize, request: &Request) -> String {
        let body = request::body(request, &self.evidence[..index]);
        let body = body.map(|body| match body {
            Body::Whole(body) => Body::Whole(self.normaliser.value("", &body)),
            Body::Edit { changes, .. } => {
                Body::Edit { version: None, changes: self.normaliser.value("", &changes) }
            }
        });
        request::line(request, body.as_ref(), |name, value| {
            bare(&self.normaliser.value(name, &value.into()))
        })
    }

    fn expectation(
        &self,
        index: usize,
        expectation: &Expectation,
        previous: Option<usize>,
    ) -> Option<String> {
        let stable =
            Expectation { expected: self.normaliser.expected(expectation), ..expectation.clone() };
        let claim = claim_at(self.evidence, index, &stable);

        if !stable.held {
            let found = describe_miss(expectation, &self.normaliser);
            let found = found.replacen(&self.normaliser.text(stable.subject.as_str()), "it", 1);
            return Some(format!("  ✗ expected that {claim}, but {found}"));
        }
        match self.headline(&stable) {
            Some(headline) if previous == Some(stable.about) => Some(format!("← {headline}")),
            _ if claim::only_finds_a_key(&stable) => None,
            _ => Some(format!("  ✓ {claim}")),
        }
    }

    /// A reply, as far as an expectation that held pins it down.
    fn headline(&self, held: &Expectation) -> Option<String> {
        let expected = &held.expected;
        match (&held.subject, held.relation, &self.evidence.get(held.about)?.action) {
            (Subject::Status, Relation::Is, Action::Http { request, response: Some(response) })
                if is_open_watch(request, response) =>
            {
                Some(format!("{expected} {} is open", watch_name(self.evidence, held.about)))
            }
            (Subject::Status, Relation::Is, _) => Some(bare(expected)),
            (Subject::Status, Relation::OneOf, _) => {
                Some(expected.as_array()?.iter().map(bare).collect::<Vec<_>>().join(" or "))
            }
            (Subject::Status, Relation::Within, _) if *expected == json!([200, 299]) => {
                Some("2xx".into())
            }
            (Subject::Refusal, Relation::Is, _) => {
                Some(format!("{} {}", expected["status"], bare(expected.get("reason")?)))
            }
            (Subject::ExitCode, Relation::Is, _) => Some(format!("exit {expected}")),
            (Subject::NextEvent, Relation::Is, Action::WatchEvent { watch, .. }) => {
                Some(format!("{}: {}", watch_name(self.evidence, *watch), bare(expected)))
            }
            _ => None,
        }
    }
}
