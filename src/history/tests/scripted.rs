//! Small histories, each beside the nearest one that is legal.

use super::{broken, judge, stories};
use crate::history::Guarantee;
use crate::history::Guarantee::*;
use crate::history::format::{
    Answer, Call, Entry, Event, Freshness, How, Line, OpId, Page, Request, Side, State, Version,
    Write,
};

/// All is about k0, and each line comes a millisecond after the last.
#[derive(Clone, Default)]
struct Script {
    lines: Vec<Line>,
    calls: OpId,
}

const GET: Request = Request::Get { key: 0, stale: false };

fn write(how: How, slot: u8) -> Request {
    Request::Write(Write { key: 0, how, slot, side: Side::Left })
}

fn state(version: Version, write: OpId, slots: [OpId; 4]) -> State {
    State { key: 0, version, write, slots, side: Side::Left }
}

/// What calls 1 and 2 write in [`Script::created`] and [`Script::patched`].
const FIRST: State = State { key: 0, version: 10, write: 1, slots: [1, 0, 0, 0], side: Side::Left };
const SECOND: State = State { version: 20, write: 2, slots: [1, 2, 0, 0], ..FIRST };

impl Script {
    fn created() -> Self {
        Self::default().op(write(How::Create, 0), Answer::Object(FIRST))
    }

    fn patched() -> Self {
        Self::created().op(write(How::MergePatch, 1), Answer::Object(SECOND))
    }

    fn then(mut self, entry: Entry) -> Self {
        self.lines.push(Line(self.lines.last().map_or(0, |line| line.0 + 1000), entry));
        self
    }

    fn call(mut self, request: Request) -> Self {
        self.calls += 1;
        let call = Call { id: self.calls, client: 1, server: 0, collection: 0, request };
        self.then(Entry::Call(call))
    }

    fn op(self, request: Request, answer: Answer) -> Self {
        let to = self.calls + 1;
        self.call(request).then(Entry::Reply { to, answer })
    }

    fn list(self, at: Freshness, version: Version, items: &[State]) -> Self {
        let page = Page { version, items: items.to_vec(), more: false };
        self.op(Request::List { side: None, limit: None, at }, Answer::Page(page))
    }

    /// Lets `seconds` pass, with a get answered every `step` of them.
    fn idle(mut self, seconds: u64, step: u64) -> Self {
        for _ in 0..seconds / step {
            self = self.op(GET, Answer::Object(SECOND));
            self.lines.last_mut().unwrap().0 += step * 1_000_000;
        }
        self
    }

    #[track_caller]
    fn breaks(&self, expected: &[Guarantee]) {
        let findings = judge(&self.lines);
        assert_eq!(Vec::from_iter(broken(&findings)), expected, "{}", stories(&findings));
    }
}

#[test]
fn only_a_read_at_version_0_may_be_stale() {
    Script::patched().op(GET, Answer::Object(FIRST)).breaks(&[Linearizable]);
    Script::patched().op(Request::Get { key: 0, stale: true }, Answer::Object(FIRST)).breaks(&[]);
    Script::patched().list(Freshness::Latest, 15, &[FIRST]).breaks(&[Linearizable]);
    Script::patched().list(Freshness::Any, 15, &[FIRST]).breaks(&[]);
    Script::patched().list(Freshness::Any, 25, &[FIRST]).breaks(&[ListIsSnapshot]);
    Script::patched().list(Freshness::NotOlderThan(20), 15, &[FIRST]).breaks(&[Linearizable]);
    Script::patched().list(Freshness::Exact(10), 20, &[SECOND]).breaks(&[Linearizable]);
}

#[test]
fn an_unanswered_write_may_happen_at_any_later_time_but_only_once() {
    let lost = Script::created().op(write(How::MergePatch, 1), Answer::Unknown("500".into()));
    let late = lost.op(GET, Answer::Object(FIRST)).op(GET, Answer::Object(SECOND));
    late.breaks(&[]);
    late.clone().op(GET, Answer::Object(FIRST)).breaks(&[Linearizable]);
    late.op(GET, Answer::Object(State { version: 30, ..SECOND })).breaks(&[Linearizable]);
}

#[test]
fn a_refused_write_may_not_happen() {
    let refused = Script::created().op(write(How::MergePatch, 1), Answer::Refused(429));
    refused.op(GET, Answer::Object(SECOND)).breaks(&[Linearizable]);
}

#[test]
fn versions_follow_the_clock_only_for_writes_that_do_not_overlap() {
    let other = Request::Write(Write { key: 1, how: How::Create, slot: 0, side: Side::Left });
    let lower = Answer::Object(State { key: 1, ..state(5, 2, [2, 0, 0, 0]) });
    Script::created().op(other, lower.clone()).breaks(&[Linearizable]);
    let both = Script::default().call(write(How::Create, 0)).call(other);
    let both = both.then(Entry::Reply { to: 1, answer: Answer::Object(FIRST) });
    both.then(Entry::Reply { to: 2, answer: lower }).breaks(&[]);
}

#[test]
fn a_write_that_is_passed_over_was_lost_unless_somebody_saw_it() {
    let passing_over = |script: Script| {
        let id = script.calls + 1;
        script.op(write(How::MergePatch, 2), Answer::Object(state(30, id, [1, 0, id, 0])))
    };
    passing_over(Script::patched()).breaks(&[DurableWrites]);
    passing_over(Script::patched().op(GET, Answer::Object(SECOND))).breaks(&[NoLostUpdate]);
}

#[test]
fn the_last_read_must_have_the_last_write() {
    let ending =
        |items| Script::patched().list(Freshness::Latest, 25, items).then(Entry::End { behind: 0 });
    ending(&[SECOND]).breaks(&[]);
    ending(&[FIRST]).breaks(&[DurableWrites]);
}

#[test]
fn a_delete_that_was_acknowledged_stays_and_one_that_was_not_may_go_either_way() {
    let after = |answer| Script::created().op(Request::Delete { key: 0, version: 10 }, answer);
    let unknown = || after(Answer::Unknown("cut".into()));
    unknown().op(GET, Answer::Object(FIRST)).op(GET, Answer::Missing).breaks(&[]);
    after(Answer::Deleted).op(GET, Answer::Object(FIRST)).breaks(&[Linearizable]);
    after(Answer::Refused(403)).op(GET, Answer::Missing).breaks(&[Linearizable]);

    let patch = |script: Script| {
        script.op(write(How::MergePatch, 1), Answer::Object(state(20, 3, [1, 3, 0, 0])))
    };
    patch(unknown()).breaks(&[]);
    patch(after(Answer::Deleted)).breaks(&[DurableWrites]);
    after(Answer::Deleted)
        .op(Request::Delete { key: 0, version: 10 }, Answer::Deleted)
        .breaks(&[NoLostUpdate]);
}

#[test]
fn a_conflict_needs_a_cause() {
    Script::created().op(write(How::Update(10), 1), Answer::Conflict).breaks(&[Linearizable]);
    Script::patched().op(write(How::Update(10), 2), Answer::Conflict).breaks(&[]);
    Script::default().op(write(How::Create, 0), Answer::Conflict).breaks(&[Linearizable]);
    Script::default()
        .call(write(How::Create, 0))
        .op(write(How::Create, 0), Answer::Conflict)
        .breaks(&[]);
}

/// Call 4 is a watch that is owed [`SECOND`].
fn watching() -> Script {
    let listed = Script::patched().list(Freshness::Any, 10, &[FIRST]);
    listed.op(Request::Watch { side: None, from: 10, after: 3 }, Answer::Watching)
}

#[test]
fn a_watch_is_late_only_in_an_unbroken_calm() {
    let delivery = Entry::Event { watch: 4, event: Event::Modified(SECOND) };
    watching().idle(9, 1).then(delivery.clone()).breaks(&[]);
    watching().idle(11, 1).then(delivery.clone()).breaks(&[WatchIsPrompt]);
    watching().idle(11, 1).breaks(&[WatchIsPrompt]);

    let fault = watching().idle(6, 1).then(Entry::Fault("pause".into())).idle(30, 1);
    fault.clone().then(Entry::Healed).idle(6, 1).then(delivery.clone()).breaks(&[]);
    fault.then(Entry::Healed).idle(11, 1).breaks(&[WatchIsPrompt]);
    // Nothing was answered either: the server or kubesem was stopped.
    watching().idle(60, 60).then(delivery).breaks(&[]);
}

#[test]
fn a_watch_may_end_at_any_time_but_a_bookmark_may_not_pass_an_event() {
    let expired = Entry::Closed { watch: 4, why: "ERROR 410".into() };
    watching().then(expired).idle(11, 1).breaks(&[]);
    let bookmark = |version| Entry::Event { watch: 4, event: Event::Bookmark(version) };
    watching().then(bookmark(19)).breaks(&[]);
    watching().then(bookmark(20)).breaks(&[BookmarkSkipsNothing, ListThenWatch]);
}

#[test]
fn a_watch_starts_after_its_version_and_invents_nothing() {
    let event = |event| watching().then(Entry::Event { watch: 4, event });
    event(Event::Added(FIRST)).breaks(&[WatchResumes]);
    event(Event::Deleted(State { version: 15, ..FIRST })).breaks(&[WatchIsTruthful, ListThenWatch]);
    event(Event::Garbled("is not an event".into())).breaks(&[WatchIsTruthful]);
}

#[test]
fn a_cache_that_lacks_an_object_is_traced_to_the_list_that_lost_it() {
    let script = Script::created()
        .list(Freshness::Any, 10, &[])
        .op(Request::Watch { side: None, from: 10, after: 2 }, Answer::Watching)
        .then(Entry::Event { watch: 3, event: Event::Bookmark(10) });
    script.breaks(&[ListIsSnapshot, ListThenWatch]);

    let findings = judge(&script.lines);
    let rebuilt = findings.guarantees.iter().find(|it| it.name == ListThenWatch).unwrap();
    let story = rebuilt.examples[0].lines().join("\n");
    assert!(story.contains("#2 list at any version → @10 []"), "{story}");
}

#[test]
fn calls_and_faults_are_placed_in_time() {
    let paused = Script::patched().then(Entry::Fault("pause".into()));
    let healed = paused.op(GET, Answer::Unknown("cut".into())).then(Entry::Healed);
    let results = judge(&healed.idle(2, 2).lines);

    assert_eq!((results.interval_ms, results.intervals.len()), (20, 101));
    let (first, later) = (&results.intervals[0], &results.intervals[1..]);
    assert_eq!((first.answered, first.unknown), (3, 1));
    assert_eq!(first.latency.map(|it| (it.median, it.max)), Some((1000, 2_001_000)));
    assert!(later.iter().all(|it| it.answered == 0 && it.latency.is_none()));
    let outages = Vec::from_iter(results.outages.iter().map(|it| (&*it.what, it.start, it.end)));
    assert_eq!(outages, [("pause", 4000, Some(7000))]);
}

#[test]
fn what_a_server_said_stays_text_in_the_page() {
    const HOSTILE: &str = "</title></svg><script>alert(1)</script>\u{1b}[2J";
    let script = Script::created().then(Entry::Fault(HOSTILE.into()));
    let results = judge(&script.op(GET, Answer::Garbled(HOSTILE.into())).lines);
    let page = crate::report::html::stress(&results).unwrap();
    assert!(page.contains("<svg") && page.contains("alert(1)"), "{page}");
    assert!(!page.contains("<script") && !page.contains('\u{1b}'), "{page}");
}

#[test]
fn a_write_whose_reply_was_lost_is_still_owed_to_a_watch() {
    let third = state(30, 5, [1, 4, 5, 0]);
    let history = |events: &[State]| {
        let watch = Request::Watch { side: None, from: 10, after: 2 };
        let script = Script::created()
            .list(Freshness::Latest, 10, &[FIRST])
            .op(watch, Answer::Watching)
            .op(write(How::MergePatch, 1), Answer::Unknown("cut".into()))
            .op(write(How::MergePatch, 2), Answer::Object(third));
        let tell = |it: &State| Entry::Event { watch: 3, event: Event::Modified(*it) };
        events.iter().map(tell).fold(script, Script::then)
    };
    history(&[state(20, 4, [1, 4, 0, 0]), third]).breaks(&[]);
    history(&[]).breaks(&[]);
    history(&[third]).breaks(&[WatchHasNoGaps]);
}

#[test]
fn a_write_that_was_never_stored_is_owed_to_no_watch() {
    let (unstored, third) = (state(10, 4, [1, 4, 0, 0]), state(30, 5, [1, 4, 5, 0]));
    Script::created()
        .list(Freshness::Latest, 10, &[FIRST])
        .op(Request::Watch { side: None, from: 10, after: 2 }, Answer::Watching)
        .op(write(How::MergePatch, 1), Answer::Object(unstored))
        .op(write(How::Update(10), 2), Answer::Object(third))
        .then(Entry::Event { watch: 3, event: Event::Modified(third) })
        .breaks(&[DurableWrites]);
}

#[test]
fn a_verb_that_never_works_is_a_doubt_and_a_few_conflicts_are_none() {
    let is_doubted = |answer: Answer, tries| {
        let update = |script: Script, _| script.op(write(How::Update(10), 0), answer.clone());
        let doubts = judge(&(0..tries).fold(Script::patched(), update).lines).doubts;
        doubts.contains(&"No update succeeded.".to_owned())
    };
    assert!(is_doubted(Answer::Refused(405), 5) && is_doubted(Answer::Conflict, 50));
    assert!(!is_doubted(Answer::Conflict, 20));
}
