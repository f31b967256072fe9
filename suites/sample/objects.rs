//! Each object is sent as it was written, but for its namespace: in a dry run, unless it is harmless.

use std::sync::Arc;

use super::{expect_fate, observe, statement};
use crate::prelude::*;

pub fn check(object: &SampleObject, kind: &SampleKind, rule: &str) -> Check {
    let statement = statement(object, kind.leaves_status_untried(object));
    let draft = check!(meets_its_fate, Arc::new(object.clone())).row(rule, &statement);
    let source = if object.expected == Fate::Pruned {
        sources::CRD_PRUNING
    } else {
        sources::CRD_VALIDATION
    };
    draft.documented(source).noting(format!("It is at {}.", object.place))
}

/// An object is accepted with all its fields, unless it is marked as one to be pruned or refused.
async fn meets_its_fate(cx: Context, object: Arc<SampleObject>) -> Verdict {
    let offer = cx.offer(&object).await?;
    observe(&cx, &object, &offer.fate());
    expect_fate(&offer, object.expected)
}
