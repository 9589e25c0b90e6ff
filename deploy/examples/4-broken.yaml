# This image crashes. The Gate stops it at the first pod, and Refit rolls that pod back.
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
    image: refit.local/examples/proxy:3-crash
    readinessProbe:
      httpGet: {path: /healthz, port: 8081}
      periodSeconds: 1
