# Written by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterresourcesnapshots.pennant.dev
  labels:
    app.kubernetes.io/part-of: pennant
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: pennant.dev
  scope: Cluster
  names:
    kind: ClusterResourceSnapshot
    plural: clusterresourcesnapshots
    singular: clusterresourcesnapshot
    categories:
    - pennant
    shortNames:
    - crs
  versions:
  - name: v1beta1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Revision
      type: string
      jsonPath: .metadata.labels.pennant\.dev/resource-index
    - name: Parts
      type: string
      jsonPath: .metadata.annotations.pennant\.dev/number-of-parts
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: One part of an immutable revision of a placement. The hub writes it.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: One part of a revision.
            properties:
              format:
                default: 1
                description: The version of this layout.
                maximum: 2147483647
                minimum: 0
                type: integer
              selectedResources:
                description: Selected objects. One that may hold Secret data is only a name and an `encrypted` field.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              overrides:
                description: The overrides that apply to the revision, stored in the same way.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              packed:
                type: string
                description: 'In place of those two: one JSON list of their objects, compressed with gzip, in base64.'
            type: object
            x-kubernetes-validations:
            - rule: self == oldSelf
              message: a snapshot is immutable
        required:
        - spec
        type: object
