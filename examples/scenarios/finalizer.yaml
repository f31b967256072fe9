# yaml-language-server: $schema=../../docs/scenarios.schema.json
# A delete only marks an object that has a finalizer. Taking that off removes it.
kubesemScenarios: 1
crds: [widgets.crd.yaml]
scenarios:
- name: a finalizer holds the delete
  object: {apiVersion: example.com/v1, kind: Widget}
  steps:
  - create: {metadata: {finalizers: [example.com/hold]}}
  - delete: {}
  - get: {}
    expect: {present: [/metadata/deletionTimestamp]}
  - patch: {metadata: {finalizers: null}}
  - get: {}
    expect: {code: 404, events: [ADDED, MODIFIED, DELETED]}
