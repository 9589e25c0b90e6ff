# A Canary for the stock chart. It does not mention the second port, the sidecar or the PodDisruptionBudget.
apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: shop
spec:
  provider: gatewayapi:v1
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  autoscalerRef: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: shop}
  service:
    port: 8080
    targetPort: http
    gatewayRefs:
    - name: public
  analysis:
    # The test's Prometheus scrapes often, so the steps can be short. The metric's minute spans both releases.
    interval: 10s
    threshold: 1
    stepWeights: [20, 50]
    metrics:
    - name: request-success-rate
      interval: 1m
      thresholdRange: {min: 99}
