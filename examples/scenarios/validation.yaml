# yaml-language-server: $schema=../../docs/scenarios.schema.json
# A refusal is expected for its reason, so that one for another reason does not pass.
kubesemScenarios: 1
crds: [widgets.crd.yaml]
scenarios:
- name: a widget is no larger than 10
  object: {apiVersion: example.com/v1, kind: Widget}
  steps:
  - create: {spec: {size: 11}}
    expect: {code: 422, field: spec.size, message: less than or equal to 10}
  - create: {spec: {size: 10}}

- name: an unknown field is dropped, with a warning
  object: {apiVersion: example.com/v1, kind: Widget}
  steps:
  - create: {spec: {size: 1, color: red}}
    expect:
      warning: unknown field "spec.color"
      equals: {spec: {size: 1}}
