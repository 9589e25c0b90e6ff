# Refit on a real one-node Kubernetes. `make up` builds these images from local files and starts
# them, and docs/contributing/compose.md is the manual.
name: refit

x-local: &local
  pull_policy: never
  restart: on-failure

x-confined: &confined
  <<: *local
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-check: &check
  # Each check starts a process in its container, and nine containers have one.
  interval: 5s
  timeout: 10s
  retries: 5
  start_period: 5m

x-service: &service
  <<: *confined
  environment:
    REFIT_KUBECONFIG: /credentials/kubeconfig
    # No standby waits for the lease, and a build on the same machine can starve the API server for longer than the default.
    REFIT_LEASE_DURATION: 1m
    REFIT_LOG_LEVEL: ${REFIT_LOG_LEVEL:-info}
    REFIT_NATS_URL: tls://nats:4222
    REFIT_NATS_PASSWORD_FILE: /credentials/nats-password
    REFIT_NATS_CA_FILE: /credentials/nats-ca.crt
    OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
    # Docker may hand its own proxy to every container.
    NO_PROXY: &neighbours kubernetes,injector,jaeger,prometheus,10.0.0.0/8
  healthcheck:
    <<: *check
    test: [CMD, /usr/bin/probe, "http://127.0.0.1:8081/readyz"]
  depends_on:
    # A service that outlived the API server would lose its lease, and exit while Compose waits for it.
    kubernetes: {condition: service_healthy, restart: true}
    setup: {condition: service_completed_successfully}
    nats: {condition: service_started}
    jaeger: {condition: service_started}

services:
  # etcd, the control plane, containerd, a kubelet, kube-proxy, CoreDNS and the examples' registry.
  kubernetes:
    <<: *local
    image: ${COMPOSE_PROJECT_NAME}-kubernetes
    environment:
      NO_PROXY: *neighbours
    # This is what running pods takes. It is less than privileged, but still amounts to root on the host.
    cap_add: [SYS_ADMIN, NET_ADMIN, SYS_PTRACE, DAC_READ_SEARCH, SYSLOG, SYS_NICE, IPC_LOCK]
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined, label=disable]
    devices: [/dev/kmsg]
    cgroup: private
    tmpfs: ["/run:exec,mode=755", /var/lib/cni]
    volumes:
      - cluster:/run/refit
      - kubelet:/var/lib/kubelet
      - admin:/credentials
    ports:
      - {name: kubernetes, host_ip: 127.0.0.1, published: "${REFIT_KUBERNETES_PORT:-6443}", target: 6443}
      - {name: shop, host_ip: 127.0.0.1, published: "${REFIT_SHOP_PORT:-8080}", target: 30080}
    healthcheck:
      <<: *check
      # The node as a whole, the kubelet and kube-proxy.
      test: [CMD, /usr/bin/probe, "http://127.0.0.1:3128/readyz", "http://127.0.0.1:10248/healthz", "http://127.0.0.1:10256/healthz"]

  # Installs the chart's CRDs and RBAC, gives each container its own credentials, and exits.
  setup:
    <<: *confined
    image: ${COMPOSE_PROJECT_NAME}-setup
    restart: "no"
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER]
    environment:
      NO_PROXY: *neighbours
    volumes:
      - admin:/credentials:ro
      - nats:/issued/nats
      - prometheus:/issued/prometheus
      - injector:/issued/injector
      - sidecar-upgrader:/issued/sidecar-upgrader
      - inplace-updater:/issued/inplace-updater
      - canary-analyzer:/issued/canary-analyzer
    depends_on:
      kubernetes: {condition: service_healthy}

  nats:
    <<: *confined
    image: ${COMPOSE_PROJECT_NAME}-nats
    command: [--config, /etc/nats.conf]
    volumes:
      - nats:/issued/nats:ro
      - events:/data
    ports:
      - {name: nats, host_ip: 127.0.0.1, published: "${REFIT_NATS_PORT:-4222}", target: 4222}
    healthcheck:
      <<: *check
      test: [CMD, /usr/bin/probe, "http://127.0.0.1:8222/healthz"]
    depends_on:
      setup: {condition: service_completed_successfully}

  prometheus:
    <<: *confined
    image: ${COMPOSE_PROJECT_NAME}-prometheus
    command: [--config.file=/etc/prometheus/prometheus.yaml, --storage.tsdb.path=/data, --storage.tsdb.retention.time=1d]
    environment:
      NO_PROXY: *neighbours
    volumes:
      - prometheus:/credentials:ro
      - samples:/data
    ports:
      - {name: prometheus, host_ip: 127.0.0.1, published: "${REFIT_PROMETHEUS_PORT:-9090}", target: 9090}
    healthcheck:
      <<: *check
      test: [CMD, /usr/bin/probe, "http://127.0.0.1:9090/-/ready"]
    depends_on:
      setup: {condition: service_completed_successfully}

  jaeger:
    <<: *confined
    image: ${COMPOSE_PROJECT_NAME}-jaeger
    command: [--query.static-files=/ui, --memory.max-traces=20000, --collector.otlp.http.host-port=0.0.0.0:4318]
    environment:
      # It would otherwise trace its own queries.
      OTEL_TRACES_SAMPLER: always_off
    ports:
      - {name: jaeger, host_ip: 127.0.0.1, published: "${REFIT_JAEGER_PORT:-16686}", target: 16686}
    healthcheck:
      <<: *check
      test: [CMD, /usr/bin/probe, "http://127.0.0.1:16686/api/services"]

  injector:
    <<: *service
    image: ${COMPOSE_PROJECT_NAME}-injector
    command: ["--webhook-url=https://injector:9443"]
    volumes: ["injector:/credentials:ro"]

  sidecar-upgrader:
    <<: *service
    image: ${COMPOSE_PROJECT_NAME}-sidecar-upgrader
    volumes: ["sidecar-upgrader:/credentials:ro"]

  inplace-updater:
    <<: *service
    image: ${COMPOSE_PROJECT_NAME}-inplace-updater
    volumes: ["inplace-updater:/credentials:ro"]

  canary-analyzer:
    <<: *service
    image: ${COMPOSE_PROJECT_NAME}-canary-analyzer
    command: ["--prometheus-url=http://prometheus:9090"]
    volumes: ["canary-analyzer:/credentials:ro"]

  # Creates the sample shop if it is not there, and then keeps sending it requests.
  customers:
    <<: *confined
    image: ${COMPOSE_PROJECT_NAME}-customers
    command: ["--shop=kubernetes:30080", "--rate=${REFIT_SHOP_RATE:-100}"]
    environment:
      NO_PROXY: *neighbours
    volumes: ["admin:/credentials:ro"]
    healthcheck:
      <<: *check
      test: [CMD, /usr/bin/probe, "http://127.0.0.1:8081/readyz"]
    depends_on:
      injector: {condition: service_healthy}
      sidecar-upgrader: {condition: service_started}
      inplace-updater: {condition: service_started}

volumes:
  # State.
  cluster:
  kubelet:
  events:
  samples:
  # Credentials.
  admin:
  nats:
  prometheus:
  injector:
  sidecar-upgrader:
  inplace-updater:
  canary-analyzer:
