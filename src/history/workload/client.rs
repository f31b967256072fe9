//! A client that reads and writes as fast as it is answered.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use fastrand::Rng;
use tokio_util::sync::CancellationToken;

use super::KEYS;
use super::caller::Caller;
use super::collection::Extras;
use crate::history::format::{
    Answer, Freshness, How, Key, Request, SLOTS, Side, State, Version, Write,
};

pub struct Worker {
    caller: Caller,
    /// Each object as this client last saw it, which others may since have changed.
    known: HashMap<(u8, Key), State>,
}

impl Worker {
    pub async fn run(caller: Caller, mut rng: Rng, stop: CancellationToken) {
        let mut client = Self { caller, known: HashMap::new() };
        while !stop.is_cancelled() {
            // A generator for each step, so that the seed decides every step whatever the replies.
            client.step(&mut rng.fork()).await;
        }
    }

    async fn step(&mut self, rng: &mut Rng) {
        let collections = self.caller.shared.collections.len();
        let collection = u8::try_from(rng.usize(..collections)).unwrap_or_default();
        // Low keys are fought over, and high ones are left alone for longer.
        let key = rng.u8(..KEYS).min(rng.u8(..KEYS));
        let side = if rng.bool() { Side::Left } else { Side::Right };
        if rng.u8(..10) == 0 {
            self.caller.switch_server();
        }

        match rng.u8(..100) {
            0..10 => self.write(collection, key, How::Create, side).await,
            10..22 => self.write(collection, key, How::MergePatch, side).await,
            22..30 => self.write(collection, key, How::JsonPatch, side).await,
            30..40 => self.write(collection, key, How::Apply, side).await,
            40..62 => {
                if let Some(basis) = self.basis(collection, key, rng).await {
                    self.write(collection, key, How::Update(basis.version), side).await;
                }
            }
            62..70 => {
                if let Some(State { version, .. }) = self.basis(collection, key, rng).await {
                    self.send(collection, Request::Delete { key, version }, Extras::default())
                        .await;
                }
            }
            70..85 => self.get(collection, key, rng.u8(..4) == 0).await,
            _ => self.list(collection, key, side, rng).await,
        }
    }

    /// What to compare and swap against: mostly a fresh read, and sometimes a memory.
    async fn basis(&mut self, collection: u8, key: Key, rng: &mut Rng) -> Option<State> {
        if rng.u8(..4) != 0 {
            self.get(collection, key, false).await;
        }
        self.known.get(&(collection, key)).copied()
    }

    async fn get(&mut self, collection: u8, key: Key, stale: bool) {
        self.send(collection, Request::Get { key, stale }, Extras::default()).await;
    }

    async fn write(&mut self, collection: u8, key: Key, how: How, side: Side) {
        // Slots are taken in turn, so that a write seldom covers the traces of the one before it.
        let turn = &self.caller.shared.turns[usize::from(collection)][usize::from(key)];
        let slot = turn.fetch_add(1, Ordering::Relaxed) % SLOTS as u8;
        let basis = self.known.get(&(collection, key)).filter(|_| matches!(how, How::Update(_)));
        let extras = Extras { slots: basis.map(|it| it.slots).unwrap_or_default(), query: vec![] };
        self.send(collection, Request::Write(Write { key, how, slot, side }), extras).await;
    }

    async fn list(&mut self, collection: u8, key: Key, side: Side, rng: &mut Rng) {
        let (side, limit) = (rng.bool().then_some(side), rng.bool().then(|| rng.u8(2..6)));
        // The version of an object, since a cache may not yet have reached that of a list.
        let seen: Option<Version> = self.known.get(&(collection, key)).map(|it| it.version);
        let at = match (rng.u8(..8), seen) {
            (0, _) => Freshness::Any,
            (1, Some(version)) => Freshness::NotOlderThan(version),
            (2, Some(version)) => Freshness::Exact(version),
            _ => Freshness::Latest,
        };
        self.caller.list(collection, side, limit, at).await;
    }

    async fn send(&mut self, collection: u8, request: Request, extras: Extras) {
        match (self.caller.call_with(collection, request, extras).await.answer, request) {
            (Answer::Object(state), _) => self.known.insert((collection, state.key), state),
            (Answer::Missing, Request::Get { key, .. }) => self.known.remove(&(collection, key)),
            _ => None,
        };
    }
}
