//! A CRD's schema is published for clients: whole in OpenAPI v3, and simplified in v2.

use super::by_release;
use super::tables::*;
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    let checks = [
        check!(v3_loses_nothing).documented(sources::CRD_OPENAPI),
        check!(v3_has_examples_and_links).observed(),
        // The server puts one document together from every API, which takes it seconds.
        check!(v2_drops_junctors_and_nullable_types).documented(sources::CRD_OPENAPI_V2).slow(),
    ];
    all_need([Crds], checks)
}

/// A field that tells this schema from all others, since the source does not say how one is named.
const LANDMARK: &str = "kubesemLandmark";

fn properties() -> Value {
    json!({
        LANDMARK: boolean(),
        "size": ruled(integer().with("/maximum", 9).with("/default", 2), "self % 2 == 0"),
        "either": pair().with("/oneOf", json!([{"required": ["a"]}, {"required": ["b"]}])),
        "maybe": pair().with("/nullable", true).with("/description", "Or null."),
        "parts": keyed_list(integer()),
    })
}

/// The published `properties` of a Widget's `spec`. `schemas` is where the document keeps those.
async fn published(cx: &Context, url: &str, schemas: &str) -> Verdict<Seen> {
    let find = |document: &Value| {
        let schemas = document.pointer(schemas)?.as_object()?.values();
        let mut specs = schemas.filter_map(|schema| schema.pointer("/properties/spec/properties"));
        specs.find(|fields| fields.get(LANDMARK).is_some()).cloned()
    };
    cx.eventually(|| async {
        let spec = cx.get_path(url).await?.expect_body()?.derive("the schema of `spec`", find);
        spec.is(present()).map(|()| spec)
    })
    .await
}

/// OpenAPI v3 has all of the schema, with its defaults, junctors and extensions.
async fn v3_loses_nothing(cx: Context) -> Verdict {
    let widgets = cx.define_shared(Crd::with_spec(properties())).await?;
    let url = format!("/openapi/v3/apis/{}", widgets.api_version());

    let spec = published(&cx, &url, "/components/schemas").await?;

    spec.is(including(properties()))?;
    unpromised(spec.is(properties()))
}

/// From 1.36, OpenAPI v3 has a field's `example` and `externalDocs`. Before, it leaves them out.
async fn v3_has_examples_and_links(cx: Context) -> Verdict {
    let link = json!({"url": "https://example.test/size"});
    let size = integer().with("/example", 3).with("/externalDocs", link);
    let crd = Crd::with_spec(json!({LANDMARK: boolean(), "size": size}));
    let url = format!("/openapi/v3/apis/{}", cx.define_shared(crd).await?.api_version());

    let spec = published(&cx, &url, "/components/schemas").await?;

    cx.observe(
        "published",
        "Can the `example` of a CRD's field be read in OpenAPI v3?",
        spec.at("/size/example") == 3,
    );
    spec.expect("/size", by_release(&cx, 36, integer(), size))
}

/// OpenAPI v2 has the schema without its junctors, and a nullable field without its structure.
async fn v2_drops_junctors_and_nullable_types(cx: Context) -> Verdict {
    cx.define_shared(Crd::with_spec(properties())).await?;

    let spec = published(&cx, "/openapi/v2", "/definitions").await?;

    spec.expect("/either", including(pair()))?;
    for dropped in ["/either/oneOf", "/maybe/type", "/maybe/nullable", "/maybe/properties"] {
        spec.expect(dropped, absent())?;
    }
    unpromised(spec.expect("/either", pair()))?;
    unpromised(spec.expect("/maybe", json!({"description": "Or null."})))
}
