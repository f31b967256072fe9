//! Go and Java clients accept gzip unless told not to, and the server compresses only what is
//! large. So a proxy that reads replies, or a store with a limit on messages, works until the day
//! that an object or a list has grown.

use super::{JSON, PROTOBUF, TABLE, as_list};
use crate::prelude::*;
use crate::verbs::ways::Way;

pub fn checks() -> Vec<Check> {
    vec![
        check!(large_answer_to_a_write_is_whole).observed(),
        check!(large_answer_to_a_read_is_whole_in_each_form).observed(),
        check!(list_may_outgrow_four_mebibytes).observed(),
    ]
}

/// Just over the 128 KiB from which upstream compresses. Its lines differ, and have characters of
/// several bytes, so that a piece that is lost, moved or decoded alone shows.
fn large_text() -> String {
    (0..9_000).map(|line| format!("{line:05} é€𝄞\n")).collect()
}

fn gzipped(call: Call<'_>) -> Call<'_> {
    call.header("accept-encoding", "gzip")
}

fn expect_text(answer: &Seen, path: &str, text: &str) -> Verdict {
    answer.derive("whether the text is whole", |it| it.pointer(path) == Some(&json!(text))).is(true)
}

/// A client that accepts gzip gets the whole of a large object from each way to write it.
async fn large_answer_to_a_write_is_whole(cx: Context) -> Verdict {
    let text = large_text();

    let create = gzipped(cx.post(config_map("a").with("/data/k", &text)));
    let mut object = create.await?.expect_created()?;
    expect_text(&object, "/data/k", &text)?;

    for way in Way::ALL {
        object = gzipped(way.set(&cx, &object, MARK, way.id())).await?.expect_ok()?;
        expect_text(&object, "/data/k", &text)?;
    }
    Ok(())
}

/// A client that accepts gzip gets the whole of a large object from a get and from a page of a
/// list, in JSON, in protobuf and in a Table.
async fn large_answer_to_a_read_is_whole_in_each_form(cx: Context) -> Verdict {
    let text = large_text();
    let object = cx.given(config_map("a").with("/data/k", &text)).await?;

    for form in [JSON, PROTOBUF] {
        expect_text(
            &gzipped(cx.get(&object)).accept(form).await?.expect_body()?,
            "/data/k",
            &text,
        )?;
    }
    for form in [JSON, PROTOBUF, TABLE] {
        let list = gzipped(cx.list(&CONFIG_MAPS)).limit(500).accept(form);
        let list = if form == TABLE { list.query("includeObject", "Object") } else { list };
        expect_text(&as_list(&list.await?.expect_body()?), "/items/0/data/k", &text)?;
    }
    Ok(())
}

/// A list is whole even if it is larger than 4 MiB, which is gRPC's usual limit on a message.
///
/// It asks for an exact version, which most releases read from the store and not from a cache.
async fn list_may_outgrow_four_mebibytes(cx: Context) -> Verdict {
    let text = "x".repeat(850 << 10);
    let mut version = String::new();
    for name in ["a", "b", "c", "d", "e"] {
        version = cx.given(config_map(name).with("/data/k", &text)).await?.version();
    }

    let list = cx.list(&CONFIG_MAPS).limit(500).exactly_at(version).await?.expect_body()?;

    let lengths = list.derive("the lengths of the texts", |list| {
        let items = list["items"].as_array().into_iter().flatten();
        Vec::from_iter(items.map(|item| item["data"]["k"].as_str().map(str::len)))
    });
    lengths.is([text.len(); 5])
}
