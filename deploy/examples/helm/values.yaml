# The values for a chart made by `helm create shop`. The chart also gets the files in templates/, and its
# Deployment gets `env`, `envFrom` and a `checksum/config` annotation. Nothing in it mentions Refit.
image: {repository: refit.local/examples/shop, tag: "1"}
service: {port: 8080}
autoscaling: {enabled: true, minReplicas: 4, maxReplicas: 8}
livenessProbe:
  httpGet: {path: /healthz}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /healthz}
  periodSeconds: 1
  timeoutSeconds: 5
mode: plain
config: {GREETING: hello}
