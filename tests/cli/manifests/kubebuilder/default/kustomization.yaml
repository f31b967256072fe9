resources: [../crd, ../manager]
patches:
- path: metrics.yaml
#- path: manager_webhook_patch.yaml
