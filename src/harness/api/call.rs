//! A request that is being put together. Awaiting it sends it.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::{Context as _, anyhow};
use futures::FutureExt as _;
use http::Method;
use kube::client::Body;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::payload::Payload;
use super::reply_filter::ReplyFilter;
use super::tenancy::Tenancy;
use super::watch::WatchReply;
use super::write_target::WriteTarget;
use super::{Object, Reply};
use crate::harness::{Context, Journal, Origin, Pending, Stop, Unsent, Verdict};
use crate::model::pattern::present;
use crate::model::{Action, Feature, Phase, Request, Response, Route, Subject, Verb, abridged};
use crate::wire::body::{self, Size, TooLarge};
use crate::wire::connection::Login;
use crate::wire::{self, REPLY_TIMEOUT, decode};

/// A request whose answer is an `Answer`: a [`Reply`], or a [`WatchReply`].
#[must_use = "a call is sent only when it is awaited"]
pub struct Call<'a, Answer = Reply> {
    cx: &'a Context,
    method: Method,
    pub(super) path: Vec<String>,
    pub(super) query: Vec<(String, String)>,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: Option<Payload>,
    target: WriteTarget,
    heeds_waivers: bool,
    answer: PhantomData<Answer>,
}

impl<'a, Answer> Call<'a, Answer> {
    pub(super) fn new(cx: &'a Context, method: Method, path: Vec<String>) -> Self {
        Self {
            cx,
            method,
            path,
            query: Vec::new(),
            headers: BTreeMap::new(),
            body: None,
            target: WriteTarget::Nothing,
            heeds_waivers: true,
            answer: PhantomData,
        }
    }

    pub(super) fn writing_to(self, target: WriteTarget) -> Self {
        Self { target, ..self }
    }

    pub(super) fn despite_waivers(self) -> Self {
        Self { heeds_waivers: false, ..self }
    }

    fn uri(&self) -> String {
        // `Url` does the escaping, so that a name from a server stays one segment.
        let mut url = url::Url::parse("http://server").expect("the base is a literal");
        url.path_segments_mut().expect("the base has a path").extend(&self.path);
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        url[url::Position::BeforePath..].to_owned()
    }

    fn route(&self) -> Route {
        Route::new(self.method.as_str(), &self.uri(), self.media_type())
    }

    fn media_type(&self) -> &str {
        self.body.as_ref().map_or("", |body| &body.content_type)
    }

    /// The same request, less the type of its answer, so that what sends it is compiled once.
    fn untyped(self) -> Call<'a> {
        let Self { cx, method, path, query, headers, body, target, heeds_waivers, answer: _ } =
            self;
        Call { cx, method, path, query, headers, body, target, heeds_waivers, answer: PhantomData }
    }
}

impl<'a> Call<'a> {
    /// Set-up: sends a write that only makes the object which the experiment starts from.
    pub fn given(self) -> Pending<'a, Object> {
        Box::pin(async move {
            let Route { verb, name, .. } = self.route();
            let manager = self.query.iter().find(|(name, _)| *name == "fieldManager");
            let by = manager.map(|(_, manager)| format!(" as {manager}")).unwrap_or_default();
            let (cx, detail) = (self.cx, self.body.as_ref().map(|body| abridged(&body.shown)));
            let write = Box::pin(async { self.await?.expect_success() });
            cx.set_up_showing(&format!("{verb} {name}{by}"), detail, write).await
        })
    }

    /// Sends the request, and records the exchange. The body is that of an open watch, or empty.
    async fn send(self, is_watch: bool) -> Verdict<(Reply, Body)> {
        let route = self.route();
        let heeds_waivers = self.heeds_waivers && Journal::phase() != Phase::CleanUp;
        if heeds_waivers && let Some(waived) = self.cx.target.waived_apis.of_route(&route) {
            return Err(waived.into());
        }
        if let Some(kind) = &self.cx.kind {
            kind.ensure_applies(self.cx, &route)?;
        }
        let stream = Mutex::new(Body::empty());
        let cue = || {
            let body = self.body.as_ref().map(|body| &body.shown);
            format!("{} {}? {}", self.method, self.uri(), json!(body))
        };
        let live = self.exchange(is_watch.then_some(&stream));
        let response = self.cx.journal.tape.take(cue, live).await.inspect_err(|stop| {
            if !matches!(stop, Stop::Missed(_)) {
                self.record(None);
            }
        })?;
        let (status, headers) = (response.status, response.headers.clone());
        let origin =
            self.record(Some(Response { status, headers, body: abridged(&response.body) }));
        let object = self.target.address(&response.body);
        Ok((Reply::new(origin, response, object), stream.into_inner()))
    }

    /// Only set-up and clean-up send a request again: in an experiment, a 429 is an answer, and
    /// credentials that had lapsed end it. The events of a watch are left in `stream`.
    async fn exchange(&self, stream: Option<&Mutex<Body>>) -> Verdict<Response> {
        let (route, health) = (&self.route(), &self.cx.shared.health);
        let (request, feature) = (&self.request(route)?, &Feature::new(route, self.media_type()));
        let attempt = |login: Arc<Login>| async move {
            if feature.is_a_watch() {
                health.ensure_watches_flow()?;
            }
            if health.is_hopeless(feature) {
                return Err(Unsent::Hopeless(feature.clone()).into());
            }
            let pending = health.await_answer(feature);
            // Silence is the server's fault. A broken connection means that the target was lost.
            let response =
                timeout(REPLY_TIMEOUT, self.send_once(&login, request.clone(), route, stream));
            let Ok(response) = response.await else {
                return Err(
                    self.miss(format!("a whole reply within {} s", REPLY_TIMEOUT.as_secs()).into())
                );
            };
            if response.as_ref().map_or_else(|it| !it.is::<TooLarge>(), is_from_a_gateway) {
                self.cx.shared.pulse.read_at_once(health).await;
            }
            let response = response.map_err(|error| match error.downcast() {
                Ok(TooLarge(size)) => self.miss(Subject::reply_within(size)),
                Err(error) => error.into(),
            })?;
            let took = pending.answered(response.status);
            if route.verb == Verb::Get && route.is_resource() && response.status == 200 {
                self.cx.shared.latency.note_read(took);
            }
            Ok((response, ()))
        };
        let on_pause = |response: Response| {
            if !wire::is_warming_up(&response.body) {
                self.record(Some(response));
            }
        };
        let may_resend = matches!(Journal::phase(), Phase::SetUp | Phase::CleanUp);
        let (response, ()) = self
            .cx
            .target
            .client
            .exchange(request.uri().path(), may_resend, attempt, on_pause)
            .await?;
        if may_resend && response.status == 429 {
            health.note_refusals(feature);
        }
        self.expect_its_name(route, response)
    }

    /// A check would go on to write to an object that the server has renamed, and is not its own.
    fn expect_its_name(&self, route: &Route, response: Response) -> Verdict<Response> {
        let (Some(sent), made) = (self.body.as_ref().map(|it| &it.shown), &response.body) else {
            return Ok(response);
        };
        let [asked, given] = [sent, made].map(|it| it["metadata"]["name"].clone());
        let is_renamed = route.verb == Verb::Create
            && made["kind"] == sent["kind"]
            && [&asked, &given].iter().all(|name| name.as_str().is_some_and(|it| !it.is_empty()))
            && asked != given;
        if is_renamed {
            self.target.claim_renamed(self.cx, made);
            let origin = self.record(Some(response.clone()));
            origin.judge(Subject::CreatedName, Some(given), asked.into())?;
        }
        Ok(response)
    }

    async fn send_once(
        &self,
        login: &Login,
        request: http::Request<Vec<u8>>,
        route: &Route,
        stream: Option<&Mutex<Body>>,
    ) -> anyhow::Result<Response> {
        const LOST: &str = "the connection to the API server failed";
        let (claimed, write) = match self.method {
            Method::GET => (Vec::new(), None),
            _ => (
                self.target.claim(self.cx, self.body.as_ref())?,
                self.target.object().and_then(|object| self.cx.begin_write(object)),
            ),
        };
        let (head, body) = login.send(request).await.context(LOST)?.into_parts();
        if head.status.is_client_error() {
            claimed.iter().for_each(|refused| self.cx.disclaim(refused));
        }

        let body = if let Some(stream) = stream.filter(|_| head.status.is_success()) {
            *stream.lock() = body;
            Value::Null
        } else {
            let size = Size::of_reply_to(route);
            decode::body(&head.headers, &body::read_up_to(body, size).await.context(LOST)?, size)?
        };
        let body = ReplyFilter::new(self.cx, route).reply(body);
        self.target.claim_generated(self.cx, &body);
        if let Some(write) = write {
            let is_dry_run = self.query.iter().any(|(name, it)| *name == "dryRun" && it == "All");
            write.answered(route, is_dry_run, head.status.as_u16(), &body);
        }
        Ok(decode::response(&head, body))
    }

    fn request(&self, route: &Route) -> Verdict<http::Request<Vec<u8>>> {
        let mut request =
            http::Request::builder().method(&self.method).uri(self.uri()).extension(self.cx.link);
        if !self.headers.contains_key("accept") {
            request = request.header("accept", "application/json");
        }
        for (name, values) in &self.headers {
            request = values.lines().fold(request, |request, value| request.header(name, value));
        }
        if !self.media_type().is_empty() {
            request = request.header("content-type", self.media_type());
        }
        let bytes = self.body.as_ref().map(|body| body.bytes.clone()).unwrap_or_default();
        let request = request.body(bytes).context("cannot build the request")?;
        match Tenancy::of(self.cx) {
            Some(tenancy) => tenancy.outward(request, route),
            None => Ok(request),
        }
    }

    fn record(&self, response: Option<Response>) -> Origin {
        let request = Request {
            method: self.method.to_string(),
            uri: self.uri(),
            headers: self.headers.clone(),
            content_type: self.body.as_ref().map(|body| body.content_type.clone()),
            body: self.body.as_ref().map(|body| abridged(&body.shown)),
        };
        self.cx.journal.record(Action::Http { request, response })
    }

    /// Records the request, and that `reply` did not come.
    fn miss(&self, reply: Subject) -> Stop {
        let verdict = self.record(None).judge(reply, None, present());
        verdict.err().unwrap_or_else(|| anyhow!("a missing reply was accepted").into())
    }
}

fn is_from_a_gateway(response: &Response) -> bool {
    matches!(response.status, 502..=504) && response.body["kind"] != "Status"
}

impl<'a> IntoFuture for Call<'a, Reply> {
    type Output = Verdict<Reply>;
    type IntoFuture = Pending<'a, Reply>;

    fn into_future(self) -> Self::IntoFuture {
        async move { Ok(self.send(false).await?.0) }.boxed()
    }
}

impl<'a> IntoFuture for Call<'a, WatchReply> {
    type Output = Verdict<WatchReply>;
    type IntoFuture = Pending<'a, WatchReply>;

    fn into_future(self) -> Self::IntoFuture {
        async move {
            let (cx, filter) = (self.cx, ReplyFilter::new(self.cx, &self.route()));
            let (reply, stream) = self.untyped().send(true).await?;
            Ok(WatchReply::new(cx, reply, stream, filter))
        }
        .boxed()
    }
}
