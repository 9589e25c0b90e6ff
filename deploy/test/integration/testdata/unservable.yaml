# What has to be put right, or left behind, before Refit takes over.
apiVersion: apps.kruise.io/v1beta1
kind: CloneSet
metadata: {name: legacy}
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: odd}
spec:
  selector: {matchLabels: {app: odd}}
  containers: [{name: odd, image: "odd:1", novelty: true}]
  updateStrategy: {maxUnavailable: 0}
---
apiVersion: flagger.app/v1beta1
kind: MetricTemplate
metadata: {name: errors}
spec:
  provider: {type: datadog, address: "https://metrics.example"}
  query: "sum:errors{*}"
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: meshed}
spec:
  provider: linkerd
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: meshed}
  service: {port: 80}
  analysis:
    stepWeight: 20
    maxWeight: 50
    metrics: [{name: errors, templateRef: {name: errors}, thresholdRange: {max: 1}}]
