apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: {{ .Namespace }}
{{- if .Gated }}
  annotations: {refit.dev/gate: {{ .Namespace }}}
{{- end }}
spec:
  selector: {matchLabels: {app: web}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ .Namespace }}}}
  updateStrategy: {partition: {{ .Partition }}}
  containers:
  - name: proxy
    image: refit.local/examples/proxy:{{ .ProxyTag }}
    readinessProbe: {httpGet: {path: /healthz, port: 8081}}
