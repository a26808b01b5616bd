{{- if .Values.deploy }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pennant-agent
  namespace: pennant-system
  labels: {{- include "pennant-agent.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "pennant-agent.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "pennant-agent.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/extra-ca: {{ .Values.extraCA | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: pennant-agent
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- if .Values.affinity }}
      affinity: {{ toJson .Values.affinity }}
      {{- else }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "pennant-agent.selector" . | nindent 20 }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: pennant-agent
          image: {{ include "pennant-agent.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [pennant-agent]
          args:
            {{- include "pennant-agent.flags" (dict
              "log-level" .Values.logLevel
              "cache-sync-timeout" .Values.cacheSyncTimeout
              "kube-api-qps" .Values.kubeAPI.qps
              "kube-api-burst" .Values.kubeAPI.burst
              "enable-lookups" (ternary nil false (dig "enabled" true (.Values.lookups | default dict)))
              "work-workers" .Values.workWorkers
              "apply-concurrency" .Values.applyConcurrency
            ) | trim | nindent 12 }}
            {{- with .Values.extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
          env:
            {{- with .Values.proxy.httpsProxy }}
            - {name: HTTPS_PROXY, value: {{ quote . }}}
            {{- end }}
            {{- with .Values.proxy.httpProxy }}
            - {name: HTTP_PROXY, value: {{ quote . }}}
            {{- end }}
            - name: NO_PROXY
              value: {{ list "$(KUBERNETES_SERVICE_HOST)" ".svc" .Values.proxy.noProxy | compact | join "," | quote }}
            {{- if .Values.extraCA }}
            - {name: SSL_CERT_FILE, value: /etc/pennant/ca/extra.crt}
            {{- end }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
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
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.extraCA }}
            - {name: extra-ca, mountPath: /etc/pennant/ca, readOnly: true}
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
        {{- if .Values.extraCA }}
        - name: extra-ca
          configMap: {name: pennant-agent-extra-ca}
        {{- end }}
{{- end }}
