# A Lookup may ask only for what its writer may read in that namespace of the hub. pennant-hub carries no
# Lookup to a member unless this policy refuses its dry run of one named pennant-probe.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: pennant-lookups
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [pennant.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [lookups]
  variables:
    - {name: view, expression: "string(object.spec.question.view)"}
    - {name: group, expression: "string(object.spec.question.?group.orValue(''))"}
    - {name: resource, expression: "string(object.spec.question.resource)"}
    - {name: name, expression: "string(object.spec.question.?name.orValue(''))"}
    - {name: verb, expression: "variables.name == '' ? 'list' : 'get'"}
    - {name: isPods, expression: "variables.group == '' && variables.resource == 'pods'"}
  validations:
    - expression: object.metadata.name != 'pennant-probe'
      reason: Forbidden
      message: pennant-hub uses this name to see that the policy is in force; choose another
    # The role view may write Lookups, and must not be able to hold up the deletion of a namespace.
    - expression: "!has(object.metadata.finalizers) || size(object.metadata.finalizers) == 0"
      reason: Forbidden
      message: a Lookup cannot have finalizers
    - expression: >-
        variables.view != 'Logs'
        || authorizer.group('').resource('pods').subresource('log').namespace(request.namespace)
          .name(variables.isPods ? variables.name : '').check('get').allowed()
      reason: Forbidden
      messageExpression: "'you may not get pods/log in the hub namespace ' + request.namespace"
    - expression: >-
        variables.view == 'Logs' && variables.isPods && variables.name != ''
        || authorizer.group(variables.group).resource(variables.resource).namespace(request.namespace)
          .name(variables.name).check(variables.verb).allowed()
      reason: Forbidden
      messageExpression: >-
        'you may not ' + variables.verb + ' ' + variables.resource + ' in the hub namespace ' + request.namespace
    # The other views go on to pods.
    - expression: >-
        variables.view in ['Table', 'Objects'] || variables.isPods && variables.view in ['Pods', 'Logs']
        || authorizer.group('').resource('pods').namespace(request.namespace).check('list').allowed()
      reason: Forbidden
      messageExpression: "'you may not list pods in the hub namespace ' + request.namespace"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: pennant-lookups
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
spec:
  policyName: pennant-lookups
  validationActions: [Deny]
