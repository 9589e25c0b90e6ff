# The Gate `default` that Refit ships needs no manifest. This one is the same with soak times that suit a demo.
apiVersion: v1
kind: Namespace
metadata:
  name: team
---
apiVersion: refit.dev/v1alpha1
kind: Gate
metadata:
  name: quick
  namespace: team
spec:
  steps:
  - {pods: 1, hold: 3s}
  - {pods: 50%, hold: 1s}
