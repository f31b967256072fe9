//! A private home, cache, temporary folder and working folder for one test.

use std::ffi::OsStr;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::os::unix::process::CommandExt as _;
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use rustix::process::{Pid, Signal, kill_process};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{Cluster, Finished, Results};

pub const KUBESEM: &str = env!("CARGO_BIN_EXE_kubesem");

/// A boot keeps a core busy, and more of them at once would starve the checks of other tests.
static BOOTS: Semaphore = Semaphore::const_new(2);

/// Cleans up once its standard input closes. Unlike `Drop`, that also happens to a sandbox in a
/// static, and when the tests are killed.
const JANITOR: &str = r#"
    read -r _
    for cluster in "$KUBESEM_CACHE"/clusters/*; do "$0" cluster down "${cluster##*/}"; done
    rm -rf "$HOME"
"#;

/// It shares nothing with the user but the cached binaries, and may fetch nothing.
pub struct Sandbox {
    root: PathBuf,
    janitor: Child,
    turn_to_boot: Option<SemaphorePermit<'static>>,
}

impl Sandbox {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap().keep().canonicalize().unwrap();
        let binaries = users_cache().join("bin");
        for folder in [&root.join("tmp"), &root.join("cache"), &binaries] {
            fs::create_dir_all(folder).unwrap();
        }
        symlink(binaries, root.join("cache/bin")).unwrap();

        let mut janitor = confined("sh", &root);
        janitor.args(["-c", JANITOR, KUBESEM]).current_dir("/").process_group(0);
        janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Self { root, janitor: janitor.spawn().unwrap(), turn_to_boot: None }
    }

    /// A sandbox for a test that boots clusters. It waits for the binaries, and for its turn.
    pub fn for_booting() -> Self {
        Cluster::shared();
        let mut sandbox = Self::new();
        sandbox.turn_to_boot = Some(futures::executor::block_on(BOOTS.acquire()).unwrap());
        sandbox
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        confined(program, &self.root)
    }

    /// `kubesem`, with arguments that are split at white space.
    pub fn kubesem(&self, arguments: &str) -> Command {
        let mut command = self.command(KUBESEM);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn write(&self, relative: &str, content: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn write_script(&self, relative: &str, commands: &str) {
        let path = self.write(relative, &format!("#!/bin/sh\n{commands}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// What is in a folder, if it exists.
    pub fn entries(&self, relative: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path(relative)).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    /// What the last run wrote to the default `--out`.
    pub fn results(&self) -> Results {
        Results(serde_json::from_str(&self.read("reports/latest/results.json")).unwrap())
    }

    /// Kills a component of a cluster that was booted here, given the cluster's folder.
    pub fn kill(&self, cluster: &Path, component: &str) {
        assert!(cluster.starts_with(&self.root));
        let pid = fs::read_to_string(cluster.join(format!("{component}.pid")));
        kill_process(Pid::from_raw(pid.unwrap().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
    }

    /// The programs of the live processes that work somewhere in the sandbox.
    pub fn processes(&self) -> Vec<PathBuf> {
        let program_if_inside = |process: PathBuf| {
            let is_inside = fs::read_link(process.join("cwd")).ok()?.starts_with(&self.root);
            is_inside.then(|| fs::read_link(process.join("exe")).ok())?
        };
        let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        all.filter_map(program_if_inside).collect()
    }

    /// `secret` is neither in what `run` printed nor in any report.
    #[track_caller]
    pub fn assert_is_kept_secret(&self, secret: &str, run: &Finished) {
        run.never_says(secret);
        let reports = [self.entries("reports/latest"), self.entries("reports/latest/report")];
        for report in reports.concat().into_iter().filter(|it| it.is_file()) {
            let content = fs::read_to_string(&report).unwrap();
            assert!(!content.contains(secret), "{} holds `{secret}`", report.display());
        }
    }

    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        let left = [self.processes(), self.entries("tmp"), self.entries("cache/clusters")].concat();
        assert!(left.is_empty(), "left behind: {left:#?}");
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // Waiting closes its standard input.
        _ = self.janitor.wait();
    }
}

fn confined(program: impl AsRef<OsStr>, root: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(root)
        .env_clear()
        .envs(env::var_os("PATH").map(|path| ("PATH", path)))
        .env("HOME", root)
        .env("TMPDIR", root.join("tmp"))
        .env("KUBESEM_CACHE", root.join("cache"))
        .env("KUBESEM_SOURCE", "offline")
        .env("RUST_BACKTRACE", "1");
    command
}

fn users_cache() -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = variable("KUBESEM_CACHE")
        .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("kubesem")))
        .or_else(|| Some(env::home_dir()?.join(".cache/kubesem")));
    path::absolute(cache.unwrap()).unwrap()
}
