# A hot-upgraded set in OpenKruise's formats, with one pod caught between its upgrade and its reset.
apiVersion: v1
kind: Pod
metadata:
  name: fresh
  namespace: NAMESPACE
  labels: {app: web}
  annotations:
    kruise.io/sidecarset-injected-list: mesh
    kruise.io/sidecarset-hash: '{"mesh":{"updateTimestamp":"2026-01-05T10:00:00Z","hash":"cf4czwd998vz42bz7z5445f7c2b98c6454zzvvxzdbz4b9x2z266c4677xv564z5","sidecarSetName":"mesh","sidecarList":["mesh"],"controllerRevision":"mesh-gone"}}'
    kruise.io/sidecarset-hash-without-image: '{"mesh":{"updateTimestamp":"2026-01-05T10:00:00Z","hash":"268f4v8cczfw5426644f8vdxx42d5w4268vf66zd4v5bx48c699xzc5b4z4v4bz6","sidecarSetName":"mesh","sidecarList":["mesh"]}}'
    kruise.io/sidecarset-working-hotupgrade-container: '{"mesh":"mesh-1"}'
    version.sidecarset.kruise.io/mesh-1: "1"
    versionalt.sidecarset.kruise.io/mesh-1: "0"
    version.sidecarset.kruise.io/mesh-2: "0"
    versionalt.sidecarset.kruise.io/mesh-2: "1"
spec:
  containers:
  - {name: mesh-1, image: "mesh:2", env: [{name: IS_INJECTED, value: "true"}]}
  - {name: mesh-2, image: "mesh:empty", env: [{name: IS_INJECTED, value: "true"}]}
  - {name: app, image: "app:1"}
---
apiVersion: v1
kind: Pod
metadata:
  name: overlapping
  namespace: NAMESPACE
  labels: {app: web}
  annotations:
    kruise.io/sidecarset-injected-list: mesh
    kruise.io/sidecarset-hash: '{"mesh":{"updateTimestamp":"2026-01-05T10:00:00Z","hash":"cf4czwd998vz42bz7z5445f7c2b98c6454zzvvxzdbz4b9x2z266c4677xv564z5","sidecarSetName":"mesh","sidecarList":["mesh"],"controllerRevision":"mesh-gone"}}'
    kruise.io/sidecarset-hash-without-image: '{"mesh":{"updateTimestamp":"2026-01-05T10:00:00Z","hash":"268f4v8cczfw5426644f8vdxx42d5w4268vf66zd4v5bx48c699xzc5b4z4v4bz6","sidecarSetName":"mesh","sidecarList":["mesh"]}}'
    kruise.io/sidecarset-working-hotupgrade-container: '{"mesh":"mesh-2"}'
    version.sidecarset.kruise.io/mesh-1: "1"
    versionalt.sidecarset.kruise.io/mesh-1: "4711"
    version.sidecarset.kruise.io/mesh-2: "4711"
    versionalt.sidecarset.kruise.io/mesh-2: "1"
spec:
  containers:
  - {name: mesh-1, image: "mesh:1", env: [{name: IS_INJECTED, value: "true"}]}
  - {name: mesh-2, image: "mesh:2", env: [{name: IS_INJECTED, value: "true"}]}
  - {name: app, image: "app:1"}
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: mesh
  annotations:
    kruise.io/sidecarset-hash: cf4czwd998vz42bz7z5445f7c2b98c6454zzvvxzdbz4b9x2z266c4677xv564z5
    kruise.io/sidecarset-hash-without-image: 268f4v8cczfw5426644f8vdxx42d5w4268vf66zd4v5bx48c699xzc5b4z4v4bz6
spec:
  selector: {matchLabels: {app: web}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}}
  revisionHistoryLimit: 10
  updateStrategy: {type: RollingUpdate, maxUnavailable: 1, partition: 0}
  containers:
  - {"name": "mesh", "image": "mesh:2", "resources": {}, "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "imagePullPolicy": "IfNotPresent", "podInjectPolicy": "BeforeAppContainer", "upgradeStrategy": {"upgradeType": "HotUpgrade", "hotUpgradeEmptyImage": "mesh:empty"}, "shareVolumePolicy": {"type": "disabled"}}
