//! The functions that a rule can call. A release accepts a new library only once the release before
//! it could run it, so that a cluster can be rolled back.

use super::tables::*;
use super::{NOT_YET, by_release};
use crate::prelude::*;

pub fn checks() -> Vec<Check> {
    let others = [check!(newer_features_compile_or_are_refused).observed().needs([Crds])];
    [fields("libraries", &[on_every_release(), on_newer_releases()].concat()), others.into()]
        .concat()
}

fn on_text(rule: &'static str, statement: &str, expression: &str) -> Field {
    Field::new(rule, statement, ruled(short_string(), expression))
}

fn on_numbers(rule: &'static str, statement: &str, expression: &str) -> Field {
    Field::new(rule, statement, ruled(array(integer()).with("/maxItems", 8), expression))
}

fn on_every_release() -> Vec<Field> {
    vec![
        on_numbers(
            "macros",
            "Rules have the macros `all`, `exists`, `exists_one`, `map` and `filter`.",
            "self.all(n, n > 0) && self.exists(n, n == 3) && self.exists_one(n, n == 2) && size(self.filter(n, n > 2)) == 1 && self.map(n, n * 2)[0] == 2",
        )
        .accepts(json!([[1, 1, 2, 3]]))
        .refuses(json!([[1, 0, 2, 3], [1, 2, 4], [1, 2, 2, 3], [1, 2, 3, 4], [2, 3]]))
        .documented(sources::CRD_RULE_FUNCTIONS),
        on_text(
            "standard-strings",
            "Rules have CEL's standard string functions, such as `startsWith`, `matches` and `size`.",
            "self.startsWith('ä') && self.matches('[0-9]$') && size(self) == 2",
        )
        .accepts(json!(["ä1"]))
        .refuses(json!(["a1", "äb", "ä11"]))
        .documented(sources::CRD_RULE_FUNCTIONS),
        on_text(
            "extended-strings",
            "Rules have the extended string functions, such as `trim`, `lowerAscii` and `split`.",
            "self.trim().lowerAscii().replace('_', '-').split('-') == ['a', 'b']",
        )
        .accepts(json!([" A_b "]))
        .refuses(json!(["a b"]))
        .documented(sources::CRD_RULE_FUNCTIONS),
        on_text(
            "times-are-in-utc",
            "Rules have UTC as their default time zone, whichever zone a timestamp was written in.",
            "timestamp(self).getHours() == 10",
        )
        .accepts(json!(["2024-01-01T12:00:00+02:00"]))
        .refuses(json!(["2024-01-01T10:00:00+02:00"]))
        .documented(sources::CEL_FEATURES),
        on_numbers(
            "lists",
            "Rules have `isSorted`, `min`, `max`, `sum` and `indexOf` on lists.",
            "self.isSorted() && [self.min(), self.max(), self.sum(), self.indexOf(2)] == [1, 4, 7, 1]",
        )
        .accepts(json!([[1, 2, 4]]))
        .refuses(json!([[4, 2, 1], [1, 2, 2, 4]]))
        .documented(sources::CEL_LISTS),
        on_text(
            "regex",
            "Rules have `find` and `findAll`.",
            "self.find('[0-9]+') == '12' && size(self.findAll('[0-9]+')) == 2",
        )
        .accepts(json!(["a12b3"]))
        .refuses(json!(["a3b12", "a12"]))
        .documented(sources::CEL_REGEX),
        on_text(
            "urls",
            "Rules can tell an absolute URL, and get its host and port.",
            "isURL(self) && url(self).getHost() == 'example.test:80'",
        )
        .accepts(json!(["https://example.test:80/a"]))
        .refuses(json!(["https://example.test/a", "example.test/a"]))
        .documented(sources::CEL_URLS),
        on_text(
            "quantities",
            "Rules can tell a quantity, and compare it across units.",
            "isQuantity(self) && quantity(self).isLessThan(quantity('1Gi'))",
        )
        .accepts(json!(["1G", "1023Mi"]))
        .refuses(json!(["1024Mi", "1 GB"]))
        .documented(sources::CEL_QUANTITIES),
        Field::new("optional-fields", "Rules have CEL's optional types.", ruled(pair(), "self.?a.orValue(1) == 1"))
            .accepts(json!([{}, {"a": 1}]))
            .refuses(json!([{"a": 2}]))
            .documented(sources::CEL_FEATURES),
        Field::new("mixed-numbers", "Rules have CEL's comparisons across numeric types.", ruled(integer(), "self < 2.5"))
            .accepts(json!([2]))
            .refuses(json!([3]))
            .documented(sources::CEL_FEATURES),
    ]
}

fn on_newer_releases() -> Vec<Field> {
    vec![
        on_text(
            "ip-addresses",
            "Rules can tell an IP address, and refuse leading zeros, zones and IPv4 mapped into IPv6.",
            "isIP(self) && !ip(self).isLoopback()",
        )
        .accepts(json!(["192.0.2.1", "2001:db8::1"]))
        .refuses(json!(["::1", "192.0.2.01", "2001:db8::1%a", "::ffff:192.0.2.1"]))
        .documented(sources::CEL_IP)
        .releases(&[">=1.31"]),
        on_text("cidr-is-recognised", "Rules can tell a CIDR.", "isCIDR(self)")
            .accepts(json!(["192.0.2.0/24", "2001:db8::/128"]))
            .refuses(json!(["192.0.2.0/33", "192.0.02.0/24", "192.0.2.0"]))
            .documented(sources::CEL_IS_CIDR)
            .releases(&[">=1.31"]),
        on_text("cidr-is-parsed", "`cidr()` parses a CIDR.", "cidr(self).prefixLength() > 0")
            .accepts(json!(["192.0.2.0/24"]))
            .refuses(json!(["::/0"]))
            // The call fails, and no source says that a rule which fails refuses the object.
            .upstream_refuses(json!(["2001:db8::/129"]))
            .documented(sources::CEL_CIDRS)
            .releases(&[">=1.31"]),
        on_text(
            "cidr-contains",
            "Rules can ask what a CIDR contains, and how long its prefix is.",
            "cidr(self).containsIP('192.0.2.200') && cidr(self).prefixLength() >= 24",
        )
        .accepts(json!(["192.0.2.128/25"]))
        .refuses(json!(["192.0.2.0/25", "192.0.0.0/16"]))
        .documented(sources::CEL_CIDR_MEMBERS)
        .releases(&[">=1.31"]),
        on_text(
            "cidr-contains-its-subnets",
            "A CIDR contains each of its subnets, wherever that starts.",
            "cidr('192.0.2.0/24').containsCIDR(self)",
        )
        .accepts(json!(["192.0.2.0/25", "192.0.2.128/25"]))
        .refuses(json!(["192.0.2.0/23", "198.51.100.0/25"]))
        .releases(&[">=1.33"]),
        on_text(
            "named-formats",
            "Rules can hold a string to a named format, such as a DNS label.",
            "!format.dns1123Label().validate(self).hasValue()",
        )
        .accepts(json!(["1-a"]))
        .refuses(json!(["a.b"]))
        .upstream_refuses(json!(["A"]))
        .documented(sources::CEL_FORMATS)
        .releases(&[">=1.32"]),
        on_numbers("two-variables", "Rules have CEL's comprehensions with two variables.", "self.all(i, n, n == i)")
            .accepts(json!([[0, 1, 2]]))
            .refuses(json!([[0, 2, 1]]))
            .documented(sources::CEL_FEATURES)
            .releases(&[">=1.33"]),
        on_text(
            "semantic-versions",
            "Rules can tell a semantic version, and compare it by its numbers.",
            "isSemver(self) && semver(self).isGreaterThan(semver('1.9.0'))",
        )
        .accepts(json!(["1.10.0"]))
        .refuses(json!(["1.9.0-rc.1", "v2.0.0", "2.0"]))
        .documented(sources::CEL_SEMVER)
        .releases(&[">=1.34"]),
    ]
}

/// A name, a rule, and the first minor release on which a new CRD can have it.
const NEWER_FEATURES: &[(&str, &str, u64)] = &[
    ("sets", "sets.contains([1, 2], [1])", 30),
    ("string-format", "'%s'.format(['a']) == 'a'", 30),
    ("ip", "isIP('192.0.2.1')", 31),
    ("cidr", "isCIDR('192.0.2.0/24')", 31),
    ("format", "format.named('uuid').hasValue()", 32),
    ("unescaped-keyword", "has(self.namespace)", 32),
    ("two-variables", "[0].all(i, n, i == n)", 33),
    ("first", "[1].first().hasValue()", 33),
    ("semver", "isSemver('1.0.0')", 34),
    ("sort", "[2, 1].sort() == [1, 2]", 35),
    ("includes", "[1, 2].includes(2)", NOT_YET),
];

/// A CRD whose rule calls an unknown function is refused. So is one whose rule has a newer feature
/// of CEL, until the release that brings it.
async fn newer_features_compile_or_are_refused(cx: Context) -> Verdict {
    let try_rule = |rule| {
        let field = ruled(object(json!({"namespace": short_string()})), rule);
        cx.post(cx.crd_manifest(&Crd::with_spec(json!({"place": field}))).0).dry_run()
    };
    try_rule("has(self.__namespace__)").await?.status().is(201)?;
    try_rule("isNothingAtAll('a')").await?.expect_error(422, "Invalid")?;

    for &(feature, rule, since) in NEWER_FEATURES {
        let reply = try_rule(rule).await?;
        let question = format!("Can a new CRD have the CEL rule `{rule}`?");
        cx.observe(&format!("cel-{feature}"), &question, reply.code() == 201);
        reply.status().is(by_release(&cx, since, json!(422), json!(201)))?;
    }
    Ok(())
}
