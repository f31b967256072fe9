//! The server validates a fixed list of formats, and ignores every other.

use super::tables::*;
use super::{by_release, expect_warning_since};
use crate::prelude::*;

/// A format, what it stands for, strings that it accepts, and near misses.
type Format = (&'static str, &'static str, &'static [&'static str], &'static [&'static str]);

const UUID3: &str = "6fa459ea-ee8a-3ca4-894e-db77e160355e";
const UUID4: &str = "16fd2706-8baf-433b-82eb-8c7fada847da";
const UUID5: &str = "886313e1-3b8a-5372-9b90-0c9aee199e5d";

#[rustfmt::skip]
const FORMATS: &[Format] = &[
    ("bsonobjectid", "24 hex digits", &["507f1f77bcf86cd799439011"], &["507f1f77bcf86cd7994390", "507f1f77bcf86cd79943901g"]),
    ("byte", "base64", &["aGk=", "aGV5"], &["a!k="]),
    ("cidr", "an IP address and a prefix length", &["192.0.2.0/32", "2001:db8::/128"], &["192.0.2.0/33", "192.0.2.0"]),
    ("creditcard", "a card number, with or without spaces", &["4111111111111111", "4111 1111 1111 1111"], &["411111111111111"]),
    ("date", "a day that exists, with no time", &["2024-02-29"], &["2023-02-29", "2024-2-9", "2024-02-29T00:00:00Z"]),
    ("datetime", "an RFC 3339 time, with its zone", &["2024-02-29T23:59:59Z", "2024-02-29T12:00:00.123+05:30"], &["2024-02-29T24:00:00Z", "2024-02-29T12:00:00", "2024-02-29"]),
    ("duration", "a duration in Go's or Scala's words", &["1h30m", "22 ns", "3 days"], &["90", "soon"]),
    ("email", "an address, with or without a name", &["a@example.test", "A <a@example.test>"], &["example.test", "a@"]),
    ("hexcolor", "three or six hex digits, with or without `#`", &["#fA0", "ffAA00"], &["#ffAA0", "#ggg"]),
    ("hostname", "a host name", &["a-b.example.test", "host"], &["a..test"]),
    ("ipv4", "an IPv4 address", &["0.0.0.0", "255.255.255.255"], &["192.0.2.256", "192.0.2", "2001:db8::1"]),
    ("ipv6", "an IPv6 address", &["2001:db8::1", "::"], &["2001::db8::1", "192.0.2.1"]),
    ("isbn", "an ISBN of either length", &["0306406152", "978-0306406157"], &["03064061"]),
    ("isbn10", "an ISBN of ten digits", &["0306406152"], &["978-0306406157"]),
    ("isbn13", "an ISBN of thirteen digits", &["978-0306406157"], &["0306406152"]),
    ("mac", "a MAC address", &["00:00:5e:00:53:01", "00-00-5E-00-53-01"], &["00:00:5e:00:53", "00:00:5e:00:53:0g"]),
    ("rgbcolor", "three numbers in `rgb()`", &["rgb(0,128,255)"], &["rgb(0,128)"]),
    ("ssn", "a US social security number", &["000-12-3456", "000 12 3456"], &["000-12-345"]),
    ("uri", "an absolute URI or an absolute path", &["https://example.test/a?b", "/a"], &["a/b", ""]),
    ("uuid", "a UUID, in either case, with or without hyphens", &[UUID3, "16FD27068BAF433B82EB8C7FADA847DA"], &["16fd2706-8baf-433b-82eb-8c7fada847d"]),
    ("uuid3", "a UUID of version 3", &[UUID3], &[UUID4]),
    ("uuid4", "a UUID of version 4", &[UUID4], &[UUID5, "16fd2706-8baf-433b-c2eb-8c7fada847da"]),
    ("uuid5", "a UUID of version 5", &[UUID5], &[UUID3]),
];

/// Near misses that upstream refuses, though the source's words for the format may admit them.
fn left_open(format: &str) -> Value {
    match format {
        "byte" => json!(["aGk"]),
        "hostname" => json!(["-a.example.test", "a b"]),
        "isbn10" => json!(["0306406153"]),
        "isbn13" => json!(["978-0306406158"]),
        "rgbcolor" => json!(["rgb(0,128,256)"]),
        _ => json!([]),
    }
}

pub fn checks() -> Vec<Check> {
    let listed = FORMATS.iter().map(|&(format, meaning, accepted, refused)| {
        let statement = format!("A string of format `{format}` must be {meaning}.");
        Field::new(format, &statement, formatted(format))
            .accepts(json!(accepted))
            .refuses(json!(refused))
            .upstream_refuses(left_open(format))
            .because("FieldValueTypeInvalid")
    });
    let lenient = [
        Field::new(
            "password",
            "A string of format `password` may be anything.",
            formatted("password"),
        )
        .accepts(json!(["", " <\"> "])),
        Field::new(
            "unknown-is-ignored",
            "A format that the server does not know binds nothing.",
            formatted("no-such"),
        )
        .accepts(json!(["anything"])),
    ];
    let mut rows = promised_at(sources::JSON_SCHEMA_PROPS, listed.chain(lenient));
    rows.push(
        Field::new(
            "date-time",
            "OpenAPI's spelling `date-time` is validated as `datetime` is.",
            formatted("date-time"),
        )
        .accepts(json!(["2024-02-29T23:59:59Z"]))
        .refuses(json!(["2024-02-29"])),
    );
    rows.extend([
        Field::new(
            "int64",
            "An integer of format `int64` must fit in 64 bits, with its sign.",
            integer().with("/format", "int64"),
        )
        .accepts(json!([i64::MIN, i64::MAX]))
        .refuses(json!([10_000_000_000_000_000_000_u64])),
        Field::new(
            "double",
            "A number of format `double` need not fit in 32 bits.",
            number().with("/format", "double"),
        )
        .accepts(json!([3.5e38]))
        .refuses(json!(["1"])),
    ]);

    let others = [
        check!(narrow_numbers_bind_on_newer_releases).observed(),
        check!(one_for_another_type_may_bring_a_warning).observed(),
        check!(some_bind_only_on_newer_releases).observed(),
        check!(only_an_unknown_one_may_bring_a_warning).observed(),
    ];
    [fields("formats", &rows), all_need([Crds], others)].concat()
}

fn formatted(format: &str) -> Value {
    string().with("/format", format)
}

/// The formats `k8s-short-name` and `k8s-long-name` admit what fits them, and up to 1.34 also what
/// does not.
async fn some_bind_only_on_newer_releases(cx: Context) -> Verdict {
    let cases = [
        ("k8s-short-name", string(), json!("a-b"), json!("a.b")),
        ("k8s-long-name", string(), json!("a.b"), json!("A.b")),
    ];
    expect_to_bind(&cx, 35, cases).await
}

/// The formats `int32` and `float` admit a number that fits in 32 bits, and up to 1.35 also one
/// that does not.
///
/// See <https://github.com/kubernetes/kubernetes/pull/136582>.
async fn narrow_numbers_bind_on_newer_releases(cx: Context) -> Verdict {
    let cases = [
        ("int32", integer(), json!(i32::MAX), json!(1_i64 << 31)),
        ("float", number(), json!(3.4e38), json!(3.5e38)),
    ];
    expect_to_bind(&cx, 36, cases).await
}

/// Each case is a format, a schema for it, a value that fits, and one that is refused `since` a
/// release.
async fn expect_to_bind(
    cx: &Context,
    since: u64,
    cases: [(&'static str, Value, Value, Value); 2],
) -> Verdict {
    let schemas = cases.clone().map(|(it, schema, ..)| (it.to_owned(), schema.with("/format", it)));
    let widgets = cx.define_shared(Crd::with_spec(Value::from_iter(schemas))).await?;

    for (format, _, fitting, unfit) in cases {
        let path = format!("/spec/{format}");
        cx.post(widgets.manifest(format).with(&path, fitting)).await?.expect_created()?;

        let reply = cx.post(widgets.manifest(&format!("not-{format}")).with(&path, unfit)).await?;
        let question = format!("Is a CRD's `format: {format}` enforced?");
        cx.observe(&format!("{format}-is-enforced"), &question, reply.code() == 422);
        reply.status().is(by_release(cx, since, json!(201), json!(422)))?;
    }
    Ok(())
}

/// A CRD with an unknown format is accepted, from 1.34 with a warning. `int32` brings none.
async fn only_an_unknown_one_may_bring_a_warning(cx: Context) -> Verdict {
    let known = integer().with("/format", "int32");
    expect_warning_since(&cx, 34, formatted("no-such-format"), known).await
}

/// A CRD that gives an integer the format `float` is accepted, from 1.36 with a warning. A number
/// of that format brings none.
async fn one_for_another_type_may_bring_a_warning(cx: Context) -> Verdict {
    let floating = |schema: Value| schema.with("/format", "float");
    expect_warning_since(&cx, 36, floating(integer()), floating(number())).await
}
