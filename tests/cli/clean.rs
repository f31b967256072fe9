//! `kubesem clean` removes what a killed run left, and only that.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::mpsc;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::checks::{PLAIN, SLOW};
use crate::support::{
    Audited, Cluster, CommandExt as _, Front, Mock, Reply, Running, Sandbox, TEAM, User, wait_for,
};

/// Starts a run that lasts for a minute, and returns it with its id.
fn start(cluster: &Audited, user: &User, arguments: &str) -> (Running, String) {
    let signs = || cluster.kubectl("get configmaps -A --selector kubesem.test/run --output name");
    let before = signs();
    let run = user.kubesem(&format!("run --slow -v {SLOW} {PLAIN} {arguments}")).start();
    let id = wait_for("the run's sign of life", || {
        let now = signs();
        let mut ids = now.lines().filter_map(|line| line.strip_prefix("configmap/kubesem-"));
        ids.find(|id| id.len() == 6 && !before.contains(id)).map(String::from)
    });
    (run, id)
}

#[test]
fn after_sigkill_nothing_is_left_and_a_live_run_is_spared() {
    let cluster = Audited::new();
    let user = cluster.user("kubesem-cluster", None);
    let suites = "conversion finalizers gc namespaces --webhook-listen 127.0.0.1";
    let (mut doomed, dead) = start(&cluster, &user, suites);
    doomed.wait_for_line("pass finalizers::");
    doomed.kill();
    leave_the_worst(&cluster, &user, &dead);
    let (live_run, live) = start(&cluster, &user, "");

    let listed = user.kubesem("clean --list").exits(0);
    listed.stdout_has(&format!("{dead}  namespaces/kubesem-{dead}\n")).stdout_has("of 1 run.");
    listed.stderr_has(&format!("run {live}: it is still going"));
    listed.stderr_has("namespaces/kubesem-others-0000: it has a run's label, but not its name");
    assert!(cluster.traces_of(&dead).iter().any(|line| line.contains("Active")));

    let cleaned = user.kubesem("clean").exits(0);
    cleaned.stdout_has("Removed ");
    assert_eq!(cluster.traces_of(&dead), [""; 0]);
    assert!(!cleaned.stdout.contains(&live));

    live_run.signal(Signal::STOP);
    user.kubesem(&format!("clean --run {live}")).exits(0);
    assert_eq!(cluster.traces_of(&live), [""; 0]);
    user.kubesem("clean").exits(0).stdout_has("Nothing to remove.");
    cluster.assert_is_unharmed_by(&user, &[&dead, &live]);
    user.assert_no_secret_came_out(&cleaned);
}

/// A kill can come at any moment. This is what the worst ones leave: finalizers everywhere, a lost
/// label, and objects that can be read only through a webhook that is gone.
fn leave_the_worst(cluster: &Audited, user: &User, run: &str) {
    let (namespace, group) = (format!("kubesem-{run}-9999"), format!("{run}-9999.kubesem.test"));
    let held = json!({"name": "a", "namespace": namespace, "finalizers": ["kubesem.test/hold"]});
    let labelled = |name: &str| json!({"name": name, "labels": {"kubesem.test/run": run}});
    let version = |name: &str| {
        let schema = json!({"openAPIV3Schema": {"type": "object"}});
        json!({"name": name, "served": true, "storage": name == "v1", "schema": schema})
    };
    let send = |verb: &str, body| {
        let file = user.sandbox.write("leftover", &serde_json::to_string(&body).unwrap());
        cluster.kubectl(&format!("{verb} {}", file.display()));
    };
    let crd = format!("widgets.{group}");
    let items = json!([
        {"apiVersion": "v1", "kind": "Namespace", "metadata": labelled(&namespace), "spec": {"finalizers": ["kubesem.test/hold"]}},
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": held},
        {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": labelled(&crd), "spec": {
            "group": group, "scope": "Namespaced", "names": {"plural": "widgets", "kind": "Widget"},
            "versions": [version("v2"), version("v1")],
        }},
    ]);
    send(
        "create --validate=false --filename",
        json!({"apiVersion": "v1", "kind": "List", "items": items}),
    );
    cluster.kubectl(&format!("wait crd/{crd} --for condition=Established --timeout 5m"));
    send(
        &format!("create --raw /apis/{group}/v1/namespaces/{namespace}/widgets --filename"),
        json!({"apiVersion": format!("{group}/v1"), "kind": "Widget", "metadata": held}),
    );
    let gone = Mock::new(|_| Reply::hang_up());
    let url = gone.url.replace("http:", "https:");
    let webhook = json!({"clientConfig": {"url": url}, "conversionReviewVersions": ["v1"]});
    send(
        &format!("patch crd {crd} --type merge --patch-file"),
        json!({"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}}),
    );
}

#[test]
fn in_a_shared_namespace_too() {
    let cluster = Audited::new();
    let user = cluster.user("admin", Some(TEAM));
    let (mut doomed, dead) = start(&cluster, &user, "--namespace team controllers finalizers gc");
    doomed.wait_for_line("pass finalizers::");
    doomed.kill();
    assert!(cluster.traces_of(&dead).len() > 1);

    let cleaned = user.kubesem("clean --namespace team").exits(0);

    assert_eq!(cluster.traces_of(&dead), [""; 0]);
    cluster.assert_is_unharmed_by(&user, &[&dead]);
    user.assert_no_secret_came_out(&cleaned);
}

/// A namespace of the shared cluster, and `kubesem` pointed at it through a proxy.
struct Place {
    namespace: &'static str,
    sandbox: Sandbox,
    url: String,
    _proxy: Running,
}

impl Place {
    fn new(namespace: &'static str) -> Self {
        Cluster::shared().kubectl(&format!("create namespace {namespace}"));
        let (_proxy, url) = Cluster::shared().proxy("");
        Self { namespace, sandbox: Sandbox::new(), url, _proxy }
    }

    fn kubesem(&self, arguments: &str) -> Command {
        self.sandbox.kubesem(&format!("{arguments} --server {}", self.url))
    }

    fn kubectl(&self, arguments: &str) -> String {
        Cluster::shared().kubectl(&format!("--namespace {} {arguments}", self.namespace))
    }

    fn create(&self, object: &Value) {
        let file = self.sandbox.write("object", &object.to_string());
        self.kubectl(&format!("create --validate=false --filename {}", file.display()));
    }

    /// What a killed run leaves: an object, and a heartbeat with this `data`, if any.
    fn leave(&self, run: &str, heartbeat: Option<Value>) {
        let config_map = |name: String, data: Value| {
            let metadata = json!({"name": name, "labels": {"kubesem.test/run": run}});
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
        };
        self.create(&config_map(format!("kubesem-{run}0001-a"), json!({})));
        heartbeat.into_iter().for_each(|it| self.create(&config_map(format!("kubesem-{run}"), it)));
    }

    fn has(&self, name: &str) -> bool {
        !self.kubectl(&format!("get configmap {name} --ignore-not-found")).is_empty()
    }
}

#[test]
fn a_run_that_cannot_be_shown_dead_is_left_until_it_is_named() {
    let place = Place::new("doubt");
    place.leave("bbbbbb", None);
    place.leave("cccccc", Some(json!({})));
    place.leave("dddddd", Some(json!({"beat": "1"})));

    let cleaned = place.kubesem("clean --namespace doubt").exits(1);

    cleaned.stderr_has("run bbbbbb: it has no heartbeat. If it is over, give `--run bbbbbb`");
    cleaned.stderr_has("run cccccc: its heartbeat has never beaten").stdout_has("of 1 run.");
    assert!(place.has("kubesem-bbbbbb0001-a") && place.has("kubesem-cccccc0001-a"));
    assert!(!place.has("kubesem-dddddd0001-a") && !place.has("kubesem-dddddd"));

    place.kubesem("clean --namespace doubt --run bbbbbb,cccccc").exits(0);
    place.kubesem("clean --namespace doubt").exits(0).stdout_has("Nothing to remove.");
}

#[test]
fn silence_proves_nothing_while_reads_or_writes_of_the_heartbeat_fail() {
    let place = Place::new("unwell");
    place.leave("ffffff", Some(json!({"beat": "1"})));
    place.leave("gggggg", Some(json!({"beat": "1"})));
    let mut reads = 0;
    let front = Front::meddling(&place.url, move |request| {
        let is = |verb, name| request.line.starts_with(verb) && request.line.ends_with(name);
        reads += u32::from(is("GET", "/kubesem-ffffff"));
        let fails = is("GET", "/kubesem-ffffff") && reads > 1 || is("PATCH", "/kubesem-gggggg");
        fails.then(|| Reply::new(503, ""))
    });

    let clean = format!("clean --namespace unwell --server {}", front.url);
    place.sandbox.kubesem(&clean).exits(1).stdout_has("Nothing was removed.");

    assert!(place.has("kubesem-ffffff0001-a") && place.has("kubesem-gggggg0001-a"));
}

#[test]
fn a_namespace_of_the_users_may_be_named_like_a_run() {
    let place = Place::new("kubesem-pr4567");
    place.leave("hhhhhh", Some(json!({"beat": "1"})));
    place.kubectl("create configmap mine");
    place.kubectl("create configmap kubesem-pr4567");

    place.kubesem("clean --namespace kubesem-pr4567").exits(0).stdout_has("Removed 2 objects");
    for scope in ["", "--namespace kubesem-pr4567"] {
        place.kubesem(&format!("clean --run pr4567 {scope}")).exits(0).stdout_has("Nothing to");
    }

    assert!(!place.has("kubesem-hhhhhh0001-a") && place.has("mine") && place.has("kubesem-pr4567"));
}

#[test]
fn other_peoples_finalizers_stay_and_are_named() {
    let place = Place::new("kubesem-jjjjjj-0001");
    let (group, theirs) = ("jjjjjj-0001.kubesem.test", "example.com/balancer");
    let labels = json!({"kubesem.test/run": "jjjjjj"});
    let held = json!({"name": "a", "labels": labels, "finalizers": ["kubesem.test/hold", theirs]});
    let backend = json!({"defaultBackend": {"service": {"name": "a", "port": {"number": 80}}}});
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    place.leave("jjjjjj", None);
    place.create(&json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": held, "spec": backend}));
    place.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kubesem-jjjjjj-0002"}, "spec": {"finalizers": [theirs]}}));
    place.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kubesem-jjjjjj", "labels": labels}}));
    place.create(&json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{group}")},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"plural": "widgets", "kind": "Widget"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    }));
    place.kubectl(&format!("wait crd/widgets.{group} --for condition=Established --timeout 5m"));
    let widgets = format!("/apis/{group}/v1/namespaces/kubesem-jjjjjj-0001/widgets");
    let widget = json!({"apiVersion": format!("{group}/v1"), "kind": "Widget", "metadata": held});
    let file = place.sandbox.write("widget", &widget.to_string());
    place.kubectl(&format!("create --raw {widgets} --filename {}", file.display()));

    let cleaned = place.kubesem("clean --run jjjjjj").exits(1);

    for object in ["ingresses/a in kubesem-jjjjjj-0001", "widgets/a in kubesem-jjjjjj-0001"] {
        cleaned.stdout_has(&format!("could not remove: {object}, held by {theirs}\n"));
    }
    cleaned.stdout_has(&format!("namespaces/kubesem-jjjjjj-0002, held by {theirs}\n"));
    cleaned.stdout_has("still being deleted: namespaces/kubesem-jjjjjj-0001\n");
    for object in [format!("--raw {widgets}/a"), "ingress a --output json".to_owned()] {
        let object: Value = serde_json::from_str(&place.kubectl(&format!("get {object}"))).unwrap();
        assert_eq!(object["metadata"]["finalizers"], json!([theirs]));
    }
    assert!(place.kubectl("get namespace kubesem-jjjjjj").contains("Active"));
}

/// Creates the ConfigMap `a`, reads it, and leaves it to its clean-up.
const ON_CONFIG_MAPS: &str = "verbs::labels::annotation-values-are-any-text@configmaps";

#[test]
fn a_run_leaves_other_peoples_finalizers_too_and_its_heartbeat_for_clean() {
    let place = Place::new("operated");
    let front = Front::meddling(&place.url, |request| {
        let mut object: Value = serde_json::from_slice(&request.body).ok()?;
        if object["kind"] == "ConfigMap" && object["metadata"]["name"] == "a" {
            object["metadata"]["finalizers"] = json!(["example.com/backup"]);
            request.body = object.to_string().into_bytes();
        }
        None
    });

    let run =
        place.sandbox.kubesem(&format!("run {ON_CONFIG_MAPS} --server {}", front.url)).exits(0);

    let id = place.sandbox.results()["runId"].as_str().unwrap().to_owned();
    let namespace = format!("kubesem-{id}-0000");
    run.stdout_has(&format!("remove: configmaps/a in {namespace}, held by example.com/backup"));
    run.stdout_has(&format!("`kubesem clean --run {id} --server="));
    let kubectl = |arguments: String| Cluster::shared().kubectl(&arguments);
    assert!(kubectl(format!("get configmap a -n {namespace} -o json")).contains("com/backup"));
    assert!(
        kubectl(format!("get configmap kubesem-{id} -n kubesem-{id} -o json")).contains("beat")
    );
}

#[test]
fn what_goes_at_the_second_try_is_no_leftover() {
    let place = Place::new("stalled");
    let mut tried = BTreeSet::new();
    let front = Front::meddling(&place.url, move |request| {
        let is_a_checks = request.line.starts_with("DELETE") && request.line.contains("-0000");
        (is_a_checks && tried.insert(request.line.clone())).then(|| Reply::new(500, ""))
    });

    let run =
        place.sandbox.kubesem(&format!("run {ON_CONFIG_MAPS} --server {}", front.url)).exits(0);

    run.never_says("could not remove");
    let id = place.sandbox.results()["runId"].as_str().unwrap().to_owned();
    let namespaces = place.kubectl("get namespaces");
    assert!(!namespaces.lines().any(|line| line.contains(&id) && line.contains("Active")));
}

#[test]
fn a_run_that_is_cleaned_away_stops_and_blames_nobody() {
    let place = Place::new("evicted");
    let ((paused, pause), (resume, resumed)) = (mpsc::channel(), mpsc::channel::<()>());
    // The run stands still between the check's create and its read.
    let front = Front::meddling(&place.url, move |request| {
        let (_, name) = request.line.strip_prefix("GET ")?.split_once("/configmaps/kubesem-")?;
        _ = paused.send(name.strip_suffix("0000-a")?.to_owned());
        _ = resumed.recv();
        None
    });
    let command = format!("run {ON_CONFIG_MAPS} --namespace evicted --server {}", front.url);
    let run = place.sandbox.kubesem(&command).start();
    let id = wait_for("the check's read", || pause.try_recv().ok());

    place.kubesem(&format!("clean --namespace evicted --run {id}")).exits(0);
    drop(resume);

    run.exits(3).stdout_has("The run's heartbeat was taken away");
    assert_eq!(place.sandbox.results().ids(), [""; 0]);
}

#[test]
fn a_stress_test_that_is_cleaned_away_is_not_judged() {
    let (place, (sender, ids)) = (Place::new("swept"), mpsc::channel());
    let front = Front::meddling(&place.url, move |request| {
        let (_, name) = request.line.split_once("/configmaps/kubesem-")?;
        _ = sender.send(name.split_once("0000-k")?.0.to_owned());
        None
    });
    let command = format!("stress --duration 5s --namespace swept --server {}", front.url);
    let run = place.sandbox.kubesem(&command).start();
    let id = wait_for("the workload", || ids.try_recv().ok());

    // Whether it removes all while the clients go on writing is of no concern here.
    place.kubesem(&format!("clean --namespace swept --run {id}")).output().unwrap();

    run.exits(3).stderr_has("the history is not judged");
}
