apiVersion: v1
kind: ServiceAccount
metadata:
  name: pennant-hub
  namespace: pennant-system
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pennant-hub
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
rules:
  # A placement may select any kind.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [get, list, watch]
  # Finalizers, health taints and pinned identities.
  - apiGroups: [pennant.dev]
    resources: [memberclusters, clusterresourceplacements, resourceplacements]
    verbs: [patch]
  # The status of clusters, placements and profiles.
  - apiGroups: [pennant.dev]
    resources: [memberclusters/status, clusterresourceplacements/status, resourceplacements/status]
    verbs: [patch]
  - apiGroups: [pennant.dev]
    resources: [kindprofiles/status]
    verbs: [patch]
  - apiGroups: [pennant.dev]
    resources: [memberclusters/status]
    verbs: [update]
  # Revisions, and the orders that carry them to members.
  - apiGroups: [pennant.dev]
    resources: [clusterresourcesnapshots, resourcesnapshots]
    verbs: [create, delete]
  - apiGroups: [pennant.dev]
    resources: [works]
    verbs: [create, patch, delete, deletecollection]
  # Teams' questions: their answers, their expiry, and the dry run that tests the policy pennant-lookups.
  - apiGroups: [pennant.dev]
    resources: [lookups]
    verbs: [create, delete]
  - apiGroups: [pennant.dev]
    resources: [lookups/status]
    verbs: [patch]
  # The finalizer and the withdraw order on ManifestWorks, and deleting them after their TTL.
  - apiGroups: [work.open-cluster-management.io]
    resources: [manifestworks]
    verbs: [patch, delete]
  {{- if .Values.legacyAPI.enabled }}
  # Each legacy placement is served through a placement of Pennant's own, and gets its status.
  - apiGroups: [fleet.azure.com]
    resources: [clusterresourceplacements]
    verbs: [patch]
  - apiGroups: [fleet.azure.com]
    resources: [clusterresourceplacements/status]
    verbs: [update]
  - apiGroups: [pennant.dev]
    resources: [clusterresourceplacements]
    verbs: [create, update, delete]
  {{- end }}
  # `reportBackStrategy: Mirror` copies members' status onto the source objects, which may be of any custom
  # kind. The policy pennant-hub-fence takes this back for the built-in kinds that are not mirrored.
  - apiGroups: ["*"]
    resources: ["*/status"]
    verbs: [patch]
  # A namespace for each member, and in it the accounts of its join token and its agent.
  # The policy pennant-hub-fence keeps this rule and the next two inside pennant-* namespaces.
  - apiGroups: [""]
    resources: [namespaces, serviceaccounts]
    verbs: [create, delete]
  # Agents' tokens.
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    verbs: [create]
  # Those accounts get one of the three member roles in their own namespace.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    resourceNames: [pennant-member, pennant-join, pennant-recovery]
    verbs: [create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [pennant-member, pennant-join, pennant-recovery]
    verbs: [bind]
  # Each agent's recovery token. Server-side apply creates its Secret, so the name can be limited.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [pennant-recovery]
    verbs: [create, patch, delete]
  # Each member's heartbeat. Server-side apply creates it, so the name can be limited.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [pennant-heartbeat]
    verbs: [create, patch]
  # Events about clusters and placements.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pennant-hub
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pennant-hub}
subjects:
  - {kind: ServiceAccount, name: pennant-hub, namespace: pennant-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pennant-hub
  namespace: pennant-system
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
rules:
  # The key that encrypts Secrets in snapshots.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  # A ClusterProfile for each member, where that CRD is installed.
  - apiGroups: [multicluster.x-k8s.io]
    resources: [clusterprofiles]
    verbs: [create, patch, delete]
  # Leader election.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [pennant-hub]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pennant-hub
  namespace: pennant-system
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pennant-hub}
subjects:
  - {kind: ServiceAccount, name: pennant-hub, namespace: pennant-system}
