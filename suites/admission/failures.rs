//! A call that fails is not a denial. `failurePolicy` says whether the request goes on without it.

use super::{expect_refused, forbid};
use crate::prelude::*;

const INTERNAL_ERROR: (u16, &str) = (500, "InternalError");

pub fn checks() -> Vec<Check> {
    let row = |rule, statement, hook: fn(&str) -> Hook, bad: Decision| {
        check!(goes_by_the_policy, (hook, bad)).row(rule, statement)
    };
    let (allow, mark) = (Decision::allow, || Decision::add(MARK, "1"));
    vec![
        row(
            "http-error-is-a-failure",
            "A webhook's HTTP error refuses the request under `Fail`, and not under `Ignore`.",
            Hook::validating,
            Decision::http_error(403),
        )
        .documented(sources::ADMISSION_WEBHOOKS),
        row(
            "wrong-uid-is-a-failure",
            "An approval that has another request's `uid` is a failed call.",
            Hook::validating,
            allow().with("/response/uid", "another"),
        )
        .observed(),
        row(
            "missing-response-is-a-failure",
            "A review that comes back with no `response` is a failed call.",
            Hook::mutating,
            allow().with("/response", Value::Null),
        )
        .documented(sources::ADMISSION_WEBHOOKS),
        row(
            "wrong-version-is-a-failure",
            "A review that comes back in another version is a failed call, and its patch is not applied.",
            Hook::mutating,
            mark().with("/apiVersion", "admission.k8s.io/v1beta1"),
        )
        .observed(),
        row(
            "patch-without-a-type-is-a-failure",
            "A `patch` with no `patchType` is a failed call, and is not applied.",
            Hook::mutating,
            mark().with("/response/patchType", Value::Null),
        )
        .observed(),
        row(
            "patch-from-a-validating-webhook-is-a-failure",
            "A patch from a validating webhook is a failed call, and is not applied.",
            Hook::validating,
            mark(),
        )
        .observed(),
        row(
            "undecodable-patch-is-a-failure",
            "A patch that is no list of operations is a failed call.",
            Hook::mutating,
            bare_operation(),
        )
        .observed()
        .releases(&[">=1.34"]),
        check!(timeout_is_a_failure).documented(sources::ADMISSION_CONFIGURATION),
        check!(untrusted_certificate_is_a_failure).documented(sources::ADMISSION_CLIENT_CONFIG),
        check!(ignore_does_not_ignore_a_denial).documented(sources::ADMISSION_WEBHOOKS),
        check!(ignore_does_not_ignore_a_bad_patch).observed(),
        check!(patch_that_does_not_decode_is_never_stored).observed(),
    ]
}

/// A patch that is one operation, with no list around it.
fn bare_operation() -> Decision {
    Decision::patch(json!({"op": "add", "path": MARK, "value": "1"}))
}

/// One webhook for each policy. It matches the ConfigMaps that are marked with that policy.
fn under_each_policy(hook: impl Fn(&str) -> Hook) -> [Hook; 2] {
    ["Fail", "Ignore"].map(|policy| {
        let hook = hook(&policy.to_lowercase()).with("/failurePolicy", policy);
        hook.with("/objectSelector/matchLabels/policy", policy)
    })
}

fn under(policy: &str, name: &str) -> Manifest {
    config_map(name).with("/metadata/labels/policy", policy)
}

async fn goes_by_the_policy(cx: Context, (hook, bad): (fn(&str) -> Hook, Decision)) -> Verdict {
    let decide = move |request: &Value| match request["name"] == "sound" {
        true => Decision::allow(),
        false => bad.clone(),
    };
    let admission =
        cx.register(under_each_policy(|name| hook(name).deciding(decide.clone()))).await?;
    cx.post(under("Fail", "sound")).await?.expect_created()?;

    expect_refused(&cx, under("Fail", "a"), INTERNAL_ERROR).await?;

    cx.post(under("Ignore", "a")).await?.expect_created()?.expect(MARK, absent())?;
    admission.called().is(["fail", "ignore"])
}

/// The server waits `timeoutSeconds` for a silent webhook, and then goes by the failure policy.
async fn timeout_is_a_failure(cx: Context) -> Verdict {
    let silent =
        |name: &str| Hook::validating(name).with("/timeoutSeconds", 1).always(Decision::silence());
    let _admission = cx.register(under_each_policy(silent)).await?;

    expect_refused(&cx, under("Fail", "a"), INTERNAL_ERROR).await?;

    let (reply, seconds) = cx.timed(cx.post(under("Ignore", "a")).into_future()).await?;
    reply.expect_created()?;
    cx.note("The default would be 10 s.");
    seconds.is(within(0.9, 9.5))
}

/// Without a `caBundle`, a webhook whose certificate the server's system does not trust is sent
/// nothing.
async fn untrusted_certificate_is_a_failure(cx: Context) -> Verdict {
    let untrusted = |name: &str| Hook::validating(name).with("/clientConfig/caBundle", Value::Null);
    let hooks = under_each_policy(untrusted).into_iter().chain([Hook::validating("trusted")]);
    let admission = cx.register(hooks).await?;
    cx.note("Only the trusted webhook matches this one, so it is called whatever comes next.");
    cx.given(config_map("plain")).await?;

    unpromised(expect_refused(&cx, under("Fail", "a"), INTERNAL_ERROR).await)?;
    unpromised(cx.post(under("Ignore", "a")).await?.status().is(201))?;

    admission.called().is(["trusted"])
}

/// `Ignore` is about failed calls. A denial stands, even one whose code is 500.
async fn ignore_does_not_ignore_a_denial(cx: Context) -> Verdict {
    let hook = Hook::validating("judge").with("/failurePolicy", "Ignore");
    let hook = hook.deciding(|request| match request["name"] == "denied" {
        true => forbid().with("/response/status/code", 500),
        false => Decision::allow(),
    });
    let _admission = cx.register([hook]).await?;

    expect_refused(&cx, config_map("denied"), (500, "Forbidden")).await?;

    cx.post(config_map("allowed")).await?.expect_created().map(drop)
}

/// A patch that cannot be applied refuses the request with 500, even under `Ignore`.
async fn ignore_does_not_ignore_a_bad_patch(cx: Context) -> Verdict {
    let hook = Hook::mutating("editor").with("/failurePolicy", "Ignore");
    let _admission = cx.register([hook.always(Decision::add("/data/new", "1"))]).await?;

    cx.post(CONFIG_MAPS.manifest("no-data")).await?.expect_error(500, "InternalError")?;

    cx.post(config_map("a")).await?.expect_created()?.expect("/data/new", "1")
}

/// A patch that is no list of operations refuses the request under `Fail`. Under `Ignore`, releases
/// before 1.34 refuse it too, and 1.34 goes on without the patch.
async fn patch_that_does_not_decode_is_never_stored(cx: Context) -> Verdict {
    let hooks = under_each_policy(|name| Hook::mutating(name).always(bare_operation()));
    let _admission = cx.register(hooks).await?;

    expect_refused(&cx, under("Fail", "a"), INTERNAL_ERROR).await?;

    let reply = cx.post(under("Ignore", "a")).await?;
    let question = "What is the status of a create if a webhook with `failurePolicy: Ignore` sends a patch that does not decode?";
    cx.observe("status", question, reply.code());
    let stored = cx.get(&config_map("a")).await?;
    let goes_on = match cx.minor_release() {
        Some(minor @ ..=34) => minor == 34,
        _ => reply.code() == 201,
    };
    if goes_on {
        reply.expect_created()?;
        return stored.expect_ok()?.expect(MARK, absent());
    }
    reply.expect_error(500, "InternalError")?;
    stored.expect_error(404, "NotFound")
}
