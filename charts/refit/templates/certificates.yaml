{{- if .Values.certManager.enabled }}
{{- $namespace := .Release.Namespace }}
{{- $issuer := .Values.certManager.issuerRef }}
{{- $metadata := dict "root" . "name" "certificates" }}
{{- if not $issuer }}
{{- $issuer = dict "name" "refit-ca" "kind" "Issuer" }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "refit.metadata" (set $metadata "object" "refit-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "refit.metadata" (set $metadata "object" "refit-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: refit-ca
  secretName: refit-ca
  {{- /* This is written the way that cert-manager stores it, so that GitOps tools see no difference. */}}
  duration: 87600h0m0s
  {{- /* The key is kept on renewal, so clients that still have the old authority trust the new certificates. */}}
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {name: refit-self-signed, kind: Issuer}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "refit.metadata" (set $metadata "object" "refit-ca") | nindent 2 }}
spec:
  ca: {secretName: refit-ca}
{{- end }}
{{- if has "injector" (include "refit.services" . | fromYamlArray) }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "refit.metadata" (dict "root" . "name" "injector") | nindent 2 }}
spec:
  {{- /* This is also the Secret of Refit's built-in authority, so an upgrade can switch between the two with no outage. */}}
  secretName: refit-injector-ca
  dnsNames: [refit-injector.{{ $namespace }}.svc]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ toJson $issuer }}
{{- end }}
{{- if not .Values.nats.external.url }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "refit.metadata" (dict "root" . "name" "nats") | nindent 2 }}
spec:
  secretName: refit-nats-tls
  {{- /* The peers are named even for one server, so that scaling to three does not wait for a new certificate. */}}
  dnsNames: {{ concat (include "refit.natsHosts" . | splitList ",") (include "refit.natsPeers" . | splitList ",") | toJson }}
  usages: [digital signature, server auth, client auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{ toJson $issuer }}
{{- end }}
{{- end }}
