resources: [bases/example.com_things.yaml]
patches:
#- path: patches/ca_in_things.yaml
