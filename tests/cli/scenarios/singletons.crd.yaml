apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: singletons.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {plural: singletons, kind: Singleton}
  versions:
  - name: v1
    served: true
    storage: true
    deprecated: true
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations: [{rule: self.metadata.name == 'cluster'}]
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
