# yaml-language-server: $schema=../../docs/scenarios.schema.json
# A new default shows in every read at once, and reaches etcd only with the next write.
# In `has` and `stored`, `null` stands for no value.
kubesemScenarios: 1
crds: [widgets.crd.yaml]
scenarios:
- name: a new default is not stored
  object: {apiVersion: example.com/v1, kind: Widget}
  steps:
  - create: {spec: {size: 1}}
  - crd:
      patch:
      - op: add
        path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/colour/default
        value: grey
  - get: {}
    expect:
      has: {spec: {colour: grey}}
      stored: {spec: {size: 1, colour: null}}
  - patch: {spec: {size: 2}}
    expect:
      stored: {spec: {size: 2, colour: grey}}
