apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {plural: backups, kind: Backup, shortNames: [bk]}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {namespace: backup-system, name: webhook, path: /convert}
  versions:
    - name: v1beta1
      served: true
      storage: false
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      # 1.29 does not know this field, and 1.30 drops it.
      selectableFields: [{jsonPath: .spec.database}]
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [database]
              x-kubernetes-validations:
                - {rule: self == oldSelf, message: the spec is frozen}
              properties:
                database: {type: string}
                keep: {type: integer, minimum: 1, default: 7}
                template:
                  type: object
                  properties:
                    image: {type: string}
            status:
              type: object
              properties:
                phase: {type: string}
