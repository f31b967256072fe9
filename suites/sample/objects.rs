//! Each object is sent as it was written, but for its namespace: in a dry run, unless it is harmless.

use std::sync::Arc;

use super::{judge, statement};
use crate::prelude::*;

pub fn check(object: &Arc<SampleObject>, kind: &SampleKind, rule: &str) -> Check {
    let statement = statement(object, kind.leaves_status_untried(object));
    let draft = check!(meets_its_fate, Arc::clone(object)).row(rule, &statement);
    // A kind that comes without a CRD may be built in, so it gets the section about any kind.
    let source = match (kind.crds.is_empty(), object.expected == Fate::Pruned) {
        (false, true) => sources::CRD_PRUNING,
        (false, false) => sources::CRD_VALIDATION,
        (true, _) if object.is_of_a_removed_api() => sources::DEPRECATED_APIS,
        (true, _) => sources::FIELD_TYPES,
    };
    draft
        .documented(source)
        .noting(format!("It is at {}.", object.place))
        .of_file(object.place.file())
}

/// An object is accepted with all its fields, unless it is marked as one to be pruned or refused.
async fn meets_its_fate(cx: Context, object: Arc<SampleObject>) -> Verdict {
    judge(&cx, &cx.offer(&object).await?, &object)
}
