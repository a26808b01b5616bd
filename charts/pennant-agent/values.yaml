# `pennant token create NAME` prints the command that sets the next three.
clusterName: ""
hub:
  # The hub's API server, as this cluster reaches it.
  url: ""
  # Its certificate authority, as base64 of PEM. Empty: the system's.
  caData: ""
  # The name in its certificate, where that is not the URL's host.
  tlsServerName: ""
join:
  # Works once. A new one makes the agent join afresh, with a new key.
  token: ""

# Works that are reconciled at once, and requests in flight for one Work. Null: the daemon's default.
workWorkers: null
applyConcurrency: null

# With false, the agent answers no `pennant get`, `describe`, `events`, `logs` or `images` about this cluster.
lookups:
  enabled: true

# With false, everything but the Deployment is installed, for a daemon that runs as a plain process.
deploy: true

# No image is published. Build one with `make image`, and push it where the cluster can pull it.
image:
  repository: pennant
  tag: ""  # default: the chart's appVersion
  digest: ""  # outranks the tag
  pullPolicy: IfNotPresent
imagePullSecrets: []  # such as [{name: registry}]

# One replica leads, and the others stand by.
replicas: 1
# Applies with more than one replica.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 512Mi}
nodeSelector: {}
tolerations: []
affinity: {}  # default: replicas prefer different nodes
priorityClassName: ""
podLabels: {}
podAnnotations: {}

# For outgoing connections. The cluster's own API server is always reached directly.
proxy:
  httpsProxy: ""
  httpProxy: ""
  noProxy: ""
# More certificate authorities to trust, as PEM, such as that of a proxy that inspects TLS.
extraCA: ""

# The first two need the Prometheus Operator's CRDs. See docs/how-to/monitoring.md.
monitoring:
  serviceMonitor: false
  alerts: false
  # Labels by which your Prometheus selects these objects, such as {release: prometheus}.
  labels: {}

logLevel: info
# How long the first lists may take.
cacheSyncTimeout: 2m
# Requests a second to one API server, and how many may go at once above that. Null: the daemon's default.
kubeAPI:
  qps: null
  burst: null
# More flags and environment variables for the daemon.
extraArgs: []
extraEnv: []
