# The stock chart's second port leads to this proxy. The selector is the chart's, and says nothing of a primary.
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: market-proxy
spec:
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: market}
  selector:
    matchLabels: {app.kubernetes.io/name: shop, app.kubernetes.io/instance: shop}
  containers:
  # The examples' SidecarSets, which earlier steps leave installed, have taken the name proxy.
  - name: market-proxy
    image: refit.local/examples/proxy:1
    readinessProbe:
      httpGet: {path: /healthz, port: 8081}
      periodSeconds: 1
      timeoutSeconds: 5
    lifecycle:
      preStop:
        sleep: {seconds: 4}
