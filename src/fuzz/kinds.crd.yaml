# Written by `kubesem fuzz`: the custom kinds that its scenarios use.
apiVersion: v1
kind: List
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: widgets.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {plural: widgets, kind: Widget}
    versions:
    - name: v1
      served: true
      storage: true
      subresources: &subresources
        status: {}
        scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                size: {type: integer, minimum: 0, maximum: 9}
                large: {type: integer}
                ratio: {type: number}
                enabled: {type: boolean, default: true}
                colour: {type: string, enum: [red, grey], default: grey, nullable: true}
                short: {type: string, maxLength: 2}
                word: {type: string, pattern: b}
                either: {x-kubernetes-int-or-string: true}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
                fixed:
                  type: string
                  x-kubernetes-validations: [{rule: self == oldSelf}, {rule: self != 'ab'}]
                list: {type: array, items: {type: string}}
                set: {type: array, items: {type: string}, x-kubernetes-list-type: set}
                atomic: {type: object, additionalProperties: {type: string}, x-kubernetes-map-type: atomic}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name, number]
                  items:
                    type: object
                    required: [name, number]
                    properties: {name: {type: string}, number: {type: integer}, open: {type: boolean}}
            status:
              type: object
              properties: {size: {type: integer}, phase: {type: string}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: plainthings.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {plural: plainthings, kind: PlainThing}
    versions: [{name: v1, served: true, storage: true, schema: *schema}]
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: clusterwidgets.example.com}
  spec:
    group: example.com
    scope: Cluster
    names: {plural: clusterwidgets, kind: ClusterWidget}
    versions: [{name: v1, served: true, storage: true, subresources: *subresources, schema: *schema}]
