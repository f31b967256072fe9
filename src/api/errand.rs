//! Requests that belong to no check, and so are not recorded.

use anyhow::{Context as _, Result, ensure};
use http::{Method, Request, StatusCode};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::body::Size;
use super::call::REPLY_TIMEOUT;
use super::decode::parse_body;
use super::pace::BackOff;
use super::{Client, Lapse, read_body};

/// Lists without the content of their objects, from a server that can.
const METADATA: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

impl Client {
    /// Sends JSON, or no body if it is `null`. A PATCH is a merge patch.
    pub async fn ask(
        &self,
        method: Method,
        uri: &str,
        body: &Value,
    ) -> Result<(StatusCode, Value)> {
        let content_type = match method {
            Method::PATCH => "application/merge-patch+json",
            _ => "application/json",
        };
        let request =
            Request::builder().method(method).uri(uri).header("accept", "application/json");
        let request = match body {
            Value::Null => request.body(Vec::new()),
            _ => request.header("content-type", content_type).body(body.to_string().into_bytes()),
        };
        self.insist(request?).await
    }

    /// Lists the metadata of a collection.
    pub async fn ask_for_metadata(&self, uri: &str) -> Result<(StatusCode, Value)> {
        self.insist(Request::get(uri).header("accept", METADATA).body(Vec::new())?).await
    }

    /// Sends a request, and again after a pause for as long as the answer is 429. It is also sent
    /// again if the credentials had lapsed.
    async fn insist(&self, request: Request<Vec<u8>>) -> Result<(StatusCode, Value)> {
        let (mut back_off, mut lapses) = (BackOff::default(), 0);
        loop {
            let login = self.take_turn().await?;
            let exchange = async {
                let (head, body) = login.send(request.clone()).await?.into_parts();
                anyhow::Ok((head, parse_body(&read_body(body).await?, Size::DOCUMENT)?))
            };
            let exchange = timeout(REPLY_TIMEOUT, exchange).await.ok();
            let silence = || format!("no answer within {} s", REPLY_TIMEOUT.as_secs());
            let (head, body) = exchange.with_context(silence)??;
            if self.had_lapsed(&login, head.status.as_u16()).await? {
                lapses += 1;
                ensure!(lapses <= Lapse::MOST, Lapse);
                continue;
            }

            let asked = head.headers.get("retry-after").and_then(|it| it.to_str().ok());
            let is_throttled = head.status == StatusCode::TOO_MANY_REQUESTS;
            if let Some(pause) = back_off.next(asked, &body).filter(|_| is_throttled) {
                sleep(pause).await;
                continue;
            }
            return Ok((head.status, body));
        }
    }
}
