//! What to say of a group of checks, and which one to show.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::Value;

use super::group::Group;
use super::root::{Root, Unserved};
use super::symptom::options;
use super::{Symptom, Wrong, example, proxy};
use crate::model::{
    Basis, Capability, Cause, CheckResult, FATE, NoEvent, Operation, Outcome, Request, Results,
    Verb, Waiver,
};

const STOPS_CLIENTS: &str = "Any client that sends such a request fails.";

pub fn cause(group: &Group, results: &Results) -> Cause {
    let leading = &group.members[..group.leading];
    let telling = is_about_a_rule(group).then(|| example::most_telling(&group.members, results));
    let example = telling.unwrap_or_else(|| example::smallest(leading));
    let check = example.map_or(leading[0].check, |red| red.check);
    let symptoms = Symptoms(leading.iter().filter_map(|red| red.symptom.as_ref()).collect());

    let of_topic = results.impacts.get(check.id.topic()).cloned();
    let (title, impact, remedy) = match &group.root {
        Root::Error(_) => {
            (sentence(check), Some("This says nothing about the server.".into()), None)
        }
        Root::Untested(_) => (sentence(check), None, None),
        Root::Proxy(fault) => (
            proxy::title(fault),
            Some(proxy::impact(fault).into()),
            Some(proxy::remedy(fault).into()),
        ),
        Root::Lacks(capability) => {
            let impact = results.impacts.get(check.id.suite()).cloned();
            (lacking(*capability), impact, Some(waiving(capability)))
        }
        Root::Unserved(unserved) => {
            let noun = match unserved {
                Unserved::Noun(noun) if symptoms.statuses() == "404" => Some(noun),
                _ => None,
            };
            let remedy = noun.filter(|noun| noun.parse::<Waiver>().is_ok()).map(waiving);
            (symptoms.never_served(unserved), Some(STOPS_CLIENTS.into()), remedy)
        }
        Root::Symptom(_) | Root::Rule(_) => {
            let symptom =
                example.and_then(|red| red.symptom.as_ref()).filter(|_| telling.is_none());
            match symptom.and_then(|symptom| symptoms.described_by(symptom)) {
                Some(title) if group.root.is_outright() => {
                    (title, Some(STOPS_CLIENTS.into()), None)
                }
                Some(title) => (title, of_topic, None),
                None => (broken_rule(check, results), of_topic, None),
            }
        }
    };
    Cause { title, impact, remedy, example: example.map(|red| red.check.id.clone()) }
}

/// Whether the rule that was broken says what is wrong better than the symptom does.
fn is_about_a_rule(group: &Group) -> bool {
    let is_untested = group.members.iter().all(|red| red.check.outcome == Outcome::Blocked);
    match &group.root {
        _ if is_untested => false,
        Root::Rule(_) | Root::Symptom(Wrong::Value(_)) => true,
        Root::Symptom(Wrong::Refused(..) | Wrong::Event(_)) => group.leading_rules() < 5,
        Root::Symptom(wrong) if wrong.is_specific() || group.root.is_outright() => false,
        Root::Symptom(_) => example::has_a_main_topic(&group.members),
        _ => false,
    }
}

/// The first line of a check's message.
fn sentence(check: &CheckResult) -> String {
    let line = check.message.iter().flat_map(|it| it.lines()).next().unwrap_or(&check.statement);
    let line = console::truncate_str(line.trim_end_matches('.'), 300, "…");
    let (first, rest) = line.split_at(line.ceil_char_boundary(1));
    let first = if line.starts_with("kubesem") { first.to_owned() } else { first.to_uppercase() };
    format!("{first}{rest}.")
}

fn broken_rule(check: &CheckResult, results: &Results) -> String {
    if let Some(file) = &check.file {
        return match check.questions.get(FATE).zip(check.observations.get(FATE)) {
            Some((question, Value::String(fate))) => format!("{file}: {question} It is {fate}."),
            _ => format!("{file}: This does not hold: {}", check.statement),
        };
    }
    let repeats = || results.checks.iter().filter(|it| it.id.rule() == check.id.rule());
    let red = repeats().filter(|it| it.outcome.needs_attention());
    let kinds = red.filter_map(|it| Some(it.id.kind()?.to_owned()));
    let is_particular = !check.id.is_the_users()
        && check.id.rule() != check.id.as_str()
        && (repeats().count() == 1 || repeats().any(|it| it.outcome == Outcome::Pass));
    let on = if is_particular { format!(" on {}", listed(kinds, "and")) } else { String::new() };
    let verdict = match (check.outcome, check.basis) {
        (Outcome::Blocked, _) => "Could not be tested",
        (Outcome::Differs, Basis::Documented) => "Not quite as upstream",
        (Outcome::Differs, Basis::Observed) => "Not as upstream",
        _ => "Broken",
    };
    format!("{verdict}{on}: {}", check.statement)
}

fn lacking(capability: Capability) -> String {
    match capability {
        Capability::Crds => "Custom resources are not served.".to_owned(),
        Capability::Gc => "Garbage is not collected.".to_owned(),
        Capability::Controllers => "The workload controllers do not run.".to_owned(),
        Capability::Scheduler => "Pods are not scheduled.".to_owned(),
        _ => format!("The server lacks `{capability}`."),
    }
}

fn waiving(what: impl std::fmt::Display) -> String {
    format!("If the server is not meant to have that, waive it with `--without {what}`.")
}

/// Those of one root.
struct Symptoms<'a>(Vec<&'a Symptom>);

impl Symptoms<'_> {
    fn never_served(&self, unserved: &Unserved) -> String {
        let claim = match unserved {
            Unserved::Operation(Operation::Verb(Verb::Watch)) => {
                "No watch brought an event.".to_owned()
            }
            Unserved::Operation(operation) => format!("No {operation} request succeeded."),
            Unserved::Noun(noun) => format!("No request for {noun} succeeded."),
            Unserved::Feature(it) if it.is_a_watch() => {
                format!("No watch of {} brought an event.", it.noun)
            }
            Unserved::Feature(feature) => format!("No request to {feature} succeeded."),
        };
        match self.statuses().as_str() {
            "" => claim,
            statuses => format!("{claim} The server answered {statuses}."),
        }
    }

    /// `None` if it takes the rule to say what is wrong.
    fn described_by(&self, example: &Symptom) -> Option<String> {
        let asked = format!("when asked to {}", requests(self.0.iter().map(|it| &it.request)));
        let wanted =
            listed(self.0.iter().filter_map(|it| it.wanted).map(|it| it.to_string()), "or");
        let writes = || self.0.iter().filter_map(|it| it.after.as_ref());
        let after = match writes().count() * 2 > self.0.len() {
            true => format!(", after a request to {}", requests(writes())),
            false => String::new(),
        };
        Some(match &example.wrong {
            Wrong::NoReply => format!("The server hangs, hangs up or keeps answering 429 {asked}."),
            Wrong::TooLarge => format!("The server's replies are too large to read {asked}."),
            Wrong::Renamed => format!("The server changes the name {asked}."),
            Wrong::Refused(status, _) => {
                let said = example.complaint.as_ref().map(|it| format!(": “{it}”"));
                format!("The server answers {status} {asked}{}.", said.unwrap_or_default())
            }
            Wrong::Accepted { despite_conflict: true } => {
                format!("A conflict goes unnoticed: the server does not answer 409 {asked}.")
            }
            Wrong::Accepted { .. } => {
                format!("The server accepts what it should refuse with {wanted} {asked}.")
            }
            Wrong::Missing => format!("What should be there is not found{after}."),
            Wrong::Lingering => format!("What should not be there is found{after}."),
            Wrong::Status { wanted, got } if wanted == got => {
                format!("The server's {got} has the wrong reason {asked}.")
            }
            Wrong::Status { wanted, got } => {
                format!("The server answers {got} instead of {wanted} {asked}.")
            }
            Wrong::DryRunStored => format!(
                "A dry run is carried out when the server is asked to {}.",
                requests(writes())
            ),
            Wrong::ListedWith(option) => format!("A list with `{option}` holds the wrong items."),
            Wrong::Event(kind) => {
                let due = self.0.iter().filter_map(|it| it.due.filter(|due| due != kind));
                match listed(due.map(String::from), "or").as_str() {
                    "" => format!("A watch gives {kind} for another object than is due."),
                    due => format!("A watch gives {kind} where {due} is due."),
                }
            }
            Wrong::NoEvent(how) => {
                let does = if *how == NoEvent::Silent { "stays silent" } else { "ends" };
                let nouns = listed(self.0.iter().map(|it| it.feature.noun.clone()), "or");
                let due = listed(self.0.iter().filter_map(|it| it.due).map(String::from), "or");
                let due = if due.is_empty() { "an event" } else { &due };
                format!("A watch of {nouns} {does} where {due} is due{after}.")
            }
            Wrong::Absent(subject) => format!("The answer lacks `{subject}` {asked}."),
            Wrong::Value(_) => return None,
        })
    }

    fn statuses(&self) -> String {
        let refusals = self.0.iter().filter_map(|it| it.status).filter(|status| *status >= 400);
        listed(refusals.map(|status| status.to_string()), "or")
    }
}

/// `create or update secrets with `dryRun``: what the requests have in common.
fn requests<'a>(all: impl Iterator<Item = &'a Request> + Clone) -> String {
    let operations = listed(all.clone().map(|it| it.feature().operation.to_string()), "or");
    let nouns = listed(all.clone().map(|it| it.route().noun()), "or");
    let common = all.map(options).reduce(|common, more| &common & &more).unwrap_or_default();
    let common =
        common.iter().filter(|name| *name != "fieldManager").map(|name| format!("`{name}`"));
    match listed(common, "and").as_str() {
        "" => format!("{operations} {nouns}"),
        common => format!("{operations} {nouns} with {common}"),
    }
}

/// `a, b or c`, of the commonest few.
fn listed(items: impl Iterator<Item = String>, conjunction: &str) -> String {
    const MOST: usize = 3;
    let items = Vec::from_iter(items);
    let mut counts = HashMap::<_, usize>::new();
    items.iter().for_each(|item| *counts.entry(item.as_str()).or_default() += 1);
    let mut named = IndexSet::<&str>::from_iter(items.iter().map(String::as_str));
    named.sort_by_cached_key(|item| (Reverse(counts[item]), *item));

    let mut named = Vec::from_iter(named);
    let more = format!("{} others", named.len().saturating_sub(MOST));
    if named.len() > MOST + 1 {
        named.splice(MOST.., [more.as_str()]);
    }
    match &named[..] {
        [first @ .., last] if !first.is_empty() => {
            format!("{} {conjunction} {last}", first.join(", "))
        }
        _ => named.concat(),
    }
}
