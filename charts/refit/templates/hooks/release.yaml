{{- /*
Hands every workload back, in two Jobs. The first stops the services, because a running service would manage
the workloads again. It has to run while the admission webhooks still exist, because until it has written each hold
into the spec, only they keep a rejected template away from the pods.
The second repeats that for tools that run no pre-delete hook, and reports what is left. The release's other objects
are gone by then, so the Jobs bring their own account and have no priority class.
*/}}
{{- $component := dict "root" . "name" "release" }}
{{- $annotations := dict "helm.sh/hook" "pre-delete,post-delete" "helm.sh/hook-weight" "-1" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "refit.metadata" $component | nindent 2 }}
  annotations:
    {{- toYaml $annotations | nindent 4 }}
{{- $namespaces := include "refit.namespaces" . | fromYamlArray }}
{{- $foreign := include "refit.foreignGroups" . | fromYamlArray }}
{{- $rules := list }}
{{- range include "refit.generatedRules" (dict "root" . "file" "release" "kind" "ClusterRole") | fromYamlArray }}
  {{- if not (has (first .apiGroups) $foreign) }}{{ $rules = append $rules . }}{{ end }}
{{- end }}
{{- include "refit.grantWhereServed" (dict "root" . "name" "release" "rules" $rules "annotations" $annotations) }}
{{- range $hook := list "pre-delete" "post-delete" }}
{{- $first := eq $hook "pre-delete" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "refit.metadata" (dict "root" $ "name" "release" "object" ($first | ternary "refit-stop" "refit-release")) | nindent 2 }}
  annotations:
    helm.sh/hook: {{ $hook }}
    helm.sh/hook-delete-policy: before-hook-creation{{ if $first }},hook-succeeded{{ end }}
    helm.sh/hook-output-log-policy: {{ if not $first }}hook-succeeded,{{ end }}hook-failed
spec:
  backoffLimit: 1
  {{- /* Its log names the workloads that stay held, and a GitOps tool does not show that log, so the Job is kept. */}}
  ttlSecondsAfterFinished: 604800
  template:
    metadata:
      labels:
        {{- include "refit.labels" $component | nindent 8 }}
    spec:
      {{- include "refit.pod" $component | nindent 6 }}
      restartPolicy: Never
      containers:
        - {{- include "refit.container" (dict "root" $ "name" "kubectl-refit" "resources" (include "refit.hookResources" $ | fromYaml)) | nindent 10 }}
          args:
            - release
            - --refit-namespace={{ $.Release.Namespace }}
            - --wait=2m
            {{- if $first }}
            - --stop
            {{- end }}
            {{- with $namespaces }}
            - --only-namespaces={{ join "," . }}
            {{- end }}
{{- end }}
