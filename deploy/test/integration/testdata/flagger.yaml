# A Canary's objects at rest, in the formats that Flagger writes.
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data: {colour: red}
binaryData: {logo: AP8=}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-primary
  ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: web, uid: CANARY-UID, controller: true, blockOwnerDeletion: true}]
data: {colour: red}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 0
  selector: {matchLabels: {app: web, tier: front}}
  template:
    metadata:
      labels: {app: web, tier: front}
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}}
      containers:
      - {name: shop, image: "refit.local/examples/shop:TARGET-TAG", envFrom: [{configMapRef: {name: shop}}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-primary
  ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: web, uid: CANARY-UID, controller: true, blockOwnerDeletion: true}]
spec:
  replicas: 2
  selector: {matchLabels: {app: web-primary}}
  template:
    metadata:
      labels: {app: web-primary, tier: front}
      annotations: {flagger-id: 0b5a2f0c-6c1e-4f0b-9d55-2f4a7e1c9a10}
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web-primary}}}}
      containers:
      - {name: shop, image: "refit.local/examples/shop:1", envFrom: [{configMapRef: {name: shop-primary}}]}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  labels: {app: web}
  annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled, helm.toolkit.fluxcd.io/driftDetection: disabled}
  ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: web, uid: CANARY-UID, controller: true, blockOwnerDeletion: true}]
spec:
  selector: {app: web-primary}
  ports: [{name: http, port: 80, targetPort: 80}]
---
apiVersion: v1
kind: Service
metadata:
  name: web-primary
  labels: {app: web-primary}
  annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled, helm.toolkit.fluxcd.io/driftDetection: disabled}
  ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: web, uid: CANARY-UID, controller: true, blockOwnerDeletion: true}]
spec:
  selector: {app: web-primary}
  ports: [{name: http, port: 80, targetPort: 80}]
---
apiVersion: v1
kind: Service
metadata:
  name: web-canary
  labels: {app: web-canary}
  annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled, helm.toolkit.fluxcd.io/driftDetection: disabled}
  ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: web, uid: CANARY-UID, controller: true, blockOwnerDeletion: true}]
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: web
  annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled, helm.toolkit.fluxcd.io/driftDetection: disabled}
  ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: web, uid: CANARY-UID, controller: true, blockOwnerDeletion: true}]
spec:
  parentRefs: [{name: gateway}]
  rules:
  - matches: [{path: {type: PathPrefix, value: /}}]
    backendRefs:
    - {group: "", kind: Service, name: web-primary, port: 80, weight: 100}
    - {group: "", kind: Service, name: web-canary, port: 80, weight: 0}
