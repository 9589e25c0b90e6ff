{{- /*
These replace the templates of crd-ref-docs for two reasons. Its own do not show which fields are required, and they
give two types of one name, such as Refit's Run and Flagger's, the same anchor.
*/ -}}

{{- define "gvList" -}}
# API reference

<!-- Written by make generate, from the comments in shared/api. -->

This page lists every field of every kind. A field in bold is required. [Concepts](../concepts.md) defines the terms.
A SidecarSet is also served as `apps.kruise.io/v1alpha1`, with the same fields. It has no namespace; every other kind has one.

| API version | Kinds |
|---|---|
{{- range reverse . }}
{{- $group := . }}
| `{{ .GroupVersionString }}` | {{ range $i, $kind := .SortedKinds }}{{ if $i }}, {{ end }}{{ template "link" $group.TypeForKind $kind }}{{ end }} |
{{- end }}
{{- range reverse . }}

## {{ .GroupVersionString }}
{{- range .SortedTypes }}{{ if .GVK }}{{ template "type" . }}{{ end }}{{ end }}
{{- range .SortedTypes }}{{ if and (not .GVK) .References }}{{ template "type" . }}{{ end }}{{ end }}
{{- end }}
{{ end -}}

{{- define "type" }}

### {{ template "title" . }}

{{ template "text" .Doc }}
{{- if .Members }}

| Field | Type | Meaning | Validation |
|---|---|---|---|
{{- range .Members }}{{ if ne .Name "metadata" }}{{ template "field" . }}{{ end }}{{ end }}
{{- else if .EnumValues }}

Values: {{ range $i, $value := .EnumValues }}{{ if $i }}, {{ end }}`{{ $value.Name }}`{{ end }}.
{{- end }}
{{- end -}}

{{- define "field" }}
{{- $bold := has "Optional: {}" .Validation | ternary "" "**" }}
| {{ $bold }}`{{ .Name }}`{{ $bold }} | {{ template "link" .Type }} | {{ template "text" .Doc }}
{{- with .Default }} Default: `{{ . }}`.{{ end }} |
{{- range without .Validation "Optional: {}" "Required: {}" "Type: string" "XIntOrString: {}" }} `{{ . | replace "`" "" | replace "|" "\\|" }}`{{ end }} |
{{- end -}}

{{- /* The text of a comment, on one line. What follows --- is a note for developers. */ -}}
{{- define "text" -}}
{{ regexReplaceAll "\\s+" (splitList "\n---" . | first | trim) " " | replace "|" "\\|" | replace "<" "&lt;" }}
{{- end -}}

{{- define "title" -}}
{{ if and (contains "/flagger/" .Package) (has .Name (list "Run" "Outcome")) }}Canary{{ end }}{{ .Name }}
{{- end -}}

{{- define "link" -}}
{{- $kind := toJson .Kind | trimAll "\"" -}}
{{- if eq $kind "POINTER" -}}
  {{ template "link" .UnderlyingType }}
{{- else if eq $kind "SLICE" -}}
  list of {{ template "link" .UnderlyingType }}
{{- else if eq $kind "MAP" -}}
  map of {{ template "link" .ValueType }}
{{- else if hasPrefix "refit.dev/" .Package -}}
  {{- $clashes := and (contains "/flagger/" .Package) (has .Name (list "Run" "Outcome")) -}}
  [{{ template "title" . }}](#{{ if $clashes }}canary{{ end }}{{ lower .Name }})
{{- else -}}
  {{ markdownRenderType . }}
{{- end -}}
{{- end -}}
