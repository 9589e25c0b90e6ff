package rollout

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

type metrics struct {
	phases  Phases
	pods    *prometheus.GaugeVec
	updates prometheus.Counter
}

// The labels avoid "namespace", which Prometheus sets to that of the scraped pod.
const (
	namespaceLabel = "rollout_namespace"
	nameLabel      = "rollout"
)

func newMetrics(registry prometheus.Registerer, kind string) *metrics {
	ofKind := prometheus.Labels{"kind": kind}
	m := &metrics{
		phases: NewPhases(registry, kind),
		pods: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name:        "refit_rollout_pods",
			Help:        "A rollout's pods: all of them, the updated ones and the ready ones.",
			ConstLabels: ofKind,
		}, []string{namespaceLabel, nameLabel, "state"}),
		updates: prometheus.NewCounter(prometheus.CounterOpts{
			Name:        "refit_pod_updates_total",
			Help:        "Pods updated in place, rollbacks included.",
			ConstLabels: ofKind,
		}),
	}
	registry.MustRegister(m.pods, m.updates)
	return m
}

// Phases is the metric that every kind of rollout has, so that one alert covers them all.
type Phases struct{ gauge *prometheus.GaugeVec }

// NewPhases registers the phase metric for one kind of rollout.
func NewPhases(registry prometheus.Registerer, kind string) Phases {
	gauge := prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name:        "refit_rollout_phase",
		Help:        "1 for the phase that a rollout is in, 0 for the others.",
		ConstLabels: prometheus.Labels{"kind": kind},
	}, []string{namespaceLabel, nameLabel, "phase"})
	registry.MustRegister(gauge)
	return Phases{gauge}
}

// Forget drops a rollout that no longer exists.
func (p Phases) Forget(name types.NamespacedName) {
	p.gauge.DeletePartialMatch(prometheus.Labels{namespaceLabel: name.Namespace, nameLabel: name.Name})
}

// Set says which phase a rollout is in.
func (p Phases) Set(name types.NamespacedName, current refit.RolloutPhase) {
	for _, phase := range []refit.RolloutPhase{
		refit.PhaseComplete, refit.PhaseProgressing, refit.PhaseRollingBack, refit.PhaseRolledBack, refit.PhaseStalled,
	} {
		value := 0.0
		if phase == current {
			value = 1
		}
		p.gauge.WithLabelValues(name.Namespace, name.Name, string(phase)).Set(value)
	}
}

func (m *metrics) count(ref refit.RolloutReference, counts Counts) {
	m.pods.WithLabelValues(ref.Namespace, ref.Name, "all").Set(float64(counts.Pods))
	m.pods.WithLabelValues(ref.Namespace, ref.Name, "updated").Set(float64(counts.Updated))
	m.pods.WithLabelValues(ref.Namespace, ref.Name, "ready").Set(float64(counts.Ready))
}

func (m *metrics) forget(name types.NamespacedName) {
	m.phases.Forget(name)
	m.pods.DeletePartialMatch(prometheus.Labels{namespaceLabel: name.Namespace, nameLabel: name.Name})
}
