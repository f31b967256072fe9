//! Tells a 403 for a missing permission, which skips the check, from a 403 that is the server's
//! answer.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use http::Method;
use regex::Regex;
use serde_json::json;
use tokio::sync::Mutex;
use tokio::time::timeout;

use crate::model::{Action, CheckResult, DOMAIN, Phase, Request, Route, SkipReason};
use crate::target::Target;
use crate::wire::Client;

const REVIEWS: &str = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
const ESCALATION: &str = "attempting to grant RBAC permissions";
const PATIENCE: Duration = Duration::from_secs(10);

/// What the server has said that this user may do. `None` where it would not say.
#[derive(Default)]
pub struct Rights(Mutex<BTreeMap<Right, Option<bool>>>);

/// What an access review asks about: a resource, or else a `path`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Right {
    verb: String,
    group: String,
    resource: String,
    subresource: String,
    namespace: String,
    path: String,
}

impl Right {
    fn needed_by(request: &Request) -> Self {
        let Route { verb, group, resource, subresource, namespace, path, .. } = request.route();
        if resource.is_empty() {
            return Self { verb: request.method.to_lowercase(), path, ..Self::default() };
        }
        Self { verb: verb.api_name(), group, resource, subresource, namespace, path: String::new() }
    }
}

impl Rights {
    /// Makes a skip of a check that met with a 403 for want of a right.
    ///
    /// That holds for a pass too: the check may have expected a refusal, but not for that reason.
    pub async fn excuse(&self, result: CheckResult, target: &Target) -> CheckResult {
        let Some(message) = self.lack(&result, target).await else { return result };
        result.into_skip(SkipReason::Permission, message)
    }

    async fn lack(&self, result: &CheckResult, target: &Target) -> Option<String> {
        if wants_the_stores_status(result, target) {
            let why = "Needs the right to `Status`, which the store does not give the API server.";
            return Some(why.to_owned());
        }
        // kubesem has every other permission on a cluster that it booted.
        if target.is_ours() {
            return None;
        }
        let steps = result.evidence.steps();
        let counts = |phase| matches!(phase, Phase::SetUp | Phase::Experiment);
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| counts(step.phase)) {
            let Some(mut right) = wanted(&step.action) else { continue };
            if let Some(shared) =
                target.isolation.shared_namespace().filter(|_| right.path.is_empty())
            {
                shared.clone_into(&mut right.namespace);
            }
            let is_the_miss = result.missed.as_ref().is_some_and(|missed| missed.about == index);
            // With no review to go by, a bare 403 in the experiment may be the server's fault.
            let is_credible =
                is_the_miss && (step.phase == Phase::SetUp || names_a_right(&step.action));
            if !self.allow(&right, &target.client).await.unwrap_or(!is_credible) {
                return Some(describe(&right));
            }
        }
        None
    }

    async fn allow(&self, right: &Right, client: &Client) -> Option<bool> {
        // Cache the answer across checks, since no role is written for one check's namespace or
        // group.
        let general = Right { namespace: String::new(), group: group(right), ..right.clone() };
        let mut known = self.0.lock().await;
        if let Some(answer) = known.get(&general) {
            return *answer;
        }
        let answer = timeout(PATIENCE, review(right, client)).await.ok().flatten();
        known.insert(general, answer);
        answer
    }
}

/// Whether the user may create a resource, in `namespace` or else everywhere, if the server says.
pub async fn may_create(
    client: &Client,
    group: &str,
    resource: &str,
    namespace: &str,
) -> Option<bool> {
    let [verb, group, resource, namespace] =
        ["create", group, resource, namespace].map(String::from);
    let right = Right { verb, group, resource, namespace, ..Right::default() };
    timeout(PATIENCE, review(&right, client)).await.ok().flatten()
}

async fn review(right: &Right, client: &Client) -> Option<bool> {
    let Right { verb, group, resource, subresource, namespace, path } = right;
    let spec = if right.path.is_empty() {
        json!({"resourceAttributes": {
            "verb": verb, "group": group, "resource": resource, "subresource": subresource,
            "namespace": namespace,
        }})
    } else {
        json!({"nonResourceAttributes": {"verb": verb, "path": path}})
    };
    let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview", "spec": spec});
    let (status, answer) = client.ask(Method::POST, REVIEWS, &review).await.ok()?;
    answer["status"]["allowed"].as_bool().filter(|_| status.is_success())
}

/// Under `--store`, the API server has kubesem's rights in the store. It refuses a streaming list
/// unless `Status` has told it that it may ask for watch progress.
fn wants_the_stores_status(result: &CheckResult, target: &Target) -> bool {
    let is_denied = target.etcd.as_ref().is_some_and(|etcd| etcd.denies_status);
    let is_refusal = |action: &Action| {
        matches!(action, Action::WatchEvent { event, .. } if event["object"]["message"]
            .as_str()
            .is_some_and(|it| it.contains("RequestWatchProgress is disabled")))
    };
    is_denied
        && target.info.is_on_own_store()
        && result.evidence.steps().iter().any(|step| is_refusal(&step.action))
}

/// The right whose lack would explain a step, if the step was refused.
fn wanted(action: &Action) -> Option<Right> {
    let (request, message) = match action {
        Action::Http { request, response: Some(reply) } if reply.status == 403 => {
            (request, reply.body["message"].as_str().unwrap_or_default())
        }
        Action::Command { result, .. } => return named_in(result["stderr"].as_str()?),
        _ => return None,
    };
    let has = |prefix| request.headers.keys().any(|name: &String| name.starts_with(prefix));
    let needed = Right::needed_by(request);
    if has("impersonate-") || has("authorization") {
        // What another user may not do is the check's own business.
        named_in(message).filter(|right| right.verb == "impersonate")
    } else if message.contains(ESCALATION) {
        let verb = if needed.resource.ends_with("bindings") { "bind" } else { "escalate" };
        let resource = needed.resource.replace("bindings", "s");
        Some(Right { verb: verb.to_owned(), resource, ..needed })
    } else {
        // An apply that creates is authorized twice, and the message says which failed.
        let namespace = needed.namespace.clone();
        Some(named_in(message).map_or(needed, |it| Right { namespace, ..it }))
    }
}

/// Whether a refusal says which right is missing.
fn names_a_right(action: &Action) -> bool {
    let message = match action {
        Action::Http { response: Some(reply), .. } => reply.body["message"].as_str(),
        Action::Command { result, .. } => result["stderr"].as_str(),
        _ => None,
    };
    message.is_some_and(|it| named_in(it).is_some() || it.contains(ESCALATION))
}

/// The right that an authorizer's refusal names.
fn named_in(message: &str) -> Option<Right> {
    static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"cannot ([a-z]+) resource "([a-z]+)/?([a-z./]*)" in API group "([a-z0-9.-]*)""#;
        Regex::new(pattern).expect("it is a literal")
    });
    let [verb, resource, subresource, group] =
        REFUSAL.captures(message)?.extract().1.map(String::from);
    Some(Right { verb, group, resource, subresource, ..Right::default() })
}

/// The API group as a role would name it.
fn group(right: &Right) -> String {
    if right.group.ends_with(DOMAIN) { "*".to_owned() } else { right.group.clone() }
}

fn describe(right: &Right) -> String {
    let group = match group(right).as_str() {
        "" => String::new(),
        group => format!(" in the API group `{group}`"),
    };
    let remedy = match (right.verb.as_str(), right.resource.as_str()) {
        ("create", "namespaces") => {
            "Stay in one that exists with `--namespace`, or see `kubesem rbac`."
        }
        _ => "`kubesem rbac` prints roles that have it.",
    };
    let noun = format!("{}{}/{}", right.path, right.resource, right.subresource);
    format!(
        "Needs the permission to {} `{}`{group}. {remedy}",
        right.verb,
        noun.trim_end_matches('/')
    )
}
