groups:
  - name: refit
    rules:
      - alert: RefitRolloutStalled
        expr: max by (kind, rollout_namespace, rollout) (refit_rollout_phase{phase="Stalled"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.rollout }} waits for someone to act."
          description: "kubectl refit status {{ $labels.kind }}/{{ $labels.rollout }}{{ with $labels.rollout_namespace }} -n {{ . }}{{ end }} says what it waits for."
      - alert: RefitRolloutRolledBack
        expr: max by (kind, rollout_namespace, rollout) (refit_rollout_phase{phase=~"RollingBack|RolledBack"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.rollout }} was rolled back."
          description: "kubectl refit status {{ $labels.kind }}/{{ $labels.rollout }}{{ with $labels.rollout_namespace }} -n {{ . }}{{ end }} says why."
      - alert: RefitAdmissionSlow
        expr: histogram_quantile(0.99, sum by (le, webhook) (rate(refit_admission_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.webhook }} webhook takes {{ $value | humanizeDuration }} at the 99th percentile."
          description: Writes that it admits wait that long. Look at the injector's CPU, and at the API server's own latency.
      - alert: RefitAdmissionFailing
        expr: sum by (webhook) (rate(refit_admission_duration_seconds_count{outcome="failed"}[5m])) > 0
        # Longer than the rate's window, so that a single failure wakes nobody.
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.webhook }} webhook is failing."
          description: The API server refuses the writes for which it fails. Their errors, and the events of workloads that cannot create pods, give the cause.
      - alert: RefitInjectorDown
        expr: absent(refit_build_info{component="injector"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No injector can be scraped.
          description: If none is running, the pods that Refit selects cannot be created, and managed workloads cannot be changed.
      - alert: RefitNATSDown
        expr: max by (component) (refit_bus_connected * on (job, instance) group_left (component) refit_build_info) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "No replica of {{ $labels.component }} can reach NATS."
          description: Gated rollouts wait, and a candidate that fails is not rolled back until NATS returns. kubectl refit abort works without it.
