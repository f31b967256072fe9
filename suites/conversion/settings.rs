//! What a CRD must say about its webhook, and whom the server then trusts to be that webhook.

use super::{rename_size, two_versions};
use crate::prelude::*;

const WEBHOOK: &str = "/spec/conversion/webhook";
const URL: &str = "/spec/conversion/webhook/clientConfig/url";
pub(super) const REVIEW_VERSIONS: &str = "/spec/conversion/webhook/conversionReviewVersions";
const CA_BUNDLE: &str = "/spec/conversion/webhook/clientConfig/caBundle";
/// A line break, which generated manifests hold until something injects the real bundle.
const DUMMY_BUNDLE: &str = "Cg==";

pub fn checks() -> Vec<Check> {
    let with_a_webhook = [
        check!(webhook_goes_with_its_strategy).documented(sources::CONVERSION_SETTINGS),
        check!(url_is_plain_https).documented(sources::CONVERSION_URL),
        check!(some_review_version_must_be_known).documented(sources::CONVERSION_REQUEST),
        check!(certificate_is_held_to_the_bundle).documented(sources::CONVERSION_CONTACT),
        // A CRD that is established but cannot be served stalls controllers.
        check!(dummy_bundle_can_be_replaced).observed().disruptive(),
    ];
    let default = check!(strategy_is_none_by_default).documented(sources::MULTIPLE_VERSIONS);
    [vec![default], all_need([Webhook], with_a_webhook)].concat()
}

/// The manifest of a CRD with a webhook of its own, which the server has found sound.
pub(super) async fn sound_definition(cx: &Context) -> Verdict<Manifest> {
    let webhook = cx.conversion_webhook(rename_size).await?;
    let (crd, _) = cx.crd_manifest(&two_versions().converted_by(&webhook));
    let try_it = async { cx.post(&crd).dry_run().await?.status().is(201) };
    cx.set_up("try a sound definition in a dry run", try_it).await?;
    Ok(crd)
}

async fn expect_all_refused(cx: &Context, crds: impl IntoIterator<Item = Manifest>) -> Verdict {
    for crd in Vec::from_iter(crds) {
        cx.post(crd).dry_run().await?.expect_error(422, "Invalid")?;
    }
    Ok(())
}

/// A CRD that says nothing of conversion gets the strategy `None`.
async fn strategy_is_none_by_default(cx: Context) -> Verdict {
    let (crd, _) = cx.crd_manifest(&two_versions());
    let explicit = crd.with("/spec/conversion/strategy", "None");
    cx.set_up("try a CRD that names its strategy in a dry run", async {
        cx.post(&explicit).dry_run().await?.expect_success()?;
        cx.get(&explicit).await?.status().is(404)
    })
    .await?;

    let created = cx.post(crd).dry_run().await?.expect_created()?;

    created.expect("/spec/conversion/strategy", "None")
}

/// The strategy `Webhook` needs a `webhook`.
///
/// Upstream also refuses a `webhook` that does not say where it is, and one under another strategy.
async fn webhook_goes_with_its_strategy(cx: Context) -> Verdict {
    let crd = sound_definition(&cx).await?;

    expect_all_refused(&cx, [crd.without(WEBHOOK)]).await?;

    let others = [crd.without(URL), crd.with("/spec/conversion/strategy", "None")];
    unpromised(expect_all_refused(&cx, others).await)
}

/// A webhook's URL must be `https`, and may have no user, query or fragment.
async fn url_is_plain_https(cx: Context) -> Verdict {
    let crd = sound_definition(&cx).await?;
    let url = crd.json.pointer(URL).and_then(Value::as_str).unwrap_or_default();

    let urls = [
        url.replace("https://", "http://"),
        url.replace("https://", "https://user@"),
        format!("{url}?a=b"),
        format!("{url}#a"),
    ];

    expect_all_refused(&cx, urls.map(|url| crd.with(URL, url))).await
}

/// `conversionReviewVersions` is required, and must have a version that the server knows.
async fn some_review_version_must_be_known(cx: Context) -> Verdict {
    let crd = sound_definition(&cx).await?;

    expect_all_refused(&cx, [crd.without(REVIEW_VERSIONS), crd.with(REVIEW_VERSIONS, ["v99"])])
        .await
}

/// The `caBundle` that a webhook's certificate chains to.
fn bundle_of(webhook: &ConversionWebhook) -> &Value {
    &webhook.client_config()["caBundle"]
}

fn set_bundle(bundle: &Value) -> Value {
    json!({}).with(CA_BUNDLE, bundle)
}

/// A webhook whose certificate does not chain to the `caBundle` is sent no object.
async fn certificate_is_held_to_the_bundle(cx: Context) -> Verdict {
    let webhook = cx.conversion_webhook(rename_size).await?;
    let stranger = cx.conversion_webhook(rename_size).await?;
    let crd = two_versions().converted_by(&webhook);
    let crd = crd.with("/conversion/webhook/clientConfig/caBundle", bundle_of(&stranger));
    let widgets = cx.define(crd).await?;
    let widget = widgets.at("v1beta1").manifest("a").with("/spec/replicas", 3);

    let refused = cx.post(&widget).await?;
    unpromised(refused.status().is(500))?;
    webhook.calls().is(json!([]))?;

    cx.set_up("make the same request with the right bundle", async {
        cx.merge_patch(&widgets.crd, set_bundle(bundle_of(&webhook))).await?.expect_ok()?;
        cx.eventually(|| async { cx.post(&widget).await?.status().is(201) }).await
    })
    .await
}

/// A CRD with a dummy `caBundle` is accepted, and converts once it has a real one.
///
/// Up to 1.30 it is established at once, and may go back to the dummy. From 1.31 on it is neither,
/// so applying the original manifest again fails.
async fn dummy_bundle_can_be_replaced(cx: Context) -> Verdict {
    let webhook = cx.conversion_webhook(rename_size).await?;
    let (crd, widgets) = cx.crd_manifest(&two_versions().converted_by(&webhook));
    let crd = cx.post(crd.with(CA_BUNDLE, DUMMY_BUNDLE)).await?.expect_created()?;

    let is_decided = |crd: &Object| {
        let reasons = match cx.minor_release() {
            Some(..=30) => "InitialNamesAccepted".into(),
            Some(31..=34) => "InvalidCABundle".into(),
            _ => one_of(["InitialNamesAccepted", "InvalidCABundle"]),
        };
        crd.derive("the reason of `Established`", established_reason).is(reasons)
    };
    let reason = established_reason(cx.expect_soon(&crd, is_decided).await?.json());
    let took_the_dummy = reason == "InitialNamesAccepted";
    let question = "Can a CRD whose conversion webhook has a dummy `caBundle` become established?";
    cx.observe("dummy-bundle-is-established", question, took_the_dummy);

    cx.merge_patch(&crd, set_bundle(bundle_of(&webhook))).await?.expect_ok()?;
    let widget = widgets.at("v1beta1").manifest("a").with("/spec/replicas", 3);
    cx.eventually(|| async { cx.apply(&widget).by("a").await?.status().is(201) }).await?;

    // It is served a moment sooner, and until then takes any bundle.
    let is_established = |crd: &Object| {
        crd.expect(
            "/status/conditions",
            including(json!({"type": "Established", "status": "True"})),
        )
    };
    cx.set_up("wait until it is established", cx.expect_soon(&crd, is_established)).await?;
    let back = cx.merge_patch(&crd, set_bundle(&json!(DUMMY_BUNDLE))).dry_run().await?;
    let question = "What is the status of a patch of a CRD's conversion webhook from a real `caBundle` back to a dummy?";
    cx.observe("back-to-a-dummy-bundle", question, back.code());
    back.status().is(if took_the_dummy { 200 } else { 422 })
}

fn established_reason(crd: &Value) -> Value {
    let mut conditions = crd["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|it| it["type"] == "Established").map_or(Value::Null, |it| it["reason"].clone())
}
