//! The components that an earlier kubesem left running in a folder, known by their pid files.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustix::process::{Pid, Signal, kill_process};

struct KeptProcess {
    pid: Pid,
    pid_file: PathBuf,
}

impl KeptProcess {
    fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let files = fs::read_dir(folder.canonicalize()?)?.flatten().map(|entry| entry.path());
        let pid_files =
            files.filter(|path| path.extension().is_some_and(|extension| extension == "pid"));
        let read = |pid_file: PathBuf| {
            let pid = Pid::from_raw(fs::read_to_string(&pid_file).ok()?.parse().ok()?)?;
            Some(Self { pid, pid_file })
        };
        Ok(pid_files.filter_map(read).collect())
    }

    /// The pid may since have gone to another process, which will not be working in this folder.
    fn is_running(&self) -> bool {
        let working_in = fs::read_link(format!("/proc/{}/cwd", self.pid.as_raw_nonzero()));
        working_in.ok().as_deref() == self.pid_file.parent()
    }

    fn name(&self) -> impl std::fmt::Display {
        self.pid_file.file_stem().unwrap_or_default().display()
    }
}

pub fn ensure_kept_alive(folder: &Path) -> Result<()> {
    match KeptProcess::all_in(folder)?.iter().find(|process| !process.is_running()) {
        Some(dead) => bail!(
            "{} has died; its log is {}",
            dead.name(),
            dead.pid_file.with_extension("log").display()
        ),
        None => Ok(()),
    }
}

pub fn kill_kept(folder: &Path) -> Result<()> {
    let processes = KeptProcess::all_in(folder)?;
    for process in processes.iter().filter(|process| process.is_running()) {
        _ = kill_process(process.pid, Signal::KILL);
    }
    let deadline = Instant::now() + Duration::from_secs(10);
    while let Some(survivor) = processes.iter().find(|process| process.is_running()) {
        if Instant::now() > deadline {
            bail!("{} does not end", survivor.name());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}
