//! No copy of a sample is scheduled, preempts, binds a volume or asks for a load balancer.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Cluster, CommandExt as _, Sandbox, wait_for};

const RULES: &str = "sample resource-version::conflicts::stale-write-changes-nothing@samples";

/// One small Node that a Pod fills, and a free volume.
const THEIRS: &str = r#"
apiVersion: v1
kind: List
items:
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
- apiVersion: v1
  kind: Node
  metadata: {name: small}
  status: {allocatable: {cpu: "1", pods: "10"}, capacity: {cpu: "1", pods: "10"}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: free}
  spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /nowhere}}
- apiVersion: v1
  kind: Pod
  metadata: {name: theirs}
  spec:
    tolerations: [{operator: Exists}]
    containers: [{name: a, image: a, resources: {requests: {cpu: "1"}}}]
"#;

const SAMPLES: &str = r#"
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec: &workload
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec: &pod
        priorityClassName: high
        tolerations: [{operator: Exists}]
        containers: [{name: a, image: a, resources: {requests: {cpu: "1"}}}]
- {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web}, spec: *workload}
- {apiVersion: batch/v1, kind: Job, metadata: {name: web}, spec: {template: {spec: {<<: *pod, restartPolicy: Never}}}}
- {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {<<: *pod, nodeName: small}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: web}
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
"#;

fn get(cluster: &Cluster, path: &str) -> Vec<Value> {
    let text = cluster.kubectl(&format!("get --raw /api/v1/{path}"));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn nothing_of_the_users_is_taken_or_pushed_aside() {
    let (cluster, sandbox) = (Cluster::with_flag("--v=0"), Sandbox::new());
    sandbox.write("s.yaml", SAMPLES);
    wait_for("its account", || cluster.kubectl("get sa").contains("default").then_some(()));
    cluster.kubectl(&format!("create -f {}", sandbox.write("theirs.yaml", THEIRS).display()));
    cluster.kubectl("wait --for condition=PodScheduled pod/theirs --timeout 300s");
    let start = get(&cluster, "pods")[0]["metadata"]["resourceVersion"].clone();

    let mut run = cluster.run_as_existing(&sandbox, RULES);
    run.args(["--sample", "s.yaml", "--disruptive"]).exits(0).stdout_has("12 passed");

    let since = |resource: &str| {
        let query = format!("watch=1&timeoutSeconds=1&resourceVersion={}", start.as_str().unwrap());
        get(&cluster, &format!("{resource}?{query}")).into_iter().map(|mut it| it["object"].take())
    };
    assert!(since("pods").count() > 0 && since("services").count() > 0);
    for pod in since("pods") {
        assert_eq!((&pod["spec"]["nodeName"], &pod["spec"]["priority"]), (&Value::Null, &0.into()));
    }
    assert!(since("services").all(|service| service["spec"]["type"] == "ClusterIP"));
    assert!(since("persistentvolumes").all(|volume| volume["spec"]["claimRef"].is_null()));
}

#[test]
fn a_live_operator_gets_no_leave_to_make_pods() {
    let crd = r#"
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: fleets.operated.example.com}
spec:
  group: operated.example.com
  scope: Namespaced
  names: {plural: fleets, kind: Fleet}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"#;
    let (cluster, sandbox) = (Cluster::shared(), Sandbox::new());
    cluster.kubectl(&format!("create -f {}", sandbox.write("crd.yaml", crd).display()));
    cluster.kubectl("wait --for condition=Established crd/fleets.operated.example.com");
    sandbox
        .write("s.yaml", "{apiVersion: operated.example.com/v1, kind: Fleet, metadata: {name: a}}");

    let mut run = cluster.run_as_existing(&sandbox, &format!("{RULES} namespaces::scope@samples"));
    run.args(["--sample", "s.yaml", "--disruptive"]).exits(0);

    let results = sandbox.results();
    assert!(results.checks().len() > 2);
    for id in results.ids() {
        let mut guarded = BTreeSet::new();
        let taken =
            results.steps(id, "http").into_iter().filter(|it| it["response"]["status"] != 404);
        for request in taken.map(|step| &step["request"]) {
            let namespace = request["uri"].as_str().unwrap().split("/namespaces/").nth(1);
            let namespace = namespace.and_then(|rest| rest.split('/').next());
            if request["body"]["status"]["hard"]["pods"] == 0 {
                guarded.insert(namespace);
            }
            assert!(request["body"]["kind"] != "Fleet" || guarded.contains(&namespace), "{id}");
        }
    }

    let crd = crd.replace("leet", "lock").replace("Namespaced", "Cluster");
    cluster.kubectl(&format!("create -f {}", sandbox.write("crd.yaml", &crd).display()));
    cluster.kubectl("wait --for condition=Established crd/flocks.operated.example.com");
    sandbox.write("s.yaml", &sandbox.read("s.yaml").replace("Fleet", "Flock"));

    let mut run = cluster.run_as_existing(&sandbox, &format!("{RULES} --sample s.yaml"));
    run.arg("--allow-samples").exits(3).stdout_has("2 skipped: Is about a cluster-scoped kind");
}
