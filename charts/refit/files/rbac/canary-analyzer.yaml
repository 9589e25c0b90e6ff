---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: refit-canary-analyzer
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  - pods
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - services
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apiregistration.k8s.io
  resourceNames:
  - v1beta1.metrics.k8s.io
  resources:
  - apiservices
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - controllerrevisions
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - autoscaling
  resources:
  - horizontalpodautoscalers
  verbs:
  - create
  - list
  - patch
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - flagger.app
  resources:
  - alertproviders
  - metrictemplates
  verbs:
  - list
  - watch
- apiGroups:
  - flagger.app
  resources:
  - canaries
  verbs:
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - flagger.app
  resources:
  - canaries/status
  verbs:
  - patch
- apiGroups:
  - gateway.networking.k8s.io
  resources:
  - httproutes
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - keda.sh
  resources:
  - scaledobjects
  verbs:
  - create
  - list
  - patch
  - watch
- apiGroups:
  - metrics.k8s.io
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - networking.istio.io
  resources:
  - destinationrules
  - virtualservices
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - ingresses
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - refit.dev
  resources:
  - gateruns
  verbs:
  - create
  - delete
  - list
  - watch
- apiGroups:
  - refit.dev
  resources:
  - gateruns/status
  verbs:
  - patch
- apiGroups:
  - refit.dev
  resources:
  - gates
  verbs:
  - list
  - watch
- apiGroups:
  - traefik.io
  resources:
  - traefikservices
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: refit-canary-analyzer
  namespace: refit-system
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - refit-canary-analyzer
  resources:
  - leases
  verbs:
  - get
  - update
- apiGroups:
  - refit.dev
  resources:
  - gates
  verbs:
  - create
- apiGroups:
  - refit.dev
  resourceNames:
  - default
  resources:
  - gates
  verbs:
  - delete
  - patch
