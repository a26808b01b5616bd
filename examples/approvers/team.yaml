# After admin.yaml: kubectl --as=someone --as-group=billing-team apply -f team.yaml
#   pennant status invoices -n billing             # member-3 waits
#   pennant approve invoices -n billing            # as an approver, or as the hub's admin
#   pennant rollout history invoices -n billing    # says who approved
apiVersion: v1
kind: ConfigMap
metadata:
  name: invoices
  namespace: billing
data: {dueDays: "30"}
---
apiVersion: pennant.dev/v1beta1
kind: ResourcePlacement
metadata:
  name: invoices
  namespace: billing
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: ConfigMap, name: invoices}
