# Written by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: memberclusters.pennant.dev
  labels:
    app.kubernetes.io/part-of: pennant
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: pennant.dev
  scope: Cluster
  names:
    kind: MemberCluster
    plural: memberclusters
    singular: membercluster
    categories:
    - pennant
  versions:
  - name: v1beta1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Joined
      type: string
      jsonPath: .status.conditions[?(@.type=="Joined")].status
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Kubernetes
      type: string
      jsonPath: .status.kubernetesVersion
    - name: Nodes
      type: integer
      jsonPath: .status.nodeSummary.readyNum
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].reason
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].message
      priority: 1
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    schema:
      openAPIV3Schema:
        description: One cluster of the fleet.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: How the fleet treats a member.
            properties:
              taints:
                items:
                  description: Keeps away the placements that do not tolerate it.
                  properties:
                    key:
                      description: What the taint is about.
                      maxLength: 317
                      minLength: 1
                      type: string
                    value:
                      type: string
                      description: A value that a toleration may have to match.
                    effect:
                      description: NoSchedule refuses new placements. NoExecute also moves the ones that have failover.
                      enum:
                      - NoSchedule
                      - NoExecute
                      type: string
                    timeAdded:
                      format: date-time
                      type: string
                      description: When a NoExecute taint was added, from which `tolerationSeconds` counts. The
                        hub fills it in.
                  required:
                  - key
                  - effect
                  type: object
                maxItems: 100
                type: array
                description: Reasons for placements to keep away.
              identity:
                description: Who the member is. The hub pins it at join, and only a fresh join changes it.
                properties:
                  clusterID:
                    description: The UID of the member's `kube-system` namespace.
                    type: string
                  publicKey:
                    description: The key that the agent's tokens and Secrets are sealed to.
                    type: string
                required:
                - clusterID
                - publicKey
                type: object
              joinRequest:
                description: A join that is under way. `pennant join` and `pennant token create` set it.
                properties:
                  id:
                    description: Tells this request from earlier ones, whose join tokens stop working.
                    maxLength: 63
                    minLength: 1
                    type: string
                  ttlSeconds:
                    default: 3600
                    description: How long the join token works.
                    maximum: 604800
                    minimum: 1
                    type: integer
                  clusterID:
                    type: string
                    description: 'The only cluster that may use it, by the UID of its `kube-system` namespace. Absent:
                      any.'
                  claimed:
                    type: boolean
                    description: Set by the hub when it pins an identity for this request.
                required:
                - id
                type: object
              leaseDurationSeconds:
                maximum: 86400
                minimum: 1
                type: integer
                description: 'How long the member may be silent before it is Unknown. Absent: the hub''s setting.'
              leavePolicy:
                default: Keep
                description: Whether placed objects stay on the member when it leaves.
                enum:
                - Keep
                - Cleanup
                type: string
              suspend:
                default: false
                description: The agent reports drift and changes nothing.
                type: boolean
              timeZone:
                maxLength: 64
                minLength: 1
                type: string
                description: 'The zone of each window that names none, such as `Europe/Berlin`. Absent: UTC.'
              windows:
                items:
                  description: A recurring time in which changes may start, or may not.
                  properties:
                    type:
                      default: Allow
                      description: In a list with Allow windows, changes start only inside one of them. None starts
                        in a Deny window.
                      enum:
                      - Allow
                      - Deny
                      type: string
                    schedule:
                      description: When it begins, in cron's five fields, such as `0 2 * * MON-FRI`.
                      maxLength: 256
                      minLength: 1
                      type: string
                    durationMinutes:
                      description: How long it lasts.
                      maximum: 527040
                      minimum: 1
                      type: integer
                    timeZone:
                      maxLength: 64
                      minLength: 1
                      type: string
                      description: 'The zone of the schedule, such as `Europe/Berlin`. Absent: the cluster''s `spec.timeZone`,
                        or UTC.'
                  required:
                  - schedule
                  - durationMinutes
                  type: object
                maxItems: 20
                type: array
                description: When any placement may start a change on the cluster. Rollbacks, failover and repairs
                  go on.
              nodeAutoscaling:
                description: Set it if the cluster adds nodes when pods need them. It is then never passed over
                  for lack of room.
                properties:
                  scaleUpSeconds:
                    default: 300
                    description: How long a new node may take. Until then, replicas that wait for one stay on this
                      cluster.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                type: object
              hosted:
                description: Set for hosted import. It cannot be added to a cluster, or taken from it.
                properties:
                  hostingCluster:
                    description: The member that runs the agent. Changing it moves the agent, and leaves workloads
                      alone.
                    maxLength: 47
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - hostingCluster
                type: object
              hostTenure:
                description: Where the hub last sent a hosted agent. Only the hub sets it.
                properties:
                  host:
                    description: The host.
                    type: string
                  number:
                    description: Rises with each move. An agent gives way to one with a higher number.
                    type: integer
                  previousKey:
                    description: The fingerprint of the key that was pinned before this stay.
                    type: string
                required:
                - host
                - number
                type: object
            type: object
            x-kubernetes-validations:
            - message: hosted cannot be added or removed; let the cluster leave, and join or import it again
              rule: has(self.hosted) == has(oldSelf.hosted)
            default:
              leavePolicy: Keep
              suspend: false
          status:
            description: What the hub concludes from the agent's report and heartbeat.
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
                description: Joined, Ready, Reconciling, Stalled, and for a hosted cluster ImportSucceeded.
              observedGeneration:
                type: integer
                description: The generation that this status describes.
              agentVersion:
                type: string
                description: The agent's version.
              agentAbilities:
                items:
                  type: string
                type: array
                description: What the agent says it can read in a Work. With `packed`, the hub packs the Works that
                  it writes.
              kubernetesVersion:
                type: string
                description: The member's Kubernetes version.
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
                description: The APIs that the member serves.
              credentialExpiry:
                format: date-time
                type: string
                description: When the agent's token for the hub expires.
              hasRecoveryToken:
                type: boolean
                description: Whether the agent can get back in by itself after that.
              pinned:
                description: The hub's record of the member, from which it restores what an edit has removed.
                properties:
                  identity:
                    description: Who the member is. It outranks `spec.identity`.
                    properties:
                      clusterID:
                        description: The UID of the member's `kube-system` namespace.
                        type: string
                      publicKey:
                        description: The key that the agent's tokens and Secrets are sealed to.
                        type: string
                    required:
                    - clusterID
                    - publicKey
                    type: object
                  hostTenure:
                    description: The highest `spec.hostTenure` so far.
                    properties:
                      host:
                        description: The host.
                        type: string
                      number:
                        description: Rises with each move. An agent gives way to one with a higher number.
                        type: integer
                      previousKey:
                        description: The fingerprint of the key that was pinned before this stay.
                        type: string
                    required:
                    - host
                    - number
                    type: object
                  virtualCluster:
                    type: string
                    description: The VirtualCluster that this member is, as `namespace/name`.
                type: object
              hubAuthorities:
                items:
                  type: string
                type: array
                description: The certificate authorities that the agent trusts for the hub, by 16 hex digits of
                  their SHA-256.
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
                        description: The keys of labels that some nodes have, and that are left out here. `*` stands
                          for any key.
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
                    description: How many pods the scheduler found no node for, for at most 100 Deployments and
                      ReplicaSets.
                type: object
              properties:
                additionalProperties:
                  x-kubernetes-int-or-string: true
                type: object
                description: 'Quantities that placements can select and sort by: Pennant''s, and those that the
                  member offers.'
              ignoredProperties:
                additionalProperties:
                  type: string
                type: object
                description: The properties that the member offers in vain, each with the reason.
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
                description: At most 100 workloads and volumes that a removal left on the member, and that are still
                  there.
              leftBehindCount:
                maximum: 2147483647
                minimum: 0
                type: integer
                description: How many of those are known.
            type: object
        type: object
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 47 && !self.metadata.name.contains('.')
          message: a cluster name is a DNS label of at most 47 characters
        - rule: '!has(self.spec) || !has(self.spec.hosted) || self.spec.hosted.hostingCluster != self.metadata.name'
          message: a cluster cannot host its own agent
