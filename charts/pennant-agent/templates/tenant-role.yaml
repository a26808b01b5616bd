# The agent applies what a team wrote in a ResourceEnvelope or a ResourceOverride as the account
# pennant-tenant, unless the team's hub namespace names another. Each such manifest is confined to that
# namespace before it gets here. The account is only impersonated. It is not created, so it has no tokens.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pennant-tenant
  labels: {{- include "pennant-agent.labels" . | nindent 4 }}
# Roles, RoleBindings, ResourceQuotas, LimitRanges, NetworkPolicies and Endpoints are left out on purpose.
rules:
  - apiGroups: [""]
    resources:
      - configmaps
      - persistentvolumeclaims
      - pods
      - replicationcontrollers
      - secrets
      - serviceaccounts
      - services
    verbs: [get, list, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list, create, update, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, create, update, patch, delete]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, create, update, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, create, update, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, create, update, patch, delete]
  # The agent answers a team's `pennant get`, `events` and `logs` as this account too.
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
# The custom kinds that their operators open to Kubernetes' edit role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pennant-tenant-extensions
  labels: {{- include "pennant-agent.labels" . | nindent 4 }}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
      matchExpressions:
        - {key: kubernetes.io/bootstrapping, operator: DoesNotExist}
        - {key: app.kubernetes.io/part-of, operator: NotIn, values: [pennant]}
{{- range list "pennant-tenant" "pennant-tenant-extensions" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ . }}
  labels: {{- include "pennant-agent.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ . }}}
subjects:
  - {kind: ServiceAccount, name: pennant-tenant, namespace: pennant-system}
{{- end }}
