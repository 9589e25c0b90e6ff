{{- /*
Refuses the objects that this installation would never act on. It is an admission policy rather than an admission
webhook, so that it also works with the injector turned off.
*/}}
{{- $services := include "refit.services" . | fromYamlArray }}
{{- $namespaces := include "refit.namespaces" . | fromYamlArray }}
{{- $gated := "(X.metadata.?annotations[?'refit.dev/gate'].hasValue() || has(X.spec.gateRef))" }}
{{- $newlyGated := printf "(%s && (oldObject == null || !%s))" (replace "X" "object" $gated) (replace "X" "oldObject" $gated) }}
{{- /* An object that is older than the setting can still be annotated and deleted, and lose its finalizers. */}}
{{- $asks := "(oldObject == null || object.?spec != oldObject.?spec)" }}
{{- $refusals := list }}
{{- with $namespaces }}
  {{- $refusals = append $refusals (list
    (printf "%s && request.kind.kind != 'SidecarSet' && !(request.namespace in %s)" $asks (toJson .))
    (printf "Refit does not serve this namespace. It is confined to %s by the chart's watchNamespaces." (join ", " .))) }}
{{- end }}
{{- range $name, $when := dict
  "injector" (printf "%s && request.kind.kind == 'SidecarSet'" $asks)
  "sidecar-upgrader" (printf "request.kind.kind == 'SidecarSet' && %s" $newlyGated)
  "inplace-updater" (printf "%s && request.kind.kind == 'InPlaceRollout'" $asks)
  "canary-analyzer" (printf "(%s && !(request.kind.kind in ['SidecarSet', 'InPlaceRollout'])) || %s" $asks $newlyGated) }}
  {{- if not (or (has $name $services) (and (eq $name "sidecar-upgrader") (not $.Values.apis.openKruise))) }}
    {{- $refusals = append $refusals (list $when (printf "This needs Refit's %s, which the chart's services.%s.enabled turns off." $name $name)) }}
  {{- end }}
{{- end }}
{{- if $refusals }}
{{- $metadata := include "refit.clusterMetadata" (dict "root" . "name" "unserved") }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- $metadata | nindent 2 }}
spec:
  failurePolicy: Fail
  {{- /* GitOps tools compare this field as a whole, so a default that is left out here would show as a difference. */}}
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - {apiGroups: [refit.dev], apiVersions: ["*"], resources: [inplacerollouts, gates], operations: [CREATE, UPDATE], scope: "*"}
      {{- if .Values.apis.openKruise }}
      - {apiGroups: [apps.kruise.io], apiVersions: ["*"], resources: [sidecarsets], operations: [CREATE, UPDATE], scope: "*"}
      {{- end }}
      {{- if .Values.apis.flagger }}
      - {apiGroups: [flagger.app], apiVersions: ["*"], resources: [canaries, metrictemplates, alertproviders], operations: [CREATE, UPDATE], scope: "*"}
      {{- end }}
  matchConditions:
    {{- /* helm test needs to hear from the injector. */}}
    - name: not-the-selftest
      expression: "!(request.?dryRun.orValue(false) && request.userInfo.?username.orValue('') == 'system:serviceaccount:{{ .Release.Namespace }}:refit-selftest')"
  validations:
    {{- range $refusals }}
    - expression: {{ printf "!(%s)" (first .) | quote }}
      message: {{ last . | quote }}
      reason: Forbidden
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- $metadata | nindent 2 }}
spec:
  policyName: refit-unserved
  validationActions: [Deny]
{{- end }}
