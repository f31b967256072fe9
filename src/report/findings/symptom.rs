//! Where a check went wrong, and how, in terms that many checks can share.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::model::{
    Action, CHECK_LABEL, CheckResult, Expectation, Feature, NoEvent, Phase, RUN_LABEL, Request,
    Response, Step, Subject, Verb, is_a_change,
};

const EVENT_TYPES: [&str; 5] = ["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"];

/// In characters.
const LONGEST_COMPLAINT: usize = 160;

/// The request whose answer was wrong.
pub struct Symptom {
    pub feature: Feature,
    pub wrong: Wrong,
    /// The status that the check expected, if it was the status that it objected to.
    pub wanted: Option<u16>,
    pub status: Option<u16>,
    /// The type of event that the check expected, if it was one that it objected to.
    pub(super) due: Option<&'static str>,
    /// What the server said, if it refused.
    pub(super) complaint: Option<String>,
    /// Whether it refused with something other than a `Status`.
    pub(super) lacks_status: bool,
    /// The request, less its body.
    pub(super) request: Request,
    /// The write whose effect the request was sent to see, less its body.
    pub(super) after: Option<Request>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Wrong {
    /// No whole reply, or 429 for as long as set-up would wait.
    NoReply,
    TooLarge,
    /// A create gave its object another name.
    Renamed,
    /// With this status, and in these words but for their names and numbers.
    Refused(u16, String),
    /// It succeeded where it should have been refused.
    Accepted {
        despite_conflict: bool,
    },
    /// 404 for what should be there.
    Missing,
    /// An object that should not be there is.
    Lingering,
    /// Another success, or another refusal, than the right one.
    Status {
        wanted: u16,
        got: u16,
    },
    /// A dry run had an effect.
    DryRunStored,
    /// A list with this parameter held the wrong items.
    ListedWith(&'static str),
    /// An event of this type came where another was due.
    Event(&'static str),
    NoEvent(NoEvent),
    /// The reply lacked this.
    Absent(String),
    /// This had the wrong value.
    Value(String),
}

impl Wrong {
    /// Whether it says by itself what is wrong, with no rule to explain it.
    pub(super) fn is_specific(&self) -> bool {
        matches!(
            self,
            Self::Status { .. } | Self::DryRunStored | Self::Accepted { despite_conflict: true }
        )
    }
}

impl Symptom {
    /// `None` if the check did not go wrong at a request.
    pub fn of(check: &CheckResult, steps: &[Step]) -> Option<Self> {
        let missed = check.missed.as_ref();
        let is_unanswered = |step: &Step| {
            step.phase != Phase::CleanUp
                && matches!(step.action, Action::Http { response: None, .. })
        };
        let about = missed.map(|it| it.about).or_else(|| steps.iter().rposition(is_unanswered))?;
        let (request, reply) = exchange_of(steps, about)?;

        let is_a_read = request.route().verb.is_a_read();
        let after = is_a_read.then(|| last_write(&steps[..about])).flatten();
        let refusal = reply.filter(|reply| reply.status >= 400);
        let mut symptom = Self {
            feature: request.feature(),
            wrong: Wrong::NoReply,
            wanted: missed.and_then(wanted_status),
            due: missed.and_then(|it| event_type_in(&it.expected)),
            status: reply.map(|reply| reply.status),
            complaint: refusal.and_then(complaint_in),
            lacks_status: refusal.is_some_and(|reply| reply.body["kind"] != "Status"),
            request: without_body(request),
            after: after.map(without_body),
        };
        if let Some(missed) = missed {
            symptom.wrong = symptom.classify(missed, &steps[about].action);
        }
        Some(symptom)
    }

    fn classify(&self, missed: &Expectation, about: &Action) -> Wrong {
        let got = match (self.status, &missed.subject) {
            (None, Subject::ReplyWithinLimits(_)) => return Wrong::TooLarge,
            (None | Some(429), _) => return Wrong::NoReply,
            (Some(_), Subject::CreatedName) => return Wrong::Renamed,
            (Some(got), _) => got,
        };
        // These say that the request itself was not understood, whatever should have come of it.
        let is_turned_away = matches!(got, 401 | 405 | 415 | 500..);
        let is_after_a_dry_run = self.after.as_ref().is_some_and(|it| has_option(it, "dryRun"));
        match (self.wanted, got) {
            (Some(wanted), 400..)
                if ![wanted, 404].contains(&got) && (wanted < 400 || is_turned_away) =>
            {
                Wrong::Refused(got, without_particulars(self.complaint.as_deref().unwrap_or("")))
            }
            _ if is_after_a_dry_run && !matches!(about, Action::WatchEvent { .. }) => {
                Wrong::DryRunStored
            }
            (Some(..400), 404) => Wrong::Missing,
            (Some(404), ..400) => Wrong::Lingering,
            (Some(wanted @ 400..), ..400) => Wrong::Accepted { despite_conflict: wanted == 409 },
            (Some(wanted), _) => Wrong::Status { wanted, got },
            (None, _) => self.classify_content(missed, about),
        }
    }

    fn classify_content(&self, missed: &Expectation, about: &Action) -> Wrong {
        if let Action::WatchEvent { event, .. } = about {
            let kind = missed.actual.as_ref().and_then(event_type_in);
            if let Some(wrong) = NoEvent::of(event).map(Wrong::NoEvent).or(kind.map(Wrong::Event)) {
                return wrong;
            }
        }
        let narrowing = ["fieldSelector", "labelSelector", "limit"].into_iter().find(|option| {
            self.request.route().verb == Verb::List && has_option(&self.request, option)
        });
        match narrowing {
            Some(option) => Wrong::ListedWith(option),
            None if missed.actual.is_none() => Wrong::Absent(missed.subject.to_string()),
            None => Wrong::Value(missed.subject.to_string()),
        }
    }
}

/// The request that the step at `index` is, or is an event of.
pub(super) fn exchange_of(steps: &[Step], index: usize) -> Option<(&Request, Option<&Response>)> {
    let action = match &steps.get(index)?.action {
        Action::WatchEvent { watch, .. } => &steps.get(*watch)?.action,
        action => action,
    };
    let Action::Http { request, response } = action else { return None };
    Some((request, response.as_ref()))
}

/// What a check saw the server do: a request that succeeded, or a watch that brought an event.
pub fn successes(steps: &[Step]) -> impl Iterator<Item = Feature> {
    steps.iter().enumerate().filter_map(|(index, step)| {
        let (request, reply) = exchange_of(steps, index)?;
        let feature = request.feature();
        let has_worked = match &step.action {
            Action::WatchEvent { event, .. } => is_a_change(event),
            _ => reply?.status < 300 && !feature.is_a_watch(),
        };
        has_worked.then_some(feature)
    })
}

/// The names of the query parameters that the check chose. Its own label only keeps it apart.
pub(super) fn options(request: &Request) -> BTreeSet<String> {
    let query = request.uri.split_once('?').unwrap_or_default().1;
    let is_ours = |terms: &str| {
        terms.split(',').all(|term| term.starts_with(RUN_LABEL) || term.starts_with(CHECK_LABEL))
    };
    let chosen = url::form_urlencoded::parse(query.as_bytes())
        .filter(|(name, value)| name != "watch" && !(name == "labelSelector" && is_ours(value)));
    chosen.map(|(name, _)| name.into_owned()).collect()
}

fn has_option(request: &Request, name: &str) -> bool {
    options(request).contains(name)
}

/// The first of the statuses that an expectation allows, if it is about a status.
pub(super) fn wanted_status(expectation: &Expectation) -> Option<u16> {
    let expected = &expectation.expected;
    let status = match expectation.subject {
        Subject::Refusal => &expected["status"],
        Subject::Status => expected.get(0).unwrap_or(expected),
        _ => return None,
    };
    status.as_u64()?.try_into().ok()
}

/// The type in `"ADDED a"`, or in the first of a list of such.
pub(super) fn event_type_in(headline: &Value) -> Option<&'static str> {
    let headline = headline.get(0).unwrap_or(headline).as_str()?;
    EVENT_TYPES.into_iter().find(|kind| headline.starts_with(kind))
}

fn last_write(steps: &[Step]) -> Option<&Request> {
    let mut taken = steps.iter().rev().filter(|step| step.phase == Phase::Experiment);
    taken.find_map(|step| match &step.action {
        Action::Http { request, .. } if request.method != "GET" => Some(request),
        _ => None,
    })
}

fn without_body(request: &Request) -> Request {
    Request { body: None, ..request.clone() }
}

fn complaint_in(reply: &Response) -> Option<String> {
    // The message starts with the object's name and a long path, and has the point at its end.
    let cause = &reply.body["details"]["causes"][0];
    let said = match (cause["field"].as_str(), cause["message"].as_str()) {
        (Some(path), Some(message)) => format!("{}: {message}", path.rsplit('.').next()?),
        _ => reply.body["message"].as_str().or(reply.body.as_str())?.to_owned(),
    };
    let words = Vec::from_iter(said.split_whitespace()).join(" ");
    (!words.is_empty()).then(|| console::truncate_str(&words, LONGEST_COMPLAINT, "…").into_owned())
}

/// A message without what is in quotes, and without the words that have a digit.
pub(super) fn without_particulars(message: &str) -> String {
    static PARTICULAR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""[^"]*"?|[\w./-]*\d[\w./-]*"#).expect("it is a literal"));
    PARTICULAR.replace_all(message, "_").chars().take(100).collect()
}
