# Written by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: appliedworks.pennant.dev
  labels:
    app.kubernetes.io/part-of: pennant
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: pennant.dev
  scope: Cluster
  names:
    kind: AppliedWork
    plural: appliedworks
    singular: appliedwork
    categories:
    - pennant
  versions:
  - name: v1beta1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Kind
      type: string
      jsonPath: .spec.workKind
    - name: Placement
      type: string
      jsonPath: .spec.placement
    - name: Objects
      type: integer
      jsonPath: .spec.count
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: What one Work or ManifestWork put on this member. The agent writes it. Deleting it deletes
          nothing.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The inventory, and the Work behind it.
            properties:
              format:
                description: The version of this layout. An agent leaves alone a layout that it does not know.
                maximum: 2147483647
                minimum: 0
                type: integer
              workKind:
                description: The kind of the Work on the hub.
                enum:
                - Work
                - ManifestWork
                type: string
              workName:
                description: Its name.
                type: string
              workUid:
                description: Its UID.
                type: string
              workGeneration:
                description: Its generation when this was written. The marks on the objects tell of later ones.
                type: integer
              epoch:
                description: Changes when a restored hub is accepted. The generation in a mark counts only within
                  its epoch.
                type: string
              held:
                type: boolean
                description: A restored hub's order waits for approval.
              placement:
                type: string
                description: The placement that the Work belongs to.
              deleteOption:
                description: The Work's delete option, for when the Work is gone.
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
              count:
                default: 0
                description: How many objects the inventory lists.
                maximum: 2147483647
                minimum: 0
                type: integer
              objects:
                items:
                  description: Objects of one kind in one namespace.
                  properties:
                    group:
                      description: Their API group.
                      type: string
                    kind:
                      description: Their kind.
                      type: string
                    namespace:
                      description: Their namespace.
                      type: string
                    names:
                      description: Their names.
                      items:
                        type: string
                      type: array
                    executor:
                      description: 'The account that deletes them. Absent: the agent''s own.'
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
                    readOnly:
                      type: boolean
                      description: The Work only reads them, so it never deletes them.
                  required:
                  - kind
                  - names
                  type: object
                type: array
                description: The inventory. Each object is listed before it is created.
              compressedObjects:
                type: string
                description: 'A large inventory, in place of `objects`: the same JSON, compressed with zlib, in
                  base64.'
              jobRuns:
                items:
                  description: A Job with a TTL, which must not run again once that has removed it.
                  properties:
                    namespace:
                      description: Its namespace.
                      type: string
                    name:
                      description: Its name.
                      type: string
                    hash:
                      description: The hash of the manifest that ran.
                      type: string
                    state:
                      description: How far it was seen to get.
                      enum:
                      - Started
                      - Complete
                      - Failed
                      type: string
                  required:
                  - namespace
                  - name
                  - hash
                  - state
                  type: object
                type: array
                description: The Jobs with a TTL that were started.
              hookRuns:
                items:
                  description: How far the hooks of one change have come.
                  properties:
                    change:
                      description: The Work's `delivery.change`, or `withdrawal`.
                      type: string
                    id:
                      description: Tells this run from any other of the same change.
                      type: string
                    revision:
                      type: integer
                      description: The Work's `delivery.revision`. It is dropped when a restored hub is accepted.
                    events:
                      description: Those whose hooks have yet to pass, by Helm's names. The fields below are about
                        the first.
                      items:
                        type: string
                      type: array
                    done:
                      default: 0
                      description: How many of its hooks have passed.
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    started:
                      type: boolean
                      description: The next one has been created.
                    retries:
                      default: 0
                      description: How often a person has had that one run again.
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    failure:
                      type: string
                      description: Why it failed.
                  required:
                  - change
                  - id
                  type: object
                type: array
                description: The last 50 changes that had hooks, with the present one last.
              ownValues:
                additionalProperties:
                  type: boolean
                type: object
                description: 'By the hash of a password or certificate that a chart generated: whether the member
                  has its own.'
              completed:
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
                description: The objects of a ManifestWork that have been Complete, and are not applied again.
              kept:
                items:
                  description: An object that is no longer wanted, and that a protection kept.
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
                    executor:
                      description: 'The account that deletes it, should it go later. Absent: the agent''s own.'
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
                  - identifier
                  - message
                  type: object
                type: array
                description: The last 100 objects that a protection kept from deletion.
              keptCount:
                default: 0
                description: How many such objects there are in all.
                maximum: 2147483647
                minimum: 0
                type: integer
            required:
            - format
            - workKind
            - workName
            - workUid
            - workGeneration
            - epoch
            type: object
            x-kubernetes-map-type: atomic
        required:
        - spec
        type: object
