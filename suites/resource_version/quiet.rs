//! The store's version moves with every write to anything. The watch cache of a resource that
//! nobody writes hears of none of them, and must ask the store how far it has got. With a store
//! that cannot say, reads of quiet resources wait for seconds or fail.

use crate::prelude::*;

/// How long the watch cache waits for a version before it gives up, less a margin.
const BEFORE_THE_CACHE_GIVES_UP: f64 = 2.9;

pub fn checks() -> Vec<Check> {
    all_need(
        [Crds],
        [
            check!(fresh_list_keeps_up_with_the_store).observed(),
            check!(version_of_another_resource_is_reached_or_too_large).observed(),
        ],
    )
}

/// A definition of which nobody makes an object. Each `reader` gets its own, since one check's
/// request would bring the cache up to date for another's.
fn unwritten(reader: &str) -> Crd {
    Crd::with_spec(json!({reader: {"type": "string"}}))
}

/// After a write to another resource, a list of a quiet one is as new as that write, and comes
/// without the three seconds that a stuck cache takes to give up.
async fn fresh_list_keeps_up_with_the_store(cx: Context) -> Verdict {
    let quiet = cx.define_shared(unwritten("fresh")).await?;
    let busy = cx.given(config_map("busy")).await?;

    // A busy server is slow now and then. A stuck cache is slow each time.
    let (write, list) = cx
        .eventually(|| async {
            let count = cx.get(&busy).await?.text("/data/k") + "1";
            let write = cx.given_change(&busy, "/data/k", count).await?;
            let (list, seconds) = cx.timed(cx.list(&quiet).into_future()).await?;
            seconds.is(within(0.0, BEFORE_THE_CACHE_GIVES_UP)).map(|()| (write, list))
        })
        .await?;

    list.expect_body()?.expect_as_new_as("the ConfigMap", &write)
}

/// A list that must be as new as a write to another resource either is, or is refused with 504.
///
/// Up to 1.30, the cache waits for a write to its own resource. A client should take versions only
/// from the resource that it reads.
async fn version_of_another_resource_is_reached_or_too_large(cx: Context) -> Verdict {
    let quiet = cx.define_shared(unwritten("notOlder")).await?;
    let list_after = async |name| {
        let write = cx.given(config_map(name)).await?;
        let reply = cx.list(&quiet).not_older_than(write.version()).await?;
        match reply.code() {
            504 => reply.expect("/reason", "Timeout")?,
            _ => reply.expect_body()?.expect_as_new_as("the ConfigMap", &write)?,
        }
        Verdict::Ok(reply.code())
    };

    // etcd may be set to report its progress every five seconds, which can rescue one try.
    let status = match list_after("a").await? {
        200 => list_after("b").await?,
        refusal => refusal,
    };

    let question = "What is the status of a `NotOlderThan` list of a quiet resource, at the `resourceVersion` of a write to another?";
    cx.observe("foreign-rv", question, status);
    Ok(())
}
