//! The interpreter: it takes the steps of a script in turn, through a [`Context`].

mod events;
mod expect;
mod owners;
mod request;
mod stage;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use self::events::Events;
pub use self::owners::owners;
use self::stage::Stage;
use super::Script;
use super::format::{Action, FROM, Step, Subject, split_reference};
use crate::harness::api::Reply;
use crate::harness::{Context, Seen, Stop, Unsent, Verdict};
use crate::model::SkipReason;
use crate::model::pattern::present;

struct Player<'a> {
    cx: &'a Context,
    script: &'a Script,
    stage: Stage<'a>,
    events: Events<'a>,
    /// The replies that steps have named.
    saved: HashMap<&'a str, Seen>,
    answers: Option<&'a Answers>,
}

/// What a step got, in the scenario's names.
pub struct Answer {
    pub code: u16,
    pub body: Value,
    pub warnings: Value,
    /// Their types, if the step expects any.
    pub events: Option<Value>,
}

pub type Answers = Mutex<Vec<Answer>>;

/// One step of a script.
#[derive(Clone, Copy)]
struct Turn<'a> {
    place: usize,
    step: &'a Step,
    action: Action<'a>,
    subject: Subject<'a>,
}

/// With `answers`, each step's goes there, and is not held against its expectations.
pub async fn play(cx: Context, script: Arc<Script>, answers: Option<Arc<Answers>>) -> Verdict {
    // A check that was cut short starts again.
    answers.iter().for_each(|answers| answers.lock().clear());
    let turns = turns_on(&cx, &script)?;
    let stage = Stage::set(&cx, &script).await?;
    let watched = turns.iter().filter(|it| it.step.expect.iter().any(|it| it.events.is_some()));
    let events = Events::watch(&stage, watched.map(|turn| turn.subject).collect()).await?;

    let (saved, answers) = (HashMap::new(), answers.as_deref());
    let mut player = Player { cx: &cx, script: &script, stage, events, saved, answers };
    for turn in turns {
        player.take(turn).await?;
    }
    Ok(())
}

/// The steps that are for the target's release.
fn turns_on<'a>(cx: &Context, script: &'a Script) -> Verdict<Vec<Turn<'a>>> {
    let skip = |why: &str| Stop::from(Unsent::OutOfBounds(SkipReason::Version, why.to_owned()));
    let mut turns = Vec::new();
    for (place, step, action, subject) in
        script.scenario.requests().skip(script.first_crd().iter().len())
    {
        match (&step.kubernetes, cx.target.release.as_ref()) {
            (Some(_), None) => return Err(skip(Unsent::UNKNOWN_RELEASE)),
            (Some(range), release) if !range.contains(release) => {}
            _ => turns.push(Turn { place, step, action, subject }),
        }
    }
    if turns.is_empty() { Err(skip("Has no step for this release.")) } else { Ok(turns) }
}

impl<'a> Player<'a> {
    async fn take(&mut self, turn: Turn<'a>) -> Verdict {
        self.point_at(turn, "");
        let reply = match (turn.action, turn.step.within) {
            (Action::Crd(_), _) => return self.change_crd(turn).await,
            (_, Some(time)) => {
                let look = || async {
                    let reply = self.send(turn).await?;
                    self.judge(turn, &reply).await.map(|()| reply)
                };
                self.cx.waiting(time.unsigned_abs()).eventually(look).await?
            }
            (_, None) => {
                let reply = self.send(turn).await?;
                self.remember(turn, &reply);
                self.judge(turn, &reply).await?;
                reply
            }
        };
        self.saved.extend(turn.step.save.as_deref().map(|name| (name, Seen::clone(&reply))));
        Ok(())
    }

    fn remember(&mut self, Turn { step, action, subject, .. }: Turn<'a>, reply: &Reply) {
        if reply.code() >= 300 || reply.at("/kind") != subject.kind || step.is_a_dry_run() {
            return;
        }
        if matches!(action, Action::Create(_)) {
            self.stage.note_name(subject, &reply.text("/metadata/name"));
        }
        self.events.note_uid(subject, reply.text("/metadata/uid"));
    }

    async fn change_crd(&mut self, turn: Turn<'a>) -> Verdict {
        let Some(changed) = self.script.changes.get(&turn.place) else { return Ok(()) };
        // The change ends every watch of the kind.
        self.events.catch_up_with_all(&self.stage).await?;
        let resource = &self.stage.kind(turn.subject).resource;
        let forms = Vec::from_iter(self.script.forms_of(&turn.subject).map(|it| &it.crd));
        let (reply, change) = self.cx.change_copy(resource, &changed.crd, &forms).await?;
        let reply = reply.translated(|value| self.stage.inward(value));
        self.judge(turn, &reply).await?;
        if reply.code() < 300 {
            self.cx.wait_for_change(change).await?;
            self.events.watch_again(&self.stage).await?;
        }
        Ok(())
    }

    /// Says where the check is, in case it goes wrong there.
    fn point_at(&self, Turn { place, action, .. }: Turn, expectation: &str) {
        if self.answers.is_some() {
            return;
        }
        let source = &self.script.source;
        let (file, line) = (source.file.display(), source.line_of(place, expectation));
        let (number, action) = (place + 1, action.name());
        self.cx.journal.locate(format!("{file}:{line}, in step {number} (`{action}`)"));
    }

    /// `written`, with each reference replaced by what it stands for.
    fn resolved(&self, written: impl serde::Serialize) -> Verdict<Value> {
        let mut value = json!(written);
        self.resolve(&mut value).map(|()| value)
    }

    fn resolve(&self, value: &mut Value) -> Verdict {
        let reference = value[FROM].as_str().map(split_reference);
        if let Some((reply, path)) = reference.and_then(|it| Some((self.saved.get(it.0)?, it.1))) {
            let found = reply.at(path);
            if found.is_null() {
                reply.expect(path, present())?;
            }
            *value = found;
            return Ok(());
        }
        match value {
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.resolve(item)),
            Value::Object(fields) => fields.values_mut().try_for_each(|field| self.resolve(field)),
            _ => Ok(()),
        }
    }
}
