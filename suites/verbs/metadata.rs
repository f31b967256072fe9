//! Some of an object's metadata is the server's to write. Whatever a client sends there is
//! replaced or refused.

use super::{ALIKE, LONG_AGO, STRANGE_UID, Way, expect_empty, leniently};
use crate::prelude::*;
use crate::releases::by_release;

const CREATED: &str = "/metadata/creationTimestamp";
const DELETED: &str = "/metadata/deletionTimestamp";

pub fn checks() -> Vec<Check> {
    vec![
        check!(create_overwrites_system_fields).documented(sources::OBJECT_META).generic(),
        check!(apply_that_creates_drops_a_deletion_time).observed().needs([Crds]),
        check!(update_that_creates_drops_a_deletion_time).observed(),
        check!(reused_name_gets_a_new_uid).documented(sources::UIDS).generic(),
        check!(uids_are_distinct_uuids).documented(sources::UIDS),
        check!(uid_cannot_change).documented(sources::OBJECT_META).generic(),
        check!(creation_time_cannot_change).documented(sources::OBJECT_META).generic_but(ALIKE),
        check!(deletion_time_cannot_be_set).documented(sources::METADATA).generic_but(ALIKE),
        check!(update_keeps_system_fields_that_it_omits)
            .documented(sources::OBJECT_META)
            .generic_but(ALIKE),
        check!(self_link_is_not_populated).documented(sources::OBJECT_META),
        check!(times_are_rfc_3339).documented(sources::OBJECT_META),
    ]
}

/// A create cannot set `uid`, `creationTimestamp` or `deletionTimestamp`.
///
/// Upstream ignores them.
async fn create_overwrites_system_fields(cx: Context) -> Verdict {
    let sample = cx.kind().await?.sample("a");
    let forged = sample
        .with("/metadata/uid", STRANGE_UID)
        .with(CREATED, LONG_AGO)
        .with(DELETED, LONG_AGO)
        .with("/metadata/deletionGracePeriodSeconds", 30);

    leniently(cx.post(&forged), 201, cx.post(&sample)).await?.expect_created()?;

    let read = cx.get(&forged).await?.expect_ok()?;
    read.expect("/metadata/uid", not(STRANGE_UID))?;
    read.expect(CREATED, not(LONG_AGO))?;
    read.expect(DELETED, absent())?;
    read.expect("/metadata/deletionGracePeriodSeconds", absent())
}

/// An apply that creates an object cannot set its `creationTimestamp`, nor from 1.37 its
/// `deletionTimestamp`.
///
/// Before 1.37, the object is terminating from the start.
async fn apply_that_creates_drops_a_deletion_time(cx: Context) -> Verdict {
    let widgets = cx.define_shared(Crd::widgets()).await?;
    expect_forgery_wiped(&cx, widgets.manifest("a"), |forged| cx.apply(forged).by("applier")).await
}

/// An update that creates a Lease cannot set its `creationTimestamp`, nor from 1.37 its
/// `deletionTimestamp`.
async fn update_that_creates_drops_a_deletion_time(cx: Context) -> Verdict {
    expect_forgery_wiped(&cx, LEASES.manifest("a"), |forged| cx.put(forged)).await
}

/// See <https://github.com/kubernetes/kubernetes/pull/138908>.
async fn expect_forgery_wiped<'a>(
    cx: &'a Context,
    sample: Manifest,
    create: impl FnOnce(Manifest) -> Call<'a>,
) -> Verdict {
    const GRACE: &str = "/metadata/deletionGracePeriodSeconds";
    let forged = sample.with(CREATED, LONG_AGO).with(DELETED, LONG_AGO).with(GRACE, 30);

    create(forged).await?.expect_created()?;

    let read = cx.get(&sample).await?.expect_ok()?;
    read.expect(CREATED, not(LONG_AGO))?;
    let kind = read.text("/kind");
    let question = format!("Does a new {kind} keep the `deletionTimestamp` that it was sent with?");
    cx.observe("kept", &question, !read.at(DELETED).is_null());
    let marks =
        read.derive("its deletion time and grace period", |_| [read.at(DELETED), read.at(GRACE)]);
    marks.is(by_release(cx, 37, json!([LONG_AGO, 30]), json!([null, null])))
}

/// An object that takes the name of a deleted one has another UID.
///
/// Upstream's has nothing else of the old one either.
async fn reused_name_gets_a_new_uid(cx: Context) -> Verdict {
    let sample = cx.kind().await?.sample("a");
    let earlier = cx.given(sample.with(MARK, "1")).await?;
    cx.given_deleted(&earlier).await?;

    cx.given(&sample).await?;

    let read = cx.get(&sample).await?.expect_ok()?;
    read.expect("/metadata/uid", not(earlier.uid()))?;
    unpromised(read.expect(MARK, absent()))
}

/// A UID is a UUID, and objects of one name in different kinds each have their own.
async fn uids_are_distinct_uuids(cx: Context) -> Verdict {
    let shape = |object: &Value| {
        let uid = object["metadata"]["uid"].as_str().unwrap_or_default();
        uid.replace(|letter: char| letter.is_ascii_hexdigit(), "x")
    };
    let mut earlier = Vec::new();
    for resource in [CONFIG_MAPS, SECRETS, LEASES, ROLES, SERVICE_ACCOUNTS] {
        let created = cx.post(resource.manifest("a")).await?.expect_created()?;

        created.derive("the shape of the UID", shape).is("xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx")?;
        for uid in &earlier {
            created.expect("/metadata/uid", not(uid))?;
        }
        earlier.push(created.uid());
    }
    Ok(())
}

/// No update, patch or apply can change an object's `uid`.
///
/// Upstream refuses one that carries another, so a client can make sure of its target.
async fn uid_cannot_change(cx: Context) -> Verdict {
    let object = cx.kind().await?.given("a").await?;
    let for_uid = |uid: &str| [("/metadata/uid", json!(uid)), (MARK, json!("2"))];

    for way in Way::ALL {
        let refusal = way.set_all(&cx, &object, &for_uid(STRANGE_UID)).await?;
        unpromised(refusal.status().is(one_of([409, 422])))?;
    }

    let read = cx.get(&object).await?.expect_ok()?;
    read.expect("/metadata/uid", object.uid())?;
    unpromised(read.is(object.json()))?;
    unpromised(
        Way::MergePatch.set_all(&cx, &object, &for_uid(&object.uid())).await?.status().is(200),
    )
}

/// A write that carries another `creationTimestamp` leaves it as it was.
async fn creation_time_cannot_change(cx: Context) -> Verdict {
    let object = cx.kind().await?.given("a").await?;

    for way in Way::ALL {
        let backdated = [(CREATED, json!(LONG_AGO)), (MARK, json!(way.id()))];
        unpromised(way.set_all(&cx, &object, &backdated).await?.status().is(200))?;

        cx.get(&object).await?.expect_ok()?.expect(CREATED, object.at(CREATED))?;
    }
    Ok(())
}

/// No update, patch or apply can set `deletionTimestamp`. Only a delete does that.
async fn deletion_time_cannot_be_set(cx: Context) -> Verdict {
    let kind = cx.kind().await?;
    let object = kind.given("a").await?;

    for way in Way::ALL {
        unpromised(way.set(&cx, &object, DELETED, LONG_AGO).await?.expect_error(422, "Invalid"))?;
    }

    unpromised(Way::MergePatch.set(&cx, &object, MARK, "2").await?.status().is(200))?;
    let read = cx.get(&object).await?.expect_ok()?;
    unpromised(read.expect(MARK, "2"))?;
    read.expect(DELETED, absent())
}

/// An update that leaves out `uid` and `creationTimestamp` does not clear or renew them.
async fn update_keeps_system_fields_that_it_omits(cx: Context) -> Verdict {
    let object = cx.kind().await?.given("a").await?;

    let whole = object.with(MARK, "2");
    let partial = whole.without("/metadata/uid").without(CREATED);
    leniently(cx.put(partial), 200, cx.put(whole)).await?.expect_ok()?;

    let read = cx.get(&object).await?.expect_ok()?;
    read.expect(MARK, "2")?;
    read.expect("/metadata/uid", object.uid())?;
    read.expect(CREATED, object.at(CREATED))
}

/// `selfLink` is empty, even on an object that was sent with one.
async fn self_link_is_not_populated(cx: Context) -> Verdict {
    let linked = config_map("a").with("/metadata/selfLink", "/somewhere");

    let reply = leniently(cx.post(&linked), 201, cx.post(config_map("a"))).await?;
    expect_empty(&reply.expect_created()?, "/metadata/selfLink")?;

    expect_empty(&cx.get(&linked).await?.expect_ok()?, "/metadata/selfLink")
}

/// An object's `creationTimestamp` is written as RFC 3339 says.
///
/// Upstream holds other times to the same, and refuses one in another form.
async fn times_are_rfc_3339(cx: Context) -> Verdict {
    let at = |name, time| event(name, cx.namespace()).with("/firstTimestamp", time);

    unpromised(cx.post(at("b", "3 February 2001")).await?.status().is(one_of([400, 422])))?;

    let created = cx.given(at("a", "2001-02-03T06:05:06+02:00")).await?;
    let instant = created.text(CREATED).parse::<Timestamp>().ok();
    created.derive("the instant of its creation", |_| instant).is(present())?;
    cx.note("Upstream gives every time in UTC.");
    unpromised(created.expect("/firstTimestamp", LONG_AGO))
}
