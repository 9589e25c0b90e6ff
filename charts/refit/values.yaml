image:
  # Every image is `<registry>/<name>:<tag>`. The default names those that `make images` writes.
  registry: refit.local
  # Empty is the chart's appVersion.
  tag: ""
  # `Always`, `IfNotPresent` or `Never`.
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace.
  pullSecrets: []

apis:
  # Install and serve OpenKruise's SidecarSet, and its container launch priorities. Turn it off
  # beside the real OpenKruise, which also turns off sidecar-upgrader.
  openKruise: true
  # Install and serve Flagger's Canary, MetricTemplate and AlertProvider. Turn it off beside the
  # real Flagger.
  flagger: true

# The only namespaces that Refit serves and has rights in, besides its own. They must exist. Empty
# is all.
watchNamespaces: []

defaultGate:
  # Keep the Gate `default` in the release's namespace, for the label `refit.dev/gate=default`. It
  # judges pod health only: one pod for 45 seconds, then half of the pods for 20.
  enabled: true
  # Fields of a Gate's spec that replace its own, such as `steps`, `readyTimeout` (10m) or `checks`.
  spec: {}

# `debug`, `info` or `error`.
logLevel: info

prometheus:
  # The Prometheus that a Gate's checks are judged from. Pod health needs none. Empty fits
  # kube-prometheus-stack in the namespace `monitoring`.
  url: ""
  # The label that names a series' pod. Empty is `pod`.
  podLabel: ""
  # The label that names its namespace. Empty is `namespace`.
  namespaceLabel: ""
  secret:
    # A Secret in the release's namespace, with what that Prometheus asks for.
    name: ""
    # Its key for a bearer token.
    tokenKey: ""
    # Its key for a username, in place of a token.
    usernameKey: ""
    # Its key for that user's password.
    passwordKey: ""
    # Its key for the authority that signed the server's certificate.
    caKey: ""

# Environment for all four services, in a container's own syntax. Traces follow the standard
# `OTEL_*` variables, and every flag has a `REFIT_*` variable.
extraEnv: []

# A service's own `extraEnv` wins over the one above. Memory has no limit by default, since it grows
# with the number of pods in the cluster.
services:
  # Serves all admission. sidecar-upgrader and inplace-updater need it.
  injector:
    enabled: true
    replicas: 2
    resources:
      requests: {cpu: 50m, memory: 64Mi}
    extraEnv: []
  # Without it, only new pods get a SidecarSet's changes.
  sidecar-upgrader:
    enabled: true
    replicas: 2
    resources:
      requests: {cpu: 50m, memory: 128Mi}
    extraEnv: []
  # Without it there are no InPlaceRollouts, drains or launch priorities.
  inplace-updater:
    enabled: true
    replicas: 2
    resources:
      requests: {cpu: 50m, memory: 128Mi}
    extraEnv: []
  # Without it there are no Gates or Canaries.
  canary-analyzer:
    enabled: true
    replicas: 2
    resources:
      requests: {cpu: 50m, memory: 64Mi}
    extraEnv: []

# An existing PriorityClass for Refit's pods. Empty, or `refit`, creates `refit` with the value 1000000.
priorityClassName: ""
# Labels of the nodes that Refit's pods may run on.
nodeSelector: {}
# Tolerations of Refit's pods.
tolerations: []

nats:
  # The whole reference of an official NATS image, such as `nats:2.15.3` or `nats:2.15.3-alpine`, to run
  # in place of Refit's own build of the server. Empty is `<image.registry>/nats:<image.tag>`.
  image: ""
  # 1, or 3 for a cluster in which each server has a copy of the events.
  replicas: 1
  # The resources of each container in a NATS pod.
  resources:
    requests: {cpu: 50m, memory: 64Mi}
  external:
    # An existing NATS with JetStream, in place of the chart's: `tls://` or `nats://` addresses,
    # separated by commas.
    url: ""
    # A Secret in the release's namespace that has each service's password under that service's name.
    secretName: ""
    # Its key for the authority that signed the servers' certificates. Empty trusts the public ones.
    caKey: ""

admission:
  # The authority, in PEM, of the client certificates that your API servers present to webhooks. The
  # injector then answers no one else. It should sign for nothing but API servers.
  clientCA: ""

certManager:
  # Have cert-manager issue the certificates of the injector and of NATS.
  enabled: false
  # The `name`, `kind` and `group` of an issuer that fills in `ca.crt`. Empty creates one.
  issuerRef: {}

networkPolicy:
  # Close Refit's pods to all but the API server's admission calls, each other, and the peers below.
  enabled: false
  # Peers that may scrape the services.
  metricsFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  # Peers that may connect to NATS, besides the services.
  natsFrom: []

serviceMonitor:
  # Create a ServiceMonitor for each service. The Prometheus Operator's CRDs must be installed.
  enabled: false
  # Labels by which your Prometheus selects them.
  labels: {}
  # How often it scrapes.
  interval: 30s

prometheusRule:
  # Create a PrometheusRule with Refit's alerts. The Prometheus Operator's CRDs must be installed.
  enabled: false
  # Labels by which your Prometheus selects it.
  labels: {}

dashboard:
  # Create a ConfigMap with the Grafana dashboard.
  enabled: false
  # Labels by which Grafana's sidecar finds it.
  labels: {grafana_dashboard: "1"}
