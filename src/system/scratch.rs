//! Private temporary folders. Each is deleted on drop or, after a kill, by the next run.
//!
//! A folder is in use for as long as some process holds a lock on it. The kernel releases the lock
//! however that process ends, so a folder that can be locked was left behind.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt as _, MetadataExt as _};
use std::path::{self, Path, PathBuf};

use anyhow::{Context as _, Result};

const PREFIX: &str = "kubesem-scratch-";

/// A locked folder, removed on drop.
pub struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Scratch {
    /// Creates a folder inside `parent`.
    pub fn new(parent: &Path) -> Result<Self> {
        loop {
            let path = path::absolute(parent)?.join(format!("{PREFIX}{}", super::random_id()));
            DirBuilder::new()
                .mode(0o700)
                .create(&path)
                .with_context(|| format!("cannot create a folder in {}", parent.display()))?;
            // Another run may sweep the folder before it is locked.
            match Self::claim(&path) {
                Ok(Some(scratch)) => return Ok(scratch),
                Err(error) if path.exists() => {
                    return Err(error.context(format!("cannot lock {}", path.display())));
                }
                Ok(None) | Err(_) => {}
            }
        }
    }

    /// Takes over the folders that dead runs of this user left in `parent`.
    pub fn abandoned(parent: &Path) -> Vec<Self> {
        let user = rustix::process::geteuid().as_raw();
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX))
            .filter(|entry| {
                entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == user)
            })
            .filter_map(|entry| Self::claim(&entry.path()).ok()?)
            .collect()
    }

    fn claim(path: &Path) -> Result<Option<Self>> {
        let lock = File::open(path)?;
        match lock.try_lock() {
            Ok(()) => Ok(path.exists().then(|| Self { path: path.to_owned(), _lock: lock })),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error.into()),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // What cannot be removed now is tried again by the next run.
        _ = fs::remove_dir_all(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sweeps_what_was_left_behind_and_nothing_else() {
        let parent = tempfile::tempdir().unwrap();
        let in_use = Scratch::new(parent.path()).unwrap();
        let left_behind = parent.path().join(format!("{PREFIX}dead"));
        let foreign = parent.path().join("foreign");
        fs::create_dir_all(left_behind.join("etcd")).unwrap();
        fs::create_dir_all(foreign.join("data")).unwrap();
        std::os::unix::fs::symlink(&foreign, parent.path().join(format!("{PREFIX}link"))).unwrap();

        drop(Scratch::abandoned(parent.path()));

        assert!(!left_behind.exists());
        assert!(in_use.path().exists());
        assert!(foreign.join("data").exists());
    }
}
