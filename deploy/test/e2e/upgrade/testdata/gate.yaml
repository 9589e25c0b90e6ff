apiVersion: refit.dev/v1alpha1
kind: Gate
metadata: {name: {{ .Namespace }}, namespace: refit-system}
spec:
  steps:
  - {pods: 1, approval: {{ .Approval }}}
  - {pods: 75%}
