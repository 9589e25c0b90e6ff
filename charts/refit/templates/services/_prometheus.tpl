{{/*
The keys of the Prometheus Secret to mount, as a volume's items. Takes the root. Values that give only
part of a login would leave the analyzer without credentials, so they are refused.
*/}}
{{- define "refit.prometheusFiles" -}}
{{- $secret := .Values.prometheus.secret }}
{{- $items := list }}
{{- range list "token" "username" "password" "ca" }}
  {{- $path := . }}
  {{- with get $secret (printf "%sKey" $path) }}
    {{- $items = append $items (dict "key" . "path" $path) }}
  {{- end }}
{{- end }}
{{- if ne (empty $secret.name) (empty $items) }}
  {{- fail "prometheus.secret needs both a name and at least one key" }}
{{- else if ne (empty $secret.usernameKey) (empty $secret.passwordKey) }}
  {{- fail "prometheus.secret needs usernameKey and passwordKey together" }}
{{- else if and $secret.tokenKey $secret.usernameKey }}
  {{- fail "prometheus.secret takes tokenKey or usernameKey, not both" }}
{{- end }}
{{- toYaml $items }}
{{- end }}

{{/* The analyzer's variables for Prometheus. Takes the root. An empty value leaves the flag's default. */}}
{{- define "refit.prometheusEnv" -}}
{{- $values := .Values.prometheus }}
{{- range $name, $value := dict "URL" $values.url "POD_LABEL" $values.podLabel "NAMESPACE_LABEL" $values.namespaceLabel }}
{{- if $value }}
- {name: REFIT_PROMETHEUS_{{ $name }}, value: {{ quote $value }}}
{{- end }}
{{- end }}
{{- range include "refit.prometheusFiles" . | fromYamlArray }}
- {name: REFIT_PROMETHEUS_{{ upper .path }}_FILE, value: /etc/refit/prometheus/{{ .path }}}
{{- end }}
{{- end }}
