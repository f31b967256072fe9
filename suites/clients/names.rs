//! A name is only a name. On its way to the store it passes through routers, filters and query
//! languages, each of which gives some words or characters a meaning.

use super::{ALIKE, or_widgets};
use crate::prelude::*;

/// Words that a router or a filter may look for in a path.
#[derive(Clone, Copy)]
struct Words {
    name: &'static str,
    statement: &'static str,
    words: &'static [&'static str],
}

const VERBS: Words = Words {
    name: "verb-is-a-plain-name",
    statement: "An object works like any other if its name is, or starts with, a verb or a \
                subresource.",
    words: &["watch", "proxy", "status", "scale", "exec", "attach", "portforward", "log", "runner"],
};

const NOUNS: Words = Words {
    name: "part-of-a-path-is-a-plain-name",
    statement: "An object works like any other if its name is part of another URL, or looks like a \
                file, a number or a keyword.",
    words: &["namespaces", "secrets", "apis", "v1", "healthz", "a.json", "007", "null"],
};

pub fn checks() -> Vec<Check> {
    // These are not generic, since a user's kind may have rules of its own for names.
    let on_two_kinds = |Words { name, statement, words }| {
        let row = |built_in| check!(words_are_plain_names, (built_in, words)).row(name, statement);
        [
            row(Some(CONFIG_MAPS)).on("configmaps").observed(),
            row(None).on("widgets").observed().needs([Crds]),
        ]
    };
    let characters = [
        check!(wildcard_reads_nothing).observed().generic_but(ALIKE),
        check!(wildcard_writes_nothing).observed().generic_but(ALIKE),
        check!(wildcard_watches_nothing).observed().generic_but(ALIKE),
        check!(punctuation_and_case_tell_roles_apart).observed(),
    ];
    [VERBS, NOUNS].into_iter().flat_map(on_two_kinds).chain(characters).collect()
}

async fn words_are_plain_names(
    cx: Context,
    (built_in, words): (Option<Resource>, &[&str]),
) -> Verdict {
    let kind = or_widgets(&cx, built_in).await?;
    // The longest name is the control. It also skips the check where names get a prefix, since
    // the words would prove nothing there.
    let longest = "a".repeat(253);

    for name in [&[longest.as_str()], words].concat() {
        let created = cx.post(kind.manifest(name)).await?.expect_created()?;
        cx.get(&created).await?.expect_object(&created)?;
        let patched = cx.merge_patch(&created, json!({}).with(MARK, "2")).await?.expect_ok()?;
        patched.expect(MARK, "2")?;
        cx.delete(&created).await?.expect_success()?;
    }
    cx.list(&kind).await?.expect_body()?.expect_names(&[])
}

/// What SQL, a shell or a regular expression would take to match `a-b`.
const WILDCARDS: [&str; 5] = ["a_b", "a%", "a*", "a.b", "A-B"];

fn expect_no_such_object(reply: &Reply, name: &str) -> Verdict {
    // No name can hold a `%`, and upstream says so before it looks.
    if name.contains('%') {
        return reply.status().is(one_of([400, 404]));
    }
    reply.expect_error(404, "NotFound")
}

/// `_`, `%`, `*` and `.` in a name match only themselves, and a capital does not match its small
/// letter. That holds for a get, a selector on the name and a selector on a label.
async fn wildcard_reads_nothing(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let object = kind.settled(cx.given(kind.sample("a-b").with(MARK, "a-b")).await?).await?;
    cx.get(&object).await?.expect_object(&object)?;
    cx.list(&kind).only(&kind.name("a-b")).await?.expect_body()?.expect_items(&[&object])?;
    cx.list(&kind).labelled("mark=a-b").await?.expect_body()?.expect_items(&[&object])?;

    for name in WILDCARDS.map(|wildcard| kind.name(wildcard)) {
        expect_no_such_object(&cx.get(kind.named(&name)).await?, &name)?;
        cx.list(&kind).only(&name).await?.expect_body()?.expect_names(&[])?;
    }
    cx.list(&kind).labelled("mark in (a_b,a.b,A-B)").await?.expect_body()?.expect_names(&[])
}

/// A patch or a delete of a name with a wildcard does not reach an object that it would match.
async fn wildcard_writes_nothing(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let object = kind.given_to_delete("a-b").await?;

    for name in WILDCARDS.map(|wildcard| kind.name(wildcard)) {
        let patch = cx.merge_patch(kind.named(&name), json!({}).with(MARK, "2"));
        expect_no_such_object(&patch.await?, &name)?;
        expect_no_such_object(&cx.delete(kind.named(&name)).await?, &name)?;
    }

    cx.get(&object).await?.expect_object(&object)?;
    cx.delete(&object).await?.expect_success().map(drop)
}

/// A watch of a name with a wildcard hears nothing of an object that it would match.
///
/// Few kinds allow a marker with such a name, so each watch is left to time out.
async fn wildcard_watches_nothing(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let object = kind.given("a-b").await?;
    let watch = |name| cx.watch(&kind).only(&kind.name(name)).version(object.version());
    let changed = cx.given_change(&object, MARK, "2").await?;
    watch("a-b").await?.expect_open()?.expect("MODIFIED", &changed).await?;

    let mut watches = Vec::new();
    for wildcard in WILDCARDS {
        watches.push(watch(wildcard).query("timeoutSeconds", 1).await?.expect_open()?);
    }
    for watch in watches {
        watch.expect_closed().await?;
    }
    Ok(())
}

/// ClusterRoles whose names differ only in punctuation, case or an accent are different objects.
/// Each is found by its URL and by a selector.
async fn punctuation_and_case_tell_roles_apart(cx: Context) -> Verdict {
    let names =
        ["a-b", "a_b", "a-B", "a:b", "a b", "a+b", "a?b", "a#b", "a;b", "a'b", "a\\b", "aéb"];
    let mut roles = Vec::new();
    for name in names {
        roles.push(cx.post(CLUSTER_ROLES.manifest(&cx.unique(name))).await?.expect_created()?);
    }

    for role in &roles {
        cx.get(role).await?.expect_object(role)?;
        let escaped = role.address.name.replace('\\', "\\\\");
        cx.list(&CLUSTER_ROLES).only(&escaped).await?.expect_body()?.expect_items(&[role])?;
    }
    Ok(())
}
