# Change proxy:1 to proxy:2-missing and apply again. Refit tries the pull in a pod of its own first, so
# no sidecar is stopped, and the SidecarSet is Stalled with the reason ImagePullFailed. A good tag ends that.
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: bad-tag
spec:
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: bad-tag}
  selector:
    matchLabels: {app: web}
  containers:
  - name: edge
    image: refit.local/examples/proxy:1
    readinessProbe:
      httpGet: {path: /healthz, port: 8081}
      periodSeconds: 1
      timeoutSeconds: 5
