clusters:
  # How long a member may be silent before it is Unknown.
  leaseDuration: 40s
  # The part of that time between two heartbeats.
  leaseRenewFraction: 0.25
  # How often an agent looks at its cluster. An unchanged report is not written.
  statusUpdateFrequency: 10s
  # How long a member's /readyz must fail, or pass again, before Ready follows.
  failureThreshold: 30s
  successThreshold: 10s
  # The life of an agent's token, and the part of it after which the hub sends the next.
  tokenLifetime: 720h
  tokenRenewFraction: 0.25
  # Clusters that are reconciled at once.
  workers: 4

placement:
  # Placements that are reconciled at once, and clusters that one of them writes to at once.
  workers: 16
  writeConcurrency: 16
  # How long changes are gathered into one revision, and the least time between two revisions.
  changesCollectionDuration: 20ms
  snapshotMinimumInterval: 500ms
  # How many placements may start to move off a cluster in a minute.
  failoverMovesPerMinute: 60
  # APIs that are never selected, or the only ones that are: group, group/version or group/version/KindA,KindB.
  skippedAPIs: []
  allowedAPIs: []
  # Namespaces that are never selected from, beside default, kube-* and pennant-*.
  skippedNamespaces: []

# The agents of hosted clusters. They also follow image.pullPolicy, imagePullSecrets, logLevel and
# cacheSyncTimeout below.
hosted:
  # The hub's API server, as pods on hosts reach it. Not needed where the host is the hub itself.
  hubURL: ""
  # Its certificate authority, as base64 of PEM. Empty: the one that pennant-hub itself trusts.
  caData: ""
  # The name in its certificate, where that is not the URL's host.
  tlsServerName: ""
  # How long a join token works. The hub renews one that expires unused.
  joinTokenSeconds: 3600
  # A whole image reference. Empty: the hub's image.
  image: ""
  # The rest is as in the agent's chart.
  lookups:
    enabled: true
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  proxy:
    httpsProxy: ""
    httpProxy: ""
    noProxy: ""
  extraCA: ""
  extraArgs: []

# Set installCRD to false where another tool, such as Open Cluster Management, owns the ManifestWork CRD and
# the chart is rendered offline. With access to the cluster, the chart finds that out by itself.
manifestWorks:
  installCRD: true

# Serve fleet.azure.com/v1alpha1 ClusterResourcePlacements too.
legacyAPI:
  enabled: false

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
  limits: {memory: 2Gi}  # with room for Helm, which may take 512 MiB three times over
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
  # A ConfigMap for Grafana's dashboard sidecar.
  grafanaDashboard: false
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
