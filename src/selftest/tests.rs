//! The selftest is itself shown to fail, with checks and faults that are made to slip through.

use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use super::fault::fault;
use super::proxy::{Reply, Verb};
use super::{Method, *};
use crate::harness::fixtures::config_map;
use crate::harness::{Context, Draft, Experiment, Verdict};
use crate::model::CheckId;
use crate::model::pattern::*;
use crate::model::resources::CONFIG_MAPS;
use crate::system::pki;

const STALE_UPDATE: &str = "a::stale-update";

async fn findings(checks: Vec<Check>, faults: Vec<Fault>, only: Method) -> SelftestResults {
    _ = pki::tls_provider().install_default();
    let specs = [(Profile::Default, Source::Throwaway(ClusterSpec::Local(Box::default())))].into();
    let selftest = Selftest { checks, faults, only: Some(only) };
    selftest.run(&specs, &CancellationToken::new()).await.unwrap()
}

fn check<F>(id: &str, experiment: fn(Context) -> F) -> Check
where
    F: Future<Output = Verdict> + Send + 'static,
{
    let experiment: Experiment = std::sync::Arc::new(move |cx| Box::pin(experiment(cx)));
    Draft::new(CheckId::new(id), String::new(), experiment).documented("a link")
}

async fn stale_update(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;
    cx.put(object.with("/data/k", "2")).await?.expect_ok()?;
    cx.put(object.with("/data/k", "3")).await?.expect_error(409, "Conflict")
}

async fn sound_and_vacuous(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;
    let reply = cx.get(&object).await?;

    reply.status().is(200)?;
    reply.status().is(within(100, 599))?;
    reply.expect("/data/k", "1")?;
    reply.expect("/data/k", including(""))?;
    reply.expect("/data/other", absent())?;
    reply.expect("/data", reply.at("/data"))?;
    reply.expect("/metadata/uid", not("x"))?;
    reply.derive("a constant", |_| true).is(true)?;
    reply.count("/metadata/managedFields").is(1)?;
    reply.count("/metadata/managedFields").is(at_least(0))
}

/// Each playback finds the flag changed.
async fn steered_by_something_else(cx: Context) -> Verdict {
    static HAS_RUN: std::sync::Mutex<bool> = std::sync::Mutex::new(false);
    let expected = if mem::replace(&mut HAS_RUN.lock().unwrap(), true) { 500 } else { 200 };
    cx.list(&CONFIG_MAPS).await?.status().is(expected)
}

/// Only its first answer, from many polls before, can make its last expectation object.
async fn slow_to_change(cx: Context) -> Verdict {
    let object = cx.given(config_map("a").with("/data/k", "first")).await?;
    let count = AtomicUsize::new(0);
    let step = || async {
        let next = json!({"data": {"k": count.fetch_add(1, Ordering::Relaxed).to_string()}});
        cx.merge_patch(&object, next).await?.expect("/data/k", "15")
    };
    cx.eventually(step).await?;

    let last = cx.get(&object).await?;
    last.derive("whether it is as at first", |it| it["data"]["k"] == "first").is(false)
}

#[tokio::test(flavor = "multi_thread")]
async fn only_sound_expectations_object() {
    let checks = vec![
        check("a::a", sound_and_vacuous),
        check("a::b", steered_by_something_else),
        check("a::c", slow_to_change),
    ];

    let findings = findings(checks, Vec::new(), Method::Expectations).await;

    let [mixed, steered, slow] = [0, 1, 2].map(|index| &findings.checks[index].mutations);
    let silent: Vec<_> = mixed.silent.iter().map(|it| it.split(',').next().unwrap()).collect();
    assert_eq!(silent, [2, 4, 6, 8, 10].map(|number| format!("expectation {number}")));
    assert_eq!((mixed.objected, steered.objected, slow.objected), (5, 0, 2));
    assert_eq!(findings.problems().len(), 6);
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_fault_that_fired_and_broke_a_rule_is_caught() {
    let on_updates = |name| fault(name, "").on(&[Verb::Update]).tried_on(&[STALE_UPDATE]);
    let faults = vec![
        on_updates("caught").drops("/metadata/resourceVersion"),
        on_updates("unnoticed").drops("/metadata/managedFields"),
        on_updates("idle").ignores("force"),
        on_updates("abandoned").drops("/metadata/resourceVersion").tried_on(&["no-such-check"]),
        on_updates("cuts-the-line").handles(|_, server| async move {
            server.fire();
            anyhow::bail!("no reply")
        }),
        on_updates("did-not-fire")
            .handles(|_, _| async { Ok(Reply::refusal(500, "InternalError")) }),
        fault("refuses-everything", "")
            .reply(|reply, _| *reply = Reply::refusal(409, "Conflict"))
            .tried_on(&[STALE_UPDATE]),
    ];

    let findings = findings(vec![check(STALE_UPDATE, stale_update)], faults, Method::Faults).await;

    assert_eq!(findings.checks[0].caught, ["caught"]);
    let survivors: Vec<_> =
        findings.survivors().map(|fault| (fault.name.as_str(), fault.has_fired)).collect();
    let expected = [
        ("unnoticed", true),
        ("idle", false),
        ("abandoned", false),
        ("cuts-the-line", true),
        ("did-not-fire", false),
        ("refuses-everything", true),
    ];
    assert_eq!(survivors, expected);
    assert!(findings.tally().starts_with("6 of 7 faults survived"));
}
