//! The events of a scenario's objects, from watches that are open from its start.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use serde_json::Value;

use super::stage::{Stage, object_of};
use crate::harness::api::Watch;
use crate::harness::{Journal, Seen, Verdict};
use crate::model::{Phase, is_a_change};
use crate::scenario::format::Subject;

#[derive(Default)]
pub struct Events<'a> {
    /// A watch for each object whose events some step expects, and what it has said of that object.
    watches: BTreeMap<Subject<'a>, (Watch, Mutex<Vec<Seen>>)>,
    /// The uid that each object last had in a reply.
    uids: BTreeMap<Subject<'a>, String>,
}

impl<'a> Events<'a> {
    pub async fn watch(stage: &Stage<'a>, subjects: BTreeSet<Subject<'a>>) -> Verdict<Self> {
        let mut events = Self::default();
        for subject in subjects {
            events.watches.insert(subject, (open(stage, subject).await?, Mutex::default()));
        }
        Ok(events)
    }

    /// Goes on from now with new watches, and keeps what the old ones have said.
    pub async fn watch_again(&mut self, stage: &Stage<'a>) -> Verdict {
        for (subject, (watch, _)) in &mut self.watches {
            *watch = open(stage, *subject).await?;
        }
        Ok(())
    }

    pub fn note_uid(&mut self, subject: Subject<'a>, uid: String) {
        self.uids.insert(object_of(subject), uid);
    }

    pub async fn catch_up_with_all(&self, stage: &Stage<'a>) -> Verdict {
        for subject in self.watches.keys() {
            self.of(stage, *subject).await?;
        }
        Ok(())
    }

    /// The types of all the events up to the one that shows the object as it is now. So none is
    /// missed for coming late, and a check that expects no more need not wait.
    pub async fn of(&self, stage: &Stage<'a>, subject: Subject<'a>) -> Verdict<Seen> {
        let (address, (watch, log)) = (stage.address(subject), &self.watches[&subject]);
        let now = Journal::during(Phase::SetUp, async { stage.cx.get(&address).await }).await?;
        let uid = self.uids.get(&object_of(subject));
        let is_the_latest = |event: &Seen| match now.code() {
            _ if !is_a_change(event.json()) => true,
            404 => {
                event.at("/type") == "DELETED"
                    && uid.is_none_or(|uid| event.at("/object/metadata/uid") == **uid)
            }
            _ => {
                event.at("/object/metadata/resourceVersion") == now.at("/metadata/resourceVersion")
            }
        };

        let has_existed = now.code() != 404 || uid.is_some();
        while has_existed && !log.lock().iter().any(is_the_latest) {
            let event = watch.next().await;
            if !is_a_change(event.json()) || event.at("/object/metadata/name") == address.name {
                log.lock().push(event);
            }
        }
        let log = log.lock();
        let types = log.iter().map(|event| event.at("/type")).collect::<Value>();
        Ok(log.last().unwrap_or(&now).derive("the events", |_| types))
    }
}

async fn open<'a>(stage: &Stage<'a>, subject: Subject<'a>) -> Verdict<Watch> {
    let steps = async {
        let version = stage.list(subject).await?.expect_body()?.text("/metadata/resourceVersion");
        stage.watch(subject).version(version).await?.expect_open()
    };
    stage.cx.set_up(&format!("watch {} {}", subject.kind, subject.name), steps).await
}
