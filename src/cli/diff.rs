//! `kubesem diff`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use semver::Version;

use super::{Exit, Suites, print, report_error};
use crate::model::{parse_release, results};
use crate::report::{Diff, Side};

#[derive(clap::Args)]
#[command(override_usage = "kubesem diff [OPTIONS] <OLD> <NEW|--against <VERSION>>")]
pub struct Arguments {
    /// What to compare from: a results.json, or a release such as 1.31
    old: PathBuf,
    /// What to compare with: a results.json, or a release such as 1.34
    #[arg(required_unless_present = "against", conflicts_with = "against")]
    new: Option<PathBuf>,
    /// Compare with a release, even if a file has its name
    #[arg(long, value_name = "VERSION", value_parser = release)]
    against: Option<Version>,
    /// How to print the differences
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

fn release(text: &str) -> Result<Version, &'static str> {
    parse_release(text).ok_or("expected a version such as 1.34 or v1.34.3")
}

/// A file comes before the release that it is named after.
fn side(name: &Path) -> Result<Side> {
    let is_a_file = name.exists() && !name.is_dir();
    // With a suffix, as in `1.31-before.json`, it is likelier to be a file that is missing.
    match name.to_str().filter(|it| !is_a_file && !it.contains(['-', '+'])).and_then(parse_release)
    {
        Some(release) => Ok(Side::Release(release)),
        None => Ok(Side::Run(Box::new(results::read(name)?))),
    }
}

pub fn run(arguments: &Arguments, suites: &Suites) -> Result<Exit> {
    let old = side(&arguments.old)?;
    let new = match (&arguments.new, &arguments.against) {
        (Some(new), _) => side(new)?,
        (None, Some(release)) => Side::Release(release.clone()),
        (None, None) => unreachable!("clap requires one of the two"),
    };
    let (sides, catalogue) = ([old, new], suites.built_in());
    let statements = catalogue.checks().iter().map(|check| (&check.id, &*check.statement));
    let diff = Diff::new(&sides, &Vec::from_iter(statements))?;
    print(&match arguments.format {
        Format::Text => diff.to_string(),
        Format::Markdown => diff.markdown(),
        Format::Json => format!("{:#}\n", diff.json()),
    })?;
    if let Some(why) = diff.why_inconclusive() {
        report_error(&anyhow!(why));
        return Ok(Exit::CouldNotRun);
    }
    Ok(if diff.is_empty() { Exit::Success } else { Exit::Unexpected })
}
