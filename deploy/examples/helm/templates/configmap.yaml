apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "shop.fullname" . }}
data:
  {{- toYaml .Values.config | nindent 2 }}
