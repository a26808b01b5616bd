# Written by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterresourceplacements.pennant.dev
  labels:
    app.kubernetes.io/part-of: pennant
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: pennant.dev
  scope: Cluster
  names:
    kind: ClusterResourcePlacement
    plural: clusterresourceplacements
    singular: clusterresourceplacement
    categories:
    - pennant
    shortNames:
    - crp
  versions:
  - name: v1beta1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Revision
      type: string
      jsonPath: .status.observedResourceIndex
    - name: Clusters
      type: integer
      jsonPath: .status.clusters.selected
    - name: Available
      type: integer
      jsonPath: .status.clusters.available
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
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
        description: Puts hub objects on member clusters, and keeps them there.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Which objects go to which clusters, and how.
            properties:
              resourceSelectors:
                description: The objects. One that is matched twice counts once.
                items:
                  description: 'Picks hub objects of one kind: one by name, some by labels, or all.'
                  properties:
                    group:
                      description: The API group. Empty for the core group.
                      type: string
                    version:
                      description: The API version.
                      minLength: 1
                      type: string
                    kind:
                      description: The kind.
                      minLength: 1
                      type: string
                    name:
                      type: string
                      description: The object's name.
                    labelSelector:
                      description: The objects' labels.
                      properties:
                        matchLabels:
                          additionalProperties:
                            type: string
                          type: object
                          description: Labels that must have these values.
                        matchExpressions:
                          items:
                            description: A test of one label.
                            properties:
                              key:
                                description: The label's key.
                                type: string
                              operator:
                                description: How the label relates to `values`.
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                type: string
                              values:
                                items:
                                  type: string
                                type: array
                                description: The values for In and NotIn.
                            required:
                            - key
                            - operator
                            type: object
                            x-kubernetes-validations:
                            - message: In and NotIn need values; Exists and DoesNotExist take none
                              rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values)
                                > 0)
                          maxItems: 50
                          type: array
                          description: Further tests.
                      type: object
                    selectionScope:
                      default: NamespaceWithResources
                      description: 'For a Namespace: with all that is in it, by itself, or with what the other selectors
                        pick in it.'
                      enum:
                      - NamespaceWithResources
                      - NamespaceOnly
                      - NamespaceWithResourceSelectors
                      type: string
                  required:
                  - version
                  - kind
                  type: object
                  x-kubernetes-validations:
                  - message: set name or labelSelector, not both
                    rule: '!(has(self.name) && size(self.name) > 0 && has(self.labelSelector))'
                maxItems: 100
                minItems: 1
                type: array
              followDependencies:
                default: false
                description: Also place the ConfigMaps, Secrets, PVCs and ServiceAccounts that pod templates and
                  Ingresses name.
                type: boolean
              dependsOn:
                items:
                  description: Another placement.
                  properties:
                    name:
                      description: Its name.
                      maxLength: 253
                      minLength: 1
                      type: string
                    namespace:
                      maxLength: 63
                      type: string
                      description: For a ResourcePlacement. Without it, the name is looked for in this placement's
                        own namespace, and then among the ClusterResourcePlacements. Only a ClusterResourcePlacement
                        may name another namespace.
                  required:
                  - name
                  type: object
                maxItems: 20
                type: array
                description: A cluster is changed only once it has the latest revision of each of these available,
                  and these stay on it until this placement has left.
              policy:
                description: The clusters.
                properties:
                  placementType:
                    default: PickAll
                    description: Every cluster that matches, the best few, or the named ones.
                    enum:
                    - PickAll
                    - PickN
                    - PickFixed
                    type: string
                  clusterNames:
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                    description: The clusters for PickFixed.
                  numberOfClusters:
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    description: How many clusters PickN chooses.
                  affinity:
                    description: Which clusters may be chosen, and which are liked best.
                    properties:
                      clusterAffinity:
                        description: Which clusters may be chosen, and which are liked best.
                        properties:
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: A cluster must match to be chosen. It stays chosen if its labels or properties
                              change later.
                            properties:
                              clusterSelectorTerms:
                                description: The terms.
                                items:
                                  description: Matches the clusters for which all of its parts hold.
                                  properties:
                                    labelSelector:
                                      description: By labels.
                                      properties:
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                          description: Labels that must have these values.
                                        matchExpressions:
                                          items:
                                            description: A test of one label.
                                            properties:
                                              key:
                                                description: The label's key.
                                                type: string
                                              operator:
                                                description: How the label relates to `values`.
                                                enum:
                                                - In
                                                - NotIn
                                                - Exists
                                                - DoesNotExist
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                                description: The values for In and NotIn.
                                            required:
                                            - key
                                            - operator
                                            type: object
                                            x-kubernetes-validations:
                                            - message: In and NotIn need values; Exists and DoesNotExist take none
                                              rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values)
                                                > 0)
                                          maxItems: 50
                                          type: array
                                          description: Further tests.
                                      type: object
                                    propertySelector:
                                      description: By properties.
                                      properties:
                                        matchExpressions:
                                          description: All must hold.
                                          items:
                                            description: A comparison of one cluster property with a quantity.
                                            properties:
                                              name:
                                                description: The property, such as `pennant.dev/node-count`.
                                                type: string
                                              operator:
                                                description: The comparison. A cluster without the property never
                                                  matches.
                                                enum:
                                                - Gt
                                                - Ge
                                                - Eq
                                                - Ne
                                                - Lt
                                                - Le
                                                type: string
                                              values:
                                                description: One quantity, such as `"3"` or `16Gi`.
                                                items:
                                                  type: string
                                                maxItems: 1
                                                minItems: 1
                                                type: array
                                            required:
                                            - name
                                            - operator
                                            - values
                                            type: object
                                          maxItems: 50
                                          type: array
                                      type: object
                                  type: object
                                maxItems: 20
                                type: array
                            type: object
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              description: Adds to the score of some clusters.
                              properties:
                                weight:
                                  description: What is added.
                                  maximum: 100
                                  minimum: -100
                                  type: integer
                                preference:
                                  description: Which clusters.
                                  properties:
                                    labelSelector:
                                      description: Only these clusters.
                                      properties:
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                          description: Labels that must have these values.
                                        matchExpressions:
                                          items:
                                            description: A test of one label.
                                            properties:
                                              key:
                                                description: The label's key.
                                                type: string
                                              operator:
                                                description: How the label relates to `values`.
                                                enum:
                                                - In
                                                - NotIn
                                                - Exists
                                                - DoesNotExist
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                                description: The values for In and NotIn.
                                            required:
                                            - key
                                            - operator
                                            type: object
                                            x-kubernetes-validations:
                                            - message: In and NotIn need values; Exists and DoesNotExist take none
                                              rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values)
                                                > 0)
                                          maxItems: 50
                                          type: array
                                          description: Further tests.
                                      type: object
                                    propertySorter:
                                      description: In proportion to a property.
                                      properties:
                                        name:
                                          description: The property.
                                          type: string
                                        sortOrder:
                                          default: Descending
                                          description: Descending gives the whole weight to the highest value, Ascending
                                            to the lowest.
                                          enum:
                                          - Ascending
                                          - Descending
                                          type: string
                                      required:
                                      - name
                                      type: object
                                  type: object
                              required:
                              - weight
                              - preference
                              type: object
                            maxItems: 50
                            type: array
                            description: PickN chooses the clusters with the highest sum of weights.
                        type: object
                    type: object
                  clusterGroups:
                    items:
                      description: Clusters that are liked equally well.
                      properties:
                        name:
                          description: The group's name.
                          maxLength: 63
                          minLength: 1
                          type: string
                        labelSelector:
                          description: 'Its clusters. A cluster belongs to the first group that matches. Absent:
                            all that are left.'
                          properties:
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                              description: Labels that must have these values.
                            matchExpressions:
                              items:
                                description: A test of one label.
                                properties:
                                  key:
                                    description: The label's key.
                                    type: string
                                  operator:
                                    description: How the label relates to `values`.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                    description: The values for In and NotIn.
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values)
                                    > 0)
                              maxItems: 50
                              type: array
                              description: Further tests.
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 20
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    description: In order of preference. Copies and replicas fill a group before they use the next,
                      and PickAll with whole copies uses one group at a time. A cluster in no group is not chosen.
                  topologySpreadConstraints:
                    items:
                      description: Spreads PickN's clusters evenly over the values of a label.
                      properties:
                        topologyKey:
                          description: The cluster label.
                          maxLength: 253
                          minLength: 1
                          type: string
                        maxSkew:
                          default: 1
                          description: How many more clusters one value may have than another.
                          minimum: 1
                          type: integer
                        whenUnsatisfiable:
                          default: DoNotSchedule
                          description: Choose fewer clusters, or accept the skew.
                          enum:
                          - DoNotSchedule
                          - ScheduleAnyway
                          type: string
                      required:
                      - topologyKey
                      type: object
                    maxItems: 10
                    type: array
                    description: How PickN spreads its clusters.
                  tolerations:
                    items:
                      description: Lets a placement use a tainted cluster.
                      properties:
                        key:
                          type: string
                          description: 'The taint''s key. Absent with Exists: every taint.'
                        operator:
                          default: Equal
                          description: Whether the taint's value must equal `value`.
                          enum:
                          - Equal
                          - Exists
                          type: string
                        value:
                          type: string
                          description: The taint's value.
                        effect:
                          enum:
                          - NoSchedule
                          - NoExecute
                          - ''
                          type: string
                          description: 'The taint''s effect. Absent: both.'
                        tolerationSeconds:
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                          description: 'How long a NoExecute taint is tolerated. Absent: for ever.'
                      type: object
                      x-kubernetes-validations:
                      - message: Equal needs a key
                        rule: self.operator == 'Exists' || (has(self.key) && size(self.key) > 0)
                      - message: Exists takes no value
                        rule: self.operator == 'Equal' || !has(self.value) || size(self.value) == 0
                    maxItems: 100
                    type: array
                    description: The taints that do not keep this placement away.
                  replicas:
                    description: Whether the clusters share the replicas.
                    properties:
                      type:
                        default: Duplicated
                        description: Every cluster runs all of them, or the clusters share them.
                        enum:
                        - Duplicated
                        - Divided
                        type: string
                      weights:
                        items:
                          description: The weight of some clusters.
                          properties:
                            labelSelector:
                              description: The clusters, by labels.
                              properties:
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                  description: Labels that must have these values.
                                matchExpressions:
                                  items:
                                    description: A test of one label.
                                    properties:
                                      key:
                                        description: The label's key.
                                        type: string
                                      operator:
                                        description: How the label relates to `values`.
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                        description: The values for In and NotIn.
                                    required:
                                    - key
                                    - operator
                                    type: object
                                    x-kubernetes-validations:
                                    - message: In and NotIn need values; Exists and DoesNotExist take none
                                      rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values)
                                        > 0)
                                  maxItems: 50
                                  type: array
                                  description: Further tests.
                              type: object
                            clusterNames:
                              items:
                                maxLength: 253
                                minLength: 1
                                type: string
                              maxItems: 1000
                              type: array
                              description: The clusters, by name.
                            weight:
                              description: The weight of each of them.
                              maximum: 2147483647
                              minimum: 0
                              type: integer
                          required:
                          - weight
                          type: object
                          x-kubernetes-validations:
                          - message: set either labelSelector or clusterNames
                            rule: has(self.labelSelector) != has(self.clusterNames)
                        maxItems: 100
                        type: array
                        description: 'A cluster takes the first weight that matches it, or else 0. Absent: by free
                          capacity.'
                      rescheduleAfterSeconds:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: 'Without weights, how long replicas may be unschedulable before they move.
                          Absent: 60.'
                    type: object
                    x-kubernetes-validations:
                    - message: 'weights need type: Divided'
                      rule: self.type == 'Divided' || !has(self.weights)
                  failover:
                    description: 'Moves the placement off a cluster that fails. Absent: it stays.'
                    properties:
                      afterSeconds:
                        default: 300
                        description: How long a cluster must be not Ready.
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      application:
                        description: 'Also moves a copy that fails on a healthy cluster. Absent: only a failed cluster
                          is left.'
                        properties:
                          afterSeconds:
                            default: 300
                            description: How long the copy must be unavailable.
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                        type: object
                    type: object
                  rebalance:
                    description: 'Moves copies and replicas back to a better cluster. Absent: only `pennant rebalance`
                      does.'
                    properties:
                      afterSeconds:
                        default: 600
                        description: How long that cluster must have been both healthy and the better one.
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                    type: object
                  moveVolumes:
                    default: false
                    description: Let an edit, a drain, a rebalance or application failover move a copy that has
                      volume claims without approval. The data does not move.
                    type: boolean
                type: object
                x-kubernetes-validations:
                - message: 'placementType: PickFixed needs clusterNames, and clusterNames needs placementType: PickFixed'
                  rule: (self.placementType == 'PickFixed') == (has(self.clusterNames) && size(self.clusterNames)
                    > 0)
                - message: 'placementType: PickN needs numberOfClusters, and numberOfClusters needs placementType:
                    PickN'
                  rule: (self.placementType == 'PickN') == has(self.numberOfClusters)
                - message: PickFixed takes no affinity
                  rule: self.placementType != 'PickFixed' || !has(self.affinity)
                - message: 'topologySpreadConstraints need placementType: PickN'
                  rule: self.placementType == 'PickN' || !has(self.topologySpreadConstraints) || size(self.topologySpreadConstraints)
                    == 0
                - message: 'PickFixed takes clusterGroups only with replicas.type: Divided'
                  rule: '!has(self.clusterGroups) || self.placementType != ''PickFixed'' || (has(self.replicas)
                    && self.replicas.type == ''Divided'')'
                - message: 'failover needs somewhere to move to: use placementType: PickN or replicas.type: Divided,
                    or give clusterGroups'
                  rule: '!has(self.failover) || self.placementType == ''PickN'' || has(self.clusterGroups) || (has(self.replicas)
                    && self.replicas.type == ''Divided'')'
                - message: 'rebalance needs somewhere to move to: use placementType: PickN or replicas.type: Divided,
                    or give clusterGroups'
                  rule: '!has(self.rebalance) || self.placementType == ''PickN'' || has(self.clusterGroups) || (has(self.replicas)
                    && self.replicas.type == ''Divided'')'
                default:
                  placementType: PickAll
                  moveVolumes: false
              strategy:
                description: How a change travels through the fleet.
                properties:
                  type:
                    default: RollingUpdate
                    description: The kind of rollout.
                    type: string
                    enum:
                    - RollingUpdate
                  rollingUpdate:
                    description: How many clusters a change may disturb at once.
                    properties:
                      maxUnavailable:
                        default: 25%
                        description: How many clusters may be unavailable through updates and removals.
                        minimum: 0
                        pattern: ^((100|[0-9]{1,2})%|[0-9]{1,9})$
                        x-kubernetes-int-or-string: true
                      maxSurge:
                        default: 25%
                        description: How many extra clusters may hold a copy while the placement moves. Divided
                          replicas ignore it.
                        minimum: 0
                        pattern: ^((100|[0-9]{1,2})%|[0-9]{1,9})$
                        x-kubernetes-int-or-string: true
                      unavailablePeriodSeconds:
                        default: 0
                        description: How long after they are applied objects count as available, if nothing tells
                          their health.
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                    type: object
                    x-kubernetes-validations:
                    - message: maxUnavailable and maxSurge cannot both be 0
                      rule: '!((type(self.maxUnavailable) == int ? self.maxUnavailable == 0 : self.maxUnavailable
                        in [''0'', ''0%'', ''00%'']) && (type(self.maxSurge) == int ? self.maxSurge == 0 : self.maxSurge
                        in [''0'', ''0%'', ''00%'']))'
                    default:
                      maxUnavailable: 25%
                      maxSurge: 25%
                      unavailablePeriodSeconds: 0
                  stages:
                    items:
                      description: A group of clusters that takes a revision before the next group does.
                      properties:
                        name:
                          description: The stage's name.
                          maxLength: 63
                          pattern: ^[a-zA-Z0-9]([-a-zA-Z0-9_.]*[a-zA-Z0-9])?$
                          type: string
                        labelSelector:
                          description: 'Its clusters. A cluster belongs to the first stage that matches. Absent:
                            all that are left.'
                          properties:
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                              description: Labels that must have these values.
                            matchExpressions:
                              items:
                                description: A test of one label.
                                properties:
                                  key:
                                    description: The label's key.
                                    type: string
                                  operator:
                                    description: How the label relates to `values`.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                    description: The values for In and NotIn.
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values)
                                    > 0)
                              maxItems: 50
                              type: array
                              description: Further tests.
                          type: object
                        maxConcurrency:
                          default: 1
                          description: How many of its clusters take the revision at once, within `maxUnavailable`.
                          minimum: 0
                          pattern: ^((100|[0-9]{1,2})%|[0-9]{1,9})$
                          x-kubernetes-int-or-string: true
                        requireApproval:
                          default: false
                          description: Each revision waits for `pennant approve` before this stage starts.
                          type: boolean
                        soakSeconds:
                          default: 0
                          description: How long its clusters must stay Available before the next stage starts.
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                      required:
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: maxConcurrency must be at least 1
                        rule: '!(type(self.maxConcurrency) == int ? self.maxConcurrency == 0 : self.maxConcurrency
                          in [''0'', ''0%'', ''00%''])'
                    maxItems: 31
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    description: The order of the rollout. Clusters in no stage go last.
                  windows:
                    items:
                      description: A recurring time in which changes may start on some of a placement's clusters,
                        or may not.
                      properties:
                        type:
                          default: Allow
                          description: In a list with Allow windows, changes start only inside one of them. None
                            starts in a Deny window.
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
                          description: 'The zone of the schedule, such as `Europe/Berlin`. Absent: the cluster''s
                            `spec.timeZone`, or UTC.'
                        labelSelector:
                          description: 'Its clusters. Absent: all.'
                          properties:
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                              description: Labels that must have these values.
                            matchExpressions:
                              items:
                                description: A test of one label.
                                properties:
                                  key:
                                    description: The label's key.
                                    type: string
                                  operator:
                                    description: How the label relates to `values`.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                    description: The values for In and NotIn.
                                required:
                                - key
                                - operator
                                type: object
                                x-kubernetes-validations:
                                - message: In and NotIn need values; Exists and DoesNotExist take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values)
                                    > 0)
                              maxItems: 50
                              type: array
                              description: Further tests.
                          type: object
                      required:
                      - schedule
                      - durationMinutes
                      type: object
                    maxItems: 20
                    type: array
                    description: When changes may start on a cluster, besides the windows of its MemberCluster.
                  progressDeadlineSeconds:
                    default: 600
                    description: How long a cluster may take to become Available before the placement is Stalled.
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  autoRollback:
                    default: false
                    description: Past the deadline, return to the stable revision.
                    type: boolean
                  stableAfterSeconds:
                    default: 120
                    description: How long a revision must be Available everywhere to become the stable one.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  paused:
                    default: false
                    description: Send no changes.
                    type: boolean
                  revision:
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    description: Roll out this revision in place of the latest.
                  applyStrategy:
                    description: How objects are put on a member.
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
                    default:
                      type: ServerSideApply
                      serverSideApplyConfig:
                        force: true
                      allowCoOwnership: false
                      comparisonOption: PartialComparison
                      whenToApply: Always
                      whenToTakeOver: IfNoDiff
                  deleteStrategy:
                    description: What deleting the placement does.
                    properties:
                      propagationPolicy:
                        default: Delete
                        description: Remove the objects from the members, or leave them running.
                        enum:
                        - Delete
                        - Abandon
                        type: string
                    type: object
                    default:
                      propagationPolicy: Delete
                  reportBackStrategy:
                    description: Whether the members' status is brought back to the hub.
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
                    default:
                      type: Disabled
                      destination: OriginalResource
                type: object
                default:
                  type: RollingUpdate
                  rollingUpdate:
                    maxSurge: 25%
                    maxUnavailable: 25%
                    unavailablePeriodSeconds: 0
                  progressDeadlineSeconds: 600
                  autoRollback: false
                  stableAfterSeconds: 120
                  paused: false
                  applyStrategy:
                    allowCoOwnership: false
                    comparisonOption: PartialComparison
                    serverSideApplyConfig:
                      force: true
                    type: ServerSideApply
                    whenToApply: Always
                    whenToTakeOver: IfNoDiff
                  deleteStrategy:
                    propagationPolicy: Delete
                  reportBackStrategy:
                    destination: OriginalResource
                    type: Disabled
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
                maxItems: 100
                type: array
                description: Settings for single objects.
              revisionHistoryLimit:
                default: 10
                description: How many revisions are kept, besides those still in use.
                maximum: 1000
                minimum: 1
                type: integer
            required:
            - resourceSelectors
            type: object
          status:
            description: What the hub reports about a placement.
            properties:
              observedGeneration:
                type: integer
                description: The generation that this status describes.
              observedResourceIndex:
                type: string
                description: The revision that this status describes.
              observedSync:
                type: string
                description: The last value of the `pennant.dev/sync` annotation that this status reflects.
              selectedResources:
                items:
                  description: Which object a report is about.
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
                type: array
                description: At most 100 of the selected objects.
              selectedResourceCount:
                type: integer
                description: How many objects are selected.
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
                description: Scheduled, RolloutStarted, Overridden, WorkSynchronized, Applied and Available, then
                  Ready, Reconciling and Stalled.
              clusters:
                description: Counts over all clusters.
                properties:
                  selected:
                    description: Chosen by the policy.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  updated:
                    description: Given the target revision.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  applied:
                    description: With the target revision applied.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  available:
                    description: With the target revision available.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  serving:
                    description: With any revision available. The rest of these wait for their turn.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  failed:
                    description: With an object that could not be rendered or applied, or that has failed.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  removing:
                    description: No longer chosen, and still holding a copy.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                type: object
              placementStatuses:
                items:
                  description: How the placement is doing on one cluster.
                  properties:
                    clusterName:
                      description: The cluster.
                      type: string
                    state:
                      description: The short of it.
                      enum:
                      - Failed
                      - Unreachable
                      - Removing
                      - Progressing
                      - Waiting
                      - Available
                      type: string
                    message:
                      type: string
                      description: What is wrong or awaited.
                    stage:
                      type: string
                      description: The stage that the cluster is in.
                    observedResourceIndex:
                      type: string
                      description: The revision that the cluster was given.
                    replicas:
                      additionalProperties:
                        type: integer
                      type: object
                      description: The cluster's share of each divided workload, by `Kind/namespace/name`. For one
                        with an autoscaler, the replicas that are ready.
                    readyReplicas:
                      additionalProperties:
                        type: integer
                      type: object
                      description: The ready replicas of each divided workload, where they differ from `replicas`.
                    conditions:
                      description: Scheduled, RolloutStarted, Overridden, WorkSynchronized, Applied and Available.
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
                    hook:
                      description: The hook that the cluster waits for.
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
                    failedPlacements:
                      items:
                        description: An object that is not applied or not available on a cluster.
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
                          condition:
                            description: The member's word on it. Applied is False for a failure and Unknown for
                              a wait.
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
                                description: The generation that this was judged for. It says nothing about any
                                  other.
                              lastTransitionTime:
                                format: date-time
                                type: string
                                description: When `status` last changed.
                            required:
                            - type
                            - status
                            type: object
                        required:
                        - condition
                        type: object
                      type: array
                      description: Objects that are not applied or not available.
                    driftedPlacements:
                      items:
                        description: An object that was changed on a cluster.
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
                      type: array
                      description: Objects that were changed on the cluster.
                    diffedPlacements:
                      items:
                        description: An object on a cluster that differs from its manifest and was not applied.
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
                      type: array
                      description: Objects that differ and were not applied.
                    keptPlacements:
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
                      description: Objects that are no longer wanted, and that a protection kept.
                  required:
                  - clusterName
                  - state
                  type: object
                type: array
                description: At most 100 clusters, worst first.
              rollout:
                description: The state of the rollout.
                properties:
                  latestRevision:
                    type: integer
                    description: The revision that holds the hub's present content.
                  targetRevision:
                    type: integer
                    description: 'The revision that is being rolled out: the latest, a pinned one, or the one rolled
                      back to.'
                  stableRevision:
                    type: integer
                    description: The last revision that stayed Available everywhere for `stableAfterSeconds`.
                  availableRevision:
                    type: integer
                    description: The last revision that was Available everywhere, while that is not the stable one.
                  availableSince:
                    format: date-time
                    type: string
                    description: When it first was, from which `stableAfterSeconds` counts.
                  rollbackRevision:
                    type: integer
                    description: Where a rollback goes, while the stable revision lacks a workload that has run
                      everywhere.
                  rolledBackFrom:
                    type: integer
                    description: The revision that was given up.
                  rollbackCause:
                    type: string
                    description: Why it was given up.
                  stages:
                    items:
                      description: How far one stage is with the target revision.
                      properties:
                        name:
                          description: The stage. Clusters in no stage are listed as `(rest)`.
                          type: string
                        state:
                          description: Where it stands.
                          enum:
                          - Waiting
                          - NeedsApproval
                          - Progressing
                          - Soaking
                          - Complete
                          type: string
                        clusters:
                          description: Its clusters.
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        available:
                          description: Those with the target revision available.
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        availableSince:
                          format: date-time
                          type: string
                          description: Since when all of them have been, from which the soak counts.
                      required:
                      - name
                      - state
                      type: object
                    type: array
                    description: The stages, in order.
                  evicting:
                    items:
                      type: string
                    type: array
                    description: The clusters that the placement is moving off.
                  stranded:
                    items:
                      type: string
                    type: array
                    description: The clusters that it should move off, but cannot.
                  failedCopies:
                    items:
                      description: A healthy cluster on which a copy has failed.
                      properties:
                        clusterName:
                          description: The cluster.
                          type: string
                        failures:
                          description: How often. Each failure doubles the wait, and a day after `retryAt` they
                            are forgotten.
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        retryAt:
                          format: date-time
                          type: string
                          description: When the cluster may be chosen again. Absent while the placement is moving
                            off it.
                      required:
                      - clusterName
                      type: object
                    type: array
                    description: The clusters that application failover has left, or on which a rebalance has failed.
                  rebalance:
                    description: How far copies and replicas are with moving to better clusters.
                    properties:
                      request:
                        type: string
                        description: The last value of the `pennant.dev/rebalance` annotation that the hub has acted
                          on.
                      moved:
                        type: boolean
                        description: Whether that request found anything to move.
                      edited:
                        type: boolean
                        description: Whether divided replicas have yet to follow an edit of the policy's `clusterGroups`.
                      preferred:
                        additionalProperties:
                          format: date-time
                          type: string
                        type: object
                        description: The better clusters, each with the time from which `rebalance.afterSeconds`
                          counts.
                      move:
                        description: The move that is under way.
                        properties:
                          basis:
                            description: A hash of the policy and the replicas that it was decided for. A change
                              of them cancels it.
                            type: string
                          gaining:
                            description: The clusters that get a copy or replicas.
                            items:
                              type: string
                            type: array
                          leaving:
                            items:
                              type: string
                            type: array
                            description: The clusters that give up their copy.
                          replicas:
                            additionalProperties:
                              additionalProperties:
                                type: integer
                              type: object
                            type: object
                            description: The shares to reach, by workload and cluster.
                        required:
                        - basis
                        - gaining
                        type: object
                      cancelled:
                        type: string
                        description: Why the last move was given up.
                    type: object
                  unapproved:
                    items:
                      type: string
                    type: array
                    description: Stages that had no cluster when the last rollout ended. One that arrives there
                      waits for approval.
                  shortage:
                    type: string
                    description: Replicas that were given out with no room for them.
                  movingFrom:
                    type: integer
                    description: While copies are leaving, how many there were before. `maxSurge` and `maxUnavailable`
                      count from it.
                  handoverSince:
                    format: date-time
                    type: string
                    description: Since when it has kept objects for another placement.
                  selectors:
                    items:
                      type: string
                    type: array
                    description: Hashes of the resource selectors in force, which tell the ones that an edit adds.
                  unmatched:
                    items:
                      type: string
                    type: array
                    description: Cluster names and labels in the policy that no member has, and that hold no removal.
                type: object
              pendingApprovals:
                items:
                  description: Something that waits for `pennant approve`.
                  properties:
                    type:
                      description: What waits.
                      enum:
                      - Stage
                      - Removal
                      - Restore
                      - Release
                      - Window
                      type: string
                    token:
                      description: Grants it when added to the placement's `pennant.dev/approved` annotation. One
                        that starts with `approver:` counts only in `pennant.dev/approvers`, and takes the verb
                        `approve`.
                      type: string
                    message:
                      description: What approving would do.
                      type: string
                    nonce:
                      type: string
                      description: For the line `TOKEN NONCE USER` in `pennant.dev/approvers`. Absent while none
                        can be verified.
                  required:
                  - type
                  - token
                  - message
                  type: object
                type: array
                description: What waits for `pennant approve`.
              approvals:
                items:
                  description: An approval that was given.
                  properties:
                    token:
                      description: Its token.
                      type: string
                    revision:
                      type: integer
                      description: The revision that was being rolled out.
                    message:
                      type: string
                      description: What it allowed.
                    approver:
                      type: string
                      description: Who gave it. Absent unless the API server has verified the name.
                    time:
                      format: date-time
                      type: string
                      description: When the hub saw it.
                  required:
                  - token
                  type: object
                type: array
                description: The last 40 approvals that took the verb `approve`, and the last 40 others, oldest
                  first.
              nextWindow:
                format: date-time
                type: string
                description: When the first window opens that a change waits for.
            type: object
        required:
        - spec
        type: object
