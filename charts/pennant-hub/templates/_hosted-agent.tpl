{{- define "pennant-hub.hostedLabels" -}}
app.kubernetes.io/name: pennant-agent
app.kubernetes.io/part-of: pennant
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
pennant.dev/hosted-cluster: ${CLUSTER}
{{- end }}

{{/*
A hosted agent on its host. The hub fills in ${CLUSTER} and ${NAMESPACE}. The Deployment is the agent
chart's, with the member's kubeconfig added; e2e/hosted/test_hosted_chart.py holds the two together.
*/}}
{{- define "pennant-hub.hostedAgent" -}}
{{- $agent := .Values.hosted -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pennant-agent
  namespace: ${NAMESPACE}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pennant-agent
  namespace: ${NAMESPACE}
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [pennant-agent-report]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pennant-agent
  namespace: ${NAMESPACE}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pennant-agent}
subjects:
  - {kind: ServiceAccount, name: pennant-agent, namespace: "${NAMESPACE}"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pennant-agent-report
  namespace: ${NAMESPACE}
{{- if $agent.extraCA }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pennant-agent-extra-ca
  namespace: ${NAMESPACE}
data:
  extra.crt: {{ quote $agent.extraCA }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pennant-agent
  namespace: ${NAMESPACE}
  labels: {{- include "pennant-hub.hostedLabels" . | nindent 4 }}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: pennant-agent}
  template:
    metadata:
      labels: {{- include "pennant-hub.hostedLabels" . | nindent 8 }}
      annotations:
        checksum/extra-ca: {{ $agent.extraCA | sha256sum | quote }}
    spec:
      serviceAccountName: pennant-agent
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson $agent.nodeSelector }}
      tolerations: {{ toJson $agent.tolerations }}
      {{- with $agent.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: pennant-agent
          image: {{ $agent.image | default (include "pennant-hub.image" .) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [pennant-agent]
          args:
            - --namespace=${NAMESPACE}
            - --member-kubeconfig=/etc/pennant/member/kubeconfig
            - --cache-sync-timeout={{ .Values.cacheSyncTimeout }}
            {{- if not (dig "enabled" true ($agent.lookups | default dict)) }}
            - --enable-lookups=false
            {{- end }}
            - --log-level={{ .Values.logLevel }}
            {{- with $agent.extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
          env:
            {{- with $agent.proxy.httpsProxy }}
            - {name: HTTPS_PROXY, value: {{ quote . }}}
            {{- end }}
            {{- with $agent.proxy.httpProxy }}
            - {name: HTTP_PROXY, value: {{ quote . }}}
            {{- end }}
            - name: NO_PROXY
              value: {{ list "$(KUBERNETES_SERVICE_HOST)" ".svc" $agent.proxy.noProxy | compact | join "," | quote }}
            {{- if $agent.extraCA }}
            - {name: SSL_CERT_FILE, value: /etc/pennant/ca/extra.crt}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson $agent.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: member, mountPath: /etc/pennant/member, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- if $agent.extraCA }}
            - {name: extra-ca, mountPath: /etc/pennant/ca, readOnly: true}
            {{- end }}
      volumes:
        - name: member
          secret: {secretName: external-managed-kubeconfig}
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
        {{- if $agent.extraCA }}
        - name: extra-ca
          configMap: {name: pennant-agent-extra-ca}
        {{- end }}
{{- end }}
