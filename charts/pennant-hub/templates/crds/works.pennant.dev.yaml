# Written by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: works.pennant.dev
  labels:
    app.kubernetes.io/part-of: pennant
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: pennant.dev
  scope: Namespaced
  names:
    kind: Work
    plural: works
    singular: work
    categories:
    - pennant
  versions:
  - name: v1beta1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Revision
      type: string
      jsonPath: .metadata.labels.pennant\.dev/resource-index
    - name: Applied
      type: string
      jsonPath: .status.conditions[?(@.type=="Applied")].status
    - name: Available
      type: string
      jsonPath: .status.conditions[?(@.type=="Available")].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: Objects for the member whose hub namespace this is in, and how they are doing there.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What a member is to hold, and how to put it there.
            properties:
              workload:
                description: The objects.
                properties:
                  manifests:
                    description: Whole Kubernetes objects.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  packed:
                    type: string
                    description: 'In place of `manifests`: the same JSON, compressed with gzip, in base64. Only
                      the hub sets it.'
                type: object
                default:
                  manifests: []
              delivery:
                description: Set by the hub on the Works of a placement.
                properties:
                  pending:
                    type: boolean
                    description: The cluster is chosen but has no revision yet. The agent does nothing.
                  hash:
                    type: string
                    description: Identifies the content. A further part counts only if it has the hash that its
                      head asks for.
                  part:
                    default: 0
                    description: 0 in the head, which takes orders and has the status. 1 in each part of `partHashes`.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  parts:
                    default: 1
                    description: How many parts there are, with the head.
                    maximum: 10001
                    minimum: 1
                    type: integer
                  partHashes:
                    items:
                      type: string
                    type: array
                    description: 'In a packed head: the hashes of its further parts, in order. Each is the Work
                      `<head>.<hash>`. Without this list, part N is the Work `<head>.N`, and has the head''s hash.'
                  serial:
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    description: Changes when a withdraw order is taken back, so that its echo cannot count for
                      a later one.
                  requires:
                    items:
                      type: string
                    type: array
                    description: Abilities that the agent must have. One that lacks any refuses the Work and names
                      it.
                  change:
                    type: string
                    description: 'With hooks: a hash of the manifests without their replicas. Hooks run once for
                      each value.'
                  revision:
                    type: integer
                    description: 'With hooks: the revision that brought these manifests. A lower one than before
                      is a rollback.'
                  revisionWithoutHooks:
                    type: integer
                    description: 'With hooks: a higher revision that the cluster has applied, and that had none
                      to record it by.'
                type: object
                x-kubernetes-map-type: atomic
              applyStrategy:
                description: How objects are applied.
                properties:
                  type:
                    default: ServerSideApply
                    description: How an object is updated. ReportDiff only compares.
                    enum:
                    - ServerSideApply
                    - ClientSideApply
                    - ReportDiff
                    type: string
                  serverSideApplyConfig:
                    description: Settings for server-side apply.
                    properties:
                      force:
                        default: true
                        description: Take fields that another manager owns.
                        type: boolean
                    type: object
                    default:
                      force: true
                  allowCoOwnership:
                    default: false
                    description: Apply to an object that has an owner outside Pennant.
                    type: boolean
                  comparisonOption:
                    default: PartialComparison
                    description: Compare only the fields of the manifest, or all fields.
                    enum:
                    - PartialComparison
                    - FullComparison
                    type: string
                  whenToApply:
                    default: Always
                    description: Repair drift, or only report it.
                    enum:
                    - Always
                    - IfNotDrifted
                    type: string
                  whenToTakeOver:
                    default: IfNoDiff
                    description: What to do with an object that is already there.
                    enum:
                    - IfNoDiff
                    - Always
                    - Never
                    type: string
                type: object
              deleteOption:
                description: What happens to objects that are no longer wanted.
                properties:
                  propagationPolicy:
                    default: Foreground
                    description: Delete them, leave them, or leave some.
                    enum:
                    - Foreground
                    - Orphan
                    - SelectivelyOrphan
                    type: string
                  selectivelyOrphans:
                    description: The objects that SelectivelyOrphan leaves.
                    properties:
                      orphaningRules:
                        description: Each picks objects that stay.
                        items:
                          description: Picks objects. `*` in any field is a wildcard.
                          properties:
                            group:
                              description: The API group.
                              type: string
                            resource:
                              description: The kind's plural name.
                              type: string
                            namespace:
                              description: The namespace. Empty for a cluster-scoped object.
                              type: string
                            name:
                              description: The name.
                              type: string
                          required:
                          - resource
                          - name
                          type: object
                        type: array
                    type: object
                type: object
              executor:
                description: 'The identity that applies the objects. Absent: the agent''s own.'
                properties:
                  subject:
                    description: The identity.
                    properties:
                      type:
                        description: The kind of identity.
                        type: string
                        enum:
                        - ServiceAccount
                      serviceAccount:
                        description: The account.
                        properties:
                          namespace:
                            description: Its namespace.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: Its name.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - namespace
                        - name
                        type: object
                    required:
                    - type
                    - serviceAccount
                    type: object
                required:
                - subject
                type: object
              manifestConfigs:
                items:
                  description: Settings for some of the objects.
                  properties:
                    resourceIdentifier:
                      description: The objects.
                      properties:
                        group:
                          description: The API group.
                          type: string
                        resource:
                          description: The kind's plural name.
                          type: string
                        namespace:
                          description: The namespace. Empty for a cluster-scoped object.
                          type: string
                        name:
                          description: The name.
                          type: string
                      required:
                      - resource
                      - name
                      type: object
                    feedbackRules:
                      items:
                        description: Values to report from an object.
                        properties:
                          type:
                            description: The usual values of the kind, or those of `jsonPaths`.
                            enum:
                            - WellKnownStatus
                            - JSONPaths
                            type: string
                          jsonPaths:
                            items:
                              description: One value to report.
                              properties:
                                name:
                                  description: The name to report it under.
                                  type: string
                                path:
                                  description: A JSONPath into the object, such as `.status.replicas`.
                                  type: string
                                version:
                                  type: string
                                  description: Read it only from this API version.
                              required:
                              - name
                              - path
                              type: object
                            type: array
                            description: The values for JSONPaths.
                        required:
                        - type
                        type: object
                      type: array
                      description: Values to report.
                    feedbackScrapeType:
                      enum:
                      - Poll
                      - Watch
                      type: string
                      description: How soon values are wanted. The agent watches the object in either case.
                    conditionRules:
                      items:
                        description: A condition to judge for an object.
                        properties:
                          condition:
                            description: The condition's type. `Available` replaces the built-in health rule.
                            type: string
                          type:
                            description: A built-in rule, or `celExpressions`.
                            enum:
                            - WellKnownConditions
                            - CEL
                            type: string
                          celExpressions:
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 20
                            type: array
                            description: Expressions over `object`, which must all be true.
                          message:
                            type: string
                            description: The condition's message.
                          messageExpression:
                            maxLength: 2048
                            type: string
                            description: CEL over `object` and `result` that gives the message. Where it gives empty
                              text, `message` is used.
                        required:
                        - condition
                        - type
                        type: object
                      type: array
                      description: Conditions to judge.
                    updateStrategy:
                      description: How to keep them up to date.
                      properties:
                        type:
                          default: Update
                          description: Replace it, only create it, apply it server-side, or only read it.
                          enum:
                          - Update
                          - CreateOnly
                          - ServerSideApply
                          - ReadOnly
                          type: string
                        serverSideApply:
                          description: Settings for ServerSideApply.
                          properties:
                            force:
                              default: false
                              description: Take fields that another manager owns.
                              type: boolean
                            fieldManager:
                              type: string
                              description: 'The manager''s name. Absent: `pennant`, or in a ManifestWork `work-agent`.'
                            ignoreFields:
                              items:
                                description: Fields that the member may keep for itself.
                                properties:
                                  condition:
                                    default: OnSpokePresent
                                    description: Never set them after creation, or only when the manifest changes.
                                    enum:
                                    - OnSpokePresent
                                    - OnSpokeChange
                                    type: string
                                  jsonPaths:
                                    description: The fields, as JSONPaths.
                                    items:
                                      type: string
                                    type: array
                                  jsonPointers:
                                    items:
                                      type: string
                                    type: array
                                    description: The fields, as JSON pointers.
                                  jqPathExpressions:
                                    items:
                                      type: string
                                    type: array
                                    description: The fields, as jq paths, which may use `select`.
                                type: object
                              type: array
                              description: Fields that the member may keep for itself.
                          type: object
                      type: object
                  required:
                  - resourceIdentifier
                  type: object
                type: array
                description: Settings for single objects.
              reportBackStrategy:
                description: Whether the agent copies the status of objects into this Work's.
                properties:
                  type:
                    default: Disabled
                    description: Mirror brings back the status of workloads, Jobs, Services and Ingresses.
                    enum:
                    - Disabled
                    - Mirror
                    type: string
                  destination:
                    default: OriginalResource
                    description: Sum it onto the hub's object, or leave it in the Works.
                    enum:
                    - OriginalResource
                    - WorkAPI
                    type: string
                type: object
              membership:
                description: Only in the reserved Work named `membership`.
                properties:
                  state:
                    description: Whether the cluster is to be a member.
                    enum:
                    - Join
                    - Leave
                    type: string
                  cleanup:
                    default: false
                    description: 'With Leave: delete the placed objects, and do not just let go of them.'
                    type: boolean
                  suspend:
                    default: false
                    description: Report drift and change nothing.
                    type: boolean
                  heartbeat:
                    description: How often to speak.
                    properties:
                      renewMillis:
                        default: 10000
                        description: The time between renewals of the Lease.
                        minimum: 1
                        type: integer
                      reportMillis:
                        default: 10000
                        description: The time between looks at the cluster. A report is written only if it changed.
                        minimum: 1
                        type: integer
                      failureMillis:
                        default: 30000
                        description: How long `/readyz` must fail before the cluster counts as unhealthy.
                        minimum: 1
                        type: integer
                      successMillis:
                        default: 10000
                        description: How long it must then pass before the cluster counts as healthy again.
                        minimum: 1
                        type: integer
                    type: object
                    default:
                      renewMillis: 10000
                      reportMillis: 10000
                      failureMillis: 30000
                      successMillis: 10000
                  credential:
                    description: The agent's newest token.
                    properties:
                      key:
                        description: The fingerprint of the key that opens it.
                        type: string
                      sealed:
                        description: The token, sealed to that key.
                        type: string
                      issued:
                        description: When the hub asked for it.
                        format: date-time
                        type: string
                      expires:
                        description: When it stops working.
                        format: date-time
                        type: string
                    required:
                    - key
                    - sealed
                    - issued
                    - expires
                    type: object
                  recovery:
                    description: The agent's recovery token.
                    properties:
                      key:
                        description: The fingerprint of the key that opens it.
                        type: string
                      sealed:
                        description: The token, sealed to that key.
                        type: string
                      account:
                        description: The ServiceAccount that it belongs to.
                        type: string
                    required:
                    - key
                    - sealed
                    - account
                    type: object
                  invitation:
                    description: A join that is open.
                    properties:
                      account:
                        description: The ServiceAccount whose tokens are join tokens.
                        type: string
                      expires:
                        description: When the hub deletes that account.
                        format: date-time
                        type: string
                      claimedBy:
                        type: string
                        description: The fingerprint of the key that the hub pinned. No other claim counts after
                          that.
                      refusal:
                        description: The answer to a claim that was not accepted.
                        properties:
                          key:
                            description: The fingerprint of the claim's key.
                            type: string
                          message:
                            description: The cause and the fix.
                            type: string
                        required:
                        - key
                        - message
                        type: object
                    required:
                    - account
                    - expires
                    type: object
                  authorities:
                    type: string
                    description: The certificate authorities that the hub publishes for its API server, as PEM.
                required:
                - state
                type: object
              kindProfiles:
                additionalProperties:
                  description: Each field replaces what Pennant knows of the kind. An absent field changes nothing.
                  properties:
                    group:
                      description: The kind's API group.
                      maxLength: 253
                      minLength: 1
                      type: string
                    kind:
                      description: The kind, such as `Rollout`.
                      maxLength: 63
                      pattern: ^[A-Za-z][A-Za-z0-9-]*$
                      type: string
                    replicasPath:
                      maxLength: 256
                      pattern: ^(\.spec(\.[A-Za-z0-9_-]+)+)?$
                      type: string
                      description: 'The count that `Divided` divides, such as `.spec.replicas`. Empty text: the
                        kind is not divided.'
                    readyReplicasPath:
                      maxLength: 256
                      pattern: ^\.status(\.[A-Za-z0-9_-]+)+$
                      type: string
                      description: How many replicas are ready, such as `.status.readyReplicas`.
                    podTemplatePaths:
                      items:
                        maxLength: 256
                        pattern: ^\.[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+|\.\*|\[\*\])*$
                        type: string
                      maxItems: 16
                      type: array
                      description: The pod templates, for capacity and `followDependencies`, such as `.spec.workers[*].template`.
                    sumPaths:
                      items:
                        maxLength: 256
                        pattern: ^\.status(\.[A-Za-z0-9_-]+)+$
                        type: string
                      maxItems: 16
                      type: array
                      description: 'The status counts that Mirror adds up. An empty list: there is nothing to mirror.'
                    health:
                      description: When an object is available, and when it has failed.
                      properties:
                        healthy:
                          maxLength: 2048
                          minLength: 1
                          type: string
                          description: 'True when the object is available. Absent: the conventions decide.'
                        failed:
                          maxLength: 2048
                          minLength: 1
                          type: string
                          description: 'True when waiting will not help. It is asked first. Absent: the conventions
                            decide.'
                        message:
                          maxLength: 2048
                          minLength: 1
                          type: string
                          description: 'Text that says why the object is not available. Absent: the object''s own
                            message.'
                      type: object
                  required:
                  - group
                  - kind
                  type: object
                type: object
                description: 'Only in the reserved Work named `pennant-kind-profiles`: the spec of each KindProfile,
                  by name.'
              openNamespaces:
                items:
                  type: string
                type: array
                description: 'Only in the reserved Work named `pennant-open-namespaces`: the namespaces that a tenancy
                  annotation opens to ResourcePlacements on this cluster.'
              lookup:
                description: 'Only in a short-lived Work with the label `pennant.dev/lookup`: a read-only question.'
                properties:
                  question:
                    description: What to read.
                    properties:
                      view:
                        description: kubectl's columns, whole objects, the table of an object's pods, their logs,
                          or the images of pods.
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
                        description: 'The type''s API group. Absent: the core group in a Lookup, and any group in
                          a Work.'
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
                  teamAccount:
                    description: Set for a team's question. The agent reads as this account, and only in an opened
                      namespace.
                    properties:
                      namespace:
                        description: Its namespace.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: Its name.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - namespace
                    - name
                    type: object
                required:
                - question
                - replyTo
                type: object
            type: object
            default:
              workload:
                manifests: []
          status:
            description: The agent's answer.
            properties:
              conditions:
                items:
                  description: One aspect of an object's state.
                  properties:
                    type:
                      description: Which aspect this is.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in one CamelCase word.
                      type: string
                    message:
                      description: Why, for a person.
                      type: string
                    observedGeneration:
                      type: integer
                      description: The generation that this was judged for. It says nothing about any other.
                    lastTransitionTime:
                      format: date-time
                      type: string
                      description: When `status` last changed.
                  required:
                  - type
                  - status
                  type: object
                type: array
                description: Applied, Available, DiffReported, and Withdrawn, which echoes a withdraw order.
              counts:
                description: Counts over all manifests.
                properties:
                  total:
                    description: All manifests.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  applied:
                    description: Those that are applied.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  available:
                    description: Those that are available.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  failed:
                    description: Those that could not be applied.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  pending:
                    description: Those that wait to be applied.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  drifted:
                    description: Those with drift details.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  diffed:
                    description: Those with diff details.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  untracked:
                    description: Those that count as available only because nothing tells their health.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  kept:
                    description: Objects that are no longer wanted, and were left in place.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  unmirrored:
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    description: 'With Mirror, once `manifestConditions` is full: those for which `mirrored` has
                      no room either.'
                type: object
              readyReplicas:
                additionalProperties:
                  maximum: 2147483647
                  minimum: 0
                  type: integer
                type: object
                description: The ready pods of at most 500 workloads, by `Kind/namespace/name`. Absent while the
                  Work is Available and each workload has the count in its manifest.
              wasAvailable:
                type: boolean
                description: True if the Work is not Available now, but has been at this generation.
              hook:
                description: The hook that the Work waits for.
                properties:
                  identifier:
                    description: The hook.
                    properties:
                      ordinal:
                        type: integer
                        description: Its position among the manifests, counted through all parts.
                      group:
                        description: Its API group.
                        type: string
                      version:
                        description: Its API version.
                        type: string
                      kind:
                        description: Its kind.
                        type: string
                      resource:
                        type: string
                        description: Its kind's plural name.
                      namespace:
                        type: string
                        description: Its namespace.
                      name:
                        description: Its name.
                        type: string
                    type: object
                  state:
                    description: Running includes waiting to start.
                    enum:
                    - Running
                    - Failed
                    type: string
                  attempt:
                    description: Names this try of it, for `pennant rollout retry`.
                    type: string
                required:
                - identifier
                - state
                - attempt
                type: object
              manifestConditions:
                items:
                  description: How one object is doing.
                  properties:
                    identifier:
                      description: The object.
                      properties:
                        ordinal:
                          type: integer
                          description: Its position among the manifests, counted through all parts.
                        group:
                          description: Its API group.
                          type: string
                        version:
                          description: Its API version.
                          type: string
                        kind:
                          description: Its kind.
                          type: string
                        resource:
                          type: string
                          description: Its kind's plural name.
                        namespace:
                          type: string
                          description: Its namespace.
                        name:
                          description: Its name.
                          type: string
                      type: object
                    conditions:
                      description: Applied and Available. Applied is False for a failure and Unknown for a wait.
                      items:
                        description: One aspect of an object's state.
                        properties:
                          type:
                            description: Which aspect this is.
                            type: string
                          status:
                            description: Whether it holds.
                            enum:
                            - 'True'
                            - 'False'
                            - Unknown
                            type: string
                          reason:
                            description: Why, in one CamelCase word.
                            type: string
                          message:
                            description: Why, for a person.
                            type: string
                          observedGeneration:
                            type: integer
                            description: The generation that this was judged for. It says nothing about any other.
                          lastTransitionTime:
                            format: date-time
                            type: string
                            description: When `status` last changed.
                        required:
                        - type
                        - status
                        type: object
                      type: array
                    driftDetails:
                      description: Changes made on the member that were left in place.
                      properties:
                        observedDrifts:
                          description: The fields.
                          items:
                            description: One field that differs. Secret values are redacted.
                            properties:
                              path:
                                description: A JSON pointer to the field.
                                type: string
                              valueInHub:
                                type: string
                                description: The wanted value. Absent if the field is not wanted.
                              valueInMember:
                                type: string
                                description: The value on the member. Absent if the field is missing.
                            required:
                            - path
                            type: object
                          type: array
                      type: object
                    diffDetails:
                      description: Differences that stopped a takeover, or that ReportDiff found.
                      properties:
                        observedDiffs:
                          description: The fields.
                          items:
                            description: One field that differs. Secret values are redacted.
                            properties:
                              path:
                                description: A JSON pointer to the field.
                                type: string
                              valueInHub:
                                type: string
                                description: The wanted value. Absent if the field is not wanted.
                              valueInMember:
                                type: string
                                description: The value on the member. Absent if the field is missing.
                            required:
                            - path
                            type: object
                          type: array
                      type: object
                    statusFeedback:
                      description: The values that feedback rules asked for.
                      properties:
                        values:
                          description: The values.
                          items:
                            description: One value read from an object on the member.
                            properties:
                              name:
                                description: The name that the feedback rule gave it.
                                type: string
                              fieldValue:
                                description: The value.
                                properties:
                                  type:
                                    description: Which of the other fields is set.
                                    enum:
                                    - Integer
                                    - String
                                    - Boolean
                                    - JsonRaw
                                    type: string
                                  integer:
                                    type: integer
                                    description: A whole number.
                                  string:
                                    type: string
                                    description: Text.
                                  boolean:
                                    type: boolean
                                    description: True or false.
                                  jsonRaw:
                                    type: string
                                    description: Anything else, as JSON.
                                required:
                                - type
                                type: object
                            required:
                            - name
                            - fieldValue
                            type: object
                          type: array
                      type: object
                    mirroredStatus:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: With the Mirror strategy, the status of a workload, Job, Service or Ingress,
                        once it is current.
                  required:
                  - identifier
                  type: object
                type: array
                description: At most 100 objects, worst first. A packed Work leaves out those that are simply available.
              mirrored:
                items:
                  description: What the hub's sums need of one object.
                  properties:
                    identifier:
                      description: The object.
                      properties:
                        ordinal:
                          type: integer
                          description: Its position among the manifests, counted through all parts.
                        group:
                          description: Its API group.
                          type: string
                        version:
                          description: Its API version.
                          type: string
                        kind:
                          description: Its kind.
                          type: string
                        resource:
                          type: string
                          description: Its kind's plural name.
                        namespace:
                          type: string
                          description: Its namespace.
                        name:
                          description: Its name.
                          type: string
                      type: object
                    available:
                      description: Whether it is available.
                      type: boolean
                    status:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: The counts, conditions and addresses of its status, once that is current.
                  required:
                  - identifier
                  type: object
                type: array
                description: With Mirror, the mirrored objects that `manifestConditions` leaves out.
              kept:
                items:
                  description: An object that is no longer wanted, and was left in place.
                  properties:
                    identifier:
                      description: The object.
                      properties:
                        ordinal:
                          type: integer
                          description: Its position among the manifests, counted through all parts.
                        group:
                          description: Its API group.
                          type: string
                        version:
                          description: Its API version.
                          type: string
                        kind:
                          description: Its kind.
                          type: string
                        resource:
                          type: string
                          description: Its kind's plural name.
                        namespace:
                          type: string
                          description: Its namespace.
                        name:
                          description: Its name.
                          type: string
                      type: object
                    message:
                      description: Why it stays.
                      type: string
                  required:
                  - identifier
                  type: object
                type: array
                description: At most 100 objects that a protection kept from deletion.
              protections:
                items:
                  description: What the member knows of an object that bears on its removal, and its manifest does
                    not tell.
                  properties:
                    identifier:
                      description: The object.
                      properties:
                        ordinal:
                          type: integer
                          description: Its position among the manifests, counted through all parts.
                        group:
                          description: Its API group.
                          type: string
                        version:
                          description: Its API version.
                          type: string
                        kind:
                          description: Its kind.
                          type: string
                        resource:
                          type: string
                          description: Its kind's plural name.
                        namespace:
                          type: string
                          description: Its namespace.
                        name:
                          description: Its name.
                          type: string
                      type: object
                    origin:
                      type: string
                      description: Created, Taken or Adopted. Absent if Pennant has not taken it over.
                    keep:
                      type: string
                      description: Its annotation `pennant.dev/keep`.
                    owner:
                      type: string
                      description: The kind and name of its first owner reference.
                  required:
                  - identifier
                  type: object
                type: array
                description: 'For previews: at most 100 objects whose manifests do not tell whether they would stay.'
              lookup:
                description: The answer to `spec.lookup`.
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
              membership:
                description: Only in the reserved Work named `membership`.
                properties:
                  claim:
                    description: Who the agent says it is.
                    properties:
                      clusterID:
                        description: The UID of the member's `kube-system` namespace.
                        type: string
                      publicKey:
                        description: The key that the agent's tokens and Secrets are sealed to.
                        type: string
                      account:
                        description: The invitation that this answers.
                        type: string
                      proof:
                        description: Shows that the writer holds the join token, and is not merely the previous
                          agent.
                        type: string
                    required:
                    - clusterID
                    - publicKey
                    - account
                    - proof
                    type: object
                  cluster:
                    description: How the cluster is doing.
                    properties:
                      clusterID:
                        type: string
                        description: The cluster that this is about.
                      healthy:
                        type: boolean
                        description: Whether its API server is ready.
                      message:
                        type: string
                        description: Why not.
                      agentVersion:
                        type: string
                        description: The agent's version.
                      abilities:
                        items:
                          type: string
                        type: array
                        description: What the agent can read in a Work, by the names in `delivery.requires`.
                      abilitiesVersion:
                        type: string
                        description: The version that wrote `abilities`. They count only if that is `agentVersion`,
                          since an older agent leaves in place the fields that it does not know.
                      kubernetesVersion:
                        type: string
                        description: The cluster's Kubernetes version.
                      credentialExpiry:
                        format: date-time
                        type: string
                        description: When the token that the agent holds expires.
                      hasRecoveryToken:
                        type: boolean
                        description: Whether the agent holds a recovery token that the hub has not rejected.
                      hubAuthorities:
                        items:
                          type: string
                        type: array
                        description: The certificate authorities that the agent trusts for the hub.
                      apiEnablements:
                        items:
                          description: The kinds that a member serves in one version of an API group.
                          properties:
                            groupVersion:
                              description: Such as `v1` or `apps/v1`.
                              type: string
                            resources:
                              description: The kinds.
                              items:
                                description: A kind that a member serves.
                                properties:
                                  name:
                                    description: The plural name.
                                    type: string
                                  kind:
                                    description: The kind.
                                    type: string
                                  clusterScoped:
                                    type: boolean
                                    description: True for a cluster-scoped kind that is not built into Kubernetes.
                                required:
                                - name
                                - kind
                                type: object
                              type: array
                          required:
                          - groupVersion
                          type: object
                        type: array
                        description: The APIs that the cluster serves.
                      nodeSummary:
                        description: Node counts.
                        properties:
                          totalNum:
                            description: All nodes.
                            type: integer
                          readyNum:
                            description: Nodes that are Ready.
                            type: integer
                        type: object
                      resourceSummary:
                        description: Capacity and its use.
                        properties:
                          allocatable:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                            description: What ready, schedulable nodes offer.
                          capacity:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                            description: What those nodes have, before the system's share is taken off.
                          available:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                            description: What those nodes offer beyond the requests of their pods.
                          allocated:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                            description: What the pods on nodes request.
                          allocating:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                            description: What the pods that wait for a node request.
                          byNode:
                            description: Where the free room is. Absent if the agent reports only sums.
                            properties:
                              resources:
                                items:
                                  type: string
                                type: array
                                description: The names of at most 12 resources.
                              labels:
                                additionalProperties:
                                  type: string
                                type: object
                                description: The labels that all groups have.
                              unlistedLabels:
                                items:
                                  type: string
                                type: array
                                description: The keys of labels that some nodes have, and that are left out here.
                                  `*` stands for any key.
                              groups:
                                description: At most 16 groups of nodes.
                                items:
                                  description: Nodes with the same taints and the same listed labels.
                                  properties:
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                      description: Their labels, besides those that all groups have.
                                    taints:
                                      items:
                                        description: A taint that keeps pods off a node.
                                        properties:
                                          key:
                                            description: Its key.
                                            type: string
                                          value:
                                            type: string
                                            description: Its value.
                                          effect:
                                            description: NoSchedule or NoExecute.
                                            type: string
                                        required:
                                        - key
                                        - effect
                                        type: object
                                      type: array
                                      description: Their taints.
                                    nodes:
                                      description: Their room. All groups together have at most 64 entries.
                                      items:
                                        description: Nodes with similar room.
                                        properties:
                                          count:
                                            description: How many nodes these are.
                                            type: integer
                                          free:
                                            description: The least that each of them has free, in the order of `resources`.
                                              CPU is in thousandths.
                                            items:
                                              type: integer
                                            type: array
                                        required:
                                        - count
                                        - free
                                        type: object
                                      type: array
                                  required:
                                  - nodes
                                  type: object
                                type: array
                            type: object
                          unschedulable:
                            additionalProperties:
                              type: integer
                            type: object
                            description: How many pods the scheduler found no node for, for at most 100 Deployments
                              and ReplicaSets.
                        type: object
                      ownProperties:
                        additionalProperties:
                          type: string
                        type: object
                        description: At most 100 entries of the ConfigMap `pennant-system/pennant-properties`.
                      orphans:
                        items:
                          description: Objects that still run on the member although their Work is gone.
                          properties:
                            kind:
                              description: Work or ManifestWork.
                              type: string
                            name:
                              description: The name that the Work had.
                              type: string
                            placement:
                              type: string
                              description: The placement that it came from, if any.
                            objects:
                              description: How many objects it left.
                              maximum: 2147483647
                              minimum: 0
                              type: integer
                            sample:
                              items:
                                type: string
                              type: array
                              description: At most 20 of them, by kind and name.
                          required:
                          - kind
                          - name
                          type: object
                        type: array
                        description: At most 100 vanished Works whose objects still run.
                      orphanCount:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: How many such Works there are in all.
                      leftBehind:
                        items:
                          description: A workload or volume that no Work wants any more, and that a protection kept.
                          properties:
                            group:
                              description: Its API group.
                              type: string
                            kind:
                              description: Its kind.
                              type: string
                            namespace:
                              description: Its namespace.
                              type: string
                            name:
                              description: Its name.
                              type: string
                            placement:
                              type: string
                              description: The placement that it came from, if any.
                            message:
                              description: Why it stays.
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        type: array
                        description: At most 100 workloads and volumes that a removal left on the member, and that
                          are still there.
                      leftBehindCount:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: How many of those are known.
                    type: object
                  departure:
                    description: How leaving is going.
                    properties:
                      observedGeneration:
                        description: The generation of the order that this answers.
                        type: integer
                      blockers:
                        description: 'What keeps the agent from finishing. None: it has let go of everything.'
                        items:
                          type: string
                        type: array
                    required:
                    - observedGeneration
                    type: object
                type: object
            type: object
            x-kubernetes-map-type: atomic
        type: object
