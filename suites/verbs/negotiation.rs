//! `Accept` chooses the form of the answer, and `Content-Type` declares that of the request.

use super::{ALIKE, JSON, expect_absent};
use crate::prelude::*;

const YAML: &str = "application/yaml";

pub fn checks() -> Vec<Check> {
    vec![
        check!(json_is_the_default).documented(sources::JSON_ENCODING).generic_but(ALIKE),
        check!(unknown_accept_is_refused).documented(sources::MEDIA_TYPES).generic_but(ALIKE),
        check!(unacceptable_write_is_not_carried_out).observed(),
        check!(first_type_that_is_served_wins).documented(sources::MEDIA_TYPES),
        check!(quality_outranks_order).observed(),
        check!(unknown_content_type_is_refused).observed().generic_but(ALIKE),
        check!(charset_parameter_is_allowed).observed(),
        check!(patch_needs_a_patch_type).documented(sources::PATCH_OPERATIONS).generic_but(ALIKE),
        check!(stream_can_be_a_websocket).observed(),
        check!(cbor_is_served_or_passed_over).documented(sources::MEDIA_TYPES),
        check!(large_answer_is_compressed_on_request).observed(),
    ]
}

/// A request that accepts anything, or states no preference, is answered in JSON.
async fn json_is_the_default(cx: Context) -> Verdict {
    let object = cx.kind().await?.given("a").await?;

    for anything in ["*/*", ""] {
        let reply = cx.get(&object).accept(anything).await?;
        reply.expect_object(&object)?;
        reply.media_type().is(JSON)?;
    }
    Ok(())
}

/// A get or a list that accepts only types that the server lacks is refused with 406.
async fn unknown_accept_is_refused(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let object = kind.given("a").await?;

    cx.get(&object).accept("application/xml").await?.status().is(406)?;
    cx.list(&kind).accept("application/xml, text/html").await?.status().is(406)?;

    cx.get(&object).accept("application/xml, application/json").await?.expect_object(&object)
}

/// A create or a delete whose answer could not be given is refused before it takes effect.
async fn unacceptable_write_is_not_carried_out(cx: Context) -> Verdict {
    cx.post(config_map("a")).accept("application/xml").await?.expect_error(406, "NotAcceptable")?;
    let object = cx.post(config_map("a")).await?.expect_created()?;

    cx.delete(&object).accept("application/xml").await?.expect_error(406, "NotAcceptable")?;
    cx.get(&object).await?.expect_object(&object)
}

/// Of several acceptable types, the answer has one that the server offers.
///
/// Upstream chooses the first.
async fn first_type_that_is_served_wins(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;
    let answer = async |types: [&str; 2]| {
        let reply = cx.get(&object).accept(&types.join(", ")).await?;
        reply.expect_object(&object).map(|()| reply.media_type())
    };

    answer(["text/html", YAML]).await?.is(YAML)?;
    unpromised(answer([YAML, JSON]).await?.is(YAML))?;
    unpromised(answer([JSON, YAML]).await?.is(JSON))
}

/// A type with a higher `q` is preferred, wherever it stands in the list.
async fn quality_outranks_order(cx: Context) -> Verdict {
    let object = cx.given(config_map("a")).await?;

    for (worse, better) in [(JSON, YAML), (YAML, JSON)] {
        let reply = cx.get(&object).accept(&format!("{worse};q=0.5, {better};q=0.9")).await?;
        reply.expect_object(&object)?;
        reply.media_type().is(better)?;
    }
    Ok(())
}

/// A body of a type that the server lacks is refused with 415, even if it would parse as JSON.
async fn unknown_content_type_is_refused(cx: Context) -> Verdict {
    let sample = cx.kind().await?.sample("a");

    for media_type in ["text/plain", "application/x-www-form-urlencoded"] {
        cx.post(&sample)
            .content_type(media_type)
            .await?
            .expect_error(415, "UnsupportedMediaType")?;
    }
    expect_absent(&cx, &sample).await?;

    cx.post(&sample).await?.status().is(201)
}

/// A content type may have a `charset`, and a create without any is read as JSON.
async fn charset_parameter_is_allowed(cx: Context) -> Verdict {
    let create = cx.post(config_map("a")).content_type("application/json; charset=utf-8");
    let object = create.await?.expect_created()?;

    let patch = cx.merge_patch(&object, json!({"data": {"k": "é"}}));
    let patched = patch.content_type("application/merge-patch+json; charset=utf-8").await?;
    patched.expect_ok()?.expect("/data/k", "é")?;

    cx.post(config_map("b")).content_type("").await?.status().is(201)
}

/// The content type is what says which kind a patch is, so one sent as plain JSON is refused.
async fn patch_needs_a_patch_type(cx: Context) -> Verdict {
    let object = cx.kind().await?.given("a").await?;
    let patch = || cx.merge_patch(&object, json!({}).with(MARK, "2"));

    let refusal = patch().content_type(JSON).await?;
    refusal.status().is(within(400, 499))?;
    unpromised(refusal.expect_error(415, "UnsupportedMediaType"))?;
    cx.get(&object).await?.expect_object(&object)?;

    patch().await?.status().is(200)
}

/// A server either answers in CBOR when asked, or refuses with 406 and falls back to JSON where
/// that is accepted too.
///
/// Up to 1.34, upstream refuses, unless the feature gate `CBORServingAndStorage` is on.
async fn cbor_is_served_or_passed_over(cx: Context) -> Verdict {
    const CBOR: &str = "application/cbor";
    let object = cx.given(config_map("a")).await?;

    let only = cx.get(&object).accept(CBOR).await?;
    cx.observe("status", "What is the status of a GET that accepts only CBOR?", only.code());
    only.status().is(one_of([200, 406]))?;
    if cx.minor_release().is_some_and(|minor| minor <= 34) {
        unpromised(only.status().is(406))?;
    }

    let either = cx.get(&object).accept(&format!("{CBOR}, {JSON}")).await?;
    either.status().is(200)?;
    if only.code() == 200 {
        only.media_type().is(CBOR)?;
        return unpromised(either.media_type().is(CBOR));
    }
    either.media_type().is(JSON)
}

/// A large object or list comes compressed with gzip if the request allows that, and else not.
async fn large_answer_is_compressed_on_request(cx: Context) -> Verdict {
    let object = cx.given(config_map("a").with("/data/k", "x".repeat(200 << 10))).await?;

    let plain = cx.get(&object).await?;
    plain.header("content-encoding").is(json!([]))?;

    let compressed = cx.get(&object).header("accept-encoding", "gzip").await?;
    compressed.header("content-encoding").is(["gzip"])?;
    compressed
        .expect_ok()?
        .derive("whether the object is whole", |it| it == object.json())
        .is(true)?;

    let list = cx.list(&CONFIG_MAPS).header("accept-encoding", "gzip").await?;
    list.header("content-encoding").is(["gzip"])?;
    list.expect_body()?.expect("/items/*/metadata/uid", [object.uid()])
}

/// A watch that asks for an upgrade to WebSocket gets it, with the handshake of RFC 6455.
async fn stream_can_be_a_websocket(cx: Context) -> Verdict {
    let reply = cx.watch(&CONFIG_MAPS).upgraded_to_websocket().await?;

    reply.status().is(101)?;
    reply.header("sec-websocket-accept").is(["s3pPLMBiTxaQ9kYGzzhZRbK+xOo="])
}
