//! Each CRD is sent in a dry run, as it was written. Then a copy is installed, in an API group of the
//! run's, so that none that is there is replaced.

use std::sync::Arc;

use super::{judge, statement};
use crate::prelude::*;

pub fn check(crd: &SampleCrd, rule: &str) -> Check {
    let statement = statement(crd, false);
    let draft = check!(meets_its_fate, Arc::new(crd.clone())).row(rule, &statement);
    let source =
        if crd.expected == Fate::Refused { sources::CRD_SPEC } else { sources::CRD_CREATION };
    draft.documented(source).noting(format!("It is at {}.", crd.place)).of_file(crd.place.file())
}

/// A CRD is accepted and established, unless it is marked as one that must be refused.
async fn meets_its_fate(cx: Context, crd: Arc<SampleCrd>) -> Verdict {
    let offer = cx.offer_definition(&crd).await?;
    judge(&cx, &offer, &crd)?;
    if crd.expected == Fate::Refused {
        return Ok(());
    }

    let has = |condition: &str| including(json!({"type": condition, "status": "True"}));
    for rival in &crd.rivals {
        let installed = cx.given(rival.to_install(cx.group())).await?;
        let has_names = |it: &Object| it.expect("/status/conditions", has("NamesAccepted"));
        cx.set_up("let it take its names", cx.expect_soon(&installed, has_names)).await?;
    }
    let created = cx.post(crd.to_install(cx.group())).await?;
    let copy = created.expect_success().inspect_err(|_| {
        cx.observe_fate(&crd, &format!("refused ({})", created.code()));
        cx.give_reason(&created.text("/message"));
    })?;

    // Only `Established` is promised. `NamesAccepted` tells early that it will never come, and why.
    let is_named = |it: &Object| {
        let kind = if says(it, "Established", "True") { "Established" } else { "NamesAccepted" };
        it.expect("/status/conditions", including(json!({"type": kind})))
    };
    let established = async {
        let named = cx.expect_soon(&copy, is_named).await?;
        if says(&named, "NamesAccepted", "False") {
            cx.observe_fate(&crd, &format!("accepted, but never established: {}", clash(&named)));
            return named.expect("/status/conditions", has("Established"));
        }
        let is_established = |it: &Object| it.expect("/status/conditions", has("Established"));
        cx.expect_soon(&copy, is_established).await.map(drop)
    };
    cx.observe_fate(&crd, "accepted, but never established");
    established.await.inspect(|()| cx.observe_fate(&crd, &offer.fate()))
}

fn says(crd: &Object, condition: &str, status: &str) -> bool {
    let conditions = crd.at("/status/conditions");
    including(json!({"type": condition, "status": status})).accepts(Some(&conditions))
}

/// Such as `ShortNamesConflict, "f" is already in use`.
fn clash(crd: &Object) -> String {
    let conditions = crd.json()["status"]["conditions"].as_array().into_iter().flatten();
    let of_names = conditions.filter(|condition| condition["type"] == "NamesAccepted");
    let words = of_names.flat_map(|it| [&it["reason"], &it["message"]]).filter_map(Value::as_str);
    words.collect::<Vec<_>>().join(", ")
}
