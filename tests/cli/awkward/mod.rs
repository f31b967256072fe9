//! Clusters that are correct, and yet not stock. Each must be green under `--strict`.
//!
//! `make test-awkward` runs a slice of the suite on each. If `KUBESEM_AWKWARD` is set, as by
//! `make test-awkward-all`, its words are given to `kubesem run` instead. Reports are kept in
//! `target/tmp/awkward`.

mod admission;
mod servers;
mod trouble;

use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use crate::support::{Cluster, CommandExt as _, Results, Running, Sandbox};

/// A run on a cluster that kubesem takes for the user's.
struct Visit {
    process: Running,
    out: PathBuf,
    _sandbox: Sandbox,
}

impl Visit {
    /// With all the access that there is, but through `kubeconfig`.
    fn through(kubeconfig: &Path, cluster: &Cluster, slice: &str, flags: &str) -> Self {
        let access = cluster.etcd_flags().join(" ");
        Self::start(kubeconfig, slice, &format!("--webhook-listen 127.0.0.1 {access} {flags}"))
    }

    fn to(cluster: &Cluster, slice: &str, flags: &str) -> Self {
        Self::through(&cluster.kubeconfig(), cluster, slice, flags)
    }

    fn start(kubeconfig: &Path, slice: &str, flags: &str) -> Self {
        let selection = env::var("KUBESEM_AWKWARD").unwrap_or(slice.to_owned());
        let test = thread::current().name().unwrap().replace("::", "/");
        let (sandbox, out) = (Sandbox::new(), Path::new(env!("CARGO_TARGET_TMPDIR")).join(test));
        let mut run = sandbox.kubesem(&format!("run --strict --verbose {selection} {flags}"));
        let process = run.arg("--kubeconfig").arg(kubeconfig).arg("--out").arg(&out).start();
        Self { process, out, _sandbox: sandbox }
    }

    /// Nothing is red, and the surroundings kept at most `percent` of the checks from being judged.
    #[track_caller]
    fn ends_green_but_for(self, percent: usize) -> Results {
        self.process.exits_after_long(0);
        let results = fs::read_to_string(self.out.join("results.json")).unwrap();
        let results = Results(serde_json::from_str(&results).unwrap());
        let count = |field: &str, values: [&str; 2]| {
            results
                .checks()
                .iter()
                .filter(|check| values.iter().any(|it| check[field] == *it))
                .count()
        };
        let judged = count("outcome", ["pass", "known"]);
        let kept_back = count("skipReason", ["permission", "not-applicable"]);
        assert!(kept_back * 100 <= (judged + kept_back) * percent, "{kept_back} beside {judged}");
        results
    }

    #[track_caller]
    fn ends_green(self) -> Results {
        self.ends_green_but_for(2)
    }
}
