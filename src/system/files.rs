//! Where kubesem keeps files, and how it writes them.

use std::fs::{self, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt as _;
use std::path::{self, Path, PathBuf};
use std::{env, io};

use anyhow::{Context as _, Result};

/// `KUBESEM_CACHE`, or `kubesem` in the user's cache folder.
pub fn cache_folder() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let folder = variable("KUBESEM_CACHE")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("kubesem")))
        .or_else(|| Some(env::home_dir()?.join(".cache/kubesem")))
        .context("there is no home folder to keep a cache in; set KUBESEM_CACHE")?;
    Ok(path::absolute(folder)?)
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Creates a folder and its parents.
pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// Creates a folder, and makes sure that files can be written in it.
pub fn prepare_folder(folder: &Path) -> Result<()> {
    create_folder(folder)?;
    tempfile::tempfile_in(folder)
        .map(drop)
        .with_context(|| format!("cannot write in {}", folder.display()))
}

/// Writes a file whole or not at all.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| file.write_all(content.as_ref()))
}

/// Like [`write`], for content that is too large to be put together first.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    write_with_mode(path, 0o666, fill)
}

/// Like [`write`], for a file of the user's: one that is there keeps its mode and its links.
pub fn rewrite(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let (Ok(real), Ok(found)) = (path.canonicalize(), path.metadata()) else {
        return write(path, content);
    };
    write_private(&real, content)?;
    fs::set_permissions(&real, found.permissions())
        .with_context(|| format!("cannot keep the mode of {}", path.display()))
}

/// Like [`write`], for a file that only this user may read.
pub fn write_private(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_with_mode(path, 0o600, |file| file.write_all(content.as_ref()))
}

fn write_with_mode(
    path: &Path,
    mode: u32,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let mut draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder_of(path))?;
        let mut buffered = BufWriter::new(draft.as_file_mut());
        fill(&mut buffered)?;
        buffered.into_inner()?;
        draft.persist(path)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}
