{{- if eq (.Values.priorityClassName | default "refit") "refit" }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  {{- include "refit.clusterMetadata" (dict "root" . "name" "scheduling" "object" "refit") | nindent 2 }}
{{- /* A PriorityClass's value cannot be changed, so the chart has no setting for it. */}}
value: 1000000
description: Refit's pods, without which the pods that it manages cannot be created or become ready.
{{- end }}
