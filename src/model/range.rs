//! The releases that a check, a step or an entry of a baseline is for.

use std::fmt;
use std::str::FromStr;

use semver::Version;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{minor_of, parse_release};

const FIRST: Version = Version::new(0, 0, 0);
const NEVER: Version = Version::new(u64::MAX, 0, 0);

/// Stretches of releases, in order and apart. Each includes its start and not its end.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Range(Vec<(Version, Version)>);

impl Range {
    pub fn all() -> Self {
        Self(vec![(FIRST, NEVER)])
    }

    /// Every patch release of the minor release that `release` is of.
    pub fn minor(release: &Version) -> Self {
        let (major, minor) = (release.major, release.minor);
        Self(vec![(Version::new(major, minor, 0), Version::new(major, minor.saturating_add(1), 0))])
    }

    pub fn only(release: &Version) -> Self {
        let next = Version { patch: release.patch.saturating_add(1), ..release.clone() };
        Self(vec![(release.clone(), next)])
    }

    pub fn union(ranges: impl IntoIterator<Item = Self>) -> Self {
        let mut stretches: Vec<_> = ranges.into_iter().flat_map(|range| range.0).collect();
        stretches.retain(|(start, end)| start < end);
        stretches.sort();
        stretches.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1;
            if touches && next.1 > kept.1 {
                kept.1 = next.1.clone();
            }
            touches
        });
        Self(stretches)
    }

    pub fn without(&self, other: &Self) -> Self {
        other.0.iter().fold(self.clone(), |rest, (start, end)| {
            Self::union([rest.between(&FIRST, start), rest.between(end, &NEVER)])
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A release that is not known is in no range but the whole.
    pub fn contains(&self, release: Option<&Version>) -> bool {
        match release {
            Some(release) => self.0.iter().any(|(start, end)| (start..end).contains(&release)),
            None => *self == Self::all(),
        }
    }

    fn between(&self, from: &Version, to: &Version) -> Self {
        let cut =
            |(start, end): &(Version, Version)| (start.max(from).clone(), end.min(to).clone());
        Self::union([Self(self.0.iter().map(cut).collect())])
    }

    /// `>=1.30, <1.32`, or a list of releases such as `1.29, 1.31`.
    fn alternative(text: &str) -> Option<Self> {
        let bounds = text.split(',').map(|bound| Self::bound(bound.trim()));
        let bounds = bounds.collect::<Option<Vec<_>>>()?;
        if !text.contains(['<', '>']) {
            return Some(Self::union(bounds));
        }
        bounds.into_iter().reduce(|range, bound| range.without(&Self::all().without(&bound)))
    }

    fn bound(text: &str) -> Option<Self> {
        let version = text.trim_start_matches(['<', '>', '=']);
        let operator = &text[..text.len() - version.len()];
        // `1.29-1.31` would otherwise pass for 1.29 with a vendor's suffix.
        let release = parse_release(version).filter(|_| !version.contains(['-', '+']))?;
        let has_patch = version.matches('.').count() == 2;
        let (start, end) =
            if has_patch { Self::only(&release) } else { Self::minor(&release) }.0.pop()?;
        let stretch = match operator {
            "" | "=" | "==" => (start, end),
            "<" => (FIRST, start),
            "<=" => (FIRST, end),
            ">" => (end, NEVER),
            ">=" => (start, NEVER),
            _ => return None,
        };
        Some(Self(vec![stretch]))
    }
}

impl FromStr for Range {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let alternatives = text.split(" or ").map(Self::alternative).collect::<Option<Vec<_>>>();
        match alternatives.map(Self::union) {
            Some(range) if range.is_empty() => Err(format!("no release is `{text}`")),
            Some(range) => Ok(range),
            None => Err(format!(
                "`{text}` is no range of releases, such as `1.32`, `>=1.30, <1.33.4` or `1.29 or >=1.34`"
            )),
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = |it: &Version| if it.patch == 0 { minor_of(it) } else { it.to_string() };
        let spell = |stretch: &(Version, Version)| match stretch {
            (start, _) if Self::minor(start).0[0] == *stretch => minor_of(start),
            (start, _) if Self::only(start).0[0] == *stretch => start.to_string(),
            (start, end) if *end == NEVER => format!(">={}", short(start)),
            (start, end) if *start == FIRST => format!("<{}", short(end)),
            (start, end) => format!(">={}, <{}", short(start), short(end)),
        };
        f.write_str(&self.0.iter().map(spell).collect::<Vec<_>>().join(" or "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_people_write_has_one_meaning() {
        for (written, meant) in [
            ("v1.34", "1.34"),
            ("<= v1.31", "<1.32"),
            (">1.31", ">=1.32"),
            (">1.31.4", ">=1.31.5"),
            ("1.29, 1.30,1.32.1", ">=1.29, <1.31 or 1.32.1"),
            (">=1.34 or >=1.30, <=1.31", ">=1.30, <1.32 or >=1.34"),
        ] {
            assert_eq!(written.parse::<Range>().unwrap().to_string(), meant);
        }
        for wrong in ["", "1", "1.29-1.31", "~1.30", "=>1.30", ">1.32, <1.30", "1.30 1.31"] {
            assert!(wrong.parse::<Range>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn taking_releases_away_leaves_the_others_and_survives_being_written() {
        let mut random = fastrand::Rng::with_seed(7);
        let releases =
            || (28..36).flat_map(|minor| (0..4).map(move |it| Version::new(1, minor, it)));
        let mut some = |count| {
            let one = |_| {
                let release = Version::new(1, random.u64(29..35), random.u64(..3));
                if random.bool() { Range::minor(&release) } else { Range::only(&release) }
            };
            Range::union((0..count).map(one))
        };
        for _ in 0..200 {
            let (whole, part) = (Range::all().without(&some(2)), some(3));
            let rest = whole.without(&part);
            for release in releases() {
                let release = Some(&release);
                let is_left = whole.contains(release) && !part.contains(release);
                assert_eq!(rest.contains(release), is_left, "{whole} without {part}");
            }
            assert_eq!(rest.to_string().parse(), Ok(rest));
        }
    }
}
