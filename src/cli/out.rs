//! One rule for `--out`: a command first sets aside what it wrote there last time.
//!
//! So no stale report passes for this run's, and a mistyped command loses no findings.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use semver::Version;

use crate::report::{self, PagesFolder};
use crate::system::files;
use crate::system::usage::usage;

pub const DEFAULT: &str = "reports/latest";
/// The folder beside a run for those of its checks that are run again.
pub const RERUN: &str = "rerun";
/// What kind leaves when it fails to boot.
pub const KIND_LOGS: &str = "kind-logs";

/// The files that a command may write.
#[derive(Default)]
pub struct Outputs {
    paths: Vec<PathBuf>,
    /// Pages that were set aside last time. Not all have a successor that would replace them.
    outdated: Vec<PathBuf>,
}

impl Outputs {
    pub fn new<'a>(folder: &Path, names: impl IntoIterator<Item = &'a str>) -> Self {
        let paths = names.into_iter().map(|name| folder.join(name)).collect();
        Self { paths, outdated: Vec::new() }
    }

    /// The reports of one run, with the pages that `report.md` links to.
    pub fn of_reports(folder: &Path) -> Self {
        let pages = PagesFolder::under(folder);
        let paths = pages.pages();
        let outdated = if paths.is_empty() { Vec::new() } else { pages.previous_pages() };
        Self::new(folder, report::REPORTS).and(Self { paths, outdated })
    }

    pub fn of_run(folder: &Path) -> Self {
        let outputs = Self::of_reports(folder).and(Self::new(folder, [report::RESULTS, KIND_LOGS]));
        let rerun = folder.join(RERUN);
        if rerun.is_dir() && !rerun.is_symlink() {
            outputs.and(Self::of_run(&rerun))
        } else {
            outputs
        }
    }

    /// The folder of each release keeps its name, since `v*/results.json` would match it renamed.
    pub fn of_matrix(folder: &Path) -> Self {
        let is_a_release = |entry: &fs::DirEntry| {
            let name = entry.file_name();
            let version = name.to_str().and_then(|name| name.strip_prefix('v'));
            version.is_some_and(|version| Version::parse(version).is_ok())
        };
        let releases = fs::read_dir(folder).into_iter().flatten().flatten().filter(is_a_release);
        let runs = releases.map(|release| Self::of_run(&release.path()));
        runs.fold(Self::new(folder, report::MATRIX_PAGES), Self::and)
    }

    pub fn with(mut self, more: Vec<PathBuf>) -> Self {
        self.paths.extend(more);
        self
    }

    fn and(mut self, other: Self) -> Self {
        self.paths.extend(other.paths);
        self.outdated.extend(other.outdated);
        self
    }

    /// Whether setting them aside would move or replace `input`.
    pub fn include(&self, input: &Path) -> bool {
        let Ok(input) = input.canonicalize() else { return false };
        let moved = self.paths.iter().flat_map(|output| [output.clone(), previous(output)]);
        let mut touched = moved.chain(self.outdated.iter().cloned());
        touched.any(|path| path.canonicalize().is_ok_and(|path| path == input))
    }

    /// Renames each that exists to `NAME.previous`, or none if that would touch one of `inputs`.
    pub fn set_aside<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        if let Some(input) = inputs.into_iter().find(|input| self.include(input)) {
            let input = input.display();
            return Err(usage!("this command would replace its input {input}; give another --out"));
        }
        for page in &self.outdated {
            fs::remove_file(page)
                .map_err(|error| usage!("--out: cannot remove {}: {error}", page.display()))?;
        }
        for output in self.paths.iter().filter(|output| output.exists()) {
            let previous = previous(output);
            if output.ends_with(KIND_LOGS) {
                // A rename replaces a file, but no folder. If this fails, the rename says why.
                _ = fs::remove_dir_all(&previous);
            }
            fs::rename(output, &previous).map_err(|error| {
                let (output, previous) = (output.display(), previous.display());
                usage!("--out: cannot rename {output} to {previous}: {error}")
            })?;
        }
        Ok(())
    }
}

/// Finds out now, and not after the run, whether the folder can be written.
pub fn prepare(folder: &Path) -> Result<()> {
    files::prepare_folder(folder).map_err(|error| usage!("--out: {error:#}"))
}

fn previous(output: &Path) -> PathBuf {
    output.with_added_extension("previous")
}
