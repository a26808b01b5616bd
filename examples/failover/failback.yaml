# Runs on member-1, and on another member only while member-1 cannot run it.
#   pennant drain member-1          # it moves away
#   pennant uncordon member-1       # it comes back 30 seconds later
#   pennant explain basket
apiVersion: v1
kind: Namespace
metadata:
  name: basket
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: basket
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.28-alpine
          resources:
            requests: {cpu: 50m, memory: 64Mi}
---
apiVersion: pennant.dev/v1beta1
kind: ClusterResourcePlacement
metadata:
  name: basket
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: basket}
  policy:
    placementType: PickN
    numberOfClusters: 1
    clusterGroups:
      - name: home
        labelSelector:
          matchLabels: {pennant.dev/name: member-1}
      - name: elsewhere
    rebalance: {afterSeconds: 30}
    failover:
      afterSeconds: 30
      application: {afterSeconds: 60}
