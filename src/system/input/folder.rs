//! The YAML and JSON files that some paths name, or have in them at any depth.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::system::usage::usage;

const MOST_ENTRIES: usize = 30_000;

pub struct DataFile {
    pub path: PathBuf,
    /// Whether the user named it, and not a folder around it.
    pub was_named: bool,
}

/// In order. A file that is met twice comes once.
pub fn data_files(paths: &[PathBuf]) -> Result<Vec<DataFile>> {
    let mut search = Search::default();
    for path in paths {
        let before = search.met;
        search.visit(path, true)?;
        if search.met == before {
            return Err(usage!("{} has no .yaml, .yml or .json file", path.display()));
        }
    }
    Ok(search.files)
}

#[derive(Default)]
struct Search {
    files: Vec<DataFile>,
    /// How many files were met, those that were known too.
    met: usize,
    entries: usize,
    /// The real paths of files and folders, which ends any loop of links.
    known: BTreeSet<PathBuf>,
}

impl Search {
    fn visit(&mut self, path: &Path, was_named: bool) -> Result<()> {
        let is_new = self.known.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        if !is_new || !path.is_dir() {
            self.met += 1;
            self.files.extend(is_new.then(|| DataFile { path: path.to_owned(), was_named }));
            return Ok(());
        }
        let unreadable = |error| super::unreadable(path, &error);
        let mut inside = Vec::new();
        for entry in fs::read_dir(path).map_err(unreadable)? {
            inside.push(entry.map_err(unreadable)?.path());
            self.entries += 1;
            if self.entries > MOST_ENTRIES {
                return Err(usage!(
                    "with {}, the folders are beyond the limit of {MOST_ENTRIES} files",
                    path.display()
                ));
            }
        }
        inside.sort();
        inside.iter().filter(|it| may_hold_data(it)).try_for_each(|it| self.visit(it, false))
    }
}

fn may_hold_data(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_data = [".yaml", ".yml", ".json"].iter().any(|extension| name.ends_with(extension));
    // Kubebuilder puts these beside its CRDs and samples.
    let is_for_kustomize =
        name.starts_with("kustomization.") || name.starts_with("kustomizeconfig.");
    !name.starts_with('.') && (path.is_dir() || (is_data && !is_for_kustomize))
}
