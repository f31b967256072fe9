//! Real results, and a folder to run kubesem in.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const KUBESEM: &str = env!("CARGO_BIN_EXE_kubesem");

/// Enough for a known bug, a skip, warnings, observations, a watch, a race, etcd and a controller.
const CHECKS: &[&str] = &[
    "crd::unknown-fields",
    "finalizers::life-cycle",
    "patch::strategic",
    "resource-version::conflicts",
    "storage::keys::layout@endpoints",
    "versions::deprecation::endpoints-warn",
    "watch::streaming-list",
    FUTURE_VERSION,
];

/// Known on 1.29, where it observes 500, and passes on 1.34.
pub const FUTURE_VERSION: &str = "resource-version::history::exact-future-version-is-too-large";
/// Passes everywhere, and observes nothing.
pub const PLAIN: &str = "crd::unknown-fields::strict-create-is-refused";
/// Known everywhere.
pub const KNOWN: &str = "crd::unknown-fields::strict-patch-is-refused";

pub fn old() -> Value {
    real_run("old", "1.29")
}

pub fn new() -> Value {
    real_run("new", "1.34")
}

pub fn new_again() -> Value {
    real_run("new-again", "1.34")
}

/// The folder that `run` wrote for [`new`].
pub fn folder_of_new() -> PathBuf {
    run_once("new", "1.34")
}

fn real_run(name: &str, release: &str) -> Value {
    serde_json::from_slice(&fs::read(run_once(name, release).join("results.json")).unwrap())
        .unwrap()
}

/// Runs once for each build. The lock is a file because nextest gives each test a process.
fn run_once(name: &str, release: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("reports").join(name);
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.with_extension("lock")).unwrap();
    lock.lock().unwrap();

    let stamp = folder.with_extension("stamp");
    let build = format!("{:?} {CHECKS:?}", fs::metadata(KUBESEM).unwrap().modified().unwrap());
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&build) {
        let mut run = Command::new(KUBESEM);
        run.args(["run", "--cluster", "local", "--kubernetes", release]).args(CHECKS);
        let output = run.arg("--out").arg(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        fs::write(stamp, build).unwrap();
    }
    folder
}

/// A run that an earlier release stored. It needs no cluster.
pub fn stored_run() -> Value {
    serde_json::from_str(include_str!("../stored/results-1.json")).unwrap()
}

pub fn check<'a>(results: &'a mut Value, id: &str) -> &'a mut Value {
    results["checks"].as_array_mut().unwrap().iter_mut().find(|check| check["id"] == id).unwrap()
}

/// A folder that holds the results it was given as `0.json`, `1.json` and so on.
pub struct Desk(TempDir);

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Desk {
    pub fn with(runs: &[Value]) -> Self {
        let desk = Self(TempDir::new().unwrap());
        for (number, run) in runs.iter().enumerate() {
            fs::write(desk.path(&format!("{number}.json")), run.to_string()).unwrap();
        }
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The files in `folder`, by name.
    pub fn files_in(&self, folder: &str) -> BTreeMap<String, String> {
        let entries = fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap);
        let names = entries.map(|entry| entry.file_name().into_string().unwrap());
        names.map(|name| (name.clone(), self.read(&format!("{folder}/{name}")))).collect()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(KUBESEM);
        command.args(arguments.split(' ')).current_dir(&self.0).env("NO_COLOR", "1");
        command
    }

    pub fn kubesem(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn succeeds(&self, arguments: &str) -> &Self {
        let output = self.kubesem(arguments);
        assert_eq!(output.code, 0, "{}{}", output.stdout, output.stderr);
        self
    }
}

#[track_caller]
pub fn assert_has(page: &str, part: &str) {
    assert!(page.contains(part), "no {part:?} in:\n{page}");
}
