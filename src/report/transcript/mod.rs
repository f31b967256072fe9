//! A check's evidence as a short transcript: a line for each thing that it sent, saw or expected.

mod claim;
mod reply;
mod request;
mod stable;

pub use self::claim::claim;
pub use self::stable::stable_transcript;
use super::Normaliser;
use super::inline::{inline, summarise};
use crate::model::{
    Action, CheckResult, Evidence, Expectation, Phase, Request, Response, Step, Verb,
};
use crate::system::spool::Spool;

const WIDTH: usize = 200;

/// How to read a transcript.
pub const LEGEND: &str = "In a transcript, `·` is set-up, `→` a request, `$` a command, `←` what \
    came back, `✓` an expectation that held and `✗` one that did not. `@812` is a resourceVersion. \
    Boilerplate fields, repeated polls and expectations that restate the line above are left out.";

/// What happened in the experiment proper. Set-up is one line each, and early polls are left out.
pub fn transcript(check: &CheckResult) -> Vec<String> {
    match &check.evidence {
        Evidence::Steps(steps) => render(check, steps),
        Evidence::Packed(packed) => packed.transcript(|| render(check, &check.evidence.steps())),
    }
}

/// Packs a result, with the transcript that is cheapest to make while its steps are at hand.
pub fn pack(check: CheckResult, spool: &Spool) -> CheckResult {
    let (lines, check) = (transcript(&check), check.packed(spool));
    if let Evidence::Packed(packed) = &check.evidence {
        packed.transcript(|| lines);
    }
    check
}

fn render(check: &CheckResult, evidence: &[Step]) -> Vec<String> {
    let lines = experiment(evidence).flat_map(|(index, action)| lines_of(evidence, index, action));
    lines.map(|line| fit(&Normaliser::scope_names(check.scope.as_ref(), &line))).collect()
}

/// The steps that a transcript shows, each with its index.
fn experiment(evidence: &[Step]) -> impl Iterator<Item = (usize, &Action)> {
    let steps = evidence.iter().enumerate().filter(|(_, step)| step.phase == Phase::Experiment);
    // Webhook calls can come at any time, so the check's count of them is shown instead.
    let actions = steps.map(|(index, step)| (index, &step.action));
    actions.filter(|(_, action)| !matches!(action, Action::Webhook { .. } | Action::Unknown))
}

fn fit(line: &str) -> String {
    let line = line.replace('\n', " ");
    match line.char_indices().nth(WIDTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.trim_end().to_owned(),
    }
}

/// `watch`, or `watch 2` in a check that opens several.
fn watch_name(evidence: &[Step], opened_at: usize) -> String {
    let opens_a_watch = |action: &Action| match action {
        Action::Http { request, response: Some(response) } => is_open_watch(request, response),
        _ => false,
    };
    let watches: Vec<_> = experiment(evidence).filter(|(_, it)| opens_a_watch(it)).collect();
    match watches.iter().position(|(index, _)| *index == opened_at) {
        Some(position) if watches.len() > 1 => format!("watch {}", position + 1),
        _ => "watch".to_owned(),
    }
}

/// An expectation in words, naming its request if one of another sort has come in between.
fn claim_at(evidence: &[Step], index: usize, expectation: &Expectation) -> String {
    fn verb(action: &Action) -> Option<&str> {
        if let Action::Http { request, .. } = action { Some(request::verb(request)) } else { None }
    }
    let latest = experiment(&evidence[..index]).filter_map(|(_, action)| verb(action)).last();
    let own = evidence.get(expectation.about).filter(|step| step.phase == Phase::Experiment);
    match own.and_then(|step| verb(&step.action)) {
        Some(own) if Some(own) != latest => format!("for the {own}, {}", claim(expectation)),
        _ => claim(expectation),
    }
}

fn is_open_watch(request: &Request, response: &Response) -> bool {
    request.route().verb == Verb::Watch && response.body.is_null()
}

fn lines_of(evidence: &[Step], index: usize, action: &Action) -> Vec<String> {
    match action {
        Action::Note { text } => vec![format!("# {text}")],
        Action::SetUp { what, detail } => {
            let (version, detail) =
                (version_after(evidence, index), detail.as_ref().map(summarise));
            vec![reply::words([Some(format!("· {what}")), version, detail])]
        }
        Action::Http { request, response } => {
            let body = request::body(request, &evidence[..index]);
            let sent = format!("→ {}", request::line(request, body.as_ref(), |_, it| it.into()));
            let Some(response) = response else { return vec![sent, "← no reply".into()] };
            let said = if is_open_watch(request, response) {
                format!("{} is open", watch_name(evidence, index))
            } else {
                reply::outline(&response.body)
            };
            let warnings = response.warnings().map(|it| format!("← Warning: {}", it.text));
            [sent, format!("← {} {said}", response.status)].into_iter().chain(warnings).collect()
        }
        Action::WatchEvent { watch, event } => {
            vec![format!("← {}: {}", watch_name(evidence, *watch), reply::event(event))]
        }
        Action::Etcd { operation, result } => {
            vec![format!("→ etcd {operation}"), format!("← {}", reply::stored(result))]
        }
        Action::WebhookCount { calls } if calls.is_empty() => vec!["← webhook: no calls".into()],
        Action::WebhookCount { calls } => vec![format!("← webhook: {}", calls.join(", "))],
        Action::Command { command, input, result } => {
            let input = input.as_ref().map(summarise).unwrap_or_default();
            vec![format!("$ {command}  {input}"), format!("← {}", reply::exit(result))]
        }
        Action::Expectation(missed) if !missed.held => vec![
            format!("  ✗ expected that {}", claim_at(evidence, index, missed)),
            format!("    but found {}", missed.actual.as_ref().map_or("nothing".into(), inline)),
        ],
        Action::Expectation(held) if claim::restates_the_reply(held) => Vec::new(),
        Action::Expectation(held) => vec![format!("  ✓ {}", claim_at(evidence, index, held))],
        Action::Webhook { .. } | Action::Unknown => Vec::new(),
    }
}

/// The object's version after the set-up step at `heading`, if that made just one request.
fn version_after(evidence: &[Step], heading: usize) -> Option<String> {
    let steps = evidence.iter().skip(heading + 1).take_while(|it| it.phase != Phase::Experiment);
    let mut replies = steps.filter_map(|step| match &step.action {
        Action::Http { response, .. } if step.phase == Phase::SetUp => response.as_ref(),
        _ => None,
    });
    let only = replies.next().filter(|_| replies.next().is_none())?;
    reply::version(&only.body)
}
