# Each new image gets 20% of the requests and then 50%, while under 1% of them fail. Try:
#   kubectl -n market set image deployment/web shop=refit.local/examples/shop:2
#   kubectl -n market set image deployment/web shop=refit.local/examples/shop:3-flaky
apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: web
  namespace: market
spec:
  provider: gatewayapi:v1
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  service:
    port: 80
    targetPort: 8080
    hosts: [shop.example.com]
    gatewayRefs:
    - name: public
  analysis:
    # A step, and a metric's interval, should each span four of Prometheus' scrapes. These suit a scrape every 15s.
    interval: 1m
    threshold: 1
    stepWeights: [20, 50]
    metrics:
    - name: request-success-rate
      interval: 1m
      thresholdRange: {min: 99}
