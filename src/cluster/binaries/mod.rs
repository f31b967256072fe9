//! Getting the programs that a cluster is made of, and keeping them for next time.

mod official;
mod packages;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context as _, Result, anyhow};
use semver::Version;

use crate::system::scratch::Scratch;
use crate::system::usage::usage;
use crate::system::{files, terminal};
use crate::target::releases;

/// One program, at one version.
pub struct Tool {
    pub name: &'static str,
    project: Project,
    version: Version,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Project {
    Kubernetes,
    Etcd,
    Kind,
}

impl Tool {
    pub fn kubernetes(name: &'static str, version: &Version) -> Self {
        Self { name, project: Project::Kubernetes, version: version.clone() }
    }

    /// The official `version`, or whichever Debian packages.
    pub fn etcd(version: &Version) -> Self {
        Self { name: "etcd", project: Project::Etcd, version: version.clone() }
    }

    pub fn kind(version: &Version) -> Self {
        Self { name: "kind", project: Project::Kind, version: version.clone() }
    }

    fn label(&self, origin: Origin) -> String {
        match (origin, self.project) {
            (Origin::Packages, Project::Etcd) => "debian".to_owned(),
            _ => self.version.to_string(),
        }
    }
}

/// `KUBESEM_SOURCE`: where binaries and images may come from.
#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum SourceSetting {
    Auto,
    Official,
    Packages,
    Offline,
}

impl SourceSetting {
    pub fn from_env() -> Result<Self> {
        match env::var_os("KUBESEM_SOURCE").unwrap_or_default().to_string_lossy().trim() {
            "" => Ok(Self::Auto),
            value => value.parse().map_err(|_| {
                usage!(
                    "KUBESEM_SOURCE is `{value}`; it must be auto, official, packages or offline"
                )
            }),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Origin {
    Packages,
    Official,
}

/// The origin answered, and has no such version.
#[derive(Debug, thiserror::Error)]
#[error("there is no such version")]
struct NotPublished;

/// The cache of binaries. A file is either there whole or not at all.
pub struct BinaryCache {
    root: PathBuf,
    source: SourceSetting,
}

impl BinaryCache {
    pub fn open() -> Result<Self> {
        Ok(Self { root: files::cache_folder()?.join("bin"), source: SourceSetting::from_env()? })
    }

    /// The path of `tool`, which is fetched if it is not cached.
    pub async fn get(&self, tool: &Tool) -> Result<PathBuf> {
        let allowed = match self.source {
            SourceSetting::Auto | SourceSetting::Offline => {
                &[Origin::Packages, Origin::Official][..]
            }
            SourceSetting::Packages => &[Origin::Packages],
            SourceSetting::Official => &[Origin::Official],
        };
        let path = |origin| self.folder(tool, origin).join(tool.name);
        if let Some(cached) = allowed.iter().copied().map(path).find(|path| path.is_file()) {
            return Ok(cached);
        }

        let worth_trying = |origin: &Origin| match self.source {
            SourceSetting::Auto => *origin == Origin::Official || packages::has_micromamba(),
            source => source != SourceSetting::Offline,
        };
        let mut failures = Vec::new();
        for origin in allowed.iter().copied().filter(worth_trying) {
            match self.fetch(tool, origin).await {
                Ok(()) => return Ok(path(origin)),
                Err(error) => failures.push((origin, error)),
            }
        }
        Err(self.explain(tool, &failures))
    }

    fn folder(&self, tool: &Tool, origin: Origin) -> PathBuf {
        self.root.join(format!("{}-{}-{origin}", tool.project, tool.label(origin)))
    }

    async fn fetch(&self, tool: &Tool, origin: Origin) -> Result<()> {
        files::create_folder(&self.root)?;
        drop(Scratch::abandoned(&self.root));
        let staging = Scratch::new(&self.root)?;
        let fetched = match origin {
            Origin::Packages => packages::fetch(tool, staging.path()).await?,
            Origin::Official => vec![official::fetch(tool, staging.path()).await?],
        };
        let folder = self.folder(tool, origin);
        files::create_folder(&folder)?;
        fetched.iter().try_for_each(|binary| install(binary, &folder))
    }

    fn explain(&self, tool: &Tool, failures: &[(Origin, anyhow::Error)]) -> anyhow::Error {
        let Tool { name, version, .. } = tool;
        if failures.is_empty() {
            return anyhow!(
                "{name} {version} is not in {}, and KUBESEM_SOURCE=offline forbids fetching it. \
                 Run once with another source, or copy the cache from a machine that has",
                self.root.display(),
            );
        }
        let reasons: String =
            failures.iter().map(|(origin, error)| format!("\n  {origin}: {error:#}")).collect();
        let alternative = match tool.project {
            Project::Kind => "",
            Project::Kubernetes | Project::Etcd => ", and --binaries takes a folder of your own",
        };
        let listed = &releases::nearest(version).version;
        let is_mistyped = tool.project == Project::Kubernetes
            && version != listed
            && failures.iter().all(|(_, error)| error.is::<NotPublished>());
        if is_mistyped {
            return usage!("cannot get {name} {version}; did you mean {listed}?{reasons}");
        }
        anyhow!(
            "cannot get {name} {version}:{reasons}\nKUBESEM_SOURCE chooses where to look{alternative}"
        )
    }
}

fn install(binary: &Path, folder: &Path) -> Result<()> {
    let name = binary.file_name().unwrap_or_default();
    // Flushed first, so that a crash cannot leave the name on half a file.
    let moved = fs::File::open(binary)
        .and_then(|file| file.sync_all())
        .and_then(|()| fs::rename(binary, folder.join(name)));
    moved.with_context(|| format!("cannot move {} into {}", name.display(), folder.display()))
}

fn announce(what: &str, from: &str) {
    terminal::status("Fetching", format!("{what} from {from}"));
}
