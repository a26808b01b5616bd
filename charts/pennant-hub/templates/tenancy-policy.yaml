# A Role inside a namespace can grant writes to that Namespace itself, and some hubs let teams create
# their own. So the tenancy annotations need a right that only a ClusterRoleBinding can give.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pennant-tenancy
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [namespaces, namespaces/status, namespaces/finalize]
  variables:
    - name: before
      expression: "oldObject != null && has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {}"
    - name: after
      expression: "has(object.metadata.annotations) ? object.metadata.annotations : {}"
  validations:
    - expression: >-
        ['pennant.dev/allowed-clusters', 'pennant.dev/service-account', 'pennant.dev/allow-join',
         'pennant.dev/allowed-chart-repositories', 'pennant.dev/require-approval'].all(key,
          key in variables.before
            ? key in variables.after && variables.after[key] == variables.before[key]
            : !(key in variables.after))
        || authorizer.group('pennant.dev').resource('clusterresourceplacements').check('create').allowed()
      reason: Forbidden
      message: >-
        only someone who may create ClusterResourcePlacements can change the annotations
        pennant.dev/allowed-clusters, pennant.dev/service-account, pennant.dev/allow-join,
        pennant.dev/allowed-chart-repositories and pennant.dev/require-approval; ask the fleet's admin
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pennant-tenancy
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
spec:
  policyName: pennant-tenancy
  validationActions: [Deny]
