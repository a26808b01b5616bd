# Written by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: lookups.pennant.dev
  labels:
    app.kubernetes.io/part-of: pennant
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: pennant.dev
  scope: Namespaced
  names:
    kind: Lookup
    plural: lookups
    singular: lookup
    categories:
    - pennant
  versions:
  - name: v1beta1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Cluster
      type: string
      jsonPath: .spec.cluster
    - name: View
      type: string
      jsonPath: .spec.question.view
    - name: Resource
      type: string
      jsonPath: .spec.question.resource
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: A question from someone who may not write Works. The command line makes it, and it lasts seconds.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A question about this namespace.
            properties:
              question:
                description: What to read.
                properties:
                  view:
                    description: kubectl's columns, whole objects, the table of an object's pods, their logs, or
                      the images of pods.
                    enum:
                    - Table
                    - Objects
                    - Pods
                    - Logs
                    - Images
                    type: string
                  resource:
                    default: pods
                    description: The type. In a Lookup it is the plural name, and in a Work any name that kubectl
                      takes.
                    maxLength: 253
                    pattern: ^[A-Za-z0-9][-A-Za-z0-9.]*$
                    type: string
                  group:
                    maxLength: 253
                    type: string
                    description: 'The type''s API group. Absent: the core group in a Lookup, and any group in a
                      Work.'
                  namespace:
                    description: In a Work, empty means all namespaces. A Lookup is always about its own.
                    maxLength: 253
                    type: string
                  name:
                    description: One object.
                    maxLength: 253
                    type: string
                  labelSelector:
                    description: Only objects with these labels.
                    maxLength: 2048
                    type: string
                  fieldSelector:
                    description: Only objects with these fields.
                    maxLength: 2048
                    type: string
                  placement:
                    description: 'For Images: only the pods of this placement, as `name` or `namespace/name`.'
                    maxLength: 317
                    type: string
                  container:
                    description: 'For Logs: the container. Empty: each pod''s default one.'
                    maxLength: 253
                    type: string
                  allContainers:
                    default: false
                    description: 'For Logs: every container.'
                    type: boolean
                  tail:
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    description: 'For Logs: how many of the last lines.'
                  sinceSeconds:
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    description: 'For Logs: only lines that are younger than this.'
                  previous:
                    default: false
                    description: 'For Logs: those of the container''s previous run.'
                    type: boolean
                  timestamps:
                    default: false
                    description: 'For Logs: put the time before each line.'
                    type: boolean
                  follow:
                    default: false
                    description: 'For Logs: go on answering as lines come.'
                    type: boolean
                required:
                - view
                type: object
              replyTo:
                description: The asker's X25519 public key, in base64. Answers are sealed to it.
                maxLength: 64
                type: string
              received:
                default: 0
                description: The last answer that the asker has. The agent writes the next one only after it.
                maximum: 2147483647
                minimum: 0
                type: integer
              renewals:
                default: 0
                description: The asker raises this while it waits. The hub deletes a question whose spec stands
                  still.
                maximum: 2147483647
                minimum: 0
                type: integer
              cluster:
                maxLength: 253
                type: string
                description: 'The member to ask. Absent: the hub only lists the clusters that can be asked.'
              clusterSelector:
                description: Narrows that list by labels, such as `env=prod`.
                maxLength: 2048
                type: string
            required:
            - question
            - replyTo
            type: object
            x-kubernetes-validations:
            - message: a question cannot change; create another Lookup
              rule: self.question == oldSelf.question && self.replyTo == oldSelf.replyTo
          status:
            description: What the hub has for the asker.
            properties:
              answer:
                description: The member's latest answer.
                properties:
                  sequence:
                    description: Counts from 1. Only a followed log has more than one answer.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  more:
                    description: Another answer follows.
                    type: boolean
                  sealed:
                    description: The answer.
                    maxLength: 524288
                    type: string
                required:
                - sequence
                - sealed
                type: object
              refusal:
                description: Why there is no answer, or no further one.
                properties:
                  reason:
                    description: One CamelCase word.
                    type: string
                  message:
                    description: The cause and the fix.
                    type: string
                required:
                - reason
                - message
                type: object
              clusters:
                items:
                  type: string
                type: array
                description: 'Without `spec.cluster`: the clusters that can be asked about this namespace.'
            type: object
        required:
        - spec
        type: object
