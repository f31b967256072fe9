//! The projects' own releases, verified against their published checksums.

use std::env;
use std::fs::{self, File, Permissions};
use std::io::{self, Write as _};
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use flate2::read::GzDecoder;
use sha2::{Digest as _, Sha256};

use super::{NotPublished, Project, Tool, announce};
use crate::system::terminal;

const STALL_TIMEOUT: Duration = Duration::from_secs(30);

/// Where a release's file and its checksum are.
#[derive(Debug, PartialEq)]
struct Location {
    folder: String,
    file: String,
    checksums: String,
}

/// Downloads `tool` into `staging`, and returns its path.
pub async fn fetch(tool: &Tool, staging: &Path) -> Result<PathBuf> {
    let (os, arch) = platform();
    let Location { folder, file, checksums } = locate(tool, &base_url(tool.project), os, arch);
    announce(&format!("{} {}", tool.name, tool.version), &folder);
    let client = reqwest::Client::builder()
        .connect_timeout(STALL_TIMEOUT)
        .read_timeout(STALL_TIMEOUT)
        .build()?;

    let checksums_url = format!("{folder}/{checksums}");
    let published = get(&client, &checksums_url).await?.text().await?;
    let expected = checksum_of(&file, &published)
        .with_context(|| format!("{checksums_url} has no checksum for {file}"))?;

    let (url, download) = (format!("{folder}/{file}"), staging.join("download"));
    let actual = save(get(&client, &url).await?, &download)
        .await
        .with_context(|| format!("cannot download {url}"))?;
    ensure!(
        actual.eq_ignore_ascii_case(expected),
        "{url} has the checksum {actual}, but {expected} is published. Nothing was kept. \
         Try again, and if it happens again, distrust the proxy or mirror in between"
    );

    let binary = staging.join(tool.name);
    match file.strip_suffix(".tar.gz") {
        Some(top) => unpack(&download, &Path::new(top).join(tool.name), &binary)?,
        None => fs::rename(&download, &binary)?,
    }
    fs::set_permissions(&binary, Permissions::from_mode(0o755))?;
    Ok(binary)
}

/// The project's download site, or the mirror that `KUBESEM_<PROJECT>_MIRROR` names.
fn base_url(project: Project) -> String {
    let official = match project {
        Project::Kubernetes => "https://dl.k8s.io/release",
        Project::Etcd => "https://github.com/etcd-io/etcd/releases/download",
        Project::Kind => "https://github.com/kubernetes-sigs/kind/releases/download",
    };
    let mirror = env::var(format!("KUBESEM_{}_MIRROR", project.to_string().to_uppercase()));
    let mirror = mirror.ok().filter(|url| !url.is_empty());
    mirror.as_deref().unwrap_or(official).trim_end_matches('/').to_owned()
}

fn locate(tool: &Tool, base: &str, os: &str, arch: &str) -> Location {
    let Tool { name, version, .. } = tool;
    match tool.project {
        Project::Kubernetes => Location {
            folder: format!("{base}/v{version}/bin/{os}/{arch}"),
            file: (*name).to_owned(),
            checksums: format!("{name}.sha256"),
        },
        Project::Etcd => Location {
            folder: format!("{base}/v{version}"),
            file: format!("etcd-v{version}-{os}-{arch}.tar.gz"),
            checksums: "SHA256SUMS".to_owned(),
        },
        Project::Kind => Location {
            folder: format!("{base}/v{version}"),
            file: format!("kind-{os}-{arch}"),
            checksums: format!("kind-{os}-{arch}.sha256sum"),
        },
    }
}

/// This machine's system and processor, as Go names them.
fn platform() -> (&'static str, &'static str) {
    let os = if env::consts::OS == "macos" { "darwin" } else { env::consts::OS };
    let arch = match env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "powerpc64" => "ppc64le",
        other => other,
    };
    (os, arch)
}

/// Reads a file of `HASH  NAME` lines, or of one bare hash.
fn checksum_of<'a>(file: &str, published: &'a str) -> Option<&'a str> {
    published.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        let hash = words.next().filter(|hash| hash.len() == 64)?;
        words.next().is_none_or(|name| name.rsplit(['/', '*']).next() == Some(file)).then_some(hash)
    })
}

async fn get(client: &reqwest::Client, url: &str) -> Result<reqwest::Response> {
    let response = client.get(url).send().await;
    let response = response.map_err(|error| {
        anyhow!("cannot reach {url}: {}", anyhow::Error::new(error).root_cause())
    })?;
    match response.status() {
        reqwest::StatusCode::OK => Ok(response),
        reqwest::StatusCode::NOT_FOUND => {
            Err(anyhow::Error::new(NotPublished).context(url.to_owned()))
        }
        status => bail!("{url} answers {status}"),
    }
}

/// Writes a download to `path`, and returns its SHA-256.
async fn save(mut response: reqwest::Response, path: &Path) -> Result<String> {
    let bar =
        terminal::bar("           [{bar:30}] {bytes}/{total_bytes}", response.content_length());
    let (mut file, mut hash) = (File::create(path)?, Sha256::new());
    while let Some(chunk) = response.chunk().await? {
        file.write_all(&chunk)?;
        hash.update(&chunk);
        bar.inc(chunk.len() as u64);
    }
    Ok(hex::encode(hash.finalize()))
}

/// Copies one member of an archive to `destination`. No path in the archive is written to.
fn unpack(archive: &Path, member: &Path, destination: &Path) -> Result<()> {
    let mut archive = tar::Archive::new(GzDecoder::new(File::open(archive)?));
    for entry in archive.entries()? {
        let mut entry = entry?;
        if entry.path()? == member {
            io::copy(&mut entry, &mut File::create(destination)?)?;
            return Ok(());
        }
    }
    bail!("the archive has no {}", member.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_bare_and_listed_checksums() {
        let (a, b) = ("a".repeat(64), "b".repeat(64));
        assert_eq!(checksum_of("kubectl", &a), Some(&*a));
        let listed = format!("{a}  etcd-arm64.tar.gz\r\n{b} *etcd-amd64.tar.gz\r\n");
        assert_eq!(checksum_of("etcd-amd64.tar.gz", &listed), Some(&*b));
        assert_eq!(checksum_of("amd64.tar.gz", &listed), None);
        assert_eq!(checksum_of("kubectl", "<html>Sign in</html>"), None);
    }
}
