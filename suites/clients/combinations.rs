//! Options that each work alone also work together. A server often has a short cut for one, such as
//! a read of one key for a selector on the name, that forgets the others.

use super::{ALIKE, with_query};
use crate::prelude::*;
use crate::verbs::ways::Way;

pub fn checks() -> Vec<Check> {
    vec![
        check!(selectors_limits_and_versions_combine).observed().generic_but(ALIKE),
        check!(options_of_a_write_combine).observed().generic_but(ALIKE),
    ]
}

/// A list has the same matches with any limit, whether it asks for the present, for a version or a
/// later one, or for exactly that version.
async fn selectors_limits_and_versions_combine(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let marked =
        async |name| kind.settled(cx.given(kind.sample(name).with(MARK, "wanted")).await?).await;
    let (a, b, c) = (marked("a").await?, kind.given("b").await?, marked("c").await?);
    let list = || cx.list(&kind);
    let now =
        cx.set_up("learn the version", async { list().await?.expect_body() }).await?.version();
    let versions = [
        String::new(),
        format!("resourceVersion={now}&resourceVersionMatch=NotOlderThan"),
        format!("resourceVersion={now}&resourceVersionMatch=Exact"),
    ];
    let selections: [(&(dyn Fn() -> _ + Sync), &[&Object]); 4] = [
        (&|| list().only(&b.address.name), &[&b]),
        (&|| list().only(&kind.name("absent")), &[]),
        (&|| list().labelled("mark=wanted"), &[&a, &c]),
        (&|| list().labelled("mark=wanted").only(&b.address.name), &[]),
    ];

    for (select, matches) in selections {
        for limit in [1, 500] {
            for version in &versions {
                let first = with_query(select().limit(limit), version).await?.expect_body()?;
                let pages = Pages::from(first, || select().limit(limit)).await?;
                pages.joined().expect_items(matches)?;
            }
        }
    }
    Ok(())
}

/// Each way to change an object heeds a manager, a dry run and a request for metadata alone, when
/// they come together and beside strict validation, `pretty` and a timeout.
async fn options_of_a_write_combine(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let mut current = kind.given("a").await?;

    for way in Way::ALL {
        let write = || {
            let call = way.set(&cx, &current, MARK, way.id());
            let call = if matches!(way, Way::Apply) { call } else { call.by(way.id()) };
            let call = with_query(call, "fieldValidation=Strict&pretty=true&timeout=30s");
            call.accept(&json_as("PartialObjectMetadata"))
        };
        let predicted = write().dry_run().await?.expect_ok()?;
        predicted.expect("/kind", "PartialObjectMetadata")?;
        predicted.expect(MARK, way.id())?;
        cx.get(&current).await?.expect_object(&current)?;

        write().await?.expect_ok()?.expect("/kind", "PartialObjectMetadata")?;
        current = cx.get(&current).await?.expect_ok()?;
        current.expect(MARK, way.id())?;
        let manager = if matches!(way, Way::Apply) { "applier" } else { way.id() };
        current.expect("/metadata/managedFields/*/manager", including(manager))?;
    }
    Ok(())
}
