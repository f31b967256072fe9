//! A rule's cost is bounded twice: by an estimate of its worst case when the CRD is written, and by
//! a count of its steps when it runs. No source gives a number for any limit, so only the documented
//! examples are promised.

use super::by_release;
use super::tables::*;
use crate::prelude::*;

const EACH_CONTAINS: &str = "self.all(s, s.contains('some text'))";
/// A million items make this cost a few million, which one rule may, but not dozens.
const EACH_IS_FIVE: &str = "self.all(n, n == 5)";

pub fn checks() -> Vec<Check> {
    let others = [
        check!(name_is_estimated_as_short).observed(),
        check!(rule_is_halted_when_it_runs_too_long).observed(),
        check!(rules_share_a_budget_when_they_run).observed(),
    ];
    [flaws("cost", &[estimates(), bounds()].concat()), all_need([Crds], others)].concat()
}

fn estimates() -> Vec<Flaw> {
    let fives = || ruled(array(integer()), EACH_IS_FIVE);
    let many = |count| object(Value::from_iter((0..count).map(|n| (format!("f{n}"), fives()))));
    vec![
        Flaw::in_field(
            "unbounded-input-is-too-dear",
            "A rule that only asks whether each string of a list `contains` a short text is refused with no bounds, and allowed for 25 strings of 10 characters.",
        )
        .allows(ruled(array(string().with("/maxLength", 10)).with("/maxItems", 25), EACH_CONTAINS))
        .forbids(ruled(array(string()), EACH_CONTAINS))
        .documented(sources::CRD_RULE_COST),
        Flaw::in_field(
            "estimate-counts-each-run",
            "A rule that compares each integer of an unbounded list with 5 is allowed, but not in an unbounded list of such lists.",
        )
        .allows(fives())
        .forbids(array(fives()))
        .documented(sources::CRD_RULE_COST),
        Flaw::in_field(
            "estimates-add-up",
            "A CRD is refused if its rules together are too dear, though each alone is allowed.",
        )
        .allows(many(2))
        .forbids(many(30)),
    ]
}

/// What bounds the length of a string, and so the estimate for searching a hundred of them.
fn bounds() -> Vec<Flaw> {
    const SEARCH: &str = "self.contains('some text')";
    let bounded_by = |name, statement, rule: &str, bounded, unbounded| {
        let hundred = |item| array(ruled(item, rule)).with("/maxItems", 100);
        Flaw::in_field(name, statement).allows(hundred(bounded)).forbids(hundred(unbounded))
    };
    vec![
        bounded_by(
            "enum-bounds-a-string",
            "A string with an `enum` is estimated at its longest value.",
            SEARCH,
            string().with("/enum", ["a", "b"]),
            string(),
        ),
        bounded_by(
            "replace-keeps-a-bound",
            "What `replace` makes of a bounded string is bounded.",
            "self.replace('a', '').contains('some text')",
            short_string(),
            string(),
        ),
        bounded_by(
            "map-keeps-a-bound",
            "What `map` makes of a bounded list is bounded.",
            "self.map(s, s).all(s, s == 'a')",
            array(short_string()).with("/maxItems", 8),
            array(short_string()),
        )
        .releases(&[">=1.30"]),
        bounded_by(
            "length-bounds-an-int-or-string",
            "`maxLength` lowers the estimate for an int-or-string.",
            &format!("type(self) == int || {SEARCH}"),
            int_or_string().with("/maxLength", 64),
            int_or_string(),
        )
        .releases(&[">=1.34"]),
    ]
}

/// Creates a Widget with a text of `length`, which one rule searches if it is in `once`, and twelve
/// do if it is in `often`. Each search succeeds.
///
/// A search is charged a hundredth of the two lengths multiplied, however soon it ends. Upstream
/// allows a million for one rule, and ten million for one object.
async fn searching(cx: &Context, field: &str, length: usize) -> Verdict<Reply> {
    let search = json!({"rule": format!("self.contains('{}')", "a".repeat(1_000))});
    let text = |rules| string().with("/maxLength", 110_000).with(RULES, vec![&search; rules]);
    let widgets =
        cx.define_shared(Crd::with_spec(json!({"once": text(1), "often": text(12)}))).await?;
    let widget = widgets.manifest(&format!("{field}-{length}"));
    cx.post(widget.with("/spec", json!({field: "a".repeat(length)}))).await
}

/// An object is refused if one rule costs too much on it, though the rule would have held.
async fn rule_is_halted_when_it_runs_too_long(cx: Context) -> Verdict {
    searching(&cx, "once", 90_000).await?.status().is(201)?;

    searching(&cx, "once", 110_000).await?.expect_error(422, "Invalid")
}

/// An object is refused if its rules together cost too much, though none does alone.
async fn rules_share_a_budget_when_they_run(cx: Context) -> Verdict {
    searching(&cx, "once", 90_000).await?.status().is(201)?;
    searching(&cx, "often", 70_000).await?.status().is(201)?;

    searching(&cx, "often", 90_000).await?.expect_error(422, "Invalid")
}

/// A rule that searches `metadata.name` for each of a hundred strings is allowed from 1.37. Before,
/// the name is estimated to be as long as a request, and the rule is too dear.
async fn name_is_estimated_as_short(cx: Context) -> Verdict {
    let try_searching = |text: &str| {
        let fields =
            json!({"words": array(short_string()).with("/maxItems", 100), "text": short_string()});
        let rule = format!("self.spec.words.all(word, {text}.contains(word))");
        let version = CrdVersion::new("v1", fields).with_schema(RULES, json!([{"rule": rule}]));
        cx.post(cx.crd_manifest(&Crd::stored_as(version)).0).dry_run()
    };
    try_searching("self.spec.text").await?.status().is(201)?;

    let reply = try_searching("self.metadata.name").await?;

    cx.observe(
        "allowed",
        "Can a CRD have a CEL rule that searches an object's name 100 times?",
        reply.code() == 201,
    );
    reply.status().is(by_release(&cx, 37, json!(422), json!(201)))
}
