# yaml-language-server: $schema=../../docs/scenarios.schema.json
# `events` are all that a watcher has seen of the object so far.
kubesemScenarios: 1
crds: [widgets.crd.yaml]
scenarios:
- name: a write that changes nothing wakes no controller
  object: {apiVersion: example.com/v1, kind: Widget}
  steps:
  - create: {spec: {size: 1}}
    save: first
  - update: {spec: {size: 1}}
    expect:
      has: {metadata: {resourceVersion: {$from: first/metadata/resourceVersion}}}
      events: [ADDED]
  - patch: {status: {phase: Ready}}
    subresource: status
    expect: {events: [ADDED, MODIFIED]}
