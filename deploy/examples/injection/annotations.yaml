# The cluster's administrator lists the annotations that SidecarSets may give pods.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kruise-configuration
  namespace: refit-system
data:
  SidecarSet_PatchPodMetadata_WhiteList: |
    {"rules": [{"selector": {"matchLabels": {"team": "monitoring"}}, "allowedAnnotationKeyExprs": ["^prometheus\\.io/"]}]}
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: exporter
  labels: {team: monitoring}
spec:
  selector:
    matchLabels: {example.refit.dev/exporter: "true"}
  containers:
  - name: exporter
    image: refit.local/examples/proxy:1
  patchPodMetadata:
  - patchPolicy: Retain
    annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8081"}
