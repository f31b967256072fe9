//! Of single requests, and of discovery.

use crate::prelude::*;

pub fn bugs() -> Vec<KnownBug> {
    [deletes(), generations(), strict_patches(), others()].into_iter().flatten().collect()
}

fn always(
    check: &'static str,
    subject: &'static str,
    answer: Value,
    summary: &'static str,
) -> KnownBug {
    KnownBug { check, releases: Releases::ALL, subject, answer: Some(answer), summary, link: None }
}

fn deletes() -> Vec<KnownBug> {
    const SUMMARY: &str = "For this kind, a delete answers with the object, and not a `Status`.";
    vec![
        always("verbs::delete::answers-with-a-status@pods", "/kind", json!("Pod"), SUMMARY),
        always("verbs::delete::answers-with-a-status@services", "/kind", json!("Service"), SUMMARY),
        always(
            "verbs::dry-run::delete-with-a-body-heeds-the-query",
            "/items/*/metadata/name",
            json!([]),
            "A delete that has a body ignores `?dryRun=All`, and really deletes.",
        ),
    ]
}

fn generations() -> Vec<KnownBug> {
    let kept = |check| {
        let summary = "A kind that counts no generations stores the one that a create sends.";
        always(check, "the generation", json!(77), summary)
    };
    vec![
        kept("verbs::generation::create-cannot-choose-it@configmaps"),
        kept("verbs::generation::create-cannot-choose-it@secrets"),
        kept("verbs::generation::create-cannot-choose-it@services"),
        kept("verbs::generation::create-cannot-choose-it@leases"),
        kept("verbs::generation::create-cannot-choose-it@clusterroles"),
        KnownBug {
            releases: Releases(&["<1.33"]),
            ..kept("verbs::generation::create-cannot-choose-it@pods")
        },
    ]
}

fn strict_patches() -> Vec<KnownBug> {
    let invalid = |check| {
        let summary = "A strict patch with an unknown field is refused with 422, not 400.";
        always(check, "the answer", json!({"status": 422, "reason": "Invalid"}), summary)
    };
    vec![
        invalid("verbs::field-validation::strict-merge-patch-is-refused"),
        invalid("verbs::field-validation::strict-json-patch-is-refused"),
        invalid("verbs::field-validation::strict-strategic-patch-is-refused"),
    ]
}

fn others() -> Vec<KnownBug> {
    vec![
        always(
            "verbs::dry-run::empty-value-is-a-real-request",
            "the status",
            json!(422),
            "`dryRun` with no value is refused, though it is one of the two documented values.",
        ),
        KnownBug {
            check: "verbs::errors::unknown-group-gets-a-status",
            releases: Releases::ALL,
            subject: "/kind",
            answer: None,
            summary: "A group that is not served gets a 404 in plain text, and not a `Status`.",
            link: None,
        },
        always(
            "discovery::definitions::only-served-versions-are-listed",
            "the list of versions in the index",
            json!(["v1", "v2", "v3"]),
            "A CRD version that is no longer served stays in the OpenAPI v3 index.",
        ),
        KnownBug {
            check: "kinds::reads::missing-component-status-is-not-found",
            releases: Releases(&["<1.33"]),
            subject: "the answer",
            answer: Some(json!({"status": 500})),
            summary: "The get of a ComponentStatus that does not exist fails with 500.",
            link: None,
        },
    ]
}
