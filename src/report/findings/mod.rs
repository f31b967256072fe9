//! Findings: the few things that are wrong with a server, each with the checks that show it.

use crate::model::{CheckResult, Results};

/// One thing to mend. Its texts are prose with `code spans`, and may quote the server.
pub struct Finding<'a> {
    pub title: String,
    /// What it would break for a client.
    pub impact: Option<String>,
    /// What usually mends it.
    pub remedy: Option<String>,
    /// The check that shows it in the fewest steps, unless none was started.
    pub example: Option<&'a CheckResult>,
    /// All that it explains, the example among them.
    pub checks: Vec<&'a CheckResult>,
}

/// The one that explains the most comes first. Each check that needs attention is in exactly one.
pub fn findings(results: &Results) -> Vec<Finding<'_>> {
    let shared = results.causes().into_iter().map(|cause| Finding {
        title: cause.summary.to_owned(),
        impact: None,
        remedy: None,
        example: cause.example,
        checks: cause.example.into_iter().chain(cause.blocked).collect(),
    });
    let alone =
        results.checks.iter().filter(|it| it.outcome.needs_attention() && it.cause.is_none());
    let alone = alone.map(|check| Finding {
        title: check.statement.clone(),
        impact: None,
        remedy: None,
        example: check.was_started().then_some(check),
        checks: vec![check],
    });
    shared.chain(alone).collect()
}
