# yaml-language-server: $schema=../../docs/scenarios.schema.json
# A rule with `oldSelf` runs only where there is an old value and a new one.
kubesemScenarios: 1
crds: [widgets.crd.yaml]
scenarios:
- name: the region cannot change
  object: {apiVersion: example.com/v1, kind: Widget}
  steps:
  - create: {spec: {region: north}}
  - patch: {spec: {region: south}}
    expect: {field: spec.region, message: a widget cannot move}

# To close this gap, put a rule on `spec`: `has(self.region) || !has(oldSelf.region)`.
- name: but it can be taken away and given again
  object: {apiVersion: example.com/v1, kind: Widget}
  steps:
  - create: {spec: {region: north}}
  - patch: {spec: {region: null}}
    expect: {absent: [/spec/region]}
  - patch: {spec: {region: south}}
