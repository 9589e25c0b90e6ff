apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: {{ .Namespace }}}
spec:
  minAvailable: {{ .Replicas }}
  selector: {matchLabels: {app: web}}
