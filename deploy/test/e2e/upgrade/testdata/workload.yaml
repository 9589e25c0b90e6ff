# Each strategy is spelled out in full, so that it compares equal to the stored one.
apiVersion: apps/v1
kind: {{ .Kind }}
metadata: {name: web, namespace: {{ .Namespace }}}
spec:
{{- if eq .Kind "Deployment" }}
  replicas: {{ .Replicas }}
  paused: {{ .Paused }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2, maxUnavailable: 1}}
{{- else if eq .Kind "StatefulSet" }}
  replicas: {{ .Replicas }}
  serviceName: web
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}
{{- else }}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}}
{{- end }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: shop
        image: refit.local/examples/shop:{{ .ShopTag }}
        readinessProbe: {httpGet: {path: /healthz, port: 8080}}
