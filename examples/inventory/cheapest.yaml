# Goes to the cheapest member that costs less than 1 an hour. It waits until a member offers its price:
#
#   kubectl --context member-2 -n pennant-system create configmap pennant-properties \
#     --from-literal=cost.example.com=0.25
apiVersion: v1
kind: Namespace
metadata:
  name: forecasts
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: flags
  namespace: forecasts
data:
  format: csv
---
apiVersion: pennant.dev/v1beta1
kind: ClusterResourcePlacement
metadata:
  name: forecasts
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: forecasts}
  policy:
    placementType: PickN
    numberOfClusters: 1
    affinity:
      clusterAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          clusterSelectorTerms:
            - propertySelector:
                matchExpressions:
                  - {name: cost.example.com, operator: Lt, values: ["1"]}
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              propertySorter: {name: cost.example.com, sortOrder: Ascending}
