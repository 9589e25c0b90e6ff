# A load balancer's controller keeps the label example.com/in-service on each pod that it sends traffic to.
# Refit asks it to take a pod out of service before the pod is updated or deleted.
apiVersion: refit.dev/v1alpha1
kind: InPlaceRollout
metadata:
  name: web
spec:
  targetRef: {kind: Deployment, name: web}
  maxUnavailable: 1
  inPlaceUpdateStrategy: {gracePeriodSeconds: 0}
  lifecycle:
    preNormal:
      labelsHandler: {example.com/in-service: "true"}
    inPlaceUpdate:
      labelsHandler: {example.com/in-service: "true"}
      markPodNotReady: true
    preDelete:
      labelsHandler: {example.com/in-service: "true"}
      markPodNotReady: true
