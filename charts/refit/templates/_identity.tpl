{{/*
Objects have fixed names rather than the release's. The services find each other by them, and a
cluster can have only one Refit: its CRDs and webhook configurations are not namespaced.

These templates take a dict of "root", the chart's context, and "name", a component.
*/}}

{{- define "refit.selector" -}}
app.kubernetes.io/name: refit
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .name }}
{{- end }}

{{- define "refit.labels" -}}
{{ include "refit.selector" . }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{/* The metadata of a component's namespaced object, which "object" may name. */}}
{{- define "refit.metadata" -}}
name: {{ .object | default (printf "refit-%s" .name) }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "refit.labels" . | nindent 2 }}
{{- end }}

{{/* The same for an object that has no namespace. */}}
{{- define "refit.clusterMetadata" -}}
{{ omit (include "refit.metadata" . | fromYaml) "namespace" | toYaml }}
{{- end }}
