# A set, its revisions and its pods in OpenKruise's formats. The set comes last, so nothing is injected.
apiVersion: v1
kind: Namespace
metadata: {name: kruise-system}
---
# Two revisions may mean the same to Refit.
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: log-kruise0
  namespace: kruise-system
  labels: {kruise.io/sidecarset-name: log}
revision: 1
data: {"spec": {"$patch": "replace", "containers": [{"image": "log:2", "imagePullPolicy": "IfNotPresent", "name": "log", "podInjectPolicy": "BeforeAppContainer", "resources": {}, "shareVolumePolicy": {"type": "disabled"}, "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "upgradeStrategy": {"upgradeType": "ColdUpgrade"}}], "imagePullSecrets": null, "initContainers": null, "patchPodMetadata": null, "volumes": null}}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: log-kruise1
  namespace: kruise-system
  labels: {kruise.io/sidecarset-name: log}
revision: 2
data: {"spec": {"$patch": "replace", "containers": [{"image": "log:1", "imagePullPolicy": "IfNotPresent", "name": "log", "podInjectPolicy": "BeforeAppContainer", "resources": {}, "shareVolumePolicy": {"type": "disabled"}, "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "upgradeStrategy": {"upgradeType": "ColdUpgrade"}}], "imagePullSecrets": null, "initContainers": null, "patchPodMetadata": null, "volumes": null}}
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: log-kruise2
  namespace: kruise-system
  labels: {kruise.io/sidecarset-name: log}
revision: 3
data: {"spec": {"$patch": "replace", "containers": [{"image": "log:2", "imagePullPolicy": "IfNotPresent", "name": "log", "podInjectPolicy": "BeforeAppContainer", "resources": {}, "shareVolumePolicy": {"type": "disabled"}, "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "upgradeStrategy": {"upgradeType": "ColdUpgrade"}}], "imagePullSecrets": null, "initContainers": null, "patchPodMetadata": null, "volumes": null}}
---
apiVersion: v1
kind: Pod
metadata:
  name: current
  namespace: NAMESPACE
  labels: {app: web}
  annotations:
    kruise.io/sidecarset-injected-list: log
    kruise.io/sidecarset-hash: '{"log":{"updateTimestamp":"2026-01-05T10:00:00Z","hash":"f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb","sidecarSetName":"log","sidecarList":["log"],"controllerRevision":"log-kruise2"}}'
    kruise.io/sidecarset-hash-without-image: '{"log":{"updateTimestamp":"2026-01-05T10:00:00Z","hash":"4424wfff8b57d47vb7684zc4bb5478vxwwdcz7dd2xdwbf4d4446424d4w29cwd5","sidecarSetName":"log","sidecarList":["log"]}}'
spec:
  containers:
  - {name: log, image: "log:2", env: [{name: IS_INJECTED, value: "true"}]}
  - {name: app, image: "app:1"}
---
# OpenKruise copies the revision's name from status, where it can lag the hash.
apiVersion: v1
kind: Pod
metadata:
  name: lagging
  namespace: NAMESPACE
  labels: {app: web}
  annotations:
    kruise.io/sidecarset-injected-list: log
    kruise.io/sidecarset-hash: '{"log":{"updateTimestamp":"2026-01-05T10:00:00Z","hash":"f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb","sidecarSetName":"log","sidecarList":["log"],"controllerRevision":"log-kruise1"}}'
    kruise.io/sidecarset-hash-without-image: '{"log":{"updateTimestamp":"2026-01-05T10:00:00Z","hash":"4424wfff8b57d47vb7684zc4bb5478vxwwdcz7dd2xdwbf4d4446424d4w29cwd5","sidecarSetName":"log","sidecarList":["log"]}}'
spec:
  containers:
  - {name: log, image: "log:2", env: [{name: IS_INJECTED, value: "true"}]}
  - {name: app, image: "app:1"}
---
apiVersion: v1
kind: Pod
metadata:
  name: oldest-format
  namespace: NAMESPACE
  labels: {app: web}
  annotations:
    kruise.io/sidecarset-injected-list: log
    kruise.io/sidecarset-hash: '{"log":"f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb"}'
    kruise.io/sidecarset-hash-without-image: '{"log":"4424wfff8b57d47vb7684zc4bb5478vxwwdcz7dd2xdwbf4d4446424d4w29cwd5"}'
spec:
  containers:
  - {name: log, image: "log:2", env: [{name: IS_INJECTED, value: "true"}]}
  - {name: app, image: "app:1"}
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata:
  name: log
  annotations:
    kruise.io/sidecarset-hash: f7f9225f8wf7fb282fvvc864xwf6bv66869298824724xf2bwz244b94x5xc62zb
    kruise.io/sidecarset-hash-without-image: 4424wfff8b57d47vb7684zc4bb5478vxwwdcz7dd2xdwbf4d4446424d4w29cwd5
spec:
  selector: {matchLabels: {app: web}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}}
  revisionHistoryLimit: 10
  updateStrategy: {type: RollingUpdate, maxUnavailable: 1, partition: 0}
  containers:
  - {"name": "log", "image": "log:2", "resources": {}, "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "imagePullPolicy": "IfNotPresent", "podInjectPolicy": "BeforeAppContainer", "upgradeStrategy": {"upgradeType": "ColdUpgrade"}, "shareVolumePolicy": {"type": "disabled"}}
