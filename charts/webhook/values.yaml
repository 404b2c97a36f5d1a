# A setting that is null passes no flag, so the server's own default holds. 0 and false count as set.

image:
  # The bare name of the image in `make dist`'s archive. No image is published: push that archive to
  # a registry of your own and name it here.
  repository: headroom
  # Empty means the chart's appVersion, so that chart and server move together.
  tag: ""
  # Wins over the tag. Empty, since a digest is known only after you have pushed.
  digest: ""
  # A release's tag never moves, so one pull is enough.
  pullPolicy: IfNotPresent
  # Names of Secrets. None, since most clusters give their nodes the credentials.
  pullSecrets: []

# enforce, warn or audit. Refusing is the product's job; start with audit on a cluster that has tenants.
mode: enforce

# Two, so that a restart or a drained node leaves no order unchecked.
replicas: 2

server:
  # debug, info or error. The server's default, info, logs one line per decision.
  logLevel: null
  # Time for one decision. The server's 3s leaves room inside webhooks.timeoutSeconds.
  deadline: null
  # Requests beyond this many are admitted as Unchecked instead of queueing. The server's default is 128.
  maxInFlight: null
  # Processes that render charts: 4 by default, and at least 2, so that no tenant holds them all.
  # Raise resources.limits.memory with it.
  renderWorkers: null
  # Memory cap of one render worker. The server's default is 256Mi. Raise resources.limits.memory with it.
  renderMemory: null
  # Kinds, as Kind.group, that a chart's `lookup` may read. The server's list is what Cozystack's
  # catalogue needs. Grant any other through rbac.extraRules.
  lookupKinds: null
  # Depth of nested HelmReleases. The server's 4 is deeper than any in Cozystack's catalogue.
  maxNesting: null
  # How long an admitted order holds quota before its release is seen: 5s by default, 0 for never.
  hold: null
  # Users whose HelmRelease writes are Flux's own; a trailing * matches any rest. Set it when Flux
  # runs under a ServiceAccount that the server's list lacks.
  fluxUsers: null
  # helm-controller's --default-service-account, if it has one. Nested releases are then written as that account.
  fluxDefaultServiceAccount: null
  # Users that Cozystack's API stores applications as. The server's default is its ServiceAccount in cozy-system.
  apiUsers: null
  # Whether the HelmRelease entry judges what that API creates. The server's true is what Cozystack
  # before v1.5 needs; on later ones, false saves judging an order twice.
  judgeAPICreates: null
  # How long a stopping replica keeps answering. The server's 5s lets the API server drop its endpoint.
  shutdownDelay: null

controller:
  # Keeps a Diagnosis for each application. On, since tenants cannot read the objects that explain a fault.
  enabled: true
  # Puts the cause into the release's Ready condition. On, since that is all that Cozystack's dashboard shows.
  rewriteReady: true
  # When a not-ready application counts as stuck. The server's 5m is half of Cozystack's install timeout.
  stuckAfter: null

webhooks:
  # Above the server's deadline, so that the server answers Unchecked before the API server gives up.
  timeoutSeconds: 5
  # Never judged, like kube-system and Headroom's own namespace. None, since policies can exempt too.
  excludedNamespaces: []
  applications:
    # The main entry: every kind in apps.cozystack.io.
    enabled: true
    # Ignore, so that an outage of Headroom stops no order. The quota itself still holds.
    failurePolicy: Ignore
    # Empty, since applications exist only in tenants' namespaces.
    namespaceSelector: {}
  helmReleases:
    # For plain Flux, and for Cozystack before v1.5. On, but it sees only the namespaces selected below.
    enabled: true
    # Ignore, so that an outage of Headroom never blocks Flux.
    failurePolicy: Ignore
    # Empty selects namespaces labelled headroom.cozystack.io/helmreleases=enabled, so each one opts in.
    # The controller diagnoses the HelmReleases of the same namespaces.
    namespaceSelector: {}

tls:
  # A kubernetes.io/tls Secret of your own, valid for headroom.<namespace>.svc. Empty has cert-manager,
  # which Cozystack ships, issue and renew the certificate.
  secretName: ""
  # The PEM certificate of the authority that signed your Secret. Needed with secretName.
  caBundle: ""
  # A cert-manager issuer ({kind, name}) that fills in ca.crt. Empty makes a private authority, since
  # only the API server has to trust it.
  issuerRef: {}

crds:
  # Templates rather than Helm's crds folder, so that `helm upgrade` upgrades them too.
  enabled: true
  # Leaves the HeadroomPolicy and FootprintRule CRDs on uninstall, since their objects are your work.
  keep: true

rbac:
  # Lets Cozystack's tenant roles, and Kubernetes' view and edit, read Diagnoses and create Reviews.
  # On, since neither shows more than the tenant's own applications.
  aggregate: true
  # Further rules for the server, such as reading an operator's kinds. None: it gets what it needs.
  extraRules: []

resources:
  requests:
    # Decisions take milliseconds. There is no CPU limit, since throttling would eat the deadline.
    cpu: 100m
    # The server and idle render workers on a cluster of up to 500 nodes.
    memory: 384Mi
  limits:
    # The cache at Kubernetes' size limits, with every render worker at its cap.
    memory: 2Gi

podDisruptionBudget:
  # Lets a drain take one replica at a time. It never blocks a drain, even with one replica.
  enabled: true

# Empty, since Headroom fails open and so need not displace other pods.
priorityClassName: ""
# Empty: the server needs nothing special of a node.
nodeSelector: {}
tolerations: []
affinity: {}
# Empty prefers different nodes for the replicas without requiring it, so that one node is enough.
topologySpreadConstraints: []
# For your own tooling; Headroom needs none.
podLabels: {}
podAnnotations: {}

monitoring:
  serviceMonitor:
    # Off, since it needs the Prometheus Operator's CRD.
    enabled: false
    # Often enough for the alerts' five-minute windows.
    interval: 30s
    # Where cozystack-api runs. On Cozystack it is scraped too, for HeadroomFailingOpen. Empty turns that off.
    cozystackNamespace: cozy-system
    # Whatever your Prometheus selects on.
    labels: {}
  alerts:
    # Off, since a PrometheusRule needs the Prometheus Operator's CRD.
    enabled: false
    # Whatever your Prometheus selects on.
    labels: {}
  dashboard:
    # A ConfigMap that holds the dashboard. Off, since it is of no use without Grafana.
    enabled: false
    # What Grafana's dashboard sidecar looks for.
    labels:
      grafana_dashboard: "1"
    # Also makes a GrafanaDashboard for the instances with these labels; Cozystack's have
    # `dashboards: grafana`. Empty, since it needs the Grafana Operator's CRD.
    instanceLabels: {}
