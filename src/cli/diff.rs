//! `kubesem diff`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use semver::Version;

use super::{Exit, print, report_error};
use crate::model::{parse_release, results};
use crate::report::Diff;

#[derive(clap::Args)]
#[command(override_usage = "kubesem diff [OPTIONS] <OLD> <NEW|--against <VERSION>>")]
pub struct Arguments {
    /// The results.json to compare from
    old: PathBuf,
    /// The results.json to compare with
    #[arg(required_unless_present = "against", conflicts_with = "against")]
    new: Option<PathBuf>,
    /// Compare with the built-in reference for a release, such as 1.34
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

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let old = results::read(&arguments.old)?;
    let new = arguments.new.as_deref().map(results::read).transpose()?;
    let diff = match (&new, &arguments.against) {
        (Some(new), _) => Diff::between(&old, new),
        (None, Some(release)) => Diff::against(&old, release)?,
        (None, None) => unreachable!("clap requires one of the two"),
    };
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
