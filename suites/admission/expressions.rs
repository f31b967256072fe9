//! What a policy's expressions can read, and how they are checked.

use super::policies::{MESSAGE, denying, expect_warned, policys_warnings};
use super::{INVALID, expect_refusal, given_dry_run, holding, requiring};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    vec![
        check!(old_object_can_freeze_a_field).documented(sources::POLICY_EXPRESSIONS),
        check!(delete_has_no_object).documented(sources::POLICY_EXPRESSIONS),
        check!(request_and_namespace_can_be_read).documented(sources::POLICY_EXPRESSIONS),
        check!(authorizer_speaks_for_the_user).documented(sources::POLICY_EXPRESSIONS),
        check!(variables_are_lazy).documented(sources::POLICY_GUIDE),
        check!(variable_cannot_read_a_later_one).observed(),
        check!(message_expression_falls_back_to_the_message).documented(sources::POLICY_MESSAGES),
        check!(syntax_error_is_refused).documented(sources::POLICY_TYPE_CHECKING),
        check!(type_error_is_only_reported)
            .documented(sources::POLICY_TYPE_CHECKING)
            .needs([Controllers]),
        check!(sets_are_equal_in_any_order).documented(sources::POLICY_EXPRESSIONS),
        check!(third_authorizer_call_may_cost_too_much).observed(),
        check!(third_authorizer_call_is_over_the_limit).observed().releases(&[">=1.32"]),
    ]
}

/// `oldObject` is null in a create and the stored object in an update.
///
/// So a policy can freeze a field.
async fn old_object_can_freeze_a_field(cx: Context) -> Verdict {
    denying(&cx, requiring(&["oldObject == null || oldObject.data.k == object.data.k"])).await?;
    let object = cx.post(config_map("a")).await?.expect_created()?;

    expect_refusal(&cx.put(object.with("/data/k", "2")).await?, INVALID)?;

    cx.put(object.with("/data/other", "2")).await?.expect_ok().map(drop)
}

/// In a delete, `object` is null and `oldObject` is what would go.
async fn delete_has_no_object(cx: Context) -> Verdict {
    let (kept, spare) = (cx.given(holding("kept")).await?, cx.given(holding("spare")).await?);
    let spec = requiring(&["object == null && oldObject.data.k != 'kept'"]);
    let policy = cx.policy(spec.with("/validations/0/message", MESSAGE));
    let policy = policy.with("/spec/matchConstraints/resourceRules/0/operations", ["DELETE"]);
    // A policy that denied would stand in the way of the clean-up.
    cx.enforce([policy, cx.binding("warn", json!({"validationActions": ["Warn"]}))]).await?;

    let warns = async { expect_warned(&cx.delete(&kept).await?) };
    cx.set_up("see that a false expression brings a warning", warns).await?;

    let reply = cx.delete(&spare).await?;
    reply.expect_success()?;
    policys_warnings(&cx, &reply).is(json!([]))
}

/// `request` has the attributes of the request, and `namespaceObject` is the object's Namespace.
async fn request_and_namespace_can_be_read(cx: Context) -> Verdict {
    let other = cx.unique("other");
    cx.given(NAMESPACES.manifest(&other).with(MARK, "frozen")).await?;
    let expression = "request.name == 'spared' || !('mark' in namespaceObject.metadata.labels)";
    denying(&cx, requiring(&[expression])).await?;
    let there = |name| config_map(name).in_namespace(&other);

    expect_refusal(&cx.post(there("a")).await?, INVALID)?;

    cx.post(there("spared")).await?.expect_created()?;
    cx.post(config_map("a")).await?.expect_created().map(drop)
}

/// `authorizer` answers for the user of the request.
async fn authorizer_speaks_for_the_user(cx: Context) -> Verdict {
    let user = cx.given_user(&CONFIG_MAPS, &["create", "juggle"]).await?;
    denying(&cx, requiring(&["authorizer.requestResource.check(object.data.k).allowed()"])).await?;

    expect_refusal(&cx.post(holding("whistle")).on_behalf_of(&user).await?, INVALID)?;

    cx.post(holding("juggle")).on_behalf_of(&user).await?.expect_created().map(drop)
}

fn variables(pairs: [(&str, &str); 2]) -> Value {
    pairs.iter().map(|(name, expression)| json!({"name": name, "expression": expression})).collect()
}

/// A variable can build on an earlier one. It is worked out only if it is read, so until then an
/// error in it does no harm.
async fn variables_are_lazy(cx: Context) -> Verdict {
    let defined = variables([("size", "int(object.data.k)"), ("small", "variables.size < 5")]);
    let spec = requiring(&["object.data.k == 'any' || variables.small"]);
    denying(&cx, spec.with("/variables", defined)).await?;

    cx.post(holding("4")).await?.expect_created()?;
    expect_refusal(&cx.post(holding("5")).await?, INVALID)?;

    cx.post(holding("any")).await?.expect_created()?;
    expect_refusal(&cx.post(holding("other")).await?, INVALID)
}

/// A policy is refused if a variable reads one that comes after it.
async fn variable_cannot_read_a_later_one(cx: Context) -> Verdict {
    let (base, built) = (("base", "true"), ("built", "!variables.base"));
    let with = |order| {
        cx.post(cx.policy(requiring(&["variables.built"]).with("/variables", variables(order))))
            .dry_run()
    };

    with([built, base]).await?.expect_error(422, "Invalid")?;

    with([base, built]).await?.expect_created().map(drop)
}

/// A denial has the result of `messageExpression`. If that fails or has several lines, it has
/// `message`.
async fn message_expression_falls_back_to_the_message(cx: Context) -> Verdict {
    let validation = json!({
        "expression": "object.data.k == 'good'",
        "messageExpression": "'it says ' + object.data.note",
        "message": "the fixed text",
    });
    denying(&cx, json!({"validations": [validation]})).await?;
    let noting = |note| cx.post(holding("bad").with("/data/note", note));

    noting("hello").await?.expect("/message", including("it says hello"))?;
    noting("two\nlines").await?.expect("/message", including("the fixed text"))?;
    cx.post(holding("bad")).await?.expect("/message", including("the fixed text"))?;

    unpromised(cx.post(holding("good")).await?.expect_created().map(drop))
}

/// A policy whose expression does not parse is refused.
async fn syntax_error_is_refused(cx: Context) -> Verdict {
    let with = |expression| cx.policy(requiring(&[expression]));
    given_dry_run(&cx, with("object.data.k == '1'")).await?;

    let reply = cx.post(with("object.data.k ==")).dry_run().await?;

    reply.expect_invalid(&[("FieldValueInvalid", "spec.validations[0].expression")])
}

/// A policy that names one built-in kind, and reads a field which that lacks, is accepted. Its
/// `status.typeChecking` then reports something.
async fn type_error_is_only_reported(cx: Context) -> Verdict {
    let policy = cx.policy(requiring(&["object.data.k == '1'", "object.replicas > 1"]));

    cx.post(&policy).await?.expect_created()?;

    let is_reported = |policy: &Object| {
        let fields = policy.derive("the number of fields in status.typeChecking", |policy| {
            policy["status"]["typeChecking"].as_object().map_or(0, |fields| fields.len())
        });
        fields.is(at_least(1))
    };
    let checked = cx.expect_soon(&policy, is_reported).await?;
    let fields = "/status/typeChecking/expressionWarnings/*/fieldRef";
    unpromised(checked.expect(fields, ["spec.validations[1].expression"]))
}

/// `==` pays no heed to the order of a list whose type is `set`.
///
/// The list here is `metadata.finalizers`, which has that type in every built-in kind's schema.
async fn sets_are_equal_in_any_order(cx: Context) -> Verdict {
    let (a, b) = ("kubesem.test/a", "kubesem.test/b");
    let object = cx.given(config_map("a").with("/metadata/finalizers", [a, b])).await?;
    let spec = requiring(&["object.metadata.finalizers == oldObject.metadata.finalizers"]);
    let policy = cx.policy(spec.with("/validations/0/message", MESSAGE));
    cx.enforce([policy, cx.binding("warn", json!({"validationActions": ["Warn"]}))]).await?;
    let change_to = |names: &[&str]| cx.merge_patch(&object, finalizers(names)).dry_run();
    let shortened = change_to(&[a]);
    let warns = async {
        expect_warned(&shortened.await?)?;
        cx.get(&object).await?.expect_object(&object)
    };
    cx.set_up("see that a false expression brings a warning to a dry run", warns).await?;

    let reply = change_to(&[b, a]).await?;

    reply.expect_ok()?;
    policys_warnings(&cx, &reply).count("").is(0)
}

/// Set-up: a policy that asks the authorizer twice. It then denies `bad`, allows `twice`, and asks
/// once more about anything else.
async fn inquisitive_policy(cx: &Context) -> Verdict {
    let asks = "authorizer.requestResource.check('create').allowed()";
    let rest = format!("object.data.k != 'bad' && (object.data.k == 'twice' || {asks})");
    denying(cx, requiring(&[&format!("{asks} && {asks} && {rest}")])).await
}

/// One expression can ask the authorizer twice, and still allow or deny.
///
/// What comes of a third call is only recorded, since before 1.32 a feature gate decides it.
async fn third_authorizer_call_may_cost_too_much(cx: Context) -> Verdict {
    inquisitive_policy(&cx).await?;

    cx.post(holding("bad")).await?.expect_error(422, "Invalid")?;
    cx.post(holding("twice")).await?.expect_created()?;

    let reply = cx.post(holding("thrice")).await?;
    let question = "What is the status of a create if one expression of a ValidatingAdmissionPolicy asks the authorizer three times?";
    cx.observe("status", question, reply.code());
    Ok(())
}

/// An expression that asks the authorizer three times goes over its cost limit, which refuses the
/// request.
async fn third_authorizer_call_is_over_the_limit(cx: Context) -> Verdict {
    inquisitive_policy(&cx).await?;
    cx.post(holding("twice")).await?.expect_created()?;

    cx.post(holding("thrice")).await?.expect_error(422, "Invalid")
}
