//! One rule for `--out`: a command first sets aside what it wrote there last time.
//!
//! So no stale report passes for this run's, and a mistyped command loses no findings.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use semver::Version;

use crate::report;
use crate::system::files;
use crate::system::usage::usage;

pub const DEFAULT: &str = "reports/latest";
/// The folder beside a run for those of its checks that are run again.
pub const RERUN: &str = "rerun";
/// What kind leaves when it fails to boot.
pub const KIND_LOGS: &str = "kind-logs";

/// The files that a command may write.
pub struct Outputs(Vec<PathBuf>);

impl Outputs {
    pub fn new<'a>(folder: &Path, names: impl IntoIterator<Item = &'a str>) -> Self {
        Self(names.into_iter().map(|name| folder.join(name)).collect())
    }

    pub fn of_run(folder: &Path) -> Self {
        let names = report::REPORTS.into_iter().chain([report::RESULTS, KIND_LOGS]);
        let (mut outputs, rerun) = (Self::new(folder, names), folder.join(RERUN));
        if rerun.is_dir() && !rerun.is_symlink() {
            outputs.0.extend(Self::of_run(&rerun).0);
        }
        outputs
    }

    /// The folder of each release keeps its name, since `v*/results.json` would match it renamed.
    pub fn of_matrix(folder: &Path) -> Self {
        let is_a_release = |entry: &fs::DirEntry| {
            let name = entry.file_name();
            let version = name.to_str().and_then(|name| name.strip_prefix('v'));
            version.is_some_and(|version| Version::parse(version).is_ok())
        };
        let releases = fs::read_dir(folder).into_iter().flatten().flatten().filter(is_a_release);
        let mut outputs = Self::new(folder, report::MATRIX_PAGES);
        outputs.0.extend(releases.flat_map(|release| Self::of_run(&release.path()).0));
        outputs
    }

    /// Whether setting them aside would move or replace `input`.
    pub fn include(&self, input: &Path) -> bool {
        let Ok(input) = input.canonicalize() else { return false };
        let mut touched = self.0.iter().flat_map(|output| [output.clone(), previous(output)]);
        touched.any(|path| path.canonicalize().is_ok_and(|path| path == input))
    }

    /// Renames each that exists to `NAME.previous`, or none if that would touch one of `inputs`.
    pub fn set_aside<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        if let Some(input) = inputs.into_iter().find(|input| self.include(input)) {
            let input = input.display();
            return Err(usage!("this command would replace its input {input}; give another --out"));
        }
        for output in self.0.iter().filter(|output| output.exists()) {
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
