kubesemScenarios: 1
crds: [singletons.crd.yaml]
scenarios:
- name: a refusal has the real group and name
  object: &singleton {apiVersion: example.com/v1, kind: Singleton, name: cluster}
  steps:
  - create: {metadata: {name: other}}
    expect: {message: 'Singleton.example.com "other" is invalid: <nil>: Invalid value: '}
  - create: {}
    expect:
      has: {apiVersion: example.com/v1, metadata: {name: cluster, labels: null}}
      warning: example.com/v1 Singleton is deprecated
  - create: {}
    expect: {code: 409, message: singletons.example.com "cluster" already exists}

- name: what one scenario leaves
  object: *singleton
  steps: &leaving
  - list: {}
    expect: {has: {items: []}}
  - create: {metadata: {finalizers: [example.com/hold]}, spec: {template: {a: b}}}
    expect: {equals: {spec: {template: {a: b}}}, events: [ADDED]}
  - list: {}
    headers: {Accept: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
    expect: {present: [/items/0/metadata/finalizers]}
- {name: no other finds, object: *singleton, steps: *leaving}
- {name: nor a third, object: *singleton, steps: *leaving}

- name: events go on over a change of the CRD
  object: *singleton
  steps:
  - create: {}
  - crd: {patch: [{op: remove, path: /spec/versions/0/deprecated}]}
  - crd: {patch: [{op: replace, path: /spec/scope, value: Namespaced}]}
    expect: {field: spec.scope, message: '"singletons.example.com" is invalid'}
  - delete: {}
  - create: {}
  - delete: {}
    expect: {events: [ADDED, DELETED, ADDED, DELETED]}

- name: a version is withdrawn and served again
  object: *singleton
  steps:
  - create: {}
  - crd: {patch: [{op: replace, path: /spec/versions/0/served, value: false}]}
  - {get: {}, expect: {code: 404}}
  - crd: {}
  - {get: {}, expect: {is: {/metadata/name: cluster}, isNot: {/metadata/generation: 2}}}

- name: a generated name is followed
  object: {apiVersion: v1, kind: ConfigMap}
  steps:
  - create: {metadata: {generateName: a-, namespace: default, labels: {a: example.com}}, data: {f: a.io/hold}}
    save: made
  - patch: {metadata: {finalizers: [{$from: made/data/f}]}}
  - patch: [{op: add, path: /data, value: {k: ""}}]
    type: json
    expect: {present: [/data/k], stored: {data: {k: ""}}}
  - update: {metadata: {resourceVersion: {$from: made/metadata/resourceVersion}}}
    expect: {code: 409}
  - list: {}
    expect: {has: {items: [{metadata: {name: {$from: made/metadata/name}}}]}, absent: [/items/1]}

- name: a built-in cluster-scoped object keeps its name
  object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: admin}
  steps:
  - get: {}
    expect: {code: 404, message: '"admin" not found'}
  - create: {}
    expect: {has: {metadata: {name: admin, labels: null}}}
  - delete: {}

- name: a workload is scaled while its controller writes
  object: {apiVersion: apps/v1, kind: Deployment}
  needs: [controllers]
  steps:
  - create: &deployment
      spec:
        selector: {matchLabels: {app: a}}
        template:
          metadata: {labels: {app: a}}
          spec: {schedulerName: nobody, containers: [{name: a, image: a}]}
  - update: *deployment
  - {update: {spec: {replicas: 2}}, subresource: scale}
  - {get: {}, within: 45s, expect: {has: {status: {replicas: 2}}}}
  - {get: {}, kubernetes: "<1.29", expect: {code: 500}}
