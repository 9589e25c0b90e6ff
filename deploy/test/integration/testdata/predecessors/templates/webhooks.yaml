{{- /* No Service answers, as when OpenKruise has been stopped. */}}
{{- if .Values.webhooks }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: kruise-mutating-webhook-configuration
webhooks:
  - name: mpod.kb.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {namespace: kruise-system, name: kruise-webhook-service, path: /mutate-pod}
    namespaceSelector:
      matchExpressions: [{key: control-plane, operator: DoesNotExist}]
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
{{- end }}
