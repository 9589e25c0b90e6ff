package controller

import (
	"strconv"
	"sync"
	"time"

	promclient "github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"refit.dev/services/canary-analyzer/internal/canary/stages"
	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/bus"
	"refit.dev/shared/rollout"
)

// metrics are Flagger's, by name and label, so that its dashboards keep working. Their name is the target's.
type metrics struct {
	total, status, weight, analysis *promclient.GaugeVec
	duration                        *promclient.HistogramVec
	successes, failures             *promclient.CounterVec
	// phases is Refit's own, and goes by the Canary's name.
	phases rollout.Phases

	mu      sync.Mutex
	targets map[types.NamespacedName]string
}

func newMetrics(registry promclient.Registerer, version, provider string) *metrics {
	gauge := func(name, help string, labels ...string) *promclient.GaugeVec {
		return promclient.NewGaugeVec(promclient.GaugeOpts{Name: "flagger_" + name, Help: help}, labels)
	}
	counter := func(name, help string) *promclient.CounterVec {
		return promclient.NewCounterVec(
			promclient.CounterOpts{Name: "flagger_" + name, Help: help},
			[]string{"name", "namespace", "deployment_strategy", "analysis_status"},
		)
	}
	info := gauge("info", "Always 1. The labels give Refit's version and the default router.", "version", "mesh_provider")
	info.WithLabelValues(version, provider).Set(1)
	m := &metrics{
		total: gauge("canary_total", "Canaries in a namespace.", "namespace"),
		status: gauge(
			"canary_status",
			"0 while a Canary is progressing, 2 if it has failed, and otherwise 1.",
			"name",
			"namespace",
		),
		weight:   gauge("canary_weight", "The share of traffic that a target or its primary gets.", "workload", "namespace"),
		analysis: gauge("canary_metric_analysis", "The latest value of a Canary's metric.", "name", "namespace", "metric"),
		duration: promclient.NewHistogramVec(promclient.HistogramOpts{
			Name: "flagger_canary_duration_seconds", Help: "How long one round of a Canary's hooks and metrics takes.",
		}, []string{"name", "namespace"}),
		successes: counter(
			"canary_successes_total",
			"Runs that were promoted.",
		),
		failures: counter("canary_failures_total", "Runs that were rolled back."),
		targets:  map[types.NamespacedName]string{},
		phases:   rollout.NewPhases(registry, bus.KindCanary),
	}
	registry.MustRegister(info, m.total, m.status, m.weight, m.analysis, m.duration, m.successes, m.failures)
	return m
}

func (m *metrics) count(namespace string, canaries int) {
	m.total.WithLabelValues(namespace).Set(float64(canaries))
	if canaries == 0 {
		m.total.DeleteLabelValues(namespace)
	}
}

func (m *metrics) show(key types.NamespacedName, canary *flagger.Canary) {
	target, status := canary.Spec.TargetRef.Name, canary.Status
	m.phases.Set(key, stages.PhaseOf(status))
	if status.Run == nil {
		return
	}
	m.mu.Lock()
	m.targets[key] = target
	m.mu.Unlock()
	value, special := map[flagger.Phase]float64{flagger.Progressing: 0, flagger.Failed: 2}[status.Phase]
	if !special {
		value = 1
	}
	m.status.WithLabelValues(target, key.Namespace).Set(value)
	m.weight.WithLabelValues(target, key.Namespace).Set(float64(status.CanaryWeight))
	m.weight.WithLabelValues(target+flagger.PrimarySuffix, key.Namespace).Set(float64(100 - status.CanaryWeight))
}

func (m *metrics) checked(canary *flagger.Canary, readings []flagger.Reading, took time.Duration) {
	target := canary.Spec.TargetRef.Name
	m.duration.WithLabelValues(target, canary.Namespace).Observe(took.Seconds())
	for _, reading := range readings {
		if value, err := strconv.ParseFloat(reading.Value, 64); err == nil {
			if reading.Name == flagger.Duration {
				value /= 1000
			}
			m.analysis.WithLabelValues(target, canary.Namespace, reading.Name).Set(value)
		}
	}
}

func (m *metrics) ended(before, after *flagger.Canary, strategy stages.Strategy) {
	was, is := ptr.Deref(before.Status.Run, flagger.Run{}), ptr.Deref(after.Status.Run, flagger.Run{})
	count := func(counter *promclient.CounterVec, run flagger.Run) {
		analysis := map[bool]string{false: "completed", true: "skipped"}[run.Reason == stages.ReasonSkipped]
		counter.WithLabelValues(after.Spec.TargetRef.Name, after.Namespace, string(strategy), analysis).Inc()
	}
	if was.Attempt > 0 && after.Status.LastPromotedSpec != before.Status.LastPromotedSpec &&
		after.Status.Phase != flagger.Failed {
		count(m.successes, was)
	}
	if is.Attempt > 0 && is.Outcome == flagger.OutcomeRejected && (was.Outcome != is.Outcome || was.Name != is.Name) {
		count(m.failures, is)
	}
}

func (m *metrics) forget(key types.NamespacedName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.phases.Forget(key)
	target, known := m.targets[key]
	delete(m.targets, key)
	if !known {
		return
	}
	own := promclient.Labels{"name": target, "namespace": key.Namespace}
	for _, vector := range []*promclient.MetricVec{m.status.MetricVec, m.analysis.MetricVec, m.duration.MetricVec, m.successes.MetricVec, m.failures.MetricVec} {
		vector.DeletePartialMatch(own)
	}
	m.weight.DeleteLabelValues(target, key.Namespace)
	m.weight.DeleteLabelValues(target+flagger.PrimarySuffix, key.Namespace)
}
