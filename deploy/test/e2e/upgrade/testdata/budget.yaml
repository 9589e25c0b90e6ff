apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: {{ .Namespace }}}
spec:
  # More than there are, since Refit satisfies a budget that requires exactly all pods with an extra one.
  minAvailable: 100
  selector: {matchLabels: {app: web}}
