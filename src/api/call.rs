//! A request that is being put together. Awaiting it sends it.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use futures::FutureExt as _;
use futures::future::BoxFuture;
use http::Method;
use kube::client::Body;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::aim::Aim;
use super::body::{self, Size, TooLarge};
use super::connection::Login;
use super::pace::{self, BackOff};
use super::payload::Payload;
use super::privacy::Screen;
use super::tenancy::Tenancy;
use super::watch::WatchReply;
use super::{Feature, Lapse, Reply, Route, Unsent, decode};
use crate::check::pattern::present;
use crate::check::{Context, Journal, Origin, Stop, Verdict};
use crate::report::{self, Action, Phase};

/// How long a server may take to answer one request.
pub(super) const REPLY_TIMEOUT: Duration = Duration::from_secs(30);

/// A request whose answer is an `Answer`: a [`Reply`], or a [`WatchReply`].
#[must_use = "a call is sent only when it is awaited"]
pub struct Call<'a, Answer = Reply> {
    cx: &'a Context,
    method: Method,
    pub(super) path: Vec<String>,
    pub(super) query: Vec<(&'static str, String)>,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: Option<Payload>,
    aim: Aim,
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
            aim: Aim::Nothing,
            answer: PhantomData,
        }
    }

    pub(super) fn aimed_at(self, aim: Aim) -> Self {
        Self { aim, ..self }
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

    /// Sends the request, and records the exchange. The body is that of an open watch, or empty.
    async fn send(self, is_watch: bool) -> Verdict<(Reply, Body)> {
        self.cx.ensure_applies(&self.route())?;
        let mut stream = Body::empty();
        let live = self.exchange_patiently(is_watch, &mut stream);
        let cue = || {
            let body = self.body.as_ref().map(|body| &body.shown);
            format!("{} {}? {}", self.method, self.uri(), json!(body))
        };
        // Silence is the server's fault. A broken connection means that the target was lost.
        let missing = |reply: String| {
            let accepted = || anyhow!("a missing reply was accepted").into();
            Err(self.record(None).judge(reply, None, present()).err().unwrap_or_else(accepted))
        };
        let response = match self.cx.journal.tape.take(cue, live).await {
            Ok(Some(response)) => response,
            Ok(None) => {
                return missing(format!("a whole reply within {} s", REPLY_TIMEOUT.as_secs()));
            }
            Err(error) if let Some(&TooLarge(size)) = error.downcast_ref() => {
                return missing(format!("{} {size}", report::subject::REPLY_WITHIN_LIMITS));
            }
            Err(error) => {
                self.record(None);
                return Err(Stop::Error(error));
            }
        };
        let origin = self.record(Some(report::Response {
            status: response.status,
            headers: response.headers.clone(),
            body: report::abridged(&response.body),
        }));
        let object = self.aim.address(&response.body);
        Ok((Reply::new(origin, response, object), stream))
    }

    /// Only set-up and clean-up send a request again: in an experiment, a 429 is an answer, and
    /// credentials that had lapsed end it. `None` if no whole reply came in time.
    async fn exchange_patiently(
        &self,
        is_watch: bool,
        stream: &mut Body,
    ) -> Result<Option<report::Response>> {
        let (route, vitals) = (self.route(), &self.cx.shared.vitals);
        let feature = Feature::new(&route, self.body.as_ref().map_or("", |it| &it.content_type));
        let may_resend = matches!(Journal::phase(), Phase::SetUp | Phase::CleanUp);
        let (client, mut back_off, mut lapses) = (&self.cx.target.client, BackOff::default(), 0);
        loop {
            let request = self.request(&route)?;
            if vitals.is_hopeless(&feature) {
                return Err(Unsent::Hopeless(feature).into());
            }
            let login = client.take_turn().await?;
            let pending = vitals.await_answer(&feature);
            let exchange = self.exchange(&login, request, &route, is_watch, stream);
            let Ok(response) = timeout(REPLY_TIMEOUT, exchange).await else { return Ok(None) };
            let response = response?;
            pending.answered(response.status);
            if client.had_lapsed(&login, response.status).await? {
                lapses += 1;
                ensure!(may_resend && lapses <= Lapse::MOST, Lapse);
                continue;
            }
            if response.status != 429 || !may_resend {
                return Ok(Some(response));
            }

            let asked = response.headers.get("retry-after").and_then(|values| values.first());
            let Some(pause) = back_off.next(asked.map(String::as_str), &response.body) else {
                vitals.note_silence(&feature);
                return Ok(Some(response));
            };
            if !pace::is_warming_up(&response.body) {
                self.record(Some(response));
            }
            sleep(pause).await;
        }
    }

    async fn exchange(
        &self,
        login: &Login,
        request: http::Request<Vec<u8>>,
        route: &Route,
        is_watch: bool,
        stream: &mut Body,
    ) -> Result<report::Response> {
        const LOST: &str = "the connection to the API server failed";
        let claimed = match self.method {
            Method::GET => Vec::new(),
            _ => self.aim.claim(self.cx, self.body.as_ref())?,
        };
        let response = login.send(request).await.context(LOST)?;
        let (head, body) = response.into_parts();
        if head.status.is_client_error() {
            claimed.iter().for_each(|refused| self.cx.disclaim(refused));
        }

        let body = if is_watch && head.status.is_success() {
            *stream = body;
            Value::Null
        } else {
            let size = Size::of_reply_to(route);
            let bytes = body::read_up_to(body, size).await;
            let bytes = bytes.map_err(|it| if it.is::<TooLarge>() { it } else { it.context(LOST) });
            decode::body(&head.headers, &bytes?, size)?
        };
        let body = Screen::new(self.cx, route).reply(body);
        self.aim.claim_generated(self.cx, &body);
        let (status, headers) = (head.status.as_u16(), decode::shareable_headers(&head.headers));
        Ok(report::Response { status, headers, body })
    }

    fn route(&self) -> Route {
        Route::new(self.method.as_str(), &self.uri())
    }

    fn request(&self, route: &Route) -> Result<http::Request<Vec<u8>>> {
        let mut request = http::Request::builder().method(&self.method).uri(self.uri());
        if !self.headers.contains_key("accept") {
            request = request.header("accept", "application/json");
        }
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let request = match &self.body {
            Some(Payload { content_type, bytes, .. }) if content_type.is_empty() => {
                request.body(bytes.clone())
            }
            Some(Payload { content_type, bytes, .. }) => {
                request.header("content-type", content_type).body(bytes.clone())
            }
            None => request.body(Vec::new()),
        };
        let request = request.context("cannot build the request")?;
        match Tenancy::of(self.cx) {
            Some(tenancy) => tenancy.outward(request, route),
            None => Ok(request),
        }
    }

    fn record(&self, response: Option<report::Response>) -> Origin {
        let request = report::Request {
            method: self.method.to_string(),
            uri: self.uri(),
            headers: self.headers.clone(),
            content_type: self.body.as_ref().map(|body| body.content_type.clone()),
            body: self.body.as_ref().map(|body| report::abridged(&body.shown)),
        };
        self.cx.journal.record(Action::Http { request, response })
    }
}

impl<'a> IntoFuture for Call<'a, Reply> {
    type Output = Verdict<Reply>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        async move { Ok(self.send(false).await?.0) }.boxed()
    }
}

impl<'a> IntoFuture for Call<'a, WatchReply> {
    type Output = Verdict<WatchReply>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        async move {
            let (cx, screen) = (self.cx, Screen::new(self.cx, &self.route()));
            let (reply, stream) = self.send(true).await?;
            Ok(WatchReply::new(cx, reply, stream, screen))
        }
        .boxed()
    }
}
