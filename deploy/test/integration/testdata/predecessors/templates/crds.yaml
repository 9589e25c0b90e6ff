{{- range list
  (list "apps.kruise.io" "SidecarSet" "sidecarsets" "Cluster")
  (list "apps.kruise.io" "CloneSet" "clonesets" "Namespaced")
  (list "flagger.app" "Canary" "canaries" "Namespaced")
  (list "flagger.app" "MetricTemplate" "metrictemplates" "Namespaced")
  (list "flagger.app" "AlertProvider" "alertproviders" "Namespaced") }}
{{- $isSet := eq (index . 1) "SidecarSet" }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ index . 2 }}.{{ index . 0 }}
spec:
  group: {{ index . 0 }}
  names: {kind: {{ index . 1 }}, plural: {{ index . 2 }}}
  scope: {{ index . 3 }}
  {{- if and $isSet $.Values.webhooks }}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {namespace: kruise-system, name: kruise-webhook-service, path: /convert}
  {{- end }}
  versions:
    {{- range ternary (list "v1alpha1" "v1beta1") (list "v1beta1") $isSet }}
    - name: {{ . }}
      served: true
      storage: {{ eq . "v1beta1" }}
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
    {{- end }}
{{- end }}
