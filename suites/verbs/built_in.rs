//! What built-in kinds accept changes between releases. Each check here expects the answer that the
//! server's release gives with its default feature gates, and observes what it got, so that the
//! matrix shows the change. All of them are dry runs.

use super::{is_from_release, service};
use crate::prelude::*;

const POD: &str = "/spec/template/spec";

/// A valid object, and a value for one of its fields.
#[derive(Clone)]
struct Case {
    valid: Manifest,
    path: String,
    value: Value,
}

/// The releases that accept a value, by their minor number.
#[derive(Clone, Copy)]
enum Accepted {
    Before(u64),
    From(u64),
}

fn of(valid: Manifest, path: &str, value: Value) -> Case {
    Case { valid, path: path.to_owned(), value }
}

/// A case for a field of a Deployment's Pods.
fn of_pod(path: &str, value: Value) -> Case {
    of(deployment("a"), &format!("{POD}{path}"), value)
}

/// A case for the addresses that a NetworkPolicy lets in.
fn of_policy_for(cidr: &str) -> Case {
    let policy = NETWORK_POLICIES.manifest("a").with("/spec/podSelector", json!({}));
    of(policy, "/spec/ingress", json!([{"from": [{"ipBlock": {"cidr": cidr}}]}]))
}

fn stateful_set() -> Manifest {
    let spec = deployment("a").json["spec"].clone();
    STATEFUL_SETS.manifest("a").with("/spec", spec).with("/spec/serviceName", "a")
}

fn job() -> Manifest {
    (JOBS.manifest("a"))
        .with("/spec", json!({"suspend": true, "completionMode": "Indexed", "completions": 2}))
        .with(POD, pod_spec().with("/restartPolicy", "Never"))
}

fn mid_sentence(subject: &str) -> String {
    subject[..1].to_lowercase() + &subject[1..]
}

pub fn checks() -> Vec<Check> {
    [borderline_values(), new_fields(), doubtful_values()].concat()
}

fn borderline_values() -> Vec<Check> {
    let sleep = |seconds: u8| json!({"preStop": {"sleep": {"seconds": seconds}}});
    let rows = [
        (
            "stateful-set-service-name",
            "A StatefulSet whose `serviceName` is no DNS label",
            of(stateful_set(), "/spec/serviceName", json!("Not_a.label")),
            Accepted::Before(33),
        ),
        (
            "stateful-set-without-an-image",
            "A StatefulSet whose container has no image",
            of(stateful_set(), &format!("{POD}/containers/0/image"), json!("")),
            Accepted::Before(34),
        ),
        (
            "env-name",
            "An environment variable named `1 a:b`",
            of_pod("/containers/0/env", json!([{"name": "1 a:b"}])),
            Accepted::From(32),
        ),
        (
            "dns-search-with-an-underscore",
            "A DNS search domain with an underscore",
            of_pod("/dnsConfig", json!({"searches": ["a_b.test"]})),
            Accepted::From(33),
        ),
        (
            "sleep-hook",
            "A `sleep` lifecycle hook",
            of_pod("/containers/0/lifecycle", sleep(1)),
            Accepted::From(30),
        ),
        (
            "sleep-of-no-time",
            "A `sleep` lifecycle hook of zero seconds",
            of_pod("/containers/0/lifecycle", sleep(0)),
            Accepted::From(33),
        ),
        (
            "service-name-with-a-leading-digit",
            "A Service whose name starts with a digit",
            of(service("a"), "/metadata/name", json!("0a")),
            Accepted::From(36),
        ),
        (
            "strict-ip",
            "An IP address with a leading zero",
            of(service("a"), "/spec/externalIPs", json!(["192.0.2.01"])),
            Accepted::Before(36),
        ),
        (
            "strict-cidr",
            "A CIDR with host bits",
            of_policy_for("192.0.2.1/24"),
            Accepted::Before(36),
        ),
    ];
    let row = |(rule, what, case, accepted): (&str, &str, Case, Accepted)| {
        let when = match accepted {
            Accepted::Before(minor) => format!("before 1.{minor}, and refused with 422 since"),
            Accepted::From(minor) => format!("from 1.{minor}, and refused with 422 before"),
        };
        let statement = format!("{what} is accepted as it is {when}.");
        let question = format!("On create, what status does {} get?", mid_sentence(what));
        check!(is_accepted_or_invalid, (question, case, accepted)).row(rule, &statement).observed()
    };
    rows.map(row).into()
}

fn new_fields() -> Vec<Check> {
    let rows = [
        (
            "app-armor-profile",
            "A Pod's `appArmorProfile`",
            of_pod("/securityContext/appArmorProfile", json!({"type": "RuntimeDefault"})),
            30,
        ),
        ("host-users", "A Pod's `hostUsers`", of_pod("/hostUsers", json!(false)), 33),
        (
            "pod-level-resources",
            "A Pod's own `resources`",
            of_pod("/resources", json!({"limits": {"cpu": "1"}})),
            34,
        ),
        (
            "traffic-distribution",
            "A Service's `trafficDistribution`",
            of(service("a"), "/spec/trafficDistribution", json!("PreferClose")),
            31,
        ),
        (
            "job-success-policy",
            "A Job's `successPolicy`",
            of(job(), "/spec/successPolicy", json!({"rules": [{"succeededCount": 1}]})),
            31,
        ),
    ];
    let row = |(rule, what, case, since): (&str, &str, Case, u64)| {
        let statement = format!("{what} is kept whole from 1.{since}, and dropped before.");
        let question = format!("Is {} kept?", mid_sentence(what));
        check!(is_kept_or_dropped, (question, case, since)).row(rule, &statement).observed()
    };
    rows.map(row).into()
}

fn doubtful_values() -> Vec<Check> {
    let headless = service("a").with("/spec/clusterIP", "None");
    let twice = json!([{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]);
    let rows = [
        ("cidr-with-host-bits", "A CIDR with host bits", of_policy_for("192.0.2.1/24"), Some(33)),
        (
            "ip-with-a-leading-zero",
            "An IP address with a leading zero",
            of(service("a"), "/spec/externalIPs", json!(["192.0.2.01"])),
            None,
        ),
        (
            "affinity-of-a-headless-service",
            "Session affinity on a headless Service",
            of(headless, "/spec/sessionAffinity", json!("ClientIP")),
            Some(34),
        ),
        (
            "repeated-env-name",
            "An environment variable that is set twice",
            of_pod("/containers/0/env", twice),
            None,
        ),
    ];
    let row = |(rule, what, case, since): (&str, &str, Case, Option<u64>)| {
        let when = since.map(|minor| format!(" only from 1.{minor}")).unwrap_or_default();
        let statement = format!("{what} is accepted as it is, with a warning{when}.");
        let question = format!("Does {} bring a warning?", mid_sentence(what));
        let check = check!(is_accepted_and_warned_of, (question, case, since))
            .row(rule, &statement)
            .observed();
        // From 1.36 these are refused, as `strict-ip` and `strict-cidr` expect.
        let is_an_address = rule.starts_with("cidr") || rule.starts_with("ip");
        if is_an_address { check.releases(&["<1.36"]) } else { check }
    };
    rows.map(row).into()
}

/// Sends the valid object as a control, and then the one with the value.
async fn try_value(cx: &Context, Case { valid, path, value }: &Case) -> Verdict<(Reply, Reply)> {
    let control = cx.post(valid).dry_run().await?;
    control.status().is(201)?;
    Ok((control, cx.post(valid.with(path, value)).dry_run().await?))
}

/// The value is accepted as it is on some releases, and refused as invalid on the others.
async fn is_accepted_or_invalid(
    cx: Context,
    (question, case, accepted): (String, Case, Accepted),
) -> Verdict {
    let (_, reply) = try_value(&cx, &case).await?;
    cx.observe("status", &question, reply.code());

    let is_accepted = match accepted {
        Accepted::Before(minor) => !is_from_release(&cx, minor)?,
        Accepted::From(minor) => is_from_release(&cx, minor)?,
    };
    if !is_accepted {
        return reply.expect_error(422, "Invalid");
    }
    // An empty string is left out of the answer.
    let kept = if case.value == "" { absent() } else { case.value.into() };
    reply.expect_created()?.expect(&case.path, kept)
}

/// The field is kept `since` a release, and dropped before.
async fn is_kept_or_dropped(cx: Context, (question, case, since): (String, Case, u64)) -> Verdict {
    let (_, reply) = try_value(&cx, &case).await?;
    let created = reply.expect_created()?;
    cx.observe("kept", &question, !created.at(&case.path).is_null());

    let is_kept = is_from_release(&cx, since)?;
    created.expect(&case.path, if is_kept { case.value.into() } else { absent() })
}

/// The value is accepted, and warned of `since` a release, or else on all.
async fn is_accepted_and_warned_of(
    cx: Context,
    (question, case, since): (String, Case, Option<u64>),
) -> Verdict {
    let (control, reply) = try_value(&cx, &case).await?;
    reply.expect_created()?.expect(&case.path, case.value)?;

    // Admission may warn of the valid object too.
    let usual = control.warnings().json().as_array().map(Vec::len);
    let has_more = |warnings: &Value| warnings.as_array().map(Vec::len) > usual;
    let warned = reply.warnings().derive("whether the value is warned of", has_more);
    cx.observe("warned", &question, warned.json());
    warned.is(match since {
        Some(minor) => is_from_release(&cx, minor)?,
        None => true,
    })
}
