# A Gate lets a change reach one pod, then half of them, then all. Real soak times last minutes.
apiVersion: refit.dev/v1alpha1
kind: Gate
metadata:
  name: careful
  namespace: refit-system
spec:
  steps:
  - {pods: 1, hold: 3s}
  - {pods: 50%, hold: 3s}
  readyTimeout: 1m
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: proxy
  annotations:
    refit.dev/gate: careful
spec:
  selector:
    matchLabels: {example.refit.dev/proxy: "true"}
  updateStrategy:
    maxUnavailable: 2
  containers:
  - name: proxy
    image: refit.local/examples/proxy:3
    readinessProbe:
      httpGet: {path: /healthz, port: 8081}
      periodSeconds: 1
