# yaml-language-server: $schema=../../docs/scenarios.schema.json
# `save` keeps a reply for `$from`, and `within` waits for the garbage collector.
kubesemScenarios: 1
scenarios:
- name: a dependent goes with its owner
  object: {apiVersion: v1, kind: ConfigMap, name: owner}
  steps:
  - create: {}
    save: owner
  - object: {name: dependent}
    create:
      metadata:
        ownerReferences:
        - {apiVersion: v1, kind: ConfigMap, name: owner, uid: {$from: owner/metadata/uid}}
  - delete: {}
  - object: {name: dependent}
    get: {}
    within: 45s
    expect: {code: 404}
