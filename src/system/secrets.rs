//! Removes secrets from text. Every output passes through here.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::iter;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use parking_lot::RwLock;
use regex::Regex;

/// What stands in the place of a secret.
pub const WITHHELD: &str = "(withheld)";

/// Anything shorter turns up in other text by chance.
pub const SHORTEST: usize = 6;

/// A longer secret is looked for by its start, since a server may cut what it quotes.
const HEAD: usize = 16;

/// The credentials of this process, and the finder that was last made from them.
static CREDENTIALS: LazyLock<RwLock<(BTreeSet<String>, Secrets)>> = LazyLock::new(RwLock::default);

/// Keeps a credential out of every output from now on.
pub fn register(credential: &str) {
    let (all, secrets) = &mut *CREDENTIALS.write();
    if all.insert(credential.trim().to_owned()) {
        *secrets = all.iter().map(String::as_str).collect();
    }
}

/// `text` without the registered credentials, and without what has the shape of one.
pub fn hide(text: &str) -> Cow<'_, str> {
    hide_with(&[], text)
}

/// Like [`hide`], and without `more` secrets.
pub fn hide_with<'t>(more: &[&Secrets], text: &'t str) -> Cow<'t, str> {
    if text.len() < SHORTEST {
        return text.into();
    }
    let credentials = CREDENTIALS.read();
    // Find them all before hiding any: where two overlap, hiding one would leave part of the other
    // unrecognisable.
    let by_value = more.iter().copied().chain([&credentials.1]).flat_map(|it| it.find_in(text));
    let mut places: Vec<_> = by_value.chain(find_shapes_in(text)).collect();
    if places.is_empty() {
        return text.into();
    }
    places.sort_by_key(|place| place.start);
    let (mut shown, mut done) = (String::new(), 0);
    for place in places {
        if place.start >= done {
            shown.extend([&text[done..place.start], WITHHELD]);
        }
        done = done.max(place.end);
    }
    (shown + &text[done..]).into()
}

fn find_shapes_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
        let shapes = [
            r"(?:Bearer|bearer|Basic) +([A-Za-z0-9._~+/=:-]{16,})",
            // A JSON Web Token, as it is and in base64.
            r"(eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*)",
            r"(ZXlKaGJHY2[A-Za-z0-9+/=]{32,})",
            r#"://[^/?#@: "]*:([^/?# "]+)@"#,
            r"(-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*)",
        ];
        Regex::new(&shapes.join("|")).expect("they are literals")
    });
    // Most text has no match, and `is_match` is far cheaper than finding the captures.
    let matches = SHAPES.is_match(text).then(|| SHAPES.captures_iter(text)).into_iter().flatten();
    matches.filter_map(|groups| Some(groups.iter().flatten().last()?.range()))
}

/// Some secrets, each as it is, as JSON and Go quote it, and in base64.
#[derive(Default)]
pub struct Secrets {
    /// Sorted, so that those with one head are neighbours.
    spellings: Vec<String>,
    heads: Option<AhoCorasick>,
}

impl<'a> FromIterator<&'a str> for Secrets {
    fn from_iter<I: IntoIterator<Item = &'a str>>(secrets: I) -> Self {
        let spell = |secret: &str| {
            let quoted = serde_json::Value::from(secret).to_string();
            let escaped = quoted[1..quoted.len() - 1].to_owned();
            [secret.to_owned(), escaped, quoted_by_go(secret), BASE64_STANDARD.encode(secret)]
        };
        let long_enough = secrets.into_iter().filter(|secret| secret.len() >= SHORTEST);
        let spellings = Vec::from_iter(long_enough.flat_map(spell).collect::<BTreeSet<_>>());
        let heads = (!spellings.is_empty()).then(|| {
            let heads = spellings.iter().map(|it| &it[..it.floor_char_boundary(HEAD)]);
            let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(heads);
            finder.expect("the limits on inputs and replies are far below the finder's")
        });
        Self { spellings, heads }
    }
}

/// As `%q` writes text, which is how an API server quotes a value in a refusal.
fn quoted_by_go(text: &str) -> String {
    let mut quoted = String::new();
    for character in text.chars() {
        match (character, u32::from(character)) {
            ('"' | '\\', _) => quoted.extend(['\\', character]),
            (_, code @ 7..=13) => quoted.extend(['\\', b"abtnvfr"[code as usize - 7].into()]),
            (' '..='~', _) => quoted.push(character),
            (_, code @ ..0x80) => quoted += &format!("\\x{code:02x}"),
            // After a letter, Rust escapes just what Go does.
            _ if format!("a{character}").escape_debug().count() == 2 => quoted.push(character),
            (_, code @ ..0x1_0000) => quoted += &format!("\\u{code:04x}"),
            (_, code) => quoted += &format!("\\U{code:08x}"),
        }
    }
    quoted
}

impl Secrets {
    fn find_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let mut done = 0;
        iter::from_fn(move || {
            let head = self.heads.as_ref()?.find(&text[done..])?;
            let start = done + head.start();
            done = start + self.longest_start_of(&text[start..]).max(head.len());
            Some(start..done)
        })
    }

    /// For how many bytes `text` reads like one of the secrets.
    fn longest_start_of(&self, text: &str) -> usize {
        let after = self.spellings.partition_point(|it| it.as_str() < text);
        let neighbours = self.spellings.iter().skip(after.saturating_sub(1)).take(2);
        let shared = |secret: &String| {
            let pairs = secret.chars().zip(text.chars());
            pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
        };
        neighbours.map(shared).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_however_it_is_spelled_or_cut() {
        let long = "0123456789".repeat(8);
        let secrets: Secrets = ["sesame", "sesame \"seed\"", "short", &long].into_iter().collect();
        for (text, shown) in [
            ("open sesame, sesame!", "open (withheld), (withheld)!"),
            (r#"{"a": "sesame \"seed\""}"#, r#"{"a": "(withheld)"}"#),
            ("data: c2VzYW1l", "data: (withheld)"),
            (&format!("é{long}é{}…", &long[..50]), "é(withheld)é(withheld)…"),
            ("short", "short"),
        ] {
            assert_eq!(hide_with(&[&secrets], text), shown);
        }
    }

    #[test]
    fn a_credential_is_known_by_its_value_or_its_shape() {
        register("registered-by-a-test\n");
        let token = "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJkZWZhdWx0In0.c2ln";
        register(&token.replace("c2ln", "b3Vycw"));
        for (text, shown) in [
            ("got registered-by-a-test.", "got (withheld)."),
            ("Bearer k8s-aws-v1.aHR0cHM6Ly9z", "Bearer (withheld)"),
            (&format!("{token} {}", BASE64_STANDARD.encode(token)), "(withheld) (withheld)"),
            ("socks5://me:p@ss@host:1080/a@b", "socks5://me:(withheld)@host:1080/a@b"),
            ("Bearer token at https://host:443/a@b", "Bearer token at https://host:443/a@b"),
        ] {
            assert_eq!(hide(text), shown);
        }
    }
}
