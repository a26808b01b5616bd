# The schema of SIG Multicluster's ClusterProfile (cluster-inventory-api at fdac6f2), without descriptions.
# That release is the strictest, since it requires lastObservedTime.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterprofiles.multicluster.x-k8s.io
spec:
  group: multicluster.x-k8s.io
  names: {kind: ClusterProfile, plural: clusterprofiles}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [clusterManager]
              properties:
                displayName: {type: string}
                clusterManager:
                  type: object
                  required: [name]
                  properties: {name: {type: string}}
                  x-kubernetes-validations: [{rule: self == oldSelf}]
            status:
              type: object
              properties:
                version:
                  type: object
                  properties: {kubernetes: {type: string}}
                properties:
                  type: array
                  items:
                    type: object
                    required: [lastObservedTime, name, value]
                    properties:
                      lastObservedTime: {type: string, format: date-time}
                      name: {type: string, minLength: 1, maxLength: 253}
                      value: {type: string, minLength: 1, maxLength: 1024}
                conditions:
                  type: array
                  items:
                    type: object
                    required: [lastTransitionTime, message, reason, status, type]
                    properties:
                      lastTransitionTime: {type: string, format: date-time}
                      message: {type: string, maxLength: 32768}
                      observedGeneration: {type: integer, format: int64, minimum: 0}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type:
                        type: string
                        maxLength: 316
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
