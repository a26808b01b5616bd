# Each pod needs 5 CPUs on one Linux node. A sandbox member has two nodes of 8 CPUs, so it has room for
# two of them, although three would fit into its 16 CPUs. The three members run two replicas each.
apiVersion: v1
kind: Namespace
metadata:
  name: encoder
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: encoder
spec:
  replicas: 6
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers:
        - name: web
          image: nginx:1.28-alpine
          resources:
            requests: {cpu: "5", memory: 1Gi}
---
apiVersion: pennant.dev/v1beta1
kind: ClusterResourcePlacement
metadata:
  name: encoder
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: encoder}
  policy:
    replicas:
      type: Divided
      # Replicas that no node takes for this long go to a cluster that has room.
      rescheduleAfterSeconds: 30
