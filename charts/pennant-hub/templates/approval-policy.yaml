# Each line of a placement's annotation pennant.dev/approvers is `TOKEN NONCE USER`. The hub believes a line
# only if its nonce holds the placement's UID. So other lines need no check, and neither does a new placement,
# whose UID nobody knows. That lets a backup be restored, and a GitOps tool apply an unchanged annotation.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pennant-approvals
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [pennant.dev]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources:
          - clusterresourceplacements
          - clusterresourceplacements/status
          - resourceplacements
          - resourceplacements/status
  matchConditions:
    - name: not-the-hubs-status
      expression: >-
        request.?subResource.orValue('') != 'status'
        || request.userInfo.username != 'system:serviceaccount:pennant-system:pennant-hub'
  variables:
    - name: before
      expression: dyn(oldObject).metadata.?annotations[?'pennant.dev/approvers'].orValue('').split('\n')
    - name: added
      expression: >-
        dyn(object).metadata.?annotations[?'pennant.dev/approvers'].orValue('').split('\n')
          .filter(line, line.contains(dyn(oldObject).metadata.uid) && !(line in variables.before))
  validations:
    - expression: >-
        variables.added.all(line,
          size(line.split(' ', 3)) == 3 && line.split(' ', 3)[2] == request.userInfo.username)
      reason: Forbidden
      messageExpression: >-
        'a new line of pennant.dev/approvers must end with your own name, ' + request.userInfo.username
        + '; approve with the command line, and keep that annotation out of Git'
    - expression: >-
        !variables.added.exists(line, line.startsWith('approver:'))
        || authorizer.requestResource.check('approve').allowed()
      reason: Forbidden
      messageExpression: >-
        'this needs the verb approve on ' + request.resource.resource + ', which ' + request.userInfo.username
        + ' lacks; ask someone with the role pennant-approver'
    # The status holds the list of approvers, and says which revision a rollback goes to.
    - expression: >-
        request.?subResource.orValue('') != 'status'
        || authorizer.group('pennant.dev').resource('works').check('patch').allowed()
      reason: Forbidden
      message: only pennant-hub, or someone who may patch all Works, can write a placement's status
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pennant-approvals
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
spec:
  policyName: pennant-approvals
  validationActions: [Deny]
