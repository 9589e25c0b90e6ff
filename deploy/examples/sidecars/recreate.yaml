# A running pod's env cannot change. Change blue to green and apply again: Refit evicts one pod, then
# half, then the rest, as the Gate passes their replacements. Real soak times last minutes.
apiVersion: refit.dev/v1alpha1
kind: Gate
metadata:
  name: recreate
  namespace: refit-system
spec:
  steps:
  - {pods: 1, hold: 3s}
  - {pods: 50%, hold: 3s}
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: recreate
  annotations:
    refit.dev/gate: recreate
    refit.dev/recreate: "true" # without this, status only counts the pods that need recreating
spec:
  namespaceSelector:
    matchLabels: {kubernetes.io/metadata.name: recreate}
  selector:
    matchLabels: {app: web}
  containers:
  - name: edge
    image: refit.local/examples/proxy:1
    env:
    - {name: COLOUR, value: blue}
    readinessProbe:
      httpGet: {path: /healthz, port: 8081}
      periodSeconds: 1
      timeoutSeconds: 5
