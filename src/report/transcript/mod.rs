//! A check's evidence as a short story: a line for each thing that it sent, saw or expected.

mod claim;
mod reply;
mod request;
mod stable;

pub use self::claim::claim;
pub use self::stable::stable_transcript;
use super::inline::{gist, inline};
use crate::model::{Action, CheckResult, Evidence, Expectation, Phase, Request, Response, Step};

const WIDTH: usize = 200;

/// How to read a transcript.
pub const LEGEND: &str = "In a transcript, `·` is set-up, `→` a request, `$` a command, `←` what \
    came back, `✓` an expectation that held and `✗` one that did not. `@812` is a resourceVersion. \
    Boilerplate fields, repeated polls and expectations that restate the line above are left out.";

/// What happened in the experiment proper. Set-up is one line each, and early polls are left out.
pub fn transcript(check: &CheckResult) -> Vec<String> {
    match &check.evidence {
        Evidence::Steps(steps) => tell(check, steps),
        Evidence::Packed { transcript, .. } => {
            transcript.get_or_init(|| tell(check, &check.evidence.steps())).clone()
        }
    }
}

/// Packs a result, with the transcript that is cheapest to make while its steps are at hand.
pub fn pack(check: CheckResult) -> CheckResult {
    let (lines, packed) = (transcript(&check), check.packed());
    if let Evidence::Packed { transcript, .. } = &packed.evidence {
        _ = transcript.set(lines);
    }
    packed
}

fn tell(check: &CheckResult, evidence: &[Step]) -> Vec<String> {
    let mut story = Story { evidence, lines: Vec::new() };
    for (index, action) in experiment(evidence) {
        story.tell(index, action);
    }
    let anonymize = |line: String| match &check.scope {
        Some(scope) => scope.anonymize(&line),
        None => line,
    };
    story.lines.into_iter().map(anonymize).map(|line| fit(&line)).collect()
}

/// The steps that a story is made of, each with its index.
fn experiment(evidence: &[Step]) -> impl Iterator<Item = (usize, &Action)> {
    let steps = evidence.iter().enumerate().filter(|(_, step)| step.phase == Phase::Experiment);
    // Webhook calls come when the server pleases. The check's count of them is told instead.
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
    request.uri.contains("watch") && response.body.is_null()
}

struct Story<'a> {
    evidence: &'a [Step],
    lines: Vec<String>,
}

impl Story<'_> {
    fn tell(&mut self, index: usize, action: &Action) {
        match action {
            Action::Note { text } => self.say(format!("# {text}")),
            Action::SetUp { what, detail } => {
                let parts = [
                    Some(format!("· {what}")),
                    self.version_made_by(index),
                    detail.as_ref().map(gist),
                ];
                self.say(reply::words(parts));
            }
            Action::Http { request, response } => self.exchange(index, request, response.as_ref()),
            Action::WatchEvent { watch, event } => {
                self.say(format!(
                    "← {}: {}",
                    watch_name(self.evidence, *watch),
                    reply::event(event)
                ));
            }
            Action::Etcd { operation, result } => {
                self.say(format!("→ etcd {operation}"));
                self.say(format!("← {}", reply::stored(result)));
            }
            Action::WebhookCount { calls } if calls.is_empty() => {
                self.say("← webhook: no calls".into());
            }
            Action::WebhookCount { calls } => self.say(format!("← webhook: {}", calls.join(", "))),
            Action::Command { command, input, result } => {
                self.say(format!("$ {command}  {}", input.as_ref().map(gist).unwrap_or_default()));
                self.say(format!("← {}", reply::exit(result)));
            }
            Action::Expectation(missed) if !missed.held => {
                let found = missed.actual.as_ref().map_or("nothing".to_owned(), inline);
                self.say(format!("  ✗ expected that {}", claim_at(self.evidence, index, missed)));
                self.say(format!("    but found {found}"));
            }
            Action::Expectation(held) if claim::restates_the_reply(held) => {}
            Action::Expectation(held) => {
                self.say(format!("  ✓ {}", claim_at(self.evidence, index, held)))
            }
            Action::Webhook { .. } | Action::Unknown => {}
        }
    }

    /// The version that a set-up step of just one request left its object at.
    fn version_made_by(&self, heading: usize) -> Option<String> {
        let steps = self.evidence.iter().skip(heading + 1);
        let steps = steps.take_while(|step| step.phase != Phase::Experiment);
        let mut replies = steps.filter_map(|step| match &step.action {
            Action::Http { response, .. } if step.phase == Phase::SetUp => response.as_ref(),
            _ => None,
        });
        let only = replies.next().filter(|_| replies.next().is_none())?;
        reply::version(&only.body)
    }

    fn exchange(&mut self, index: usize, request: &Request, response: Option<&Response>) {
        let body = request::body(request, &self.evidence[..index]);
        self.say(format!("→ {}", request::line(request, body.as_ref(), |_, value| value.into())));

        let Some(response) = response else { return self.say("← no reply".into()) };
        let said = if is_open_watch(request, response) {
            format!("{} is open", watch_name(self.evidence, index))
        } else {
            reply::outline(&response.body)
        };
        self.say(format!("← {} {said}", response.status));
        for warning in response.warnings() {
            self.say(format!("← Warning: {}", warning.text));
        }
    }

    fn say(&mut self, line: String) {
        self.lines.push(line);
    }
}
