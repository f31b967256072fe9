//! `kubesem report`: the reports again, from results files alone.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::out::Outputs;
use super::{Exit, Suites, out, print};
use crate::model::results;
use crate::report;
use crate::system::files;

#[derive(clap::Args)]
pub struct Arguments {
    /// One results.json for its reports, or several for their matrix
    #[arg(value_name = "RESULTS", required = true)]
    results: Vec<PathBuf>,
    /// The folder to write to [default: that of a single file, and reports/latest for several]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write the normalised pages and reference.json, from one run of each release
    #[arg(long, requires = "out")]
    reference: bool,
}

pub fn run(arguments: &Arguments, suites: &Suites) -> Result<Exit> {
    let folder = arguments.folder();
    let outputs = match &arguments.results[..] {
        // Those pages are under version control, and say nothing of one run.
        _ if arguments.reference => Outputs::default(),
        [_] => Outputs::of_reports(folder),
        _ => Outputs::new(folder, report::MATRIX_PAGES),
    };
    outputs.set_aside(&arguments.results)?;
    let runs = arguments.results.iter().map(|path| results::read(path));
    let mut runs = runs.collect::<Result<Vec<_>>>()?;
    if let [run] = &mut runs[..] {
        report::find_causes(run);
    }
    out::prepare(folder)?;

    let page = match &runs[..] {
        _ if arguments.reference => report::write_reference(&runs, &(suites.outlines)(), folder),
        [run] => report::write_reports(run, folder),
        _ => report::write_matrix(&runs, &[], folder),
    }?;
    print(&format!("Report: {}\n", page.display()))?;
    Ok(Exit::Success)
}

impl Arguments {
    fn folder(&self) -> &Path {
        match (&self.out, &self.results[..]) {
            (Some(out), _) => out,
            (None, [file]) => files::folder_of(file),
            (None, _) => Path::new(out::DEFAULT),
        }
    }
}
