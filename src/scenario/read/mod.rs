//! From files to scripts. Whatever could not work, or could not fail, is refused with its line.

mod absences;
mod crds;
mod shape;
mod steps;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use regex::Regex;

pub use self::crds::Available;
use self::crds::CrdFiles;
use super::format::{Action, Scenario};
use super::{Script, Source};
use crate::system::input::yaml::{self, Lines, SizeBudget};
use crate::system::input::{self, DataFile, Limit, fault};
use crate::system::usage::usage;

const LIMIT: Limit = Limit { of: "the scenarios of a run and their CRDs", mebibytes: 32 };
const MOST_VALUES: usize = 1_000_000;
const MOST_SCENARIOS: usize = 10_000;

/// What is wrong in a file, and the JSON pointer to it.
struct Flaw {
    at: String,
    cause: String,
}

impl Flaw {
    fn new(at: impl Into<String>, cause: impl Into<String>) -> Self {
        Self { at: at.into(), cause: cause.into() }
    }

    /// The same, as seen from what holds the flawed part at `path`.
    fn under(self, path: &str) -> Self {
        Self { at: format!("{path}{}", self.at), ..self }
    }
}

fn ensure(holds: bool, at: &str, cause: impl FnOnce() -> String) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(Flaw::new(at, cause())) }
}

/// Reads files, within limits that they share.
struct Input {
    budget: SizeBudget,
    bytes: u64,
}

impl Input {
    fn new() -> Self {
        Self { budget: SizeBudget::new(MOST_VALUES, 64), bytes: 0 }
    }

    fn documents(&mut self, file: &Path, text: &str) -> Result<Vec<yaml::Document>> {
        self.bytes += text.len() as u64;
        if self.bytes > LIMIT.bytes() {
            return Err(usage!("with {}, the input is larger than {LIMIT}", file.display()));
        }
        yaml::documents_within(file, text, &mut self.budget)
    }
}

pub fn all(paths: &[PathBuf]) -> Result<Vec<Script>> {
    // A folder may hold CRDs and templates too. A file whose first key is mistyped is still read.
    static SIGN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?im)kubesem.?scenario|^\W?scenarios?\W?\s*:").expect("it is a literal")
    });
    let mut input = Input::new();
    let (mut scripts, mut crds, mut read) = (Vec::new(), CrdFiles::default(), Vec::new());
    for DataFile { path, was_named } in input::data_files(paths)? {
        let text = input::text(&path, LIMIT)?;
        if was_named || SIGN.is_match(&text) {
            scripts.extend(scripts_in(&path, &text, &mut input, &mut crds)?);
            read.extend(path.canonicalize());
        }
        if scripts.len() > MOST_SCENARIOS {
            let (file, limit) = (path.display(), MOST_SCENARIOS);
            return Err(usage!("with {file}, there are more than the limit of {limit} scenarios"));
        }
    }
    for folder in paths.iter().filter(|it| it.is_dir()) {
        let real = folder.canonicalize()?;
        if !read.iter().any(|file| file.starts_with(&real)) && (paths.len() > 1 || read.is_empty())
        {
            return Err(usage!("no file in {} has `kubesemScenarios`", folder.display()));
        }
    }
    Ok(scripts)
}

pub fn crds_in(file: &Path) -> Result<Available> {
    let found = CrdFiles::default().named(Path::new(""), &[file.to_owned()], &mut Input::new());
    found.map_err(|flaw| anyhow!(flaw.cause))
}

pub fn generated(scenario: Scenario, available: &Available) -> Option<Script> {
    steps::validate(&scenario).ok()?;
    let crds = available.used_by(&scenario).ok()?;
    let script = Script { scenario, crds, changes: BTreeMap::new(), source: Source::default() };
    steps::validate_kinds(&script).is_ok().then_some(script)
}

fn scripts_in(
    file: &Path,
    text: &str,
    input: &mut Input,
    crds: &mut CrdFiles,
) -> Result<Vec<Script>> {
    let mut documents = input.documents(file, text)?.into_iter();
    let document = documents.next().ok_or_else(|| fault(file, 1, "this file is empty"))?;
    if let Some(second) = documents.next() {
        return Err(fault(file, second.line, "a file of scenarios has just one document"));
    }
    let lines = Lines::of(text);
    if let Some(line) = lines.repeated_key() {
        return Err(fault(file, line, "this key is given twice; is a `-` missing before it?"));
    }
    let refuse = |Flaw { at, cause }| fault(file, lines.at(&at).line, cause);

    let written = shape::parse(document.value).map_err(refuse)?;
    let folder = file.parent().unwrap_or(file);
    let available = crds.named(folder, &written.crds, input).map_err(refuse)?;
    let text = Vec::from_iter(text.lines());
    let script = |(number, mut scenario): (usize, Scenario)| {
        let at = format!("/scenarios/{number}");
        scenario.adopt_a_name();
        let source = source(file, &text, lines.at(&at), &scenario);
        let mut script = Script { scenario, crds: Vec::new(), changes: BTreeMap::new(), source };
        let mut complete = || {
            steps::validate(&script.scenario)?;
            script.crds = available.used_by(&script.scenario)?;
            for (place, _, action, subject) in script.scenario.requests() {
                let Action::Crd(change) = action else { continue };
                let changed = crds.changed(folder, script.crd_of(&subject), change, input);
                let changed = changed.map_err(|it| it.under(&format!("/steps/{place}/crd")))?;
                script.changes.insert(place, changed);
            }
            steps::validate_kinds(&script)?;
            absences::validate(&script)
        };
        complete().map_err(|flaw| refuse(flaw.under(&at)))?;
        Ok(script)
    };
    written.scenarios.into_iter().enumerate().map(script).collect()
}

fn source(file: &Path, text: &[&str], lines: &Lines, scenario: &Scenario) -> Source {
    let step = |place| {
        let step = lines.at(&format!("/steps/{place}"));
        let keys = step.get("expect").into_iter().flat_map(Lines::entries);
        (step.line, keys.map(|(key, lines)| (key.to_owned(), lines.line)).collect())
    };
    let steps = (0..scenario.steps.len()).map(step).collect();
    // Scenarios that share a line, as in compact JSON, would each keep all of it.
    let own = text.get(lines.line - 1..lines.last_line().min(text.len()));
    let text = own.filter(|own| own.len() > 2).unwrap_or_default().join("\n");
    Source { file: file.to_owned(), line: lines.line, text, steps }
}
