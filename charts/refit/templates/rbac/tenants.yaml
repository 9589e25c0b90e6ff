{{- /*
These join Kubernetes's own view, edit and admin roles, each of which includes the one before. GateRuns and
status are the record that rollouts act on, so no tenant may write them.
*/}}
{{- $write := "[get, list, watch, create, update, patch, delete, deletecollection]" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-view
  labels:
    {{- include "refit.labels" (dict "root" . "name" "tenants") | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [refit.dev], resources: [inplacerollouts, gates, gateruns], verbs: [get, list, watch]}
  {{- if .Values.apis.flagger }}
  {{- /* MetricTemplates and AlertProviders are left out: they can contain a token or a secret URL, and view shows no secrets. */}}
  - {apiGroups: [flagger.app], resources: [canaries], verbs: [get, list, watch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-edit
  labels:
    {{- include "refit.labels" (dict "root" . "name" "tenants") | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - {apiGroups: [refit.dev], resources: [inplacerollouts, gates], verbs: {{ $write }}}
  {{- if .Values.apis.flagger }}
  - {apiGroups: [flagger.app], resources: [canaries, metrictemplates, alertproviders], verbs: {{ $write }}}
  {{- end }}
