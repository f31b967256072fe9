//! Kubernetes releases, and sets of them.

use std::fmt;

use semver::{Version, VersionReq};

/// The releases that match any of some ranges. A bare `1.32` is that minor, with any patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Releases(pub &'static [&'static str]);

impl Releases {
    pub const ALL: Self = Self(&["*"]);

    pub fn contains(self, release: &Version) -> bool {
        self.0.iter().any(|range| {
            // To Cargo, a bare version would mean "or any later minor".
            let exact = if range.starts_with(|c: char| c.is_ascii_digit()) { "=" } else { "" };
            let range = VersionReq::parse(&format!("{exact}{range}"));
            range.expect("ranges are literals that a test parses").matches(release)
        })
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(" or "))
    }
}

/// `1.34`, for any of its patch releases.
pub fn minor_of(release: &Version) -> String {
    format!("{}.{}", release.major, release.minor)
}

/// The upstream release in a version such as `v1.31.4+k3s1`. A missing patch number is 0.
pub fn parse_release(version: &str) -> Option<Version> {
    let upstream = version.trim().trim_start_matches('v').split(['-', '+']).next()?;
    let numbers: Vec<u64> = upstream.split('.').map(str::parse).collect::<Result<_, _>>().ok()?;
    match numbers[..] {
        [major, minor] => Some(Version::new(major, minor, 0)),
        [major, minor, patch] => Some(Version::new(major, minor, patch)),
        _ => None,
    }
}

/// Like [`parse_release`], for the version that a server reports. Builds from source report 0.0.0,
/// and other projects use their own numbers. Neither must be taken for an old release with old bugs.
pub fn parse_server_release(version: &str) -> Option<Version> {
    // The first release with CRDs and webhooks at `v1`.
    parse_release(version).filter(|release| release.major == 1 && release.minor >= 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_need_not_be_monotonic() {
        let releases = Releases(&["1.32", ">=1.34.1"]);
        let contains = |version| releases.contains(&parse_release(version).unwrap());
        assert!(contains("1.32.0") && contains("1.32.9") && contains("1.34.1") && contains("1.40"));
        assert!(!contains("1.31.9") && !contains("1.33.0") && !contains("1.34.0"));
    }

    #[test]
    fn vendor_suffixes_are_ignored() {
        assert_eq!(parse_release("v1.31.4+k3s1"), Some(Version::new(1, 31, 4)));
        assert_eq!(parse_release("v1.30.2-eks-1552ad0"), Some(Version::new(1, 30, 2)));
        for nonsense in ["", "latest", "1", "1.x", "1.2.3.4"] {
            assert_eq!(parse_release(nonsense), None, "{nonsense}");
        }
    }
}
