# yaml-language-server: $schema=../../docs/scenarios.schema.json
# An object that was valid once can still be written, if the invalid value stays as it is.
# The `crd` steps stand for the old release of your CRD, and then for the new one.
kubesemScenarios: 1
crds: [widgets.crd.yaml]
scenarios:
- name: an old value survives a tighter schema
  object: {apiVersion: example.com/v1, kind: Widget}
  kubernetes: ">=1.30"
  steps:
  - crd:
      patch:
      - op: remove
        path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/size/maximum
  - create: {spec: {size: 99}}
  - crd: {}
  - patch: {spec: {colour: red}}
  - update: {spec: {size: 98}}
    expect: {code: 422, field: spec.size, message: less than}
