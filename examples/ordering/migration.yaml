# An app whose migration must succeed before a cluster changes, and whose smoke test gates the rollout.
# See docs/how-to/ordering.md.
apiVersion: v1
kind: Namespace
metadata: {name: orders}
---
apiVersion: v1
kind: Secret
metadata: {name: database, namespace: orders}
stringData: {DATABASE_URL: "postgres://orders@db.example.com/orders"}
---
# The envelope keeps the Jobs from running on the hub, and lets you edit them there.
apiVersion: pennant.dev/v1beta1
kind: ResourceEnvelope
metadata: {name: orders, namespace: orders}
data:
  migrate:
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: migrate
      annotations: {pennant.dev/hook: pre-apply}
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: migrate
              image: example.com/orders-migrate:1
              envFrom: [{secretRef: {name: database}}]
  web:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      annotations: {pennant.dev/restart-on-change: "true"}
    spec:
      replicas: 1
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers:
            - name: web
              image: example.com/orders:1
              envFrom: [{secretRef: {name: database}}]
  smoke-test:
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: smoke-test
      annotations: {pennant.dev/hook: post-apply}
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          containers:
            - {name: test, image: "example.com/orders-test:1"}
---
apiVersion: pennant.dev/v1beta1
kind: ClusterResourcePlacement
metadata: {name: orders}
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: orders}
