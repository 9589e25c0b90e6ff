{{- if not .Values.nats.external.url }}
{{- $component := dict "root" . "name" "nats" "resources" .Values.nats.resources }}
{{- $clustered := gt (int .Values.nats.replicas) 1 }}
{{- $issued := .Values.certManager.enabled }}
{{- $config := include "refit.natsConfig" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "refit.metadata" $component | nindent 2 }}
data:
  nats.conf: |
    {{- $config | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "refit.metadata" $component | nindent 2 }}
spec:
  selector:
    {{- include "refit.selector" $component | nindent 4 }}
  ports:
    - {name: client, port: 4222, targetPort: client, appProtocol: tcp}
---
{{- /* A StatefulSet's serviceName can never change, and servers in a cluster find each other by it. */}}
apiVersion: v1
kind: Service
metadata:
  {{- include "refit.metadata" (merge (dict "object" "refit-nats-peers") $component) | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "refit.selector" $component | nindent 4 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "refit.metadata" $component | nindent 2 }}
spec:
  replicas: {{ .Values.nats.replicas }}
  {{- if $clustered }}
  {{- /* A new server starts empty. This gives it time to copy the events before the next server restarts. */}}
  minReadySeconds: 5
  {{- end }}
  serviceName: refit-nats-peers
  {{- /* Under OrderedReady, a pod that never became ready would block the upgrade that repairs it. */}}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "refit.selector" $component | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "refit.labels" $component | nindent 8 }}
      annotations:
        refit.dev/config-checksum: {{ sha256sum $config | quote }}
        kubectl.kubernetes.io/default-container: nats
        cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
    spec:
      {{- /*
      The official image runs as root by default. The server must run as the user of Refit's own images, because the
      bootstrap writes files that only that user can read, and the reloader can signal only that user's processes.
      */}}
      {{- include "refit.pod" (merge (dict "user" (empty .Values.nats.image | ternary "" "65532")) $component) | nindent 6 }}
      {{- if $issued }}
      {{- /* This lets the container nats-reloader signal the server. */}}
      shareProcessNamespace: true
      {{- end }}
      {{- include "refit.placement" $component | nindent 6 }}
      {{- /* Only the bootstrap gets a token. The server, which faces the network, has none. */}}
      automountServiceAccountToken: false
      {{- /*
      As an init container, the bootstrap needs no hook, so it works with --wait and with tools that
      only apply manifests. The permissions are compiled into it, so a new version refreshes them.
      */}}
      initContainers:
        - {{- include "refit.container" (merge (dict "name" "nats-bootstrap") $component) | nindent 10 }}
          args:
            - --namespace={{ .Release.Namespace }}
            - --output=/etc/nats/access
            {{- if $issued }}
            - --issued=/etc/nats/tls
            {{- else }}
            - --hosts={{ include "refit.natsHosts" . }},127.0.0.1
            {{- end }}
            {{- if $clustered }}
            - --peers={{ include "refit.natsPeers" . | replace "," ":6222," }}:6222
            {{- end }}
          volumeMounts:
            - {name: access, mountPath: /etc/nats/access}
            - {name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      containers:
        - {{- include "refit.container" (merge (dict "image" .Values.nats.image) $component) | nindent 10 }}
          {{- /*
          There is no command, because each image keeps the server at another path. Every image's entrypoint passes
          its arguments to the server, the Alpine variant's only if the first one is a flag.
          https://github.com/nats-io/nats-docker/blob/254fedaaa35605b8e5cac79020864a9695b34296/2.10.x/alpine3.19/docker-entrypoint.sh
          */}}
          args: [--config, /etc/nats/config/nats.conf{{ if $issued }}, --pid, /run/nats/nats.pid{{ end }}]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: client, containerPort: 4222}
            - {name: routes, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          livenessProbe:
            httpGet: {path: "/healthz?js-enabled-only=true", port: monitor}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: "/healthz?js-server-only=true", port: monitor}
            periodSeconds: 3
            timeoutSeconds: 3
          volumeMounts:
            - {name: config, mountPath: /etc/nats/config, readOnly: true}
            - {name: access, mountPath: /etc/nats/access, readOnly: true}
            - {name: data, mountPath: /data}
            {{- if $issued }}
            - {name: tls, mountPath: /etc/nats/tls, readOnly: true}
            - {name: pid, mountPath: /run/nats}
            {{- end }}
        {{- if $issued }}
        {{- /* The server reads a renewed certificate only when it gets SIGHUP. */}}
        {{- /* It takes the server's resources, as the bootstrap does, so a quota that demands limits is still met. */}}
        - {{- include "refit.container" (merge (dict "name" "nats-reloader" "program" "nats-bootstrap") $component) | nindent 10 }}
          args: [reload, --certificate=/etc/nats/tls/tls.crt, --pid-file=/run/nats/nats.pid]
          volumeMounts:
            - {name: tls, mountPath: /etc/nats/tls, readOnly: true}
            - {name: pid, mountPath: /run/nats, readOnly: true}
        {{- end }}
      volumes:
        {{- if $issued }}
        - name: tls
          secret:
            secretName: refit-nats-tls
            items:
              {{- range list "tls.crt" "tls.key" "ca.crt" }}
              - {key: {{ . }}, path: {{ . }}}
              {{- end }}
        - name: pid
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        {{- end }}
        - name: config
          configMap: {name: refit-nats}
        - name: access
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        {{- /* No rollout depends on the events that NATS stores, and a cluster may have no StorageClass. */}}
        - name: data
          emptyDir: {sizeLimit: 2Gi}
        - name: token
          projected:
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 600}
              - configMap:
                  name: kube-root-ca.crt
                  items:
                    - {key: ca.crt, path: ca.crt}
{{- end }}
