# yaml-language-server: $schema=../../docs/scenarios.schema.json
# With the subresource, `status` is written there alone, and nothing else is.
kubesemScenarios: 1
crds: [widgets.crd.yaml]
scenarios:
- name: the status has its own door
  object: {apiVersion: example.com/v1, kind: Widget}
  steps:
  - create: {spec: {size: 1}, status: {phase: Ready}}
    expect: {absent: [/status]}
  - update: {spec: {size: 2}, status: {phase: Ready}}
    subresource: status
    expect:
      equals: {spec: {size: 1}, status: {phase: Ready}}
      has: {metadata: {generation: 1}}
