# These extend Kubernetes' own view, edit and admin roles, each of which includes the one before.
# None of them can write snapshots, Works, VirtualClusters, status, or anything cluster-scoped.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pennant-view
  labels:
    {{- include "pennant-hub.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [pennant.dev]
    resources: [resourceplacements, resourceoverrides, resourcesnapshots]
    verbs: [get, list, watch]
  # A Lookup only reads a member. The policy pennant-lookups keeps it to what its writer may read here.
  - apiGroups: [pennant.dev]
    resources: [lookups]
    verbs: [get, list, watch, create, patch, delete]
  # These take effect only through a ClusterRoleBinding.
  - apiGroups: [pennant.dev]
    resources: [memberclusters, clusterresourceplacements, clusterresourceoverrides, clusterresourcesnapshots]
    verbs: [get, list, watch]
  - apiGroups: [pennant.dev]
    resources: [kindprofiles]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pennant-edit
  labels:
    {{- include "pennant-hub.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [pennant.dev]
    resources: [resourceplacements, resourceoverrides, resourceenvelopes, chartreleases]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  # Envelopes, releases and hand-written Works can hold Secrets, which edit may read and view may not.
  - apiGroups: [pennant.dev]
    resources: [clusterresourceenvelopes, clusterchartreleases, works]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pennant-admin
  labels:
    {{- include "pennant-hub.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [pennant.dev]
    resources: [virtualclusters]
    verbs: [get, list, watch]
---
# It extends no other role, so that no team has it by default and a namespace's admin cannot grant it.
# An approval is an annotation, which is why it has `patch`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pennant-approver
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
rules:
  - apiGroups: [pennant.dev]
    resources: [resourceplacements, clusterresourceplacements]
    verbs: [get, list, watch, patch, approve]
  # To see what a revision changes.
  - apiGroups: [pennant.dev]
    resources: [resourcesnapshots, clusterresourcesnapshots]
    verbs: [get, list, watch]
