# A Prometheus rule file. The chart wraps it in a PrometheusRule when monitoring.alerts is set.
groups:
  - name: pennant-hub
    rules:
      - alert: PennantHubDown
        expr: absent(up{job="pennant-hub"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No pennant-hub can be scraped.
          description: Workloads keep running, but nothing rolls out and no status is updated. Run `pennant doctor`.
      - alert: PennantHubHasNoLeader
        expr: max(leader_election_master_status{job="pennant-hub"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of pennant-hub leads.
          description: Nothing rolls out and no status is updated. Read the replicas' logs.
      - alert: PennantHubCannotWatch
        expr: max(pennant_failing_watches{job="pennant-hub"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: pennant-hub cannot follow some kinds.
          description: The placements that need them keep their last revision. The hub's log names the kinds.
      - alert: PennantHubReconcilesFail
        expr: >-
          sum by (controller) (rate(controller_runtime_reconcile_errors_total{job="pennant-hub"}[10m]))
          / sum by (controller) (rate(controller_runtime_reconcile_total{job="pennant-hub"}[10m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most reconciles of {{ $labels.controller }} fail.
          description: Read the hub's log, and run `pennant doctor`.
      - alert: PennantClusterNotReady
        expr: max by (cluster) (pennant_cluster_ready) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }} is not Ready."
          description: It takes no changes. Run `pennant doctor`.
      - alert: PennantCredentialExpiresSoon
        expr: >-
          max by (cluster) (pennant_cluster_credential_expiry_timestamp_seconds) - time()
          < max by (cluster) (pennant_cluster_credential_lifetime_seconds) / 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The token of {{ $labels.cluster }} is in the last fifth of its life.
          description: It has missed its renewals. Run `pennant doctor`.
      - alert: PennantPlacementFailing
        expr: max by (namespace, name) (pennant_placement_not_ready{state="failing"})
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }} is failing on a cluster."
          description: "Run `pennant explain {{ $labels.name }}{{ with $labels.namespace }} -n {{ . }}{{ end }}`."
      - alert: PennantPlacementsStalled
        expr: max by (namespace, name, reason) (pennant_placement_not_ready{state="stalled", reason!="RolledBack"})
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }} is Stalled with {{ $labels.reason }}."
          description: "Run `pennant explain {{ $labels.name }}{{ with $labels.namespace }} -n {{ . }}{{ end }}`."
      - alert: PennantRolloutRolledBack
        expr: max by (namespace, name, reason) (pennant_placement_not_ready{reason="RolledBack"})
        labels: {severity: warning}
        annotations:
          summary: "{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }} missed its deadline and was rolled back."
          description: "Run `pennant explain {{ $labels.name }}{{ with $labels.namespace }} -n {{ . }}{{ end }}`."
      - alert: PennantApprovalPending
        expr: max by (namespace, name, reason) (pennant_placement_not_ready{reason="NeedsApproval"})
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.name }} waits for approval."
          description: "Run `pennant status {{ $labels.name }}{{ with $labels.namespace }} -n {{ . }}{{ end }}`."
      - alert: PennantPlacementsUnlisted
        expr: max(pennant_placements_unlisted) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} placements that are not Ready have no series, and cannot alert."
          description: Run `pennant get placements`.
      - alert: PennantDeliverySlow
        expr: histogram_quantile(0.95, sum by (le) (rate(pennant_delivery_seconds_bucket[15m]))) > 30
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of changes take more than 30 seconds to be applied.
          description: Look at the members' API servers and admission webhooks.
      - alert: PennantDrift
        expr: max(pennant_drifted_clusters) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Placed objects were changed on members, and left so.
          description: "`pennant explain PLACEMENT` lists the fields."
