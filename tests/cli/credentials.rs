//! Credentials that lapse or are lost in the middle of a run.

mod plugins;

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::kubeconfigs::shared_kubeconfig;
use crate::support::checks::{NEEDS_KUBECTL, PLAIN};
use crate::support::{Cluster, CommandExt as _, Front, Reply, Request, Running, Sandbox};

/// The token of a new ServiceAccount that may do anything.
pub fn admin_token(cluster: &Cluster, name: &str) -> String {
    cluster.kubectl(&format!("create serviceaccount {name}"));
    let grant = format!("--clusterrole cluster-admin --serviceaccount default:{name}");
    cluster.kubectl(&format!("create clusterrolebinding {name} {grant}"));
    cluster.kubectl(&format!("create token {name}")).trim().to_owned()
}

/// A sandbox whose `config` has the token of a new ServiceAccount.
fn as_account(name: &str) -> Sandbox {
    let (sandbox, mut config) = (Sandbox::new(), shared_kubeconfig());
    config["users"][0]["user"] = json!({"token": admin_token(Cluster::shared(), name)});
    sandbox.write("config", &config.to_string());
    sandbox
}

#[test]
fn a_revoked_token_stops_the_run_and_leaves_the_baseline_alone() {
    let sandbox = as_account("revoked-in-a-run");
    sandbox.write("known.toml", "# Nothing yet.\n");
    // The server remembers a token for 10 s, and at this rate the run takes far longer.
    let arguments =
        "run patch --qps 10 --baseline known.toml --update-baseline --kubeconfig config";
    let mut run = sandbox.kubesem(arguments).start();
    run.wait_for_line("Running");

    Cluster::shared().kubectl("delete serviceaccount revoked-in-a-run");

    let (run, results) = (run.exits(3), sandbox.results());
    run.stdout_has("finding 1: The run ended early: the server refuses the credentials (401)")
        .stdout_has(&format!("kubesem clean --run {}", results["runId"].as_str().unwrap()));
    let count = |outcome| results.checks().iter().filter(|it| it["outcome"] == outcome).count();
    assert_eq!(["fail", "differs", "blocked", "error"].map(count), [0, 0, 0, 1]);
    assert_eq!(results["complete"], false);
    assert_eq!(sandbox.read("known.toml"), "# Nothing yet.\n");
}

#[test]
fn a_revoked_token_stops_a_stress_test() {
    let sandbox = as_account("revoked-in-stress");
    // Longer than the test waits.
    let arguments = "stress --duration 600s --clients 1 --without crds --kubeconfig config";
    let mut run = sandbox.kubesem(arguments).start();
    run.wait_for_line("Stressing");

    Cluster::shared().kubectl("delete serviceaccount revoked-in-stress");

    run.exits(3)
        .stderr_has("error: the server refuses the credentials")
        .stderr_has("kubesem clean");
}

/// The shared cluster behind a guard, and a sandbox whose `config` leads there.
struct Guarded {
    sandbox: Sandbox,
    guard: Front,
    _proxy: Running,
}

impl Guarded {
    /// The guard takes one token, which it keeps in the kubeconfig's `tokenFile`. It changes that
    /// just before a request whose line `revokes` it.
    fn revoking(mut revokes: impl FnMut(&str) -> bool + Send + 'static) -> Self {
        let (sandbox, mut number) = (Sandbox::new(), 0);
        let file = sandbox.write("token", "token-0");
        Self::new(sandbox, move |request| {
            if revokes(&request.line) {
                number += 1;
                fs::write(&file, format!("token-{number}\n")).unwrap();
            }
            request.headers.contains(&format!("authorization: Bearer token-{number}"))
        })
    }

    fn new(sandbox: Sandbox, mut admits: impl FnMut(&Request) -> bool + Send + 'static) -> Self {
        let (proxy, real) = Cluster::shared().proxy("");
        let guard = Front::meddling(&real, move |request| {
            let is_admitted = admits(request);
            request.headers.retain(|header| !header.starts_with("authorization"));
            (!is_admitted).then(|| Reply::new(401, "Unauthorized"))
        });
        let mut config = shared_kubeconfig();
        config["clusters"][0]["cluster"] = json!({"server": guard.url});
        config["users"][0]["user"] = json!({"tokenFile": "token"});
        sandbox.write("config", &config.to_string());
        Self { sandbox, guard, _proxy: proxy }
    }

    fn run(&self) -> Command {
        self.sandbox.kubesem(&format!("run {PLAIN} --kubeconfig config"))
    }

    fn requests(&self, is_wanted: fn(&str) -> bool) -> Vec<String> {
        self.guard.requests().into_iter().filter(|line| is_wanted(line)).collect()
    }
}

/// Whether a request is in the namespace of a check, whose name ends in its number.
fn is_a_checks(line: &str) -> bool {
    // The run's survey of admission has the number after the one check's.
    line.contains("-000") && !line.contains("-0001")
}

fn is_the_set_up(line: &str) -> bool {
    line.starts_with("POST") && is_a_checks(line)
}

fn is_the_experiment(line: &str) -> bool {
    line.starts_with("PATCH") && is_a_checks(line)
}

fn the_first(is_wanted: fn(&str) -> bool) -> impl FnMut(&str) -> bool {
    let mut is_first = true;
    move |line| is_wanted(line) && std::mem::take(&mut is_first)
}

#[test]
fn after_a_renewal_set_up_and_clean_up_are_sent_again() {
    for is_refused in [is_the_set_up, |line: &str| line.starts_with("DELETE") && is_a_checks(line)]
    {
        let guarded = Guarded::revoking(the_first(is_refused));

        let run = guarded.run().exits(0);

        run.stdout_has("1 passed").never_says("lapsed").never_says("could not remove");
        let sent = guarded.requests(is_refused);
        assert_eq!(sent[0], sent[1]);
    }
}

#[test]
fn after_a_renewal_an_experiment_starts_afresh() {
    let guarded = Guarded::revoking(the_first(is_the_experiment));

    let run = guarded.run().exits(0);

    run.stdout_has("1 passed").stdout_has("run again from their start (1 restart)");
    let sent = guarded.requests(is_the_experiment);
    assert!(sent[0].contains("-0000/") && sent[1..].iter().all(|it| it.contains("-0002/")));
}

#[test]
fn a_check_whose_credentials_keep_lapsing_is_not_judged() {
    let guarded = Guarded::revoking(is_the_experiment);

    guarded.run().exits(3).stdout_has("credentials kept lapsing");

    assert_eq!(guarded.sandbox.results().outcome(PLAIN), "error");
    assert_eq!(guarded.requests(is_the_experiment).len(), 3);
}

#[test]
fn a_401_for_good_credentials_is_the_servers_answer() {
    let sandbox = Sandbox::new();
    sandbox.write("token", "a-good-one");
    let guarded = Guarded::new(sandbox, |request| !is_the_experiment(&request.line));

    guarded.run().exits(1).stdout_has("< 401");

    assert_eq!(guarded.sandbox.results().outcome(PLAIN), "fail");
    assert_eq!(guarded.requests(is_the_experiment).len(), 1);
}

#[test]
fn credentials_that_kubectl_is_the_first_to_lose_fail_no_check() {
    let (sandbox, mut is_revoked) = (Sandbox::new(), false);
    sandbox.write("token", "a-good-one");
    let guarded = Guarded::new(sandbox, move |request| {
        is_revoked |= request.headers.iter().any(|it| it.starts_with("User-Agent: kubectl"));
        !is_revoked
    });

    let run = guarded.sandbox.kubesem(&format!("run {NEEDS_KUBECTL} --kubeconfig config")).exits(3);

    run.stdout_has("token has no better");
    assert_eq!(guarded.sandbox.results().outcome(NEEDS_KUBECTL), "error");
}
