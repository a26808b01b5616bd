{{- $labels := merge (include "pennant-hub.labels" . | fromYaml) .Values.monitoring.labels }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: v1
kind: Service
metadata:
  name: pennant-hub-metrics
  namespace: pennant-system
  labels: {{- include "pennant-hub.labels" . | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "pennant-hub.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: pennant-hub
  namespace: pennant-system
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "pennant-hub.selector" . | nindent 6 }}
  endpoints:
    # A metric's own `cluster` and `namespace` labels outrank those of the scraped pod.
    - {port: metrics, honorLabels: true}
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: pennant-hub
  namespace: pennant-system
  labels: {{- toYaml $labels | nindent 4 }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.grafanaDashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pennant-grafana-dashboard
  namespace: pennant-system
  labels: {{- merge (dict "grafana_dashboard" "1") $labels | toYaml | nindent 4 }}
data:
  pennant.json: {{ .Files.Get "monitoring/grafana.json" | quote }}
{{- end }}
