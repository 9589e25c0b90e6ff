# A Canary takes over two fields: its target has no pods between runs, and its Service selects the primary. Where Git
# states such a field, Argo CD would report a difference, and with selfHeal sync again and again.
#
# Copy these entries into your Application, and put your target's name in place of "web". They are not in
# argocd-cm.yaml because they would hide these fields on the workloads that have no Canary. Do not set
# RespectIgnoreDifferences=true: a sync has to send the replicas, for Refit to give them to the primary.
spec:
  syncPolicy:
    # Pruning a Canary in the foreground would delete its primary before the target has pods again.
    syncOptions: [PrunePropagationPolicy=background]
  ignoreDifferences:
  - group: apps
    kind: Deployment
    name: web
    jqPathExpressions: [.spec.replicas]
  - group: ""
    kind: Service
    name: web
    jqPathExpressions: [.spec.selector]
