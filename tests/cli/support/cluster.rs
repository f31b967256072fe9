//! A kept local cluster, which also stands in for a cluster of the user's.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::Value;

use super::{CommandExt as _, Running, Sandbox};

const UP: &str = "cluster up dev --cluster local";

/// It lives in a sandbox of its own, and goes down with that.
pub struct Cluster {
    home: Sandbox,
    access: Value,
}

impl Cluster {
    /// A healthy cluster for every test that does not disturb it.
    ///
    /// Its boot fetches the binaries that the others use.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(|| {
            let home = Sandbox::new();
            home.kubesem(UP).envs(Cluster::users_environment()).exits(0);
            Cluster::in_sandbox(home)
        });
        &SHARED
    }

    /// What lets a command fetch binaries, from where the user's environment allows.
    pub fn users_environment() -> impl Iterator<Item = (OsString, OsString)> {
        let is_confined =
            |name: &str| ["KUBESEM_CACHE", "KUBEBUILDER_ASSETS", "TMPDIR"].contains(&name);
        let users = env::vars_os().filter(move |(name, _)| !name.to_str().is_some_and(is_confined));
        [("KUBESEM_SOURCE".into(), "auto".into())].into_iter().chain(users)
    }

    /// A cluster for one test, whose API server gets an extra flag.
    pub fn with_flag(flag: &str) -> Self {
        let home = Sandbox::for_booting();
        home.kubesem(&format!("{UP} --apiserver-flag={flag}")).exits(0);
        Self::in_sandbox(home)
    }

    fn in_sandbox(home: Sandbox) -> Self {
        let access = serde_json::from_str(&home.read("cache/clusters/dev/access.json")).unwrap();
        Self { home, access }
    }

    /// `kubesem run` in `sandbox`, on this as a cluster that kubesem booted.
    pub fn run_as_kept(&self, sandbox: &Sandbox, arguments: &str) -> Command {
        let mut command = sandbox.kubesem(&format!("run --use dev {arguments}"));
        command.env("KUBESEM_CACHE", self.home.path("cache"));
        command
    }

    /// `kubesem run` in `sandbox`, on this as a cluster of the user's.
    pub fn run_as_existing(&self, sandbox: &Sandbox, arguments: &str) -> Command {
        let mut command = sandbox.kubesem(&format!("run {arguments}"));
        command.args(["--kubeconfig", self.access("/kubeconfig")]);
        command
    }

    /// `--etcd` and its TLS files.
    pub fn etcd_flags(&self) -> [String; 4] {
        [
            format!("--etcd={}", self.access("/etcd/url")),
            format!("--etcd-ca={}", self.access("/etcd/tls/ca")),
            format!("--etcd-cert={}", self.access("/etcd/tls/identity/0")),
            format!("--etcd-key={}", self.access("/etcd/tls/identity/1")),
        ]
    }

    /// What kubectl prints, given arguments that are split at white space.
    #[track_caller]
    pub fn kubectl(&self, arguments: &str) -> String {
        self.kubectl_command(arguments).exits(0).stdout
    }

    /// A `kubectl proxy` on loopback, and its URL.
    pub fn proxy(&self, flags: &str) -> (Running, String) {
        let mut proxy = self.kubectl_command(&format!("proxy --port=0 {flags}")).start();
        let address = proxy.wait_for_line("Starting to serve on ");
        (proxy, format!("http://{address}"))
    }

    /// The real binary of kubectl or of a component.
    pub fn binary(&self, name: &str) -> PathBuf {
        if name == "kubectl" {
            return self.access("/kubectl").into();
        }
        self.home.processes().into_iter().find(|program| program.ends_with(name)).unwrap()
    }

    pub fn kill(&self, component: &str) {
        self.home.kill(&self.home.path("cache/clusters/dev"), component);
    }

    /// The content of a file in the cluster's folder, such as `admin.key`.
    pub fn file(&self, name: &str) -> String {
        fs::read_to_string(Path::new(self.access("/kubeconfig")).with_file_name(name)).unwrap()
    }

    pub fn kubectl_command(&self, arguments: &str) -> Command {
        let mut kubectl = self.home.command(self.binary("kubectl"));
        kubectl.env("KUBECONFIG", self.access("/kubeconfig")).args(arguments.split_whitespace());
        kubectl
    }

    fn access(&self, pointer: &str) -> &str {
        self.access.pointer(pointer).and_then(Value::as_str).unwrap()
    }
}
