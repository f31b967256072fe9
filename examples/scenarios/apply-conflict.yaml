# yaml-language-server: $schema=../../docs/scenarios.schema.json
# A field that one manager has applied is not for another to change, except by force.
kubesemScenarios: 1
scenarios:
- name: two managers conflict
  object: {apiVersion: v1, kind: ConfigMap}
  steps:
  - {apply: {data: {k: a}}, manager: one}
  - {apply: {data: {k: b}}, manager: two, expect: {code: 409, field: .data.k}}
  - {apply: {data: {k: b}}, manager: two, force: true, expect: {owners: {/data/k: [two]}}}

- name: two that agree share the field
  object: {apiVersion: v1, kind: ConfigMap}
  steps:
  - {apply: {data: {k: a}}, manager: one}
  - {apply: {data: {k: a}}, manager: two, expect: {owners: {/data/k: [one, two]}}}
