//! Rules that compile on every release, and whose verdict on some value changes in 1.37. An object
//! that was valid before the upgrade may be refused after it.

use super::tables::*;
use super::{by_release, expect_warning_since};
use crate::prelude::*;

#[derive(Clone)]
struct Case {
    schema: Value,
    /// What every release accepts, and what every release refuses.
    accepted: Value,
    refused: Value,
    /// What the rule needs of the value in question.
    what: &'static str,
    /// The value in question, and the status of its create before 1.37 and since.
    changed: (Value, u16, u16),
}

pub fn checks() -> Vec<Check> {
    let row = |(rule, statement, case): (&str, &str, Case)| {
        check!(verdict_is_that_of_the_release, case).row(rule, statement)
    };
    let drafts = cases().into_iter().map(row).chain([check!(set_of_objects_brings_a_warning)]);
    all_need([Crds], drafts.map(Draft::observed))
}

/// For those on lists, see <https://github.com/kubernetes/kubernetes/pull/140293>.
fn cases() -> Vec<(&'static str, &'static str, Case)> {
    let short = |list: Value| list.with("/maxItems", 4);
    let two = |list| array(short(list)).with("/maxItems", 2);
    let beside_numbers = |list| object(json!({"a": short(list), "b": short(array(integer()))}));
    let (a, b) = (entry("a", 1), entry("b", 2));
    vec![
        (
            "set-differs-from-a-list-with-repeats",
            "From 1.37, the set `[1, 2]` does not equal the list `[1, 1]`. Before, it does.",
            Case {
                schema: ruled(beside_numbers(set(integer())), "self.a == self.b"),
                accepted: json!({"a": [1, 2], "b": [2, 1]}),
                refused: json!({"a": [1, 2], "b": [1, 3]}),
                what: "the set `[1, 2]` to equal the list `[1, 1]`",
                changed: (json!({"a": [1, 2], "b": [1, 1]}), 201, 422),
            },
        ),
        (
            "map-list-differs-from-a-list-with-repeats",
            "From 1.37, a list of type `map` with two items does not equal a list that has the first of them twice. Before, it does.",
            Case {
                schema: ruled(
                    beside_numbers(keyed_list(integer())),
                    "self.a == self.b.map(i, self.a[i])",
                ),
                accepted: json!({"a": [a, b], "b": [1, 0]}),
                refused: json!({"a": [a, b], "b": [0]}),
                what: "a list of type `map` to equal one that has its first item twice",
                changed: (json!({"a": [a, b], "b": [0, 0]}), 201, 422),
            },
        ),
        (
            "set-of-whole-numbers-equals-its-copy",
            "From 1.37, two sets of type `number` that each hold just `1` are equal. Before, they are not, though two that hold `1.5` are.",
            Case {
                schema: ruled(two(set(number())), "self[0] == self[1]"),
                accepted: json!([[1.5], [1.5]]),
                refused: json!([[1], [2]]),
                what: "two sets of type `number` that each hold `1` to be equal",
                changed: (json!([[1], [1]]), 422, 201),
            },
        ),
        (
            "adding-leaves-a-quantity-alone",
            "From 1.37, `add` never changes the quantity that it is called on. Before, it changes one such as `1.5Gi`.",
            Case {
                schema: ruled(
                    short_string(),
                    "isQuantity(self) && [quantity(self)].all(q, q.add(1).isGreaterThan(q))",
                ),
                accepted: json!("1Gi"),
                refused: json!("much"),
                what: "`q.add(1)` to be greater than the quantity `q`, which is `1.5Gi`",
                changed: (json!("1.5Gi"), 422, 201),
            },
        ),
    ]
}

async fn verdict_is_that_of_the_release(cx: Context, case: Case) -> Verdict {
    let widgets = cx.define_shared(Crd::with_spec(json!({"field": case.schema}))).await?;
    let create = |name, value| cx.post(widgets.manifest(name).with("/spec/field", value));
    create("good", case.accepted).await?.expect_created()?;
    create("bad", case.refused).await?.expect_error(422, "Invalid")?;

    let (value, before, after) = case.changed;
    let reply = create("changed", value).await?;

    let question = format!("What is the status of a create if a CEL rule needs {}?", case.what);
    cx.observe("status", &question, reply.code());
    reply.status().is(by_release(&cx, 37, json!(before), json!(after)))
}

/// A CRD with a `set` of objects, which rules cannot compare, is accepted, from 1.37 with a warning.
/// A set of strings brings none.
async fn set_of_objects_brings_a_warning(cx: Context) -> Verdict {
    expect_warning_since(&cx, 37, set(pair().with(MAP_TYPE, "atomic")), set(string())).await
}
