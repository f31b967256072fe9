//! The limit on open files, which counts connections too.

use std::io;

use anyhow::{Result, ensure};
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// For the runtime, the reports, the components of a cluster, and what runs beside the jobs.
const BASE: u64 = 96;
const FOR_EACH_JOB: u64 = 6;

/// macOS reports no hard limit, yet may refuse more than this.
const MOST_ON_MACOS: u64 = 10_240;

/// Takes what the hard limit allows. Many systems start a process with far less.
pub fn raise_limit() {
    let limits = getrlimit(Resource::Nofile);
    let most = limits.maximum.unwrap_or(MOST_ON_MACOS);
    if limits.current.is_some_and(|current| current < most) {
        // If this fails, `ensure_room` tells whether it matters.
        _ = setrlimit(Resource::Nofile, Rlimit { current: Some(most), ..limits });
    }
}

/// Fails if the limit is too low for so many `jobs` at once, which `flag` sets.
pub fn ensure_room(jobs: usize, flag: &str) -> Result<()> {
    let needed = BASE.saturating_add(FOR_EACH_JOB.saturating_mul(jobs as u64));
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let or_fewer = match limit.saturating_sub(BASE) / FOR_EACH_JOB {
        0 => String::new(),
        fewer => format!(", or give `{flag} {fewer}`"),
    };
    ensure!(
        limit >= needed,
        "kubesem may have only {limit} open files, and needs {needed}. Raise `ulimit -n`{or_fewer}"
    );
    Ok(())
}

/// Whether `error` means that this process or this machine has too many open files.
pub fn ran_out(error: &anyhow::Error) -> bool {
    let mut numbers =
        error.chain().filter_map(|it| Errno::from_io_error(it.downcast_ref::<io::Error>()?));
    numbers.any(|number| number == Errno::MFILE || number == Errno::NFILE)
}
