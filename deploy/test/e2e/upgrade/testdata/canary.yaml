apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: web, namespace: {{ .Namespace }}}
spec:
  provider: gatewayapi:v1
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  service:
    port: 80
    gatewayRefs: [{name: gateway}]
  analysis:
    interval: 1s
    threshold: 1
    stepWeights: [25, 50]
{{- if .Hook }}
    webhooks:
    - {name: approval, type: {{ .Hook }}, url: "{{ .HookURL }}"}
{{- end }}
