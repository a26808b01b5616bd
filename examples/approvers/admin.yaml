# The fleet's admin lets a team use all clusters. A change on member-3 needs someone in release-managers.
# With labels on your clusters, the selector would be something like env=prod.
apiVersion: v1
kind: Namespace
metadata:
  name: billing
  annotations:
    pennant.dev/allowed-clusters: "*"
    pennant.dev/require-approval: pennant.dev/name=member-3
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: team
  namespace: billing
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: billing-team}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: approvers
  namespace: billing
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pennant-approver}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: release-managers}
---
apiVersion: pennant.dev/v1beta1
kind: ClusterResourcePlacement
metadata:
  name: billing
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: billing, selectionScope: NamespaceOnly}
