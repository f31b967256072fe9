//! Runs the checkers over a history, and collects what they find.

use std::collections::BTreeMap;

use super::checkers::{self, Anomaly, Tally};
use super::format::Answer;
use super::latency;
use super::model::{Citation, History, NEVER, Op, Outage};
use crate::model::Guarantee;
use crate::model::stress::{Answers, GuaranteeResult, Moment, Role, StressResults, Violation};

impl StressResults {
    pub fn of(history: &History) -> Self {
        let (mut guarantees, mut doubts) = (BTreeMap::new(), Vec::new());
        for (collection, name) in (0..=u8::MAX).zip(&history.header.collections) {
            let mut idle = Vec::new();
            for (guarantee, tally) in checkers::check(history, collection) {
                if tally.judged + tally.violations == 0 && must_be_judged(guarantee, history) {
                    idle.push(guarantee.to_string());
                }
                let result = guarantees.entry(guarantee);
                result.or_insert_with(|| GuaranteeResult::new(guarantee)).add(tally, name, history);
            }
            if !idle.is_empty() {
                doubts
                    .push(format!("On {name}, nothing happened to judge {} by.", idle.join(", ")));
            }
        }
        if let Some(behind @ 1..) = history.behind {
            doubts.push(format!("{behind} of the watchers never caught up with the last write."));
        }

        doubts.extend(broken_verbs(history).iter().map(|verb| format!("No {verb} succeeded.")));

        let mut faults = BTreeMap::new();
        for fault in &history.faults {
            *faults.entry(fault.what.clone()).or_default() += 1;
        }
        let interval_ms = latency::interval_ms(history);
        Self {
            target: history.header.target.clone(),
            seed: history.header.seed,
            duration_ms: history.length / 1000,
            operations: history.ops.len(),
            events: history.events(),
            violations: guarantees.values().map(|it| it.violations).sum(),
            doubts,
            complete: history.behind.is_some(),
            faults,
            verbs: verbs(history),
            guarantees: guarantees.into_values().collect(),
            interval_ms,
            intervals: latency::intervals(history, interval_ms),
            outages: history.faults.iter().map(Moment::of_fault).collect(),
        }
    }
}

/// A server need send no bookmark, and etcd may be out of reach.
fn must_be_judged(guarantee: Guarantee, history: &History) -> bool {
    match guarantee {
        Guarantee::BookmarkSkipsNothing => false,
        Guarantee::EtcdAgrees => history.header.etcd,
        _ => true,
    }
}

/// The verbs that never succeeded, in too many tries for that to be chance.
pub fn broken_verbs(history: &History) -> Vec<&'static str> {
    // Clients that fight over objects often get a 404 or a 409, so those count for less.
    const ENOUGH: usize = 50;
    let weight =
        |op: &Op| if matches!(op.answer, Answer::Missing | Answer::Conflict) { 1 } else { 10 };
    let is_broken = |(verb, answers): &(&str, Answers)| {
        let tries = history.ops.iter().filter(|op| op.request.verb() == *verb);
        answers.succeeded == 0 && tries.map(weight).sum::<usize>() >= ENOUGH
    };
    verbs(history).into_iter().filter(is_broken).map(|(verb, _)| verb).collect()
}

fn verbs(history: &History) -> BTreeMap<&'static str, Answers> {
    let mut verbs = BTreeMap::<_, Answers>::new();
    for op in &history.ops {
        let answers = verbs.entry(op.request.verb()).or_default();
        match op.answer {
            Answer::Unknown(_) | Answer::Garbled(_) => answers.unknown += 1,
            _ if op.was_refused() => answers.refused += 1,
            _ => answers.succeeded += 1,
        }
    }
    verbs
}

impl GuaranteeResult {
    fn new(name: Guarantee) -> Self {
        Self { name, statement: name.statement(), judged: 0, violations: 0, examples: Vec::new() }
    }

    fn add(&mut self, tally: Tally, collection: &str, history: &History) {
        self.judged += tally.judged;
        self.violations += tally.violations;
        let violation = |anomaly| Violation::new(anomaly, collection, history);
        self.examples.extend(tally.examples.into_iter().map(violation));
    }
}

impl Violation {
    fn new(Anomaly { what, citations }: Anomaly, collection: &str, history: &History) -> Self {
        let roles = [Role::Culprit].into_iter().chain(std::iter::repeat(Role::Witness));
        let mut moments: Vec<_> = citations
            .iter()
            .zip(roles)
            .filter_map(|(it, role)| Moment::of(*it, role, history))
            .collect();

        // The last fault to begin before the culprit ended is the likeliest to matter.
        let first = moments.iter().map(|moment| moment.start).min().unwrap_or_default();
        let last = moments.first().map_or(0, |culprit| culprit.end.unwrap_or(culprit.start));
        let fault = history.faults.iter().rfind(|fault| fault.start <= last && fault.end >= first);
        moments.extend(fault.map(Moment::of_fault));
        moments.sort_by_key(|moment| moment.start);
        Self { collection: collection.to_owned(), what, moments }
    }
}

impl Moment {
    fn of_fault(fault: &Outage) -> Self {
        Self {
            who: "fault".to_owned(),
            what: fault.what.clone(),
            start: fault.start,
            end: (fault.end != NEVER).then_some(fault.end),
            role: Role::Fault,
        }
    }

    fn of(citation: Citation, role: Role, history: &History) -> Option<Self> {
        let instant = |who, what, at| Some(Self { who, what, start: at, end: Some(at), role });
        match citation {
            Citation::Op(id) => {
                let op = history.op(id)?;
                let server =
                    (op.server > 0).then(|| format!(" on server {}", u16::from(op.server) + 1));
                Some(Self {
                    who: format!("client {}{}", op.client, server.unwrap_or_default()),
                    what: format!("#{id} {} → {}", op.request, op.answer),
                    start: op.start,
                    end: (!matches!(op.answer, Answer::Unknown(_))).then_some(op.end),
                    role,
                })
            }
            Citation::Event(watch, index) => {
                let (at, event) = history.streams.get(&watch)?.events.get(index)?;
                instant(format!("watch #{watch}"), event.to_string(), *at)
            }
            Citation::Closing(watch) => match &history.streams.get(&watch)?.closed {
                Some((at, why)) => instant(format!("watch #{watch}"), format!("ends: {why}"), *at),
                None => instant(format!("watch #{watch}"), "is still open".into(), history.length),
            },
            Citation::Stored(index) => {
                let (at, stored) = history.stored.get(index)?;
                instant("etcd".to_owned(), stored.to_string(), *at)
            }
        }
    }
}
