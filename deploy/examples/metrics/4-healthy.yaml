# This image is healthy. It is promoted even while the stock service makes every pod fail requests.
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: store-proxy
  annotations:
    refit.dev/gate: proxy-errors
spec:
  selector:
    matchLabels: {example.refit.dev/proxy: store}
  updateStrategy:
    maxUnavailable: 2
  containers:
  - name: proxy
    image: refit.local/examples/proxy:3
    ports:
    - {name: proxy-metrics, containerPort: 8081}
    readinessProbe:
      httpGet: {path: /healthz, port: 8081}
      periodSeconds: 1
      timeoutSeconds: 5
