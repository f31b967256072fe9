//! Servers that are wrong about one kind, or about the shape of a path.

use super::prelude::*;

pub fn faults() -> Vec<Fault> {
    [reads(), writes(), paths()].concat()
}

fn reads() -> Vec<Fault> {
    vec![
        fault(
            "protobuf-has-no-fallback",
            "A kind of a delegated server gets 406 in Protobuf, though JSON is accepted too.",
        )
        .on(&[List])
        .of("apiservices")
        .when(|request| request.header("accept").starts_with("application/vnd.kubernetes.protobuf"))
        .answers(200, 406, "NotAcceptable")
        .tried_on(&[
            "kinds::reads::protobuf-falls-back-to-json",
            "kinds::reads::metadata-falls-back-to-whole-objects",
        ]),
        fault("one-kind-ignores-labels", "A list of FlowSchemas ignores its label selector.")
            .on(&[List])
            .of("flowschemas")
            .ignores("labelSelector")
            .tried_on(&["kinds::reads::label-that-nothing-has-selects-nothing"]),
        fault("missing-object-is-an-error", "The get of a missing CSINode fails with 500.")
            .on(&[Get])
            .of("csinodes")
            .answers(404, 500, "InternalError")
            .tried_on(&["kinds::reads::missing-object-is-not-found"]),
        fault("namespaces-have-no-events", "A watch on Namespaces opens, and stays silent.")
            .of("namespaces")
            .events(|_, _| Vec::new())
            .tried_on(&["kinds::writes::watch-reports-each-write@harmless"]),
        fault(
            "custom-watch-spans-namespaces",
            "A watch on a custom resource in one namespace reports those of all.",
        )
        .on(&[Watch])
        .of_custom_resources()
        .request(leave_the_namespace)
        .tried_on(&["namespaces::scope::watch-ends-at-its-namespace@widgets"]),
    ]
}

fn writes() -> Vec<Fault> {
    vec![
        fault("one-kind-never-conflicts", "An update of an Ingress ignores its `resourceVersion`.")
            .on(&[Update])
            .of("ingresses")
            .drops("/metadata/resourceVersion")
            .tried_on(&["kinds::writes::stale-update-conflicts@harmless"]),
        fault("one-kind-has-no-dry-run", "The dry run of a PodTemplate is stored.")
            .of("podtemplates")
            .ignores("dryRun")
            .tried_on(&["kinds::writes::dry-run-stores-nothing@harmless"]),
        fault(
            "update-creates-no-endpoints",
            "An update of missing Endpoints is answered with 404.",
        )
        .on(&[Update])
        .of("endpoints")
        .answers(201, 404, "NotFound")
        .tried_on(&["kinds::choices::update-of-a-missing-object@harmless"]),
    ]
}

fn paths() -> Vec<Fault> {
    vec![
        fault(
            "collection-is-deleted-from-a-namespace",
            "A delete of a cluster-scoped collection under a namespace deletes all of that kind.",
        )
        .on(&[DeleteCollection])
        .of("clusterwidgets")
        .request(leave_the_namespace)
        .tried_on(&["kinds::paths::cluster-scoped-kind-takes-no-verb-in-a-namespace"]),
        fault("nodes-are-in-every-namespace", "Nodes can be listed under a namespace.")
            .on(&[List])
            .of("nodes")
            .request(leave_the_namespace)
            .tried_on(&["kinds::paths::no-cluster-scoped-kind-is-listed-in-a-namespace"]),
    ]
}

fn leave_the_namespace(request: &mut Request) {
    let namespace = request.route().namespace;
    request.path = request.path.replace(&format!("/namespaces/{namespace}/"), "/");
}
