{{- if .Values.services.injector.enabled }}
{{- $component := dict "root" . "name" "injector" }}
apiVersion: v1
kind: Service
metadata:
  {{- include "refit.metadata" $component | nindent 2 }}
spec:
  selector:
    {{- include "refit.selector" $component | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
{{- /*
The injector adds the admission webhooks to these two objects. There is no "webhooks" key here, so an upgrade
leaves them alone, and uninstalling still removes them.
*/}}
{{- range list "MutatingWebhookConfiguration" "ValidatingWebhookConfiguration" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ . }}
metadata:
  name: refit
  labels:
    {{- include "refit.labels" $component | nindent 4 }}
{{- end }}
{{- end }}
