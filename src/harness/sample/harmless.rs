//! Copies of a user's objects that set nothing off: no Pod is scheduled, no volume is bound, and no
//! address is taken. No step here rests on a feature that kubesem tests.

use serde_json::{Value, json};

use super::serving::{Served, ServedBy};
use super::{SampleObject, inert};
use crate::model::Manifest;
use crate::model::path::{remove, set};

/// The name of a scheduler, a class and a node label that no cluster has.
pub const NOBODY: &str = "nobody.kubesem.test";

/// Whether any object of a kind would act on the whole cluster, so that none is stored as it
/// was written, and no copy either on a cluster of the user's.
pub fn is_never_copied(group: &str, kind: &str) -> bool {
    matches!(
        (group, kind),
        (
            "admissionregistration.k8s.io"
                | "apiregistration.k8s.io"
                | "certificates.k8s.io"
                | "flowcontrol.apiserver.k8s.io"
                | "internal.apiserver.k8s.io"
                | "policy.networking.k8s.io"
                | "snapshot.storage.k8s.io"
                | "storagemigration.k8s.io",
            _
        ) | ("", "Namespace" | "Node" | "PersistentVolume")
            | ("coordination.k8s.io", "LeaseCandidate")
            | ("networking.k8s.io", "IPAddress" | "ServiceCIDR")
            | ("rbac.authorization.k8s.io", "ClusterRoleBinding")
            | ("resource.k8s.io", "DeviceClass" | "DeviceTaintRule" | "ResourceSlice")
            | ("storage.k8s.io", "CSINode" | "CSIStorageCapacity" | "VolumeAttachment")
    )
}

/// An object of the same kind that is safe to store.
pub fn copy(object: &SampleObject, served: &Served) -> Manifest {
    let mut copy = object.detached(&served.resource);
    // Nothing acts on a kind that is the run's own.
    if served.served_by != ServedBy::CopyOfCrd {
        defuse(&object.group, &object.kind, &mut copy.json);
    }
    if served.served_by == ServedBy::BuiltIn {
        // These are how a class becomes the default, a role becomes part of another, and a
        // controller is asked for a DNS name or a certificate.
        return copy.without("/metadata/labels").without("/metadata/annotations");
    }
    copy
}

fn defuse(group: &str, kind: &str, object: &mut Value) {
    match (group, kind) {
        ("apps", "Deployment" | "ReplicaSet" | "StatefulSet") | ("", "ReplicationController") => {
            set(object, "/spec/replicas", json!(0));
        }
        ("batch", "CronJob") => set(object, "/spec/suspend", json!(true)),
        ("batch", "Job") => suspend_job(object),
        ("", "PersistentVolumeClaim") => unbind(&mut object["spec"]),
        ("", "Service") => keep_inside(&mut object["spec"]),
        ("", "Secret") => empty_out(object),
        ("networking.k8s.io", "Ingress") => set(object, "/spec/ingressClassName", json!(NOBODY)),
        ("gateway.networking.k8s.io", "Gateway") => {
            set(object, "/spec/gatewayClassName", json!(NOBODY));
        }
        // A route would take traffic from the Gateway that it names.
        ("gateway.networking.k8s.io", _) => remove(object, "/spec/parentRefs"),
        ("scheduling.k8s.io", "PriorityClass") => remove(object, "/globalDefault"),
        _ => inert::recipe(group, kind).into_iter().for_each(|make_inert| make_inert(object)),
    }
    defuse_templates(object);
}

/// An operator's kind may hold the template of a Pod or of a claim anywhere.
fn defuse_templates(value: &mut Value) {
    if value["containers"].is_array() {
        keep_off_nodes(value);
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(defuse_templates),
        Value::Object(fields) => {
            for (key, field) in fields {
                match (key.as_str(), field) {
                    ("volumeClaimTemplates", Value::Array(claims)) => {
                        claims.iter_mut().for_each(unbind_template);
                    }
                    ("volumeClaimTemplate", claim) => unbind_template(claim),
                    (_, field) => defuse_templates(field),
                }
            }
        }
        _ => {}
    }
}

/// A DaemonSet's controller goes by the selector, and all else by the scheduler's name.
fn keep_off_nodes(pod: &mut Value) {
    for field in ["/nodeName", "/priority", "/priorityClassName", "/preemptionPolicy"] {
        remove(pod, field);
    }
    set(pod, "/schedulerName", json!(NOBODY));
    set(pod, "/nodeSelector", json!({NOBODY: "true"}));
}

fn unbind_template(claim: &mut Value) {
    // An annotation there can name a class too.
    remove(claim, "/metadata/annotations");
    claim.get_mut("spec").into_iter().for_each(unbind);
}

fn unbind(claim: &mut Value) {
    for field in ["/volumeName", "/dataSource", "/dataSourceRef", "/selector"] {
        remove(claim, field);
    }
    set(claim, "/storageClassName", json!(NOBODY));
}

/// Leaves a Service no way in from outside, and no address or port that only one can have.
fn keep_inside(service: &mut Value) {
    let is_headless = service["clusterIP"] == "None" || service["clusterIPs"][0] == "None";
    let is_external = service["type"] == "ExternalName";
    let Some(fields) = service.as_object_mut() else { return };
    fields.retain(|key, _| match key.as_str() {
        "clusterIP" | "clusterIPs" => is_headless,
        "type" => is_external,
        "allocateLoadBalancerNodePorts" | "externalIPs" | "externalTrafficPolicy" => false,
        key => key != "healthCheckNodePort" && !key.starts_with("loadBalancer"),
    });
    let ports = fields.get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten();
    ports.for_each(|port| remove(port, "/nodePort"));
}

fn suspend_job(job: &mut Value) {
    set(job, "/spec/suspend", json!(true));
    remove(job, "/spec/managedBy");
    if job["spec"]["manualSelector"] == true {
        return;
    }
    // The server derives these from a Job's uid and name, and refuses those of another Job.
    remove(job, "/spec/selector");
    if let Some(Value::Object(labels)) = job.pointer_mut("/spec/template/metadata/labels") {
        labels.retain(|key, _| {
            !matches!(key.trim_start_matches("batch.kubernetes.io/"), "controller-uid" | "job-name")
        });
    }
}

/// No copy holds the user's secret, or has a controller put a live token into it.
fn empty_out(secret: &mut Value) {
    remove(secret, "/type");
    for (field, stand_in) in [("data", "e30="), ("stringData", "{}")] {
        let values = secret.get_mut(field).and_then(Value::as_object_mut).into_iter().flatten();
        values.for_each(|(_, value)| *value = stand_in.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn defused(group: &str, kind: &str, spec: Value) -> Value {
        let mut object = json!({"spec": spec});
        defuse(group, kind, &mut object);
        object["spec"].take()
    }

    #[test]
    fn a_service_loses_what_reaches_outside_and_stays_headless() {
        let service = json!({
            "type": "LoadBalancer", "clusterIP": "10.0.0.9", "loadBalancerIP": "192.0.2.1",
            "externalIPs": ["192.0.2.2"], "ports": [{"port": 80, "nodePort": 30080}],
        });
        assert_eq!(defused("", "Service", service), json!({"ports": [{"port": 80}]}));

        let headless = json!({"clusterIP": "None"});
        assert_eq!(defused("", "Service", headless.clone()), headless);
    }

    #[test]
    fn a_job_loses_what_was_generated() {
        let labels =
            json!({"app": "a", "job-name": "j", "batch.kubernetes.io/controller-uid": "1"});
        let job = json!({"template": {"metadata": {"labels": labels}}, "selector": {}});
        let copy = json!({"template": {"metadata": {"labels": {"app": "a"}}}, "suspend": true});
        assert_eq!(defused("batch", "Job", job), copy);
    }

    #[test]
    fn templates_are_found_at_any_depth_of_any_kind() {
        let volumes = |claim| json!([{"ephemeral": {"volumeClaimTemplate": {"spec": claim}}}]);
        let pod = json!({"containers": [], "nodeName": "n", "volumes": volumes(json!({"volumeName": "v"}))});
        let copy = json!({
            "containers": [], "schedulerName": NOBODY, "nodeSelector": {NOBODY: "true"},
            "volumes": volumes(json!({"storageClassName": NOBODY})),
        });
        let fleet = |pod| json!({"groups": [{"pod": pod}]});
        assert_eq!(defused("example.com", "Fleet", fleet(pod)), fleet(copy));
    }
}
