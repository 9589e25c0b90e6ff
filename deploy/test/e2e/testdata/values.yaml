# Every kind of value that needs nothing else in the cluster and turns nothing off, none at its default.
image:
  registry: refit.local/mirror
  tag: next
  pullPolicy: Always
  pullSecrets: [mirror]
logLevel: debug
extraEnv:
  - {name: REFIT_LOG_FORMAT, value: console}
  - name: POD_NAME
    valueFrom:
      fieldRef: {fieldPath: metadata.name}
  - {name: OTEL_RESOURCE_ATTRIBUTES, value: k8s.pod.name=$(POD_NAME)}
services:
  injector:
    replicas: 3
    extraEnv:
      - {name: REFIT_LOG_LEVEL, value: info}
  sidecar-upgrader:
    replicas: 1
    resources:
      limits: {memory: 256Mi}
  inplace-updater:
    replicas: 1
  canary-analyzer:
    replicas: 1
nodeSelector: {kubernetes.io/hostname: node}
tolerations: [{key: system, operator: Exists}]
networkPolicy: {enabled: true}
nats:
  replicas: 3
  resources:
    limits: {cpu: 1, memory: 256Mi}
