# Written by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: virtualclusters.pennant.dev
  labels:
    app.kubernetes.io/part-of: pennant
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: pennant.dev
  scope: Namespaced
  names:
    kind: VirtualCluster
    plural: virtualclusters
    singular: virtualcluster
    categories:
    - pennant
    shortNames:
    - vc
  versions:
  - name: v1beta1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Provisioner
      type: string
      jsonPath: .spec.provisioner
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
    - name: Endpoint
      type: string
      jsonPath: .status.endpoint
      priority: 1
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
        description: A cluster that the hub creates, and deletes with this object.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: The cluster to create.
            properties:
              provisioner:
                default: native
                description: 'What creates it: pods on the hub, or Alibaba Cloud. Immutable.'
                enum:
                - native
                - aliyun
                type: string
              clusterVersionName:
                maxLength: 253
                minLength: 1
                type: string
                description: 'The ClusterVersion of a native cluster. Changing it upgrades. Absent: `default`.'
              clusterDomain:
                default: cluster.local
                description: The DNS domain inside the cluster. Immutable.
                maxLength: 200
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              serviceCidr:
                maxLength: 18
                pattern: ^((25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])\.){3}(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])/(1[2-9]|2[0-8])$
                type: string
                description: 'The IPv4 range of its Services, from /12 to /28. Absent: the provisioner''s choice.
                  Immutable.'
              pkiExpireDays:
                default: 365
                description: The life of a native cluster's certificates. They renew after two thirds of it.
                maximum: 3650
                minimum: 1
                type: integer
              join:
                description: 'Makes it a member, if the namespace has the annotation `pennant.dev/allow-join: "true"`.'
                properties:
                  hostingCluster:
                    description: The member that runs its agent. It must be able to reach `status.endpoint`.
                    maxLength: 47
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    type: object
                    description: Labels for its MemberCluster.
                required:
                - hostingCluster
                type: object
            type: object
            x-kubernetes-validations:
            - message: provisioner is immutable
              rule: self.provisioner == oldSelf.provisioner
            - message: serviceCidr is immutable
              rule: has(self.serviceCidr) == has(oldSelf.serviceCidr) && (!has(self.serviceCidr) || self.serviceCidr
                == oldSelf.serviceCidr)
            - message: clusterDomain is immutable
              rule: self.clusterDomain == oldSelf.clusterDomain
            default:
              provisioner: native
              clusterDomain: cluster.local
              pkiExpireDays: 365
          status:
            description: How far the cluster is.
            properties:
              phase:
                enum:
                - Pending
                - Running
                - Updating
                - Error
                - Deleting
                type: string
                description: The state of the cluster itself, whether or not it has joined.
              clusterNamespace:
                type: string
                description: The hub namespace in which a native cluster's control plane runs.
              providerID:
                type: string
                description: The cluster's ID at its cloud provider.
              providerAccount:
                type: string
                description: A hash of the access key's ID, endpoint and region with which the hub last saw the
                  cluster.
              endpoint:
                type: string
                description: The address of its API server.
              kubeconfigSecret:
                type: string
                description: The Secret, in this namespace, whose key `kubeconfig` gives an administrator's access.
              pendingApprovals:
                items:
                  description: Something that waits for `pennant approve --virtual-cluster`.
                  properties:
                    type:
                      description: What waits.
                      enum:
                      - Removal
                      - ClusterVersion
                      type: string
                    token:
                      description: Grants it when added to the VirtualCluster's `pennant.dev/approved` annotation.
                      type: string
                    message:
                      description: What approving would do.
                      type: string
                  required:
                  - type
                  - token
                  - message
                  type: object
                type: array
                description: A deletion that came with the namespace, a downgrade, or a ClusterVersion that was
                  replaced.
              observedGeneration:
                type: integer
                description: The generation that this status describes.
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
                description: Ready, Reconciling, Stalled, and with `spec.join` also Joined.
            type: object
        type: object
        x-kubernetes-validations:
        - rule: size(self.metadata.name) <= 47 && !self.metadata.name.contains('.')
          message: a cluster name is a DNS label of at most 47 characters
