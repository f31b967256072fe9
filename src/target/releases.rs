//! The Kubernetes releases that kubesem boots, from `kind-config/versions.toml`.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use semver::Version;
use serde::Deserialize;

use crate::model::{minor_of, parse_release};

static LIST: LazyLock<List> = LazyLock::new(|| {
    toml::from_str(include_str!("../../kind-config/versions.toml")).expect("a test reads the list")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    default: String,
    release: Vec<Release>,
}

/// One minor release. The file explains the fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Release {
    pub version: Version,
    pub etcd: Version,
    pub node_image: String,
    pub kind: Version,
    pub verified: bool,
}

impl Release {
    /// `1.34`.
    pub fn minor(&self) -> String {
        minor_of(&self.version)
    }
}

/// Each release that the suite has been verified on.
pub fn verified() -> Vec<Wanted> {
    let verified = LIST.release.iter().filter(|it| it.verified);
    verified.map(|release| Wanted { release, exact: None }).collect()
}

/// The newest kind that any listed release was built for.
pub fn latest_kind() -> &'static Version {
    LIST.release.iter().map(|it| &it.kind).max().expect("the list is not empty")
}

/// The listed release with the same minor as `version`.
pub fn of_minor(version: &Version) -> Option<&'static Release> {
    LIST.release
        .iter()
        .find(|it| (it.version.major, it.version.minor) == (version.major, version.minor))
}

/// The listed release that is nearest to `version`.
pub fn nearest(version: &Version) -> &'static Release {
    let distance = |it: &&Release| it.version.minor.abs_diff(version.minor);
    LIST.release.iter().min_by_key(distance).expect("the list is not empty")
}

/// A value of `--kubernetes`: a listed minor, and perhaps a patch release of it.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub release: &'static Release,
    /// The version that was spelled out, if one was.
    pub exact: Option<Version>,
}

impl Wanted {
    pub fn version(&self) -> &Version {
        self.exact.as_ref().unwrap_or(&self.release.version)
    }

    pub fn is_met_by(&self, version: &Version) -> bool {
        match &self.exact {
            Some(exact) => exact == version,
            None => of_minor(version).is_some_and(|listed| listed.version == self.release.version),
        }
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.exact.as_ref().map_or_else(|| self.release.minor(), Version::to_string))
    }
}

impl Default for Wanted {
    fn default() -> Self {
        LIST.default.parse().expect("a test reads the default")
    }
}

impl FromStr for Wanted {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let listed = LIST.release.iter().map(Release::minor).collect::<Vec<_>>().join(", ");
        let Some(version) = parse_release(text).filter(|_| !text.contains(['-', '+'])) else {
            return Err(format!(
                "expected a version such as {}; kubesem boots {listed}",
                LIST.default
            ));
        };
        let Some(release) = of_minor(&version) else {
            return Err(format!(
                "kubesem boots {listed}; did you mean {}?",
                nearest(&version).minor()
            ));
        };
        Ok(Self { release, exact: (text.matches('.').count() == 2).then_some(version) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minor_means_its_listed_patch() {
        let version =
            |text: &str| text.parse::<Wanted>().map(|wanted| wanted.version().to_string());
        assert_eq!(Wanted::default().version().to_string(), "1.34.3");
        assert_eq!(version("v1.29").unwrap(), "1.29.4");
        assert_eq!(version("1.34.0").unwrap(), "1.34.0");
        assert!(version("1.21").unwrap_err().ends_with("did you mean 1.29?"));
        assert!(version("1.34.0-rc.1").unwrap_err().starts_with("expected a version"));
    }

    #[test]
    fn every_node_image_is_of_its_minor_and_pinned() {
        for release in &LIST.release {
            let (name, digest) = release.node_image.split_once("@sha256:").unwrap();
            assert!(name.contains(&format!(":v{}.", release.minor())), "{name}");
            assert_eq!(hex::decode(digest).unwrap().len(), 32, "{name}");
        }
    }

    #[test]
    fn every_etcd_supports_watch_progress() {
        assert!(LIST.release.iter().all(|release| release.etcd >= Version::new(3, 5, 13)));
    }
}
