# An app as it is before it has a Canary: a Deployment, a Service and a route.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: market
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: shop
        image: refit.local/examples/shop:1
        ports:
        - {name: shop-metrics, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /healthz, port: 8080}
          periodSeconds: 1
          timeoutSeconds: 5
        lifecycle:
          # The primary is promoted by a rolling update, and a proxy learns only after a delay that a pod is stopping.
          preStop:
            sleep: {seconds: 4}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: market
spec:
  selector: {app: web}
  ports:
  - {name: http, port: 80, targetPort: 8080}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: web
  namespace: market
spec:
  parentRefs:
  - name: public
  hostnames: [shop.example.com]
  rules:
  - backendRefs:
    - {name: web, port: 80}
