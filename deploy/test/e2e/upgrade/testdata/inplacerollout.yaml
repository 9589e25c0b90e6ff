apiVersion: refit.dev/v1alpha1
kind: InPlaceRollout
metadata: {name: web, namespace: {{ .Namespace }}}
spec:
  targetRef: {kind: {{ .Kind }}, name: web}
  partition: {{ .Partition }}
  inPlaceUpdateStrategy: {gracePeriodSeconds: 1}
{{- if .Gated }}
  gateRef: {name: {{ .Namespace }}, namespace: refit-system}
{{- end }}
