# Changes start between 02:00 and 04:00 in each cluster's own time zone, and not over New Year.
#   kubectl patch membercluster member-1 --type=merge -p '{"spec": {"timeZone": "Asia/Tokyo"}}'
#   pennant status nightly      # says when the next window opens
#   pennant approve nightly     # lets this revision through now
apiVersion: v1
kind: Namespace
metadata:
  name: nightly
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: flags
  namespace: nightly
data: {checkout: "on"}
---
apiVersion: pennant.dev/v1beta1
kind: ClusterResourcePlacement
metadata:
  name: nightly
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: nightly}
  strategy:
    windows:
      - {schedule: "0 2 * * *", durationMinutes: 120}
      - {type: Deny, schedule: "0 0 31 DEC *", durationMinutes: 2880}
