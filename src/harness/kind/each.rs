//! Tries one rule on many kinds, so that no kind keeps the others from being judged.

use std::time::{Duration, Instant};

use http::Method;
use serde_json::json;

use super::ListedKind;
use crate::harness::{Context, Pending, Refusal, Stop, Unsent, Verdict};
use crate::model::{Action, Expectation, Response, Route, SkipReason};
use crate::wire::is_warming_up;

const REVIEWS: &str = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

/// How long the cache of a kind that nobody has read yet may take to fill.
const TIME_TO_WARM_UP: Duration = Duration::from_secs(3);

/// A check that is already red goes on for no longer, since each further kind may mean a wait.
const TIME_WHILE_RED: Duration = Duration::from_secs(15);

type Rule<'a> = dyn Fn(Context, ListedKind) -> Pending<'a> + Send + Sync + 'a;

impl Context {
    /// Tries `rule` on each of `kinds` in turn. It ends with the first miss, and names every kind
    /// that went wrong.
    ///
    /// A kind that cannot be judged on this target is passed over with a note. If all are, the
    /// check is skipped.
    pub fn on_each<'a, F>(
        &'a self,
        kinds: Vec<ListedKind>,
        rule: impl Fn(Context, ListedKind) -> F + Send + Sync + 'a,
    ) -> Pending<'a>
    where
        F: Future<Output = Verdict> + Send + 'a,
    {
        let rule: Box<Rule<'a>> = Box::new(move |cx, kind| Box::pin(rule(cx, kind)));
        Box::pin(self.try_all(kinds, rule))
    }

    async fn try_all<'a>(&'a self, kinds: Vec<ListedKind>, rule: Box<Rule<'a>>) -> Verdict {
        let (mut wrong, mut skips, mut has_passed) = (Vec::new(), Vec::new(), false);
        let mut red_since = None;
        for kind in &kinds {
            // A playback alters one answer, so it has nothing to learn from the other kinds.
            let is_playing = self.journal.tape.is_playing();
            if red_since.is_some_and(|it: Instant| is_playing || it.elapsed() > TIME_WHILE_RED) {
                self.note(&format!("The kinds from `{kind}` on were not tried."));
                break;
            }
            let position = self.journal.position();
            let Err(stop) = self.try_one(kind, &rule).await else {
                has_passed = true;
                continue;
            };
            match self.unless_out_of_reach(kind, stop).await? {
                Stop::Unsent(Unsent::OutOfBounds(reason, why)) => {
                    self.journal.supersede(position);
                    self.note(&format!("`{kind}` is passed over. {why}"));
                    skips.push((reason, why));
                }
                stop @ (Stop::Missed(_)
                | Stop::Blocked { .. }
                | Stop::Unsent(Unsent::Hopeless(_))) => {
                    red_since.get_or_insert_with(Instant::now);
                    wrong.push((format!("`{kind}`"), stop));
                }
                stop => return Err(stop),
            }
        }

        let (names, stops): (Vec<_>, Vec<_>) = wrong.into_iter().unzip();
        if let Some(stop) = stops.into_iter().min_by_key(|it| !matches!(it, Stop::Missed(_))) {
            self.journal.locate(names.join(", "));
            return Err(stop);
        }
        // More rights would not help with a reason of another sort.
        match skips.into_iter().min_by_key(|(reason, _)| *reason == SkipReason::Permission) {
            _ if has_passed => Ok(()),
            Some((reason, why)) => Err(Unsent::OutOfBounds(reason, why).into()),
            None => Err(Stop::NotApplicable("Discovery lists no kind that the rule is about.")),
        }
    }

    /// Starts again only while the server says that the kind's cache is being filled.
    async fn try_one<'a>(&self, kind: &ListedKind, rule: &Rule<'a>) -> Verdict {
        let is_early = |missed: &Expectation| {
            self.exchange_behind(missed).is_some_and(|(_, reply)| is_warming_up(&reply.body))
        };
        let attempt = || async {
            match rule(self.clone(), kind.clone()).await {
                Err(Stop::Missed(missed)) if is_early(&missed) => Err(Stop::Missed(missed)),
                verdict => Ok(verdict),
            }
        };
        self.waiting(TIME_TO_WARM_UP).eventually(attempt).await?
    }

    /// `stop`, or a skip if it says nothing about the rule.
    async fn unless_out_of_reach(&self, kind: &ListedKind, stop: Stop) -> Verdict<Stop> {
        let skip = |reason, why: &str| Unsent::OutOfBounds(reason, why.to_owned()).into();
        let exchange = match &stop {
            Stop::NotApplicable(why) => return Ok(skip(SkipReason::NotApplicable, why)),
            Stop::Missed(missed) | Stop::Blocked { missed, .. } => self.exchange_behind(missed),
            _ => None,
        };
        let Some((route, reply)) = exchange else { return Ok(stop) };
        let message = reply.body["message"].as_str().unwrap_or_default();

        Ok(if let Some(refusal) = Refusal::in_message(message, &self.scope.run) {
            skip(SkipReason::Permission, &refusal.excuse(&kind.plural))
        } else if reply.status == 403 && self.lacks_the_right(&route, message).await? {
            let verb = route.verb.api_name();
            skip(SkipReason::Permission, &format!("Needs the permission to {verb} `{kind}`."))
        } else if kind.is_built_in() {
            stop
        } else if is_down(&reply, message) {
            skip(SkipReason::NotApplicable, "Its own server or its conversion webhook is down.")
        } else if reply.status == 404
            && !self.set_up("read discovery again", self.is_still_listed(kind)).await?
        {
            skip(SkipReason::NotApplicable, "It was removed during the run.")
        } else {
            stop
        })
    }

    /// Goes by an access review, or by the refusal's `message` if the server gives none.
    async fn lacks_the_right(&self, route: &Route, message: &str) -> Verdict<bool> {
        if self.target.is_ours() || !route.is_resource() {
            return Ok(false);
        }
        let Route { verb, group, resource, namespace, .. } = route;
        let namespace = self.target.isolation.shared_namespace().unwrap_or(namespace);
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "spec": {"resourceAttributes": {
                "verb": verb.api_name(), "group": group, "resource": resource,
                "namespace": namespace,
            }},
        });
        let ask = async {
            let (_, answer) = self.target.client.ask(Method::POST, REVIEWS, &review).await?;
            Verdict::Ok(answer["status"]["allowed"].as_bool())
        };
        let is_allowed = self.journal.tape.take(|| review.to_string(), ask).await?;
        // A binding is refused for the rights that it grants, which that review is not about.
        Ok(message.contains("attempting to grant")
            || is_allowed.map_or_else(|| message.contains(" cannot "), |it| !it))
    }

    fn exchange_behind(&self, missed: &Expectation) -> Option<(Route, Response)> {
        match self.journal.action(missed.about)? {
            Action::Http { request, response } => Some((request.route(), response?)),
            _ => None,
        }
    }
}

/// A CRD's cache never fills while its objects cannot be converted.
fn is_down(reply: &Response, message: &str) -> bool {
    reply.status == 503 || is_warming_up(&reply.body) || message.contains("conversion webhook for")
}
